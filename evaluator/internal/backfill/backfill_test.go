package backfill_test

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/backfill"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/monitor"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestOnlyWhatIsLackingIsScored(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Process(apptest.Turn("c", 1), apptest.Turn("c", 2))
	both := append(storetest.Metrics("non_answer"), storetest.Must(metrics.New(map[string]any{"type": "non_answer", "name": "again"}, metrics.Env{})))
	scorer := &score.Scorer{Metrics: both, Monitor: monitor.New()}
	listed := storetest.Must(s.ListSubjects(t.Context(), conversation.ScopeTurn, storage.Selection{Project: storetest.Project}, storage.Listed{}, 10))

	for i, c := range []struct {
		dryRun      bool
		evaluations int
		stored      string
	}{{true, 2, "2"}, {false, 2, "4"}, {false, 0, "4"}} {
		b := &backfill.Backfill{Run: int64(i + 1), DryRun: c.dryRun, Tallies: []backfill.Tally{{Metric: both[0]}, {Metric: both[1]}}}
		s.InTx(func(tx *storage.Tx) error {
			_, err := backfill.Page(t.Context(), tx, scorer, b, conversation.ScopeTurn, listed)
			return err
		})
		if b.Tallies[0].UpToDate != 2 || b.Tallies[1].Evaluations != c.evaluations {
			t.Errorf("run %d: %+v", i+1, b.Tallies)
		}
		s.Expect(`SELECT count(*) FROM eval.score_history`, c.stored)
	}
}
