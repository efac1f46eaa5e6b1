package ingest_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestRequestsThatRaceStoreEachSpanOnce(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	turn := apptest.Turn("c", 1)
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			if err := s.Writer.Traces(t.Context(), storetest.Project, apptest.Traces(turn, turn.Tool(fmt.Sprint("tool", i%4)))); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	s.Process()
	s.Expect(`SELECT (SELECT count(*) FROM eval.spans), jsonb_array_length(tool_calls) FROM eval.turns`, "5|4")
}

func TestSendersWaitWhileGroupingIsBehind(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Send(apptest.Turn("c", 1))
	s.Rows(`UPDATE evaluator.queue SET due_at = now() - interval '2h'`)
	apptest.Eventually(t, func() error {
		if err := s.Writer.Traces(t.Context(), storetest.Project, apptest.Traces(apptest.Turn("c", 1))); err == nil || !strings.Contains(err.Error(), "max_lag") {
			return fmt.Errorf("want a refusal that names max_lag, got: %w", err)
		}
		return nil
	})
}

func TestRefusalsAreCounted(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	s.Writer.Refused("shop", "malformed", 3)
	s.Writer.Refused("shop", "malformed", 0)
	s.Await(`SELECT project, subject, sum(count) FROM evaluator.incidents GROUP BY 1, 2`, "shop|malformed|4")
}

func TestOnlyTheProjectThatFloodsIsToldToWait(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	send := func(project string) error {
		return s.Writer.Traces(t.Context(), project, apptest.Traces(apptest.Turn("c", 1)))
	}
	s.Send(apptest.Chat("c", 5)...)
	storetest.Check(t, send("quiet"))
	s.Rows(`UPDATE evaluator.queue SET due_at = now() - interval '2h'`)
	apptest.Eventually(t, func() error {
		if send(storetest.Project) == nil {
			return errors.New("the flood is still let in")
		}
		return nil
	})
	storetest.Check(t, send("quiet"))
}
