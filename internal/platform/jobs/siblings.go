package jobs

import (
	"context"
	"encoding/json"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Sibling is an unfinished evaluation of the same subject as another.
type Sibling struct {
	ID   int64
	Args json.RawMessage
	// Sleeps is how long it is until the job is due.
	Sleeps   time.Duration
	Deferral *Deferral
}

// Siblings returns a subject's unfinished evaluations in one queue, the oldest first.
func (s Store) Siblings(ctx context.Context, subjectID, queue string) ([]Sibling, error) {
	siblings, err := db.Collect[Sibling](ctx, s.pool, `
		SELECT id, args, greatest(scheduled_at - now(), '0'), CASE WHEN `+isDeferred+` THEN metadata->'deferral' END
		FROM (SELECT * FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND args->'subject'->>'id' = $1 OFFSET 0) j
		WHERE finalized_at IS NULL AND queue = $2 ORDER BY id`, subjectID, queue)
	return siblings, db.Wrap("read the jobs of a turn or batch", err)
}

// Remove deletes jobs whose work the transaction has done. It leaves one that River is changing,
// since River locks many at once in any order and a wait could deadlock. That job ends by itself.
func Remove(ctx context.Context, tx db.Tx, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, Delete(`SELECT id FROM evaluator_jobs.river_job WHERE id = ANY($1) FOR UPDATE SKIP LOCKED`), ids)
	return db.Wrap("remove finished jobs", err)
}

// HeldKey is true in the metadata of a job that waits for its judge, through no fault of its own.
const HeldKey = "held"

// WakeHeld makes due the held jobs of a queue.
func (s Store) WakeHeld(ctx context.Context, queue string) error {
	_, err := s.pool.Exec(ctx, `
		UPDATE evaluator_jobs.river_job SET state = 'available', scheduled_at = now() WHERE id IN (
			SELECT id FROM evaluator_jobs.river_job
			WHERE state IN ('scheduled', 'available') AND queue = $1 AND scheduled_at > now() AND metadata @> '{"held": true}'
			FOR UPDATE SKIP LOCKED)`, queue)
	return db.Wrap("wake the jobs that waited for a judge", err)
}
