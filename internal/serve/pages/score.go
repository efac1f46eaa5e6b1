package pages

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/demo"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

const mostRelatedScores = 20

type scoreView struct {
	*pagedb.ScoreInFull
	Pill        pill
	Explanation passage
	SubjectURL  string
	Verdicts    []verdictView
	Transcript  transcript
	// Missing counts the judged turns that are no longer stored.
	Missing int
	Spans   []spanLink
	Other   []field
	Related []relatedScore
}

type verdictView struct {
	metrics.Verdict
	// TurnID is empty if the verdict is about no one turn, or the turn is gone.
	TurnID   string
	Position int
}

// Unfounded says that the quote is not in the transcript.
func (v verdictView) Unfounded() bool { return v.QuoteFound != nil && !*v.QuoteFound }

type spanLink struct {
	conversation.SpanRef
	Label, ViewerURL string
}

type relatedScore struct {
	pagedb.ScoreBrief
	Pill pill
}

func (s *site) score(r *http.Request, read reader) (page, error) {
	ctx := r.Context()
	score, err := read.Score(ctx, r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	if score == nil {
		return page{}, notFound("There is no score %.80q. %s", r.PathValue("id"), maybeRemoved)
	}
	v := scoreView{ScoreInFull: score, Pill: pillOf(score.ScoreBrief), Explanation: newPassage(score.Reason, longestField)}
	turns, err := v.readSubject(ctx, read)
	if err != nil {
		return page{}, err
	}
	v.Missing = max(len(score.Links)-len(turns), 0)
	v.Transcript = newTranscript(turns, emphasis{quotes: v.readDetails(turns, cmp.Or(s.MetricTypes[score.Metric], score.Metric)), past: !score.Current})
	for i, span := range score.Links {
		label := "Root span"
		if score.Scope == conversation.ScopeConversation {
			label = fmt.Sprint("Turn ", i+1)
		}
		v.Spans = append(v.Spans, spanLink{span, label, s.viewerURL(span)})
	}
	related, err := read.ScoreVersions(ctx, score.SubjectID, score.Metric, mostRelatedScores)
	for _, other := range related {
		if other.ID != score.ID {
			v.Related = append(v.Related, relatedScore{other, pillOf(other)})
		}
	}
	return page{template: "score", Title: score.Name, Section: "conversations", Sample: score.App == demo.App, View: v}, err
}

// readSubject returns the turns as they were judged.
func (v *scoreView) readSubject(ctx context.Context, read reader) ([]pagedb.PlacedTurn, error) {
	subject := record.SubjectRef{ID: v.SubjectID, Revision: v.Revision}
	if v.Scope == conversation.ScopeConversation {
		turns, err := read.JudgedTurns(ctx, subject)
		if len(turns) > 0 {
			v.SubjectURL = conversationURL(v.ConversationID, "batch", v.BatchID, "revision", strconv.Itoa(v.Revision))
		}
		return turns, err
	}
	turn, err := read.TurnRevision(ctx, subject)
	if turn == nil {
		return nil, err
	}
	v.SubjectURL = turnURL(v.ConversationID, turn.ID)
	return []pagedb.PlacedTurn{*turn}, nil
}

// readDetails sorts the details into verdicts and the rest, and returns each turn's quotes.
func (v *scoreView) readDetails(turns []pagedb.PlacedTurn, metricType string) map[int][]quote {
	var verdicts []metrics.Verdict
	other := map[string]any{}
	for key, value := range v.Details {
		// A user's own scorer may put anything under this key.
		if key == "verdicts" {
			if json.Unmarshal(value, &verdicts) == nil && !slices.Contains(verdicts, metrics.Verdict{}) {
				continue
			}
			verdicts = nil
		}
		other[key] = value
	}
	v.Other = fieldsOf(other)

	quotes := map[int][]quote{}
	for _, verdict := range verdicts {
		shown, q := verdictView{Verdict: verdict}, quote{verdict.Quote, "failed", sourceOf(verdict, metricType)}
		if verdict.Passed {
			q.mark = "passed"
		}
		if i := slices.IndexFunc(turns, func(t pagedb.PlacedTurn) bool {
			return v.Scope == conversation.ScopeTurn || t.Position == verdict.Turn
		}); i >= 0 {
			shown.TurnID, shown.Position = turns[i].ID, turns[i].Position
			if q.text != "" && !shown.Unfounded() {
				quotes[i] = append(quotes[i], q)
			}
		}
		v.Verdicts = append(v.Verdicts, shown)
	}
	return quotes
}

// sourceOf says what a verdict quotes, which it does not record.
func sourceOf(v metrics.Verdict, metricType string) source {
	switch {
	case metricType == "user_frustration", slices.Contains([]string{"gave_up", "confusion", "correction"}, v.Verdict):
		return fromUser
	case metricType == "groundedness", metricType == "context_relevance":
		return fromExtras
	}
	return fromReply
}

// Share is the chance that the subject had of being evaluated.
func (v scoreView) Share() *float64 { return &v.Probability }
