package replicas

import (
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

// A session in the middle of a COPY is not idle, and Postgres by itself would wait for the rest for ever.
func TestReplicaThatVanishesDuringACopyHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for role, table := range map[string]string{"receive": "bodies", "work": "turns"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			url := apptest.Database(t)
			db, proxy := apptest.Connect(t, url), pgtest.NewProxy(t, url)
			vanishing := startFleet(t, 1, apptest.Options{DatabaseURL: proxy.URL(), Config: apptest.CountTurns + "workers: 1"})
			// One request, of far more than the sockets hold.
			spans := chats(1, 64).Spans()
			if role == "receive" {
				// COPY locks its keys a thousand rows at a time, so that many must fit.
				spans = emptySpans(8000)
			}
			request := slices.Collect(workload.Pack(spans, 8000))

			release := db.Lock("evaluator." + table + " IN SHARE MODE")
			go vanishing.post(t.Context(), request[0].Body)
			const copying = `SELECT count(*) > 0` + apptest.OurSessions + ` AND state = 'active' AND query ILIKE 'copy %' AND wait_event = `
			db.Await(copying+`'relation'`, "t")
			time.Sleep(time.Second) // for the sockets to fill, which nothing shows; too short a wait only makes the test easier
			proxy.Pause()
			release()
			db.Await(copying+`'ClientRead'`, "t")
			vanishing.kill(0)

			// Whichever role is held up frees itself.
			other := startFleet(t, 1, apptest.Options{DatabaseURL: url, Config: apptest.CountTurns, Args: []string{"--roles=" + role}})
			if role == "receive" {
				other.spray(t, request, 1)()
				db.Expect(`SELECT count(*) FROM eval.spans`, "8000")
				return
			}
			db.Await(`SELECT metric, count(*) FROM eval.score_history GROUP BY 1 ORDER BY 1`, "non_answer|512", "turn_count|64")
		})
	}
}

func emptySpans(n int) iter.Seq[ptrace.Span] {
	return func(yield func(ptrace.Span) bool) {
		for i := range n {
			traces := apptest.Traces(apptest.Span{Trace: fmt.Sprint(i / 100), Name: fmt.Sprint(i)})
			if !yield(traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)) {
				return
			}
		}
	}
}
