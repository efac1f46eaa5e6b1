package rollup

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

const (
	// Quiet is how long a period must go unchanged before its rollup is stored.
	Quiet = 5 * time.Second
	// Overdue is when one is stored all the same.
	Overdue = 30 * time.Minute

	// turnsAtOnce and periodsAtOnce bound what one transaction builds, though it takes a period whole.
	turnsAtOnce, periodsAtOnce = 10_000, 200
)

// stale is a period that has changed.
type stale struct {
	Project string
	Period  time.Time
	// Turns is about how many it has.
	Turns int
}

const turnsOfPeriod = `(SELECT coalesce(sum(turns), 0)::bigint / 4 FROM evaluator.turn_tallies t
	WHERE hour = date_bin('1 hour', s.period, 'epoch') AND t.project = s.project)`

// inChunks calls fn for a few periods of one project at a time.
func inChunks(all []stale, fn func(project string, periods []time.Time) error) error {
	var periods []time.Time
	turns := 0
	for i, s := range all {
		periods, turns = append(periods, s.Period), turns+s.Turns
		if i+1 == len(all) || all[i+1].Project != s.Project || turns >= turnsAtOnce || len(periods) == periodsAtOnce {
			if err := fn(s.Project, periods); err != nil {
				return err
			}
			periods, turns = nil, 0
		}
	}
	return nil
}

// Refresh stores the rollups of the stale periods that have been quiet for one time, or stale for another.
func Refresh(ctx context.Context, pool *db.Pool, quiet, overdue time.Duration) error {
	var due []stale
	err := pool.Write(ctx, func(tx db.Tx) (err error) {
		if err := db.Rollups.Wait(ctx, tx); err != nil {
			return err
		}
		// This also leaves one mark of each period's many.
		due, err = db.Collect[stale](ctx, tx, `
			WITH marks AS (DELETE FROM evaluator.stale_periods WHERE project >= '' RETURNING *),
			merged AS (
				INSERT INTO evaluator.stale_periods (project, period, first_at, last_at)
				SELECT project, period, min(first_at), max(last_at) FROM marks GROUP BY 1, 2 RETURNING *)
			SELECT project, period, `+turnsOfPeriod+` FROM merged s
			WHERE last_at <= now() - $1::interval OR first_at <= now() - $2::interval ORDER BY project, period`, quiet, overdue)
		return err
	})
	if err != nil {
		return db.Wrap("find stale periods", err)
	}
	return inChunks(due, func(project string, periods []time.Time) error {
		return db.Wrap("store rollups", pool.Write(ctx, func(tx db.Tx) error { return rebuild(ctx, tx, project, periods) }))
	})
}

func rebuild(ctx context.Context, tx db.Tx, project string, periods []time.Time) error {
	// The lock keeps what was read before an erasure from being stored after it.
	if err := db.Rollups.Wait(ctx, tx); err != nil {
		return err
	}
	// Whatever is committed from here on leaves a new mark.
	unmarked, err := tx.Exec(ctx, `DELETE FROM evaluator.stale_periods WHERE project = $1 AND period = ANY($2)`, project, periods)
	if err != nil || unmarked.RowsAffected() == 0 {
		return err
	}
	parts, err := build(ctx, tx, project, periods, func(parts []built) error { return save(ctx, tx, project, parts) })
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		DELETE FROM evaluator.rollups r USING unnest($2::timestamptz[], $3::int[]) AS p(start, parts)
		WHERE r.project = $1 AND r.period = ANY($2) AND r.period = start AND r.part >= parts`, project, periods, parts)
	return err
}

func save(ctx context.Context, tx db.Tx, project string, rollups []built) error {
	var batch pgx.Batch
	for _, r := range rollups {
		batch.Queue(`
			INSERT INTO evaluator.rollups (project, period, part, subjects, data) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (project, period, part) DO UPDATE SET subjects = excluded.subjects, data = excluded.data`, project, r.period, r.part, r.subjects, r.data)
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// Forget takes conversations, and turns without one, out of the stored rollups.
// Call it before their turns are erased. The next rebuild puts back what remains of them.
func Forget(ctx context.Context, tx db.Tx, project string, conversationIDs, turnIDs []string) error {
	var periods []time.Time
	var hashes []int32
	err := tx.QueryRow(ctx, `
		SELECT array_agg(DISTINCT evaluator.period_of(started_at)), array_agg(DISTINCT hashtext(coalesce(conversation_id, id::text))) FROM (
			SELECT id, conversation_id, started_at FROM evaluator.turns WHERE conversation_id = ANY($2) AND project = $1
			UNION ALL
			SELECT id, conversation_id, started_at FROM evaluator.turns WHERE id = ANY($3::uuid[]) AND project = $1) t`,
		project, conversationIDs, turnIDs).Scan(&periods, &hashes)
	if err == nil && len(periods) > 0 {
		err = forget(ctx, tx, project, periods, hashes)
	}
	return db.Wrap("erase from the rollups", err)
}

func forget(ctx context.Context, tx db.Tx, project string, periods []time.Time, hashes []int32) error {
	if err := db.Rollups.Wait(ctx, tx); err != nil {
		return err
	}
	slices.Sort(hashes)
	if _, err := tx.Exec(ctx, `INSERT INTO evaluator.stale_periods (project, period) SELECT $1, unnest($2::timestamptz[])`, project, periods); err != nil {
		return err
	}
	type row struct {
		Period time.Time
		Part   int
		Data   []byte
	}
	defer closeCursors(ctx, tx)
	next := cursor[row](ctx, tx, "parts_to_erase_from", partsAtOnce, `
		SELECT period, part, data FROM evaluator.rollups WHERE project = $1 AND period = ANY($2) ORDER BY period, part`, project, periods)
	for {
		parts, err := next()
		if err != nil || len(parts) == 0 {
			return err
		}
		var kept []built
		for _, r := range parts {
			d, found := decoder{Traffic: newTraffic()}, false
			d.wantsSubject = func(s Subject) bool {
				_, erased := slices.BinarySearch(hashes, int32(s.Conversation))
				found = found || erased
				return !erased
			}
			if err := d.decode(r.Period.Unix(), r.Data); err != nil {
				return err
			}
			if found {
				kept = append(kept, built{r.Period, r.Part, len(d.Subjects), d.encode(r.Period.Unix(), d.Subjects)})
			}
		}
		if err := save(ctx, tx, project, kept); err != nil {
			return err
		}
	}
}
