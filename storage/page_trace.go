package storage

import (
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// Trace returns what is stored of a trace, within limits. The span of spanID
// is included even past them.
func (r *PageReader) Trace(ctx context.Context, traceID, spanID string, limits TraceLimits) (stored StoredTrace, err error) {
	err = eachTrace(ctx, r.tx, []TraceKey{{r.project, traceID}}, limits, func(t StoredTrace) error {
		stored = t
		return nil
	})
	wanted := func(s telemetry.Span) bool { return s.SpanID().String() == spanID }
	if err != nil || !stored.Cut || slices.ContainsFunc(stored.Trace.Spans, wanted) {
		return stored, err
	}
	var body []byte
	var receivedAt time.Time
	// Its body is its own, or that of a span which came with it.
	err = each(ctx, r.tx, `
		SELECT s.body, s.received_at FROM evaluator.spans own JOIN evaluator.spans s USING (trace_id, project, received_at)
		WHERE trace_id = $2 AND own.span_id = $3 AND project = $1 AND s.body IS NOT NULL AND (own.body IS NULL OR s.span_id = $3)`,
		[]any{r.project, traceID, spanID}, []any{&body, &receivedAt}, func() error {
			var held telemetry.Trace
			_, err := held.AddSpans(body, receivedAt)
			if i := slices.IndexFunc(held.Spans, wanted); i >= 0 {
				stored.Trace.Spans = append(stored.Trace.Spans, held.Spans[i])
			}
			return err
		})
	return stored, wrap("read a span", err)
}

// RootedTurn is a turn, seen from its root span.
type RootedTurn struct {
	ID, SpanID, ConversationID string
}

// RootedTurns returns the current turns whose roots are among the spans of a trace.
func (r *PageReader) RootedTurns(ctx context.Context, traceID string, spanIDs []string) ([]RootedTurn, error) {
	turns, err := collect[RootedTurn](ctx, r.tx, `
		SELECT id, span_id, coalesce(conversation_id, '') FROM evaluator.turns
		WHERE trace_id = $2 AND span_id = ANY($3) AND project = $1 AND is_current`, r.project, traceID, spanIDs)
	return turns, wrap("read the turns of a trace", err)
}
