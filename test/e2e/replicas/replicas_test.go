package replicas

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func TestThreeReplicasWithOneKilledGiveTheRowsOfOne(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 3, apptest.Options{Config: fleetConfig(judgetest.Start(t, judgetest.Agreeable))})
	spec := chats(1, 30)
	requests := scattered(spec)
	half := len(requests) / 2
	f.spray(t, requests[:half], 6)()
	f.replicas[0].Await(`SELECT count(*) > 0 FROM eval.scores`, "t")

	wait := f.spray(t, requests[half:], 6)
	awaitCount(t, "requests acknowledged", &f.acknowledged, int64(half+1))
	f.kill(1)
	wait()
	expectRowsOfOneReplica(t, f.replicas[0].DB, spec)
}

func TestRolesSplitTheWork(t *testing.T) {
	t.Parallel()
	receiving := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns, Args: []string{"--roles=receive"}})
	with := func(role string) *apptest.Server {
		return apptest.Serve(t, apptest.Options{Config: apptest.CountTurns, DatabaseURL: receiving.URL, Args: []string{"--roles=" + role}})
	}
	web := with("web")
	receiving.Send(apptest.Chat("c", 2)...)
	receiving.Await(`SELECT now() - max(due_at) > '2 seconds', (SELECT count(*) FROM eval.turns) FROM evaluator.queue`, "t|0")

	working := with("work")
	receiving.Await(apptest.CountRows, "1|ok|2|t")
	for _, s := range []*apptest.Server{receiving, working, web} {
		ready, _ := s.Get("/readyz")
		_, scores := s.Get("/api/v1/conversations/c/scores")
		if ready != http.StatusOK || (s.HTTP != "") != (s == receiving) || strings.Contains(scores, "turn_count") != (s == web) {
			t.Errorf("readyz %d, OTLP on %q, scores %q, from\n%s", ready, s.HTTP, scores, s.Log())
		}
	}
}

func TestIdleTimerRacingAnEndSignalScoresOnce(t *testing.T) {
	t.Parallel()
	const conversations, idle = 40, 400 * time.Millisecond
	judge := judgetest.Start(t, judgetest.Agreeable)
	f := startFleet(t, 2, apptest.Options{
		Config: judge.Config("metrics: [{type: turn_count}, {type: coherence}]"), Args: []string{"--idle=" + idle.String()},
	})
	var turns []apptest.Span
	for i := range conversations {
		turns = append(turns, apptest.Turn(fmt.Sprint(i), 1), apptest.Turn(fmt.Sprint(i), 2))
	}
	f.replicas[0].Send(turns...)
	// The signals sweep across the moment at which all the timers fire.
	for i := range conversations {
		time.Sleep(2 * idle / conversations)
		f.replicas[i%2].Send(apptest.End(fmt.Sprint(i), 2))
	}

	db := f.replicas[0].DB
	db.Await(`SELECT closed_by, revision, count(*) FROM eval.conversations GROUP BY 1, 2`, "end|1|40")
	db.Await(`SELECT metric, count(*), count(DISTINCT conversation_id) FROM eval.score_history GROUP BY 1 ORDER BY 1`,
		"coherence|40|40", "turn_count|40|40")
	db.Await(`SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND state <> 'completed'`, "0")
	if calls := len(judge.Calls()); calls != conversations {
		t.Errorf("%d judge calls for %d conversations", calls, conversations)
	}
}

func TestParallelRequestsForOneNewConversationAreAllStored(t *testing.T) {
	t.Parallel()
	const requests = 20
	f := startFleet(t, 2, apptest.Options{Config: apptest.CountTurns})
	first := apptest.Turn("c", 1)
	var wg sync.WaitGroup
	for i := range requests {
		// Each has a turn of its own, a span of a shared trace, and spans that all the others have too.
		spans := []apptest.Span{apptest.Turn("c", i+1), first.Tool(fmt.Sprint(i)), first, apptest.End("c", requests).With("conversation_turn_count", requests)}
		if i%4 < 2 {
			slices.Reverse(spans)
		}
		wg.Go(func() {
			if status, body := f.replicas[i%2].Export(apptest.Traces(spans...)); status != http.StatusOK {
				t.Errorf("status %d: %q", status, body)
			}
		})
	}
	wg.Wait()

	db := f.replicas[0].DB
	db.Expect(`SELECT count(*) FROM eval.spans`, "41")
	db.Await(`SELECT count(DISTINCT position), max(position), max(jsonb_array_length(tool_calls)) FROM eval.turns`, "20|20|20")
	db.Await(`SELECT score FROM eval.scores WHERE metric = 'turn_count'`, "20")
}
