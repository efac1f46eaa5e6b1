package metrics

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// Verdict is one finding behind a score. A result's Details["verdicts"] is a []Verdict.
type Verdict struct {
	// Turn counts from 1 within the batch that was scored. TraceID and SpanID
	// are those of its root span, where it has one.
	Turn    int    `json:"turn"`
	TraceID string `json:"trace_id,omitempty"`
	SpanID  string `json:"span_id,omitempty"`
	// Item is what was judged, where that is narrower than the turn: an intent, a criterion, a sentence.
	Item string `json:"item,omitempty"`
	// A finding is either a word, such as "relevant", or a rating in the metric's raw units.
	Verdict string   `json:"verdict,omitempty"`
	Rating  *float64 `json:"rating,omitempty"`
	Passed  bool     `json:"passed"`
	Reason  string   `json:"reason,omitempty"`
	// Quote is the evidence. QuoteFound says whether the turn really holds it, and is nil without a quote.
	Quote      string `json:"quote,omitempty"`
	QuoteFound *bool  `json:"quote_found,omitempty"`
}

// on ties v to a turn and looks for its quote there.
func (v Verdict) on(t transcript.Turn) Verdict {
	v.Turn, v.TraceID, v.SpanID = t.Number, t.Root.TraceID, t.Root.SpanID
	if v.Quote == "" || v.QuoteFound != nil {
		return v
	}
	// Most quotes are exact and from a message, and need no look through tool results.
	if strings.Contains(t.Input, v.Quote) || strings.Contains(t.Output, v.Quote) {
		v.QuoteFound = new(true)
		return v
	}
	return v.quoting(t.Texts())
}

// quoting looks for v's quote in texts alone.
func (v Verdict) quoting(texts []string) Verdict {
	if v.Quote != "" {
		quote, found := transcript.Find(v.Quote, texts)
		v.Quote, v.QuoteFound = quote, &found
	}
	return v
}
