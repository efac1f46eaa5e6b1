package storage_test

import (
	"context"
	"slices"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
)

func TestTalliesFollowRevisionsAndSurviveCompaction(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	turn := apptest.Turn("c", 1)
	s.Process(turn, apptest.Turn("c", 2))
	s.Process(turn.Tool("late"))
	s.Expect(`SELECT revision, is_current FROM eval.score_history ORDER BY started_at, revision`, "1|f", "2|t", "1|t")
	const sums = `SELECT sum(stored), sum(scored), (SELECT sum(turns) FROM evaluator.turn_tallies) FROM evaluator.score_tallies`
	s.Expect(sums, "3|2|2")
	storetest.Check(t, s.CompactTallies(t.Context()))
	s.Expect(sums, "3|2|2")
	s.Expect(`SELECT count(*) FROM evaluator.score_tallies WHERE NOT compacted`, "0")
}

func TestTheFirstStepsThatAreStoredStay(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	got := storetest.Must(s.Steps(t.Context(), "key", func(ctx context.Context) ([]string, error) {
		storetest.Must(s.Steps(ctx, "key", func(context.Context) ([]string, error) { return []string{"quick"}, nil }))
		return []string{"slow"}, nil
	}))
	if !slices.Equal(got, []string{"quick"}) {
		t.Errorf("got %q", got)
	}
}
