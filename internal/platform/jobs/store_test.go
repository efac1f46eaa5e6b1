package jobs_test

import (
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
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
