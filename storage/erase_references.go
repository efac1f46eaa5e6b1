package storage

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
)

// refersToErased is the condition on which a row r of spans speaks of an erased span.
const refersToErased = `(r.refers_to IS NOT NULL AND EXISTS (SELECT FROM evaluator.erasures WHERE key = ANY(r.refers_to) OFFSET 0))`

func nameKeys(project string, names []string) []int64 {
	return column(names, func(name *string) int64 { return ids.Hash(project, "", "", *name) })
}

// EraseNames records as erased the names of spans that are about to be, and
// returns the traces that refer to one. It queues those, so that a worker
// removes them if the caller does not get to it.
func (t *Tx) EraseNames(ctx context.Context, project string, spans []erasure.Span) ([]TraceKey, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	names, err := t.namesOf(ctx, project, spans)
	if err != nil {
		return nil, err
	}
	referring, err := collect[TraceKey](ctx, t.tx, `
		WITH recorded AS (INSERT INTO evaluator.erasures (key) SELECT unnest($2::bigint[]) ORDER BY 1 ON CONFLICT DO NOTHING)
		SELECT DISTINCT project, trace_id FROM unnest($2::bigint[]) AS key, LATERAL (
			SELECT project, trace_id FROM evaluator.spans WHERE refers_to IS NOT NULL AND refers_to @> ARRAY[key] OFFSET 0) r
		WHERE project = $1`, project, nameKeys(project, names))
	if err != nil {
		return nil, wrap("find what refers to erased spans", err)
	}
	return referring, t.Requeue(ctx, referring)
}

func (t *Tx) namesOf(ctx context.Context, project string, spans []erasure.Span) ([]string, error) {
	names := column(spans, func(s *erasure.Span) string { return erasure.SpanName(s.SpanRef) })
	args := spanArgs(project, spans)

	// A turn keeps its root's attributes after the span has expired.
	var name string
	err := each(ctx, t.tx, `SELECT attributes->>key FROM `+rowsOfSpans("turns", "r.span_id")+`, unnest($4::text[]) AS key WHERE attributes->>key <> ''`,
		append(args, erasure.NamingAttributes), []any{&name}, func() error { names = append(names, name); return nil })
	if err != nil {
		return nil, wrap("read the names of turns", err)
	}
	err = t.eachBodyOf(ctx, project, spans, func(_ []byte, held []telemetry.Span, among []bool) error {
		for i, span := range held {
			if among[i] {
				names = append(names, erasure.Names(span)...)
			}
		}
		return nil
	})
	return names, wrap("read the names of spans", err)
}
