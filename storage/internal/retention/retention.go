// Package retention removes spans, text and scores by age.
package retention

import (
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }

// Retention says how long each kind of data is kept after it arrived. Zero means for ever.
type Retention struct {
	Spans, Transcripts, Scores time.Duration
	// OtherSpans is for the traces that have nothing to do with a chat.
	OtherSpans time.Duration
}

const (
	// tracesAtOnce and rowsAtOnce bound one transaction of Expire.
	tracesAtOnce = 256
	rowsAtOnce   = 5000
)

// sweep is one stage's walk through what is older than cutoff. It goes by a
// cursor, so that what must stay is passed once and not met by every chunk.
type sweep struct {
	cutoff  time.Time
	at      time.Time
	traceID string
	// period is the cursor among the turns' shared texts.
	period time.Time
}

// Expire removes what is past its retention, in short transactions.
// It returns early if another replica is at it.
func (s Store) Expire(ctx context.Context, r Retention) error {
	var everything time.Duration
	if min(r.Spans, r.Transcripts, r.Scores) > 0 {
		everything = max(r.Spans, r.Transcripts, r.Scores)
	}
	// A score is in its period's rollup before it goes, so that the trends keep it.
	if r.Scores > 0 {
		if err := rollup.Refresh(ctx, s.pool, r.Scores/2, r.Scores/2); err != nil {
			return err
		}
	}
	type stage struct {
		age   time.Duration
		chunk func(Tx, context.Context, *sweep) (more bool, err error)
		// insists has it finish before the next begins.
		insists bool
		sweep   sweep
	}
	stages := slices.DeleteFunc([]*stage{
		{age: (r.Spans + partsKept - 1) / partsKept, chunk: Tx.openPart},
		{age: r.Spans, chunk: Tx.dropPart, insists: true},
		// Row by row go the first release's spans, and those of a part that is too wide or cannot be dropped.
		{age: r.Spans, chunk: expiringTraces("spans")},
		{age: r.Spans + 2*r.Spans/partsKept, chunk: expiringTraces("bodies")},
		{age: r.OtherSpans, chunk: Tx.expireOtherSpans},
		{age: r.Spans, chunk: expiringTraces("logs")},
		{age: r.Transcripts, chunk: Tx.expireTranscripts},
		{age: r.Transcripts, chunk: Tx.expireGoals},
		{age: r.Transcripts, chunk: Tx.expireModels},
		{age: r.Scores, chunk: Tx.expireScores},
		{age: everything, chunk: Tx.expireRemains},
		{age: everything, chunk: Tx.expireDimensions},
		{age: everything, chunk: Tx.expireBoundaries},
		{age: everything, chunk: Tx.expireLabels},
	}, func(s *stage) bool { return s.age == 0 })

	// Stages take turns, so that one with a backlog holds up no other.
	for len(stages) > 0 {
		stage := stages[0]
		var ours, more bool
		err := s.pool.Write(ctx, func(tx db.Tx) (err error) {
			t := In(tx)
			if ours, err = db.Retention.Try(ctx, tx); !ours || err != nil {
				return err
			}
			// This keeps what is deleted in the tallies.
			if _, err := tx.Exec(ctx, `SET LOCAL evaluator.expiring = on`); err != nil {
				return err
			}
			if stage.sweep.cutoff.IsZero() {
				stage.sweep.cutoff = t.tx.Now.Add(-stage.age)
			}
			more, err = stage.chunk(t, ctx, &stage.sweep)
			return err
		})
		if !ours || err != nil {
			return db.Wrap("expire", err)
		}
		if more && stage.insists {
			continue
		}
		if stages = stages[1:]; more {
			stages = append(stages, stage)
		}
	}
	return nil
}

// next returns the traces of the sweep's next rows. From is a table with a condition.
func (s *sweep) next(ctx context.Context, t Tx, from, arrival string) ([]record.TraceKey, error) {
	var keys []record.TraceKey
	var key record.TraceKey
	// The inner query bounds what is sorted, which the planner would not.
	err := db.Each(ctx, t.tx, `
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

func (t Tx) expireScores(ctx context.Context, s *sweep) (more bool, err error) {
	err = t.tx.QueryRow(ctx, `
		WITH gone AS (
			DELETE FROM evaluator.scores WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM evaluator.scores WHERE created_at >= $1 AND created_at < $2
				ORDER BY created_at LIMIT $3 FOR UPDATE SKIP LOCKED)) RETURNING created_at)
		SELECT count(*) = $3, coalesce(max(created_at), $1) FROM gone`, s.at, s.cutoff, rowsAtOnce).Scan(&more, &s.at)
	return more, err
}
