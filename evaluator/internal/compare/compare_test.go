package compare_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/compare"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestOnlyWhatDiffersIsAChange(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	same, grown, inner := apptest.Turn("c", 1), apptest.Turn("c", 2), apptest.Turn("c", 3)
	outer := inner
	inner.Name, inner.Parent = "agent", outer.Name
	s.Process(same, grown, inner)
	fresh, end := apptest.Turn("c", 4), apptest.End("c", 4)
	s.Send(grown.Tool("search"), outer, fresh, end)

	s.InTx(func(tx *storage.Tx) error {
		found := storetest.Must(gather.Traces(t.Context(), tx, gather.Whole(storetest.Keys(same, grown, outer, fresh, end)...), storetest.Grouping))
		c := storetest.Must(compare.Groups(t.Context(), tx, found.Groups))
		var got []string
		for _, turn := range c.Turns {
			got = append(got, fmt.Sprint(turn.Input, turn.Revision))
		}
		if !slices.Equal(got, []string{"Question 2?2", "Question 3?1", "Question 4?1"}) || len(c.Revised) != 1 || len(c.NewEnds) != 1 {
			t.Errorf("turns %q, revised %q, ends %v", got, c.Revised, c.NewEnds)
		}
		if from := c.Timelines[timeline.Key{Project: storetest.Project, ConversationID: "c"}]; from != apptest.Epoch.Add(grown.Start).UnixNano() {
			t.Errorf("the change begins at %d, not at turn 2", from)
		}
		return nil
	})
}

func TestATurnThatIsNotReadyLeavesAReminder(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	turn, options := apptest.Turn("c", 1), storetest.Grouping
	options.Settle = time.Hour
	s.Send(turn)
	s.InTx(func(tx *storage.Tx) error {
		found := storetest.Must(gather.Traces(t.Context(), tx, gather.Whole(storetest.Keys(turn)...), options))
		if c := storetest.Must(compare.Groups(t.Context(), tx, found.Groups)); len(c.Turns) != 0 || len(c.Reminders) != 1 || !c.Reminders[0].DueAt.After(tx.Now) {
			t.Errorf("got %+v", c)
		}
		return nil
	})
}
