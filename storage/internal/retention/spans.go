package retention

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/locks"
)

// expiringTraces returns the stage that finds old traces by their rows in a table.
func expiringTraces(table string) func(Tx, context.Context, *sweep) (bool, error) {
	return func(t Tx, ctx context.Context, s *sweep) (bool, error) {
		keys, err := s.next(ctx, t, table+" WHERE true", "received_at")
		if len(keys) == 0 || err != nil {
			return false, err
		}
		return true, t.expireTraces(ctx, keys, s.cutoff)
	}
}

// linkedTraces selects the traces that share a link key with the trace k.
const linkedTraces = `
	SELECT other.trace_id FROM evaluator.trace_links own,
	LATERAL (SELECT trace_id FROM evaluator.trace_links WHERE key = own.key OFFSET 0) other
	WHERE own.trace_id = k.trace_id AND own.project = k.project`

// expireTraces deletes those of the traces that have been quiet since cutoff,
// and freezes the turns to which they may have contributed.
func (t Tx) expireTraces(ctx context.Context, keys []record.TraceKey, cutoff time.Time) error {
	const fromKeys = ` FROM unnest($1::text[], $2::text[]) AS k(project, trace_id)`
	const isRecent = ` WHERE trace_id = k.trace_id AND project = k.project AND received_at >= $3 OFFSET 0)`
	keys, err := db.Collect[record.TraceKey](ctx, t.tx, `SELECT project, trace_id`+fromKeys+`
		WHERE NOT EXISTS (SELECT FROM evaluator.spans`+isRecent+` AND NOT EXISTS (SELECT FROM evaluator.logs`+isRecent+`
		  AND trace_id <> ALL(ARRAY(SELECT trace_id FROM evaluator.queue WHERE trace_id = ANY($2)))`,
		append(db.TraceArgs(keys), cutoff)...)
	if len(keys) == 0 || err != nil {
		return err
	}
	involved, err := db.Collect[record.TraceKey](ctx, t.tx, `
		SELECT project, trace_id`+fromKeys+` UNION SELECT project, l.trace_id`+fromKeys+`, LATERAL (`+linkedTraces+` OFFSET 0) l`, db.TraceArgs(keys)...)
	if err != nil {
		return err
	}
	if err := locks.In(t.tx).LockTraces(ctx, involved...); err != nil {
		return err
	}
	const inTraces = ` WHERE trace_id = ANY($2) AND (project, trace_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))`
	var batch pgx.Batch
	batch.Queue(`UPDATE evaluator.turns SET frozen_at = now()`+inTraces+` AND frozen_at IS NULL`, db.TraceArgs(involved)...)
	// Without its trace, an end signal is no longer compared with what grouping finds.
	batch.Queue(`UPDATE evaluator.boundaries SET trace_id = NULL`+inTraces, db.TraceArgs(keys)...)
	// A span that has come since the check above is left for grouping to judge.
	for _, table := range []string{"spans", "logs"} {
		batch.Queue(`DELETE FROM evaluator.`+table+` WHERE ctid = ANY(ARRAY(SELECT r.ctid`+fromKeys+`, LATERAL (
			SELECT ctid, received_at FROM evaluator.`+table+` WHERE trace_id = k.trace_id AND project = k.project OFFSET 0) r
			WHERE received_at < $3))`, append(db.TraceArgs(keys), cutoff)...)
	}
	// Links that lead to a turn stay, so that a re-sent trace finds it frozen.
	batch.Queue(`DELETE FROM evaluator.trace_links k`+inTraces+` AND NOT EXISTS (
		SELECT FROM (`+linkedTraces+` OFFSET 0) l,
		LATERAL (SELECT FROM evaluator.turns WHERE trace_id = l.trace_id AND project = k.project OFFSET 0) t OFFSET 0)`, db.TraceArgs(keys)...)
	return t.tx.SendBatch(ctx, &batch).Close()
}
