package evaluator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
)

func heavyChat(t *testing.T) (*storetest.Store, *evaluator.Evaluator) {
	s := storetest.Open(t)
	s.Send(apptest.Turn("c", 1).With("output.value", strings.Repeat("So it goes. ", 30_000)))
	s.Process()
	e := s.Evaluator(evaluator.Settings{Metrics: storetest.Metrics("turn_count")})
	storetest.Check(t, e.Close(t.Context(), record.ConversationKey{Project: storetest.Project, ID: "c"}))
	s.Expect(apptest.CountRows)
	return s, e
}

func TestAHeavyBatchIsScoredByAJob(t *testing.T) {
	t.Parallel()
	s, e := heavyChat(t)
	defer storetest.Background(t, e.Run)()
	s.Await(apptest.CountRows, "1|ok|1|t")
}

func TestAJobThatKeepsKillingItsProcessEndsAsAnError(t *testing.T) {
	t.Parallel()
	s, e := heavyChat(t)
	s.Rows(fmt.Sprintf(`UPDATE evaluator_jobs.river_job SET attempt = %d WHERE kind = 'evaluation'`, 1+jobs.MaxRescues))
	defer storetest.Background(t, e.Run)()
	s.Await(apptest.CountRows, "1|error||t")
}
