package judging

import (
	"errors"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/running"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestAServerAsksForABackfillWhenAMetricHasChanged(t *testing.T) {
	t.Parallel()
	first := apptest.Serve(t, apptest.Options{Config: "metrics: [{type: non_answer}, {type: turn_count}]"})
	first.Send(apptest.Chat("c", 1)...)
	first.Await(`SELECT count(*) FROM eval.scores`, "2")
	first.Stop()

	s := apptest.Serve(t, apptest.Options{Config: "metrics: [{type: non_answer, threshold: 0.2}, {type: turn_count}]", DatabaseURL: first.URL})
	apptest.Eventually(t, func() error {
		if !strings.Contains(s.Log(), `backfill with this config","metrics":["non_answer"]`) {
			return errors.New("the log says nothing: " + s.Log())
		}
		return nil
	})

	expectOutput(t, s.Run("backfill"), 0, "non_answer")
	pool, err := db.Open(t.Context(), s.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	suite, err := running.Servers(t.Context(), pool)
	if err != nil {
		t.Fatal(err)
	}
	if names, err := suite.Outdated(t.Context(), pool); len(names) > 0 || err != nil {
		t.Errorf("after a backfill: %v, %v", names, err)
	}
}
