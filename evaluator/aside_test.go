package evaluator_test

import (
	"fmt"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestASuspectThatIsHeldLetsTheOthersPass(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	held := apptest.Turn("held", 1)
	s.Send(held, apptest.Turn("free", 1))
	s.Rows(`UPDATE evaluator.queue SET failures = 1`)
	s.Rows(fmt.Sprintf(`UPDATE evaluator.queue SET due_at = due_at - interval '1 hour' WHERE trace_id = '%s'`, held.TraceID()))
	const grouped = `SELECT conversation_id FROM eval.turns ORDER BY 1`
	stop := func() {}
	defer func() { stop() }()
	s.InTx(func(tx *storage.Tx) error {
		storetest.Check(t, tx.LockTraces(t.Context(), storetest.Keys(held)...))
		stop = storetest.Background(t, s.Evaluator(evaluator.Settings{Metrics: storetest.Metrics("turn_count")}).Run)
		s.Await(grouped, "free")
		return nil
	})
	s.Await(grouped, "free", "held")
}
