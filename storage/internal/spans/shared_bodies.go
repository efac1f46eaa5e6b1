package spans

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
)

// withOwnBodies returns a copy of the rows, in which none shares a body.
func withOwnBodies(rows []spanRow) ([]spanRow, error) {
	rows = slices.Clone(rows)
	for i := 1; i < len(rows); i++ {
		if rows[i].body != nil {
			continue
		}
		bodies, err := telemetry.SplitBody(rows[i-1].body)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", db.ErrBadData, err)
		}
		for n, body := range bodies {
			rows[i-1+n].body = body
		}
	}
	return rows, nil
}

// EachBodyOf calls fn with every body in the spans' traces, what it holds, and
// which of that is among the spans. It passes over a body that cannot be read,
// whose row must still be erased. fn must not use the transaction.
func EachBodyOf(ctx context.Context, tx db.Tx, project string, spans []erasure.Span, fn func(body []byte, held []telemetry.Span, among []bool) error) error {
	wanted := map[conversation.SpanRef]bool{}
	for _, span := range spans {
		wanted[span.SpanRef] = true
	}
	var body []byte
	return db.Each(ctx, tx, `SELECT body FROM evaluator.spans WHERE trace_id = ANY($2) AND project = $1 AND body IS NOT NULL`,
		db.SpanArgs(project, spans)[:2], []any{&body}, func() error {
			var trace telemetry.Trace
			_, _ = trace.AddSpans(body, tx.Now)
			return fn(body, trace.Spans, db.Column(trace.Spans, func(s *telemetry.Span) bool {
				return wanted[conversation.SpanRef{TraceID: s.TraceID().String(), SpanID: s.SpanID().String()}]
			}))
		})
}

// QueueParting gives a body of its own to each span that shares one with a span that is to go.
func QueueParting(ctx context.Context, tx db.Tx, batch *pgx.Batch, project string, going []erasure.Span) error {
	err := EachBodyOf(ctx, tx, project, going, func(body []byte, held []telemetry.Span, goes []bool) error {
		if !slices.Contains(goes, true) || !slices.Contains(goes, false) {
			return nil
		}
		bodies, err := telemetry.SplitBody(body)
		for i, own := range bodies {
			if !goes[i] {
				batch.Queue(`UPDATE evaluator.spans SET body = $4 WHERE trace_id = $2 AND span_id = $3 AND project = $1`,
					project, held[i].TraceID().String(), held[i].SpanID().String(), own)
			}
		}
		return err
	})
	return db.Wrap("part the spans that stay from those that go", err)
}
