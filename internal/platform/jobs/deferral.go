package jobs

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// DeferralKey is where a job's metadata holds its Deferral.
const DeferralKey = "deferral"

// Deferral marks a job that sleeps until its judge has budget. eval.deferred reads it.
type Deferral struct {
	Judge  string `json:"judge"`
	Reason string `json:"reason"`
	// Terms stands for the budget that refused the job.
	Terms     string    `json:"terms"`
	ExpiresAt time.Time `json:"expires_at"`
}

// isDeferred is true of a row of river_job that sleeps under a Deferral.
const isDeferred = `(metadata @> '{"deferral": {}}' AND scheduled_at > now())`

// WakeDeferred makes due the jobs that were deferred under other terms than
// their judge has now. A judge that is not listed has no budget.
func (s Store) WakeDeferred(ctx context.Context, termsByJudge map[string]string) error {
	_, err := s.pool.Exec(ctx, `
		UPDATE evaluator_jobs.river_job SET state = 'available', scheduled_at = now() WHERE id IN (
			SELECT id FROM evaluator_jobs.river_job
			WHERE state = 'scheduled' AND `+isDeferred+`
			  AND metadata->'deferral'->>'terms' IS DISTINCT FROM $1::jsonb->>(metadata->'deferral'->>'judge')
			FOR UPDATE SKIP LOCKED)`, termsByJudge)
	return db.Wrap("wake deferred jobs", err)
}
