package batch_test

import (
	"errors"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/batch"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/compare"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestALateTurnTakesItsPlaceAndRevisesItsBatch(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Process(apptest.Turn("c", 1), apptest.Turn("c", 3), apptest.End("c", 3))
	late := apptest.Turn("c", 2)
	s.Send(late)
	s.Rows(`DELETE FROM evaluator.queue`)
	s.InTx(func(tx *storage.Tx) error {
		found := storetest.Must(gather.Traces(t.Context(), tx, gather.Whole(storetest.Keys(late)...), storetest.Grouping))
		closed, err := batch.Store(t.Context(), tx, storetest.Must(compare.Groups(t.Context(), tx, found.Groups)), storetest.Grouping)
		if len(closed) != 1 || closed[0].Revision != 2 {
			t.Errorf("closed %v", closed)
		}
		return err
	})
	s.Expect(`SELECT position, revision, input FROM eval.turns ORDER BY 1`, "1|1|Question 1?", "2|1|Question 2?", "3|1|Question 3?")
}

func TestATimerClosesAnIdleBatch(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Process(apptest.Turn("c", 1))
	s.Rows(`UPDATE evaluator.batches SET due_at = now(), arrived_at = arrived_at - interval '2h'`)
	s.InTx(func(tx *storage.Tx) error {
		_, _, err := batch.Timers(t.Context(), tx, storetest.Must(tx.DueLanes(t.Context(), 10)), storetest.Grouping)
		return err
	})
	s.Expect(`SELECT state, closed_by FROM eval.conversations`, "closed|idle")
}

func TestCloseKnowsOnlyWhatHasArrived(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Process(apptest.Turn("c", 1))
	for id, want := range map[string]error{"c": nil, "other": batch.ErrUnknownConversation} {
		err := s.Write(t.Context(), func(tx *storage.Tx) error {
			_, err := batch.Close(t.Context(), tx, record.ConversationKey{Project: storetest.Project, ID: id}, storetest.Grouping)
			return err
		})
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", id, err, want)
		}
	}
	s.Expect(`SELECT state, closed_by FROM eval.conversations`, "closed|api")
}
