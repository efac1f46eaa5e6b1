package storage_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestAnEntryIsClaimedByOneWorkerAndReturnsIfThatFails(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Send(apptest.Turn("a", 1), apptest.Turn("b", 1), apptest.Turn("c", 1))
	claim := func(tx *storage.Tx) []storage.Claim {
		return storetest.Must(tx.ClaimDue(t.Context(), 2, storage.Share{Of: 1}))
	}
	_ = s.Write(t.Context(), func(first *storage.Tx) error {
		storetest.Check(t, first.Dequeue(t.Context(), claim(first), nil, nil))
		s.InTx(func(second *storage.Tx) error { return second.Dequeue(t.Context(), claim(second), nil, nil) })
		return errors.New("the first worker fails")
	})
	s.Expect(`SELECT count(*) FROM evaluator.queue`, "2")
}

func TestLocksExcludeEachOtherHoweverManyAreTaken(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	for _, count := range []int{1, 2000} {
		keys := make([]storage.TraceKey, count)
		for i := range keys {
			keys[i] = storage.TraceKey{Project: "p", TraceID: fmt.Sprint(i)}
		}
		s.InTx(func(holder *storage.Tx) error {
			storetest.Check(t, holder.LockTraces(t.Context(), keys...))
			s.InTx(func(tx *storage.Tx) error {
				locked, err := tx.TryLockTraces(t.Context(), keys[:1])
				if locked[0] {
					t.Errorf("one of %d held locks was taken again", count)
				}
				return err
			})
			return nil
		})
	}
}
