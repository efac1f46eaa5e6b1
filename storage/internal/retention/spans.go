package retention

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/locks"
)

// expiringTraces returns the stage that finds old traces by their rows in a table.
func expiringTraces(table string) func(Tx, context.Context, *sweep) (bool, error) {
	return func(t Tx, ctx context.Context, s *sweep) (bool, error) {
		keys, err := s.next(ctx, t, table+" WHERE trace_id IS NOT NULL", "received_at")
		if len(keys) == 0 || err != nil {
			return false, err
		}
		return true, t.expireTraces(ctx, keys, s.cutoff, table != "logs")
	}
}

// linkedTraces selects the traces that share a link key with the trace k.
const linkedTraces = `
	SELECT other.trace_id FROM evaluator.links own,
	LATERAL (SELECT trace_id FROM evaluator.links WHERE key = own.key OFFSET 0) other
	WHERE own.trace_id = k.trace_id AND own.project = k.project`

// leadsToNoTurn is true of a link k if no trace that shares a key with its trace has a turn.
const leadsToNoTurn = `NOT EXISTS (
	SELECT FROM (` + linkedTraces + ` OFFSET 0) l,
	LATERAL (SELECT FROM evaluator.turns WHERE trace_id = l.trace_id AND project = k.project OFFSET 0) t OFFSET 0)`

const (
	fromKeys = ` FROM unnest($1::text[], $2::text[]) AS k(project, trace_id)`
	ofTrace  = ` WHERE trace_id = k.trace_id AND project = k.project`
	// isQuiet is true of a trace k that is grouped, and has gained nothing since $3.
	isQuiet = `NOT EXISTS (SELECT FROM evaluator.span_rows` + ofTrace + ` AND received_at >= $3 OFFSET 0)
		AND NOT EXISTS (SELECT FROM evaluator.logs` + ofTrace + ` AND received_at >= $3 OFFSET 0)
		AND trace_id <> ALL(ARRAY(SELECT trace_id FROM evaluator.queue WHERE trace_id = ANY($2) AND failures < 2))`
)

// expireTraces deletes the log records, and perhaps the spans, of those of the traces that
// have been quiet since cutoff. It freezes the turns to which they may have contributed.
func (t Tx) expireTraces(ctx context.Context, keys []record.TraceKey, cutoff time.Time, withSpans bool) error {
	keys, err := db.Collect[record.TraceKey](ctx, t.tx, `SELECT project, trace_id`+fromKeys+` WHERE `+isQuiet, append(db.TraceArgs(keys), cutoff)...)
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
	batch.Queue(`UPDATE evaluator.boundaries SET frozen = true`+inTraces, db.TraceArgs(keys)...)
	// What has come since the check above is left for grouping to judge.
	batch.Queue(`DELETE FROM evaluator.logs`+inTraces+` AND received_at < $3`, append(db.TraceArgs(keys), cutoff)...)
	// Links that lead to a turn stay, so that a re-sent trace finds it frozen.
	batch.Queue(`DELETE FROM evaluator.links k`+inTraces+` AND `+leadsToNoTurn, db.TraceArgs(keys)...)
	if err := t.tx.SendBatch(ctx, &batch).Close(); err != nil || !withSpans {
		return err
	}
	return spans.RemoveTraces(ctx, t.tx, keys, cutoff)
}

// expireOtherSpans deletes old traces that bear no conversation id and have given nothing.
// Most that it meets stay, so it goes on from where the last pass ended.
func (t Tx) expireOtherSpans(ctx context.Context, s *sweep) (bool, error) {
	const name = "other_spans"
	if s.at.IsZero() {
		// What a trace gives is not known until it is grouped.
		err := t.tx.QueryRow(ctx, `
			SELECT coalesce((SELECT until FROM evaluator.retention_marks WHERE name = $1), 'epoch'),
			       least($2, (SELECT min(arrived_at) FROM evaluator.queue WHERE failures < 2))`, name, s.cutoff).Scan(&s.at, &s.cutoff)
		if err != nil {
			return false, err
		}
	}
	keys, err := s.next(ctx, t, "span_rows WHERE trace_id IS NOT NULL", "received_at")
	if len(keys) == 0 || err != nil {
		return false, err
	}
	hasNo := func(table, condition string) string {
		return ` AND NOT EXISTS (SELECT FROM evaluator.` + table + ofTrace + condition + ` OFFSET 0)`
	}
	keys, err = db.Collect[record.TraceKey](ctx, t.tx, `SELECT project, trace_id`+fromKeys+` WHERE `+isQuiet+
		hasNo("turns", "")+hasNo("links", "")+hasNo("boundaries", "")+hasNo("logs", "")+hasNo("queue", " AND failures > 0")+
		hasNo("span_rows", " AND (conversation_key IS NOT NULL OR refers_to IS NOT NULL)"), append(db.TraceArgs(keys), s.cutoff)...)
	if err != nil {
		return false, err
	}
	if err := locks.In(t.tx).LockTraces(ctx, keys...); err != nil {
		return false, err
	}
	if err := spans.RemoveTraces(ctx, t.tx, keys, s.cutoff); err != nil {
		return false, err
	}
	return true, t.mark(ctx, name, s.at)
}
