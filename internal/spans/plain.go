package spans

import (
	"context"

	"github.com/jackc/pgx/v5"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// rewritePlain is Rewrite for the first release's table. There each span has a row,
// and the spans that came together share the body in one of their rows.
func rewritePlain(ctx context.Context, tx db.Tx, keys []record.TraceKey, edit Edit) error {
	type plainRow struct {
		record.TraceKey
		SpanID  string
		HasBody bool
	}
	rows, err := db.Collect[plainRow](ctx, tx, `SELECT r.project, r.trace_id, span_id, body IS NOT NULL`+db.OfTraces("spans"), db.TraceArgs(keys)...)
	if len(rows) == 0 || err != nil {
		return err
	}
	const ofSpan = ` WHERE trace_id = $2 AND span_id = $3 AND project = $1`
	edited := map[conversation.SpanRef]bool{}
	for _, r := range rows {
		if !r.HasBody {
			continue
		}
		var old stored
		if err := tx.QueryRow(ctx, `SELECT`+fromSpans+ofSpan, r.Project, r.TraceID, r.SpanID).Scan(old.columns()...); err != nil {
			return err
		}
		singles, err := old.singles(ctx, tx)
		if err != nil {
			return err
		}
		// If any span changes, each that stays gets a body of its own.
		var batch pgx.Batch
		changed := false
		for _, encoded := range singles {
			single, _ := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(encoded)
			for s := range telemetry.Spans(single, old.receivedAt) {
				ref, name := conversation.SpanRef{TraceID: r.TraceID, SpanID: s.SpanID().String()}, shownName(s)
				fate := apply(edit, ref, &encoded, &name)
				if edited[ref], changed = true, changed || fate != Kept; fate == Dropped {
					batch.Queue(`DELETE FROM evaluator.spans`+ofSpan, r.Project, r.TraceID, ref.SpanID)
				} else {
					batch.Queue(`UPDATE evaluator.spans SET body = $4, name = $5`+ofSpan, r.Project, r.TraceID, ref.SpanID, telemetry.Compress(encoded), name)
				}
			}
		}
		if changed {
			if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
				return err
			}
		}
	}
	// These were in a body that cannot be read.
	var batch pgx.Batch
	for _, r := range rows {
		if ref := (conversation.SpanRef{TraceID: r.TraceID, SpanID: r.SpanID}); !edited[ref] && edit(ref, ptrace.NewTraces()) == Dropped {
			batch.Queue(`DELETE FROM evaluator.spans`+ofSpan, r.Project, r.TraceID, r.SpanID)
		}
	}
	return tx.SendBatch(ctx, &batch).Close()
}
