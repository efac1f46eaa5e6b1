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
	url := apptest.Database(t)
	db, proxy := apptest.Connect(t, url), pgtest.NewProxy(t, url)
	vanishing := startFleet(t, 1, apptest.Options{DatabaseURL: proxy.URL(), Config: apptest.CountTurns + "workers: 1"})
	// One request, of far more than the sockets hold.
	request := slices.Collect(workload.Pack(chats(1, 64).Spans(), 8000))

	release := db.Lock("evaluator.turns IN SHARE MODE")
	go vanishing.post(t.Context(), request[0].Body)
	const copying = `SELECT count(*) > 0` + apptest.OurSessions + ` AND state = 'active' AND query ILIKE 'copy %' AND wait_event = `
	db.Await(copying+`'relation'`, "t")
	time.Sleep(time.Second) // for the sockets to fill, which nothing shows; too short a wait only makes the test easier
	proxy.Pause()
	release()
	db.Await(copying+`'ClientRead'`, "t")
	vanishing.kill(0)

	startFleet(t, 1, apptest.Options{DatabaseURL: url, Config: apptest.CountTurns, Args: []string{"--roles=work"}})
	db.Await(`SELECT metric, count(*) FROM eval.score_history GROUP BY 1 ORDER BY 1`, "non_answer|512", "turn_count|64")
}

func TestReceiverThatVanishesWhileStoringHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	url := apptest.Database(t)
	db, proxy := apptest.Connect(t, url), pgtest.NewProxy(t, url)
	receiver := apptest.Options{DatabaseURL: proxy.URL(), Args: []string{"--roles=receive"}}
	vanishing := startFleet(t, 1, receiver)
	request := slices.Collect(workload.Pack(emptySpans(8000), 8000))

	// That is well into the spans' ids and times, which alone take 264 KB.
	proxy.PauseAfter(150_000, func() { vanishing.post(t.Context(), request[0].Body) })
	vanishing.kill(0)
	// Only a session that is idle has the short timeout.
	db.Expect(`SELECT DISTINCT state FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE datname = current_database() AND locktype = 'advisory'`,
		"idle in transaction")

	receiver.DatabaseURL = url
	startFleet(t, 1, receiver).spray(t, request, 1)()
	db.Expect(`SELECT count(*) FROM eval.spans`, "8000")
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
