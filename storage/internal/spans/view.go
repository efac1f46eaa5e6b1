package spans

import (
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Trace returns what is stored of a trace, within limits. The span of spanID
// is included even past them.
func Trace(ctx context.Context, tx db.Reader, traceID, spanID string, limits TraceLimits) (stored StoredTrace, err error) {
	err = eachTrace(ctx, tx, []record.TraceKey{{Project: tx.Project, TraceID: traceID}}, limits, func(t StoredTrace) error {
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
	err = db.Each(ctx, tx, `
		SELECT s.body, s.received_at FROM evaluator.spans own JOIN evaluator.spans s USING (trace_id, project, received_at)
		WHERE trace_id = $2 AND own.span_id = $3 AND project = $1 AND s.body IS NOT NULL AND (own.body IS NULL OR s.span_id = $3)`,
		[]any{tx.Project, traceID, spanID}, []any{&body, &receivedAt}, func() error {
			var held telemetry.Trace
			_, err := held.AddSpans(body, receivedAt)
			if i := slices.IndexFunc(held.Spans, wanted); i >= 0 {
				stored.Trace.Spans = append(stored.Trace.Spans, held.Spans[i])
			}
			return err
		})
	return stored, db.Wrap("read a span", err)
}
