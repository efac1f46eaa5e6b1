package spans

import (
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
)

// maxNameLength cuts the copy of a span's name that SQL shows. Its body has all of it.
const maxNameLength = 1024

// Arrival is spans and log records made ready to be stored.
type Arrival struct {
	spans []spanRow
	logs  []logRow
	bytes int
}

type arrived struct {
	record.TraceKey
	conversation *int64
	body         []byte
}

type spanRow struct {
	arrived
	spanID, parentID, name string
	startedAt, endedAt     time.Time
	user                   *int64
	references             []int64
}

type logRow struct {
	arrived
	digest int64
	spanID string
}

// AddSpan adds a span, with the ids it bears, if any, and its encoded body.
// A nil body means that the span shares that of the one before.
func (a *Arrival) AddSpan(project, conversationID, userID string, span telemetry.Span, body []byte) {
	name := span.Name()
	var user *int64
	if userID != "" {
		user = new(int64(record.UserOwner(project, userID)))
	}
	a.bytes += len(body)
	a.spans = append(a.spans, spanRow{
		arrived: arrived{record.TraceKey{Project: project, TraceID: span.TraceID().String()}, record.ConversationHint(record.ConversationKey{Project: project, ID: conversationID}), body},
		spanID:  span.SpanID().String(), parentID: span.ParentSpanID().String(),
		name:      db.Text(name[:min(len(name), maxNameLength)]),
		startedAt: span.StartTimestamp().AsTime(), endedAt: span.EndTimestamp().AsTime(), user: user,
		references: record.NameKeys(project, erasure.References(span, conversationID)),
	})
}

// AddLogs adds the encoded records of one span.
func (a *Arrival) AddLogs(trace record.TraceKey, spanID, conversationID string, body []byte) {
	a.bytes += len(body)
	a.logs = append(a.logs, logRow{
		arrived{trace, record.ConversationHint(record.ConversationKey{Project: trace.Project, ID: conversationID}), body}, ids.Hash(string(body)), spanID,
	})
}

// Merge adds all of b, so that one commit serves both.
func (a *Arrival) Merge(b *Arrival) {
	a.spans, a.logs, a.bytes = append(a.spans, b.spans...), append(a.logs, b.logs...), a.bytes+b.bytes
}

// Bytes is the size of the encoded bodies.
func (a *Arrival) Bytes() int { return a.bytes }
