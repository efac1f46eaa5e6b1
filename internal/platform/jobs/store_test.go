package jobs_test

import (
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestAJobWhoseProcessKeepsDyingIsNotRescuedForEver(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Rows(`INSERT INTO evaluator_jobs.river_job (kind, args, state, attempt, max_attempts, attempted_at)
		SELECT 'x', '{}', 'running', attempt, 25, now() - interval '1 hour' FROM unnest(ARRAY[1, 20]) attempt`)
	storetest.Check(t, jobs.On(inner.Of(s.Store)).RenewJobs(t.Context(), nil, time.Minute))
	s.Expect(`SELECT attempt, state FROM evaluator_jobs.river_job WHERE scheduled_at <= now() OR finalized_at IS NOT NULL ORDER BY 1`, "1|available", "20|discarded")
}

func TestRemoveLeavesAJobThatIsBeingChanged(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Rows(`INSERT INTO evaluator_jobs.river_job (id, kind, args, max_attempts) SELECT id, 'x', '{}', 25 FROM generate_series(1, 3) id`)
	s.InTx(func(changing *storage.Tx) error {
		_, err := inner.Of(changing).Exec(t.Context(), `UPDATE evaluator_jobs.river_job SET attempt = 1 WHERE id = 2`)
		s.InTx(func(tx *storage.Tx) error { return jobs.Remove(t.Context(), inner.Of(tx), []int64{1, 2, 3}) })
		return err
	})
	s.Expect(`SELECT id FROM evaluator_jobs.river_job`, "2")
}
