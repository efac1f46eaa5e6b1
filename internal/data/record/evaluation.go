package record

import (
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// SpanList reads what PackSpans wrote.
type SpanList []conversation.SpanRef

// ScanBytes implements pgtype.BytesScanner.
func (l *SpanList) ScanBytes(packed []byte) error {
	*l = make(SpanList, 0, len(packed)/24)
	for span := range slices.Chunk(packed, 24) {
		*l = append(*l, conversation.SpanRef{TraceID: hex.EncodeToString(span[:16]), SpanID: hex.EncodeToString(span[16:])})
	}
	return nil
}

// Request is one wish to have a metric evaluated for a subject. However often
// it is attempted, its results are stored once.
type Request struct {
	Project string             `json:"project"`
	Scope   conversation.Scope `json:"scope"`
	Subject SubjectRef         `json:"subject"`
	Metric  string             `json:"metric"`
	Version string             `json:"version"`
	// Run is 0 for live scoring; a backfill has its own.
	Run         int64     `json:"run"`
	RequestedAt time.Time `json:"requested_at"`
	// Probability is the chance that the subject had of being evaluated.
	Probability float64 `json:"probability"`
}

// LeftOut is the cause of a skip that the config asked for. It is empty for any other result.
type LeftOut string

// The ways in which the config leaves a subject out.
const (
	Filtered   LeftOut = "filtered"
	SampledOut LeftOut = "sampled_out"
	OverBudget LeftOut = "over_budget"
)

// Evaluation is the outcome of a request.
type Evaluation struct {
	Request
	Origin   Origin
	Results  []conversation.Result
	Attempts int
	LeftOut  LeftOut

	// The rest describes the evaluation's span, and is zero where nothing was evaluated.
	Span               conversation.SpanRef
	Links              []conversation.SpanRef
	StartedAt, EndedAt time.Time
}

// ScoreID returns the id of the result of that name.
func (r *Request) ScoreID(name string) string {
	return ids.Derive("score", r.Subject.ID, strconv.Itoa(r.Subject.Revision), r.Metric, r.Version, name, strconv.FormatInt(r.Run, 10))
}

// PackSpans lays span references end to end, 24 bytes each.
func PackSpans(spans ...conversation.SpanRef) (packed []byte, err error) {
	for _, span := range spans {
		if packed, err = hex.AppendDecode(packed, []byte(span.TraceID+span.SpanID)); err != nil {
			return nil, err
		}
	}
	return packed, nil
}
