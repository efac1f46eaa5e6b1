package erase

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/queue"
)

const callersTurn = time.Minute

// refersToErased is the condition on which a row r of spans speaks of an erased span.
const refersToErased = `(r.refers_to IS NOT NULL AND EXISTS (SELECT FROM evaluator.erasures WHERE key = ANY(r.refers_to) OFFSET 0))`

// EraseNames records as erased the names of spans that are about to be, and
// returns the traces that refer to one. Those are the caller's to remove. They are
// queued for later, so that a worker does it if the caller dies, but not before.
func (t Tx) EraseNames(ctx context.Context, project string, going []erasure.Span) ([]record.TraceKey, error) {
	if len(going) == 0 {
		return nil, nil
	}
	names, err := t.namesOf(ctx, project, going)
	if err != nil {
		return nil, err
	}
	referring, err := db.Collect[record.TraceKey](ctx, t.tx, `
		WITH recorded AS (INSERT INTO evaluator.erasures (key) SELECT unnest($2::bigint[]) ORDER BY 1 ON CONFLICT DO NOTHING)
		SELECT DISTINCT project, trace_id FROM unnest($2::bigint[]) AS key, LATERAL (
			SELECT project, trace_id FROM evaluator.span_rows WHERE refers_to IS NOT NULL AND refers_to @> ARRAY[key] OFFSET 0) r
		WHERE project = $1`, project, record.NameKeys(project, names))
	if err != nil {
		return nil, db.Wrap("find what refers to erased spans", err)
	}
	return referring, queue.In(t.tx).Dequeue(ctx, nil, nil, db.Column(referring, func(k *record.TraceKey) queue.Reminder {
		return queue.Reminder{TraceKey: *k, ArrivedAt: t.tx.Now, DueAt: t.tx.Now.Add(callersTurn)}
	}))
}

func (t Tx) namesOf(ctx context.Context, project string, going []erasure.Span) ([]string, error) {
	names := db.Column(going, func(s *erasure.Span) string { return erasure.SpanName(s.SpanRef) })
	args := db.SpanArgs(project, going)

	// A turn keeps its root's attributes after the span has expired.
	var name string
	err := db.Each(ctx, t.tx, `SELECT attributes->>key FROM `+db.OfSpans("turns", "r.span_id")+`, unnest($4::text[]) AS key WHERE attributes->>key <> ''`,
		append(args, erasure.NamingAttributes), []any{&name}, func() error { names = append(names, name); return nil })
	if err != nil {
		return nil, db.Wrap("read the names of turns", err)
	}
	_, err = t.eachStored(ctx, project, going, func(single ptrace.Traces) spans.Fate {
		for span := range telemetry.Spans(single, t.tx.Now) {
			names = append(names, erasure.Names(span)...)
		}
		return spans.Kept
	})
	return names, db.Wrap("read the names of spans", err)
}
