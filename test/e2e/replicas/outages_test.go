package replicas

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

func TestEveryDatabaseErrorIsRetryable(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	for _, fault := range []string{"unique_violation", "deadlock_detected", "disk_full", "read_only_sql_transaction", "query_canceled"} {
		s.Rows(`CREATE OR REPLACE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ` + fault + `; END'`)
		s.Rows(`CREATE OR REPLACE TRIGGER fail BEFORE INSERT ON evaluator.queue EXECUTE FUNCTION fail()`)
		if status, body := s.Export(apptest.Traces(apptest.Chat("c", 2)...)); status != http.StatusServiceUnavailable {
			t.Errorf("%s: status %d: %q", fault, status, body)
		}
	}
	s.Rows(`DROP TRIGGER fail ON evaluator.queue`)
	s.Send(apptest.Chat("c", 2)...)
	s.Await(apptest.CountRows, "1|ok|2|t")
}

func TestFrozenDatabaseThenKillLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	clients, freeze := 8, time.Duration(0)
	if *longFaults {
		clients, freeze = 256, time.Minute
	}
	url := apptest.Database(t)
	proxy := pgtest.NewProxy(t, url)
	f := startFleet(t, 1, apptest.Options{DatabaseURL: proxy.URL(), Config: apptest.CountTurns})

	// A request is eight whole conversations, so what was acknowledged can be looked up by its end signals.
	spec := workload.Standard(1, 8*(clients+20))
	spec.Interleaved = 1
	requests := slices.Collect(spec.Requests(256))
	var acknowledged []string
	var mu sync.Mutex
	var senders sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer senders.Wait()
	defer stop()
	send := func(request workload.Request) {
		if err := f.deliver(ctx, request); err == nil {
			mu.Lock()
			defer mu.Unlock()
			acknowledged = append(acknowledged, request.Ends...)
		} else if ctx.Err() == nil {
			t.Error(err)
		}
	}
	senders.Go(func() {
		for _, request := range requests[:20] {
			send(request)
		}
	})
	awaitCount(t, "requests acknowledged", &f.acknowledged, 3)

	proxy.Pause()
	frozenAt := time.Now()
	for _, request := range requests[21:] {
		senders.Go(func() { send(request) })
	}
	if status, body := f.post(ctx, requests[20].Body); status != http.StatusServiceUnavailable {
		t.Errorf("with the database frozen, status %d: %q", status, body)
	}
	time.Sleep(time.Until(frozenAt.Add(freeze)))
	if *longFaults {
		expectPeakMemoryUnder(t, f.replicas[0].PID(), 200e6)
	}
	f.kill(0)
	stop()
	senders.Wait()
	proxy.Cut() // so that what was held back never arrives
	proxy.Restore()

	f.restart(0)
	db := apptest.Connect(t, url)
	for _, id := range acknowledged {
		db.Await(`SELECT count(*), (SELECT score FROM eval.scores WHERE metric = 'turn_count' AND conversation_id = '`+id+`')
			FROM eval.turns JOIN eval.spans USING (trace_id) WHERE conversation_id = '`+id+`'`, "32|8")
	}
}

func expectPeakMemoryUnder(t *testing.T, pid int, limit uint64) {
	t.Helper()
	process, err := procfs.NewProc(pid)
	if err != nil {
		t.Logf("memory is not checked without /proc: %v", err)
		return
	}
	status, err := process.NewStatus()
	if t.Logf("peak memory: %d MB", status.VmHWM/1e6); err != nil || status.VmHWM >= limit {
		t.Errorf("want under %d MB (%v)", limit/1e6, err)
	}
}

func TestStuckGroupingPushesBackAndCatchesUp(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, apptest.Options{Config: fleetConfig(judgetest.Start(t, judgetest.Agreeable)) + "\nlimits: {max_lag: 200ms}"})
	s := f.replicas[0]
	release := s.Lock("evaluator.turns")

	spec := chats(1, 6)
	requests := scattered(spec)
	apptest.Eventually(t, func() error {
		if status, body := f.post(t.Context(), requests[0].Body); status != http.StatusServiceUnavailable {
			return fmt.Errorf("status %d: %q", status, body)
		}
		return nil
	})
	wait := f.spray(t, requests, 4)
	awaitCount(t, "refusals", &f.refused, 20)
	s.Expect(`SELECT count(*) FROM eval.spans`, fmt.Sprint(requests[0].Spans))

	release()
	wait()
	awaitScored(s.DB, spec)
}

func TestRetryAfterACrashIsTheSecondAttempt(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if call.N > 1 {
			return judgetest.Agreeable(call)
		}
		answer := judgetest.Error(http.StatusServiceUnavailable, "overloaded", "try later")
		answer.Header = http.Header{"Retry-After": {"600"}}
		return answer
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: coherence}]")})
	s.Send(apptest.Chat("c", 2)...)
	s.Await(`SELECT state, (SELECT count(*) FROM eval.score_history) FROM evaluator_jobs.river_job WHERE kind = 'evaluation'`, "scheduled|0")
	s.Kill()

	// As if the ten minutes had passed.
	s.Rows(`UPDATE evaluator_jobs.river_job SET scheduled_at = now()`)
	s.Rows(`UPDATE evaluator_jobs.river_leader SET elected_at = elected_at - interval '10 minutes', expires_at = expires_at - interval '10 minutes'`)
	s.Start()
	s.Await(`SELECT status, attempts FROM eval.score_history`, "ok|2")
	if calls := len(judge.Calls()); calls != 2 {
		t.Errorf("%d judge calls, want 2", calls)
	}
}

// The job is given one attempt, so it would be discarded if the database's failure counted as one.
func TestDatabaseErrorsNeverUseUpAJob(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		calls.Add(1)
		return judgetest.Agreeable(call)
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: coherence}]")})
	s.Rows(`CREATE FUNCTION last_attempt() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.max_attempts = 1; RETURN NEW; END'`)
	s.Rows(`CREATE TRIGGER last_attempt BEFORE INSERT ON evaluator_jobs.river_job FOR EACH ROW EXECUTE FUNCTION last_attempt()`)
	s.Rows(`CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'`)
	s.Rows(`CREATE TRIGGER fail BEFORE INSERT ON evaluator.scores FOR EACH ROW EXECUTE FUNCTION fail()`)
	s.Send(apptest.Chat("c", 2)...)
	awaitCount(t, "judge calls", &calls, 2)

	s.Rows(`DROP TRIGGER fail ON evaluator.scores`)
	s.Await(`SELECT status FROM eval.score_history`, "ok")
}
