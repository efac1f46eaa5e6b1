package storage_test

import (
	"slices"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func namesOf(t *testing.T, s *storetest.Store, key storage.TraceKey) (names []string) {
	t.Helper()
	storetest.Check(t, s.EachTrace(t.Context(), []storage.TraceKey{key}, storage.TraceLimits{Spans: 100, Bytes: 1 << 20}, func(stored storage.StoredTrace) error {
		for _, span := range stored.Trace.Spans {
			names = append(names, span.Name())
		}
		return nil
	}))
	slices.Sort(names)
	return names
}

func TestASpanThatIsSentAgainIsNeitherStoredNorQueued(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	turn := apptest.Turn("c", 1)
	s.Send(turn, turn.Tool("a"))
	s.Send(turn.Tool("a"), turn)
	s.Expect(`SELECT count(*) FROM evaluator.queue`, "1")
	s.Send(turn, turn.Tool("b"))
	if got := namesOf(t, s, storetest.Keys(turn)[0]); !slices.Equal(got, []string{"a", "b", "turn"}) {
		t.Errorf("got %q", got)
	}
}

func TestProjectsDoNotShareATrace(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	turn := apptest.Turn("c", 1)
	s.Send(turn, turn.Tool("a"))
	storetest.Check(t, s.Writer.Traces(t.Context(), "shop", apptest.Traces(turn)))
	if got := namesOf(t, s, storage.TraceKey{Project: "shop", TraceID: turn.TraceID().String()}); !slices.Equal(got, []string{"turn"}) {
		t.Errorf("got %q", got)
	}
}
