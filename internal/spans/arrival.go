package spans

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
)

// Arrival is spans and log records made ready to be stored.
type Arrival struct {
	spans []span
	logs  []logRow
	bytes int
	// erased counts the spans that Ingest left out because they were erased before.
	erased int
}

type logRow struct {
	record.TraceKey
	spanID       string
	conversation *int64
	digest       int64
	body         []byte
	// at is the time of its first record, if known.
	at time.Time
}

// AddTraces adds a request's spans. idsOf says which conversation id and user id a span bears.
func AddTraces(a *Arrival, project string, traces ptrace.Traces, idsOf func(telemetry.Span) (conversationID, userID string)) error {
	a.spans = slices.Grow(a.spans, traces.SpanCount())
	return telemetry.EncodeSpans(traces, func(from telemetry.Span, encoded []byte) {
		conversationID, userID := idsOf(from)
		s := span{
			TraceKey: record.TraceKey{Project: project, TraceID: from.TraceID().String()}, entry: entryOf(from, conversationID, userID),
			name: shownName(from), encoded: encoded,
			references: record.NameKeys(project, erasure.References(from, conversationID)),
		}
		if conversationID != "" {
			s.conversation = int64(record.ConversationOwner(project, conversationID))
		}
		if userID != "" {
			s.user = int64(record.UserOwner(project, userID))
		}
		a.spans, a.bytes = append(a.spans, s), a.bytes+len(encoded)
	})
}

// AddSpan adds a span, with the ids it bears, if any. It needs no encoded body any more.
func (a *Arrival) AddSpan(project, conversationID, userID string, span telemetry.Span, _ []byte) {
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	scope := resource.ScopeSpans().AppendEmpty()
	span.Resource.CopyTo(resource.Resource())
	span.Scope.CopyTo(scope.Scope())
	span.CopyTo(scope.Spans().AppendEmpty())
	_ = AddTraces(a, project, traces, func(telemetry.Span) (string, string) { return conversationID, userID }) // protobuf encodes any span
}

// AddLogs adds the encoded records of one span.
func (a *Arrival) AddLogs(trace record.TraceKey, spanID, conversationID string, body []byte) {
	AddLogsAt(a, trace, spanID, conversationID, body, time.Time{})
}

// AddLogsAt is AddLogs for records whose time is known, which spares a long trace from being grouped whole.
func AddLogsAt(a *Arrival, trace record.TraceKey, spanID, conversationID string, body []byte, at time.Time) {
	hint := record.ConversationHint(record.ConversationKey{Project: trace.Project, ID: conversationID})
	a.logs, a.bytes = append(a.logs, logRow{trace, spanID, hint, ids.Hash(string(body)), body, at}), a.bytes+len(body)
}

// Merge adds all of b, so that one commit serves both.
func (a *Arrival) Merge(b *Arrival) {
	a.spans, a.logs, a.bytes = append(a.spans, b.spans...), append(a.logs, b.logs...), a.bytes+b.bytes
}

// Bytes is the size of the encoded spans and records.
func (a *Arrival) Bytes() int { return a.bytes }

// ErasedOf returns how many spans Ingest left out because they were erased before.
func ErasedOf(a *Arrival) int { return a.erased }
