package storage

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Retention says how long each kind of data is kept after it arrived. Zero means for ever.
type Retention struct {
	Spans, Transcripts, Scores time.Duration
}

const (
	// tracesAtOnce and rowsAtOnce bound one transaction of Expire.
	tracesAtOnce = 256
	rowsAtOnce   = 5000

	// retentionLock is among the migrationLocks, where 0 is the schema's and 1 the tallies'.
	retentionLock = 2
)

// sweep is one stage's walk through what is older than cutoff. It goes by a
// cursor, so that what must stay is passed once and not met by every chunk.
type sweep struct {
	cutoff  time.Time
	at      time.Time
	traceID string
}

// Expire removes what is past its retention, in short transactions that take
// no lock which ingest needs. It returns early if another replica is at it.
func (s *Store) Expire(ctx context.Context, r Retention) error {
	var everything time.Duration
	if min(r.Spans, r.Transcripts, r.Scores) > 0 {
		everything = max(r.Spans, r.Transcripts, r.Scores)
	}
	type stage struct {
		age   time.Duration
		chunk func(*Tx, context.Context, *sweep) (more bool, err error)
		sweep sweep
	}
	stages := slices.DeleteFunc([]*stage{
		{age: r.Spans, chunk: expiringTraces("spans")},
		{age: r.Spans, chunk: expiringTraces("logs")},
		{age: r.Transcripts, chunk: (*Tx).expireTranscripts},
		{age: r.Transcripts, chunk: (*Tx).expireGoals},
		{age: r.Scores, chunk: (*Tx).expireScores},
		{age: everything, chunk: (*Tx).expireHusks},
		{age: everything, chunk: (*Tx).expireBoundaries},
	}, func(s *stage) bool { return s.age == 0 })

	// Stages take turns, so that one with a backlog holds up no other.
	for len(stages) > 0 {
		stage := stages[0]
		var ours, more bool
		err := s.Write(ctx, func(t *Tx) (err error) {
			if err := t.tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1, $2)`, migrationLocks, retentionLock).Scan(&ours); !ours || err != nil {
				return err
			}
			if stage.sweep.cutoff.IsZero() {
				stage.sweep.cutoff = t.Now.Add(-stage.age)
			}
			more, err = stage.chunk(t, ctx, &stage.sweep)
			return err
		})
		if !ours || err != nil {
			return wrap("expire", err)
		}
		if stages = stages[1:]; more {
			stages = append(stages, stage)
		}
	}
	return nil
}

// next returns the traces of the sweep's next rows. From is a table with a condition.
func (s *sweep) next(ctx context.Context, t *Tx, from, arrival string) ([]TraceKey, error) {
	var keys []TraceKey
	var key TraceKey
	// The inner query bounds what is sorted, which the planner would not.
	err := each(ctx, t.tx, `
		SELECT DISTINCT `+arrival+`, trace_id, project FROM evaluator.`+from+`
		AND `+arrival+` >= $1 AND `+arrival+` < $3 AND (`+arrival+`, trace_id) > ($1, $2)
		AND `+arrival+` <= coalesce((SELECT `+arrival+` FROM evaluator.`+from+` AND `+arrival+` > $1 ORDER BY 1 OFFSET 4 * $4::int LIMIT 1), $3)
		ORDER BY 1, 2, 3 LIMIT $4`,
		[]any{s.at, s.traceID, s.cutoff, tracesAtOnce}, []any{&s.at, &key.TraceID, &key.Project},
		func() error {
			if s.traceID = key.TraceID; !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
			return nil
		})
	return keys, err
}

// expiringTraces returns the stage that finds old traces by their rows in a table.
func expiringTraces(table string) func(*Tx, context.Context, *sweep) (bool, error) {
	return func(t *Tx, ctx context.Context, s *sweep) (bool, error) {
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
func (t *Tx) expireTraces(ctx context.Context, keys []TraceKey, cutoff time.Time) error {
	const fromKeys = ` FROM unnest($1::text[], $2::text[]) AS k(project, trace_id)`
	const isRecent = ` WHERE trace_id = k.trace_id AND project = k.project AND received_at >= $3 OFFSET 0)`
	keys, err := collect[TraceKey](ctx, t.tx, `SELECT project, trace_id`+fromKeys+`
		WHERE NOT EXISTS (SELECT FROM evaluator.spans`+isRecent+` AND NOT EXISTS (SELECT FROM evaluator.logs`+isRecent+`
		  AND trace_id <> ALL(ARRAY(SELECT trace_id FROM evaluator.queue WHERE trace_id = ANY($2)))`,
		append(traceArgs(keys), cutoff)...)
	if len(keys) == 0 || err != nil {
		return err
	}
	involved, err := collect[TraceKey](ctx, t.tx, `
		SELECT project, trace_id`+fromKeys+` UNION SELECT project, l.trace_id`+fromKeys+`, LATERAL (`+linkedTraces+` OFFSET 0) l`, traceArgs(keys)...)
	if err != nil {
		return err
	}
	if err := t.LockTraces(ctx, involved...); err != nil {
		return err
	}
	const inTraces = ` WHERE trace_id = ANY($2) AND (project, trace_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))`
	var batch pgx.Batch
	batch.Queue(`UPDATE evaluator.turns SET frozen_at = now()`+inTraces+` AND frozen_at IS NULL`, traceArgs(involved)...)
	// Without its trace, an end signal is no longer compared with what grouping finds.
	batch.Queue(`UPDATE evaluator.boundaries SET trace_id = NULL`+inTraces, traceArgs(keys)...)
	// A span that has come since the check above is left for grouping to judge.
	for _, table := range []string{"spans", "logs"} {
		batch.Queue(`DELETE FROM evaluator.`+table+` WHERE ctid = ANY(ARRAY(SELECT r.ctid`+fromKeys+`, LATERAL (
			SELECT ctid, received_at FROM evaluator.`+table+` WHERE trace_id = k.trace_id AND project = k.project OFFSET 0) r
			WHERE received_at < $3))`, append(traceArgs(keys), cutoff)...)
	}
	// Links that lead to a turn stay, so that a re-sent trace finds it frozen.
	batch.Queue(`DELETE FROM evaluator.trace_links k`+inTraces+` AND NOT EXISTS (
		SELECT FROM (`+linkedTraces+` OFFSET 0) l,
		LATERAL (SELECT FROM evaluator.turns WHERE trace_id = l.trace_id AND project = k.project OFFSET 0) t OFFSET 0)`, traceArgs(keys)...)
	return t.tx.SendBatch(ctx, &batch).Close()
}

func (t *Tx) expireScores(ctx context.Context, s *sweep) (more bool, err error) {
	err = t.tx.QueryRow(ctx, `
		WITH gone AS (
			DELETE FROM evaluator.scores WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM evaluator.scores WHERE created_at >= $1 AND created_at < $2
				ORDER BY created_at LIMIT $3 FOR UPDATE SKIP LOCKED)) RETURNING created_at)
		SELECT count(*) = $3, coalesce(max(created_at), $1) FROM gone`, s.at, s.cutoff, rowsAtOnce).Scan(&more, &s.at)
	return more, err
}
