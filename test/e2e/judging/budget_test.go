package judging

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// withBudget returns a config in which a call reserves 0.10, for 100 output tokens.
func withBudget(judge *judgetest.Server, budget, rest string) string {
	return fmt.Sprintf(`
judges:
  default: {base_url: %q, model: m, concurrency: 25, timeout: 1h, max_output_tokens: 100, prices: {input: 0, output: 1000}, budget: {%s}}
metrics: [{type: answer_relevance}]
%s`, judge.URL, budget, rest)
}

func heldUntil(release <-chan struct{}) func(judgetest.Call) judgetest.Answer {
	return func(call judgetest.Call) judgetest.Answer {
		select {
		case <-release:
		case <-call.Context.Done():
		}
		return judgetest.Writing(100)(call)
	}
}

func loneTurns(n int) (spans []apptest.Span) {
	for i := range n {
		spans = append(spans, apptest.Turn(fmt.Sprint("c", i), 1))
	}
	return spans
}

// withinOneDay keeps a test from meeting a new day's budget halfway.
func withinOneDay() {
	const day = 24 * time.Hour
	if left := time.Until(time.Now().Truncate(day).Add(day)); left < 2*time.Minute {
		time.Sleep(left + time.Second)
	}
}

func expectCalls(t *testing.T, judge *judgetest.Server, want int) {
	t.Helper()
	if got := len(judge.Calls()); got != want {
		t.Errorf("the judge had %d calls, want %d", got, want)
	}
}

const scoredAndDeferred = `SELECT (SELECT count(score) FROM eval.scores), (SELECT count(*) FROM eval.deferred)`

func TestTwoReplicasStayUnderOneCap(t *testing.T) {
	t.Parallel()
	withinOneDay()
	// No call ends before all have had their chance to start.
	release := make(chan struct{})
	judge := judgetest.Start(t, heldUntil(release))
	a := apptest.Serve(t, apptest.Options{Config: withBudget(judge, "daily_cost: 1", "")})
	b := apptest.Serve(t, apptest.Options{Config: withBudget(judge, "daily_cost: 1", ""), DatabaseURL: a.URL})
	a.Send(loneTurns(50)...)
	a.Await(`SELECT count(*), count(DISTINCT attempted_by) FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND state = 'running'`, "50|2")
	a.Await(`SELECT calls, cost, reserved_cost FROM eval.spend`, "10|0|1")
	close(release)

	a.Await(scoredAndDeferred, "10|40")
	expectCalls(t, judge, 10)
	a.Expect(`SELECT judge, calls, tokens, cost, reserved_tokens, reserved_cost FROM eval.spend`, "default|10|6000|1|0|0")

	// The rest is put off once, until the next day, and shows wherever an operator looks.
	const reason = "judge default has no room left today within its daily_cost of 1"
	a.Expect(`SELECT DISTINCT metric, judge, reason, (retry_at AT TIME ZONE 'UTC' + '1 min')::date - (now() AT TIME ZONE 'UTC')::date,
		expires_at - requested_at FROM eval.deferred`, "answer_relevance|default|"+reason+"|1|2 days")
	a.Expect(`SELECT max((metadata->>'snoozes')::int) FROM evaluator_jobs.river_job WHERE kind = 'evaluation'`, "1")
	waiting := a.Rows(`SELECT min(conversation_id) FROM eval.deferred`)[0]
	if _, body := b.Get("/api/v1/conversations/" + waiting + "/scores"); !strings.Contains(body, `"budget"`) {
		t.Errorf("the API does not say what %s waits for: %s", waiting, body)
	}
	if out := a.Run("inspect"); !strings.Contains(out.Stdout, reason) {
		t.Errorf("inspect does not tell of the deferral: %+v", out)
	}
	b.AwaitSeries(
		`evaluator_jobs{class="deferred",kind="evaluation",metric="answer_relevance"} 40`,
		`evaluator_oldest_job_age_seconds{kind="evaluation",metric="answer_relevance"} 0`,
		`evaluator_budget_limit{judge="default",unit="cost"} 1`,
		`evaluator_budget_used{judge="default",unit="cost"} 1`)

	a.Rows(`UPDATE evaluator.judge_days SET day = day - 1`)
	a.Rows(`UPDATE evaluator_jobs.river_job SET scheduled_at = now(), state = 'available' WHERE state = 'scheduled'`)
	a.Await(scoredAndDeferred, "20|30")
	expectCalls(t, judge, 20)
}

func TestUnusedReservationsGoToOtherCalls(t *testing.T) {
	t.Parallel()
	withinOneDay()
	judge := judgetest.Start(t, judgetest.Writing(10))
	s := apptest.Serve(t, apptest.Options{Config: withBudget(judge, "daily_cost: 0.25", "")})
	s.Send(loneTurns(30)...)
	// After 15 calls at 0.01, one more reservation of 0.10 fits.
	s.Await(scoredAndDeferred, "16|14")
}

func TestRaisedCapResumesDeferredWork(t *testing.T) {
	t.Parallel()
	withinOneDay()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if call.N == 1 {
			return judgetest.Error(http.StatusServiceUnavailable, "overloaded", "try later")
		}
		return judgetest.Agreeable(call)
	})
	old := apptest.Serve(t, apptest.Options{Config: withBudget(judge, "daily_tokens: 50", "")})
	old.Send(loneTurns(3)...)
	old.Await(`SELECT count(*) FROM eval.deferred WHERE reason LIKE '%more than its whole daily_tokens of 50%'`, "3")
	old.Stop()
	expectCalls(t, judge, 0)
	// Waiting for budget must not use up retry_for.
	old.Rows(`UPDATE evaluator_jobs.river_job SET created_at = now() - interval '30 hours'`)

	s := apptest.Serve(t, apptest.Options{Config: withBudget(judge, "daily_tokens: 1000000", ""), DatabaseURL: old.URL})
	s.Await(scoredAndDeferred, "3|0")
}

func TestWorkDeferredTooLongIsSkipped(t *testing.T) {
	t.Parallel()
	withinOneDay()
	judge := judgetest.Start(t, judgetest.Writing(100))
	s := apptest.Serve(t, apptest.Options{Config: withBudget(judge, "daily_cost: 0.1, defer_for: 1s", "")})
	s.Send(loneTurns(3)...)
	s.Await(`SELECT scored, skipped, over_budget FROM eval.daily`, "1|2|2")
	s.Expect(`SELECT DISTINCT reason, eval_span_id FROM eval.scores WHERE status = 'skipped'`,
		"over budget after waiting 1s: judge default has no room left today within its daily_cost of 0.1|")
}

func TestCallCutOffByACrashStaysCharged(t *testing.T) {
	t.Parallel()
	withinOneDay()
	started := make(chan struct{}, 10)
	judge := judgetest.Start(t, func(judgetest.Call) judgetest.Answer {
		started <- struct{}{}
		return judgetest.Answer{Hang: true}
	})
	s := apptest.Serve(t, apptest.Options{Config: withBudget(judge, "daily_cost: 0.15", "")})
	s.Send(loneTurns(1)...)
	<-started
	s.Kill()
	// As once the call's timeout and the job's lease have passed.
	s.Rows(`UPDATE evaluator.judge_days SET reserved_until = now()`)
	s.Rows(`UPDATE evaluator_jobs.river_job SET attempted_at = now() - interval '1 hour'`)
	s.Start()
	s.Await(scoredAndDeferred, "0|1")
	s.Expect(`SELECT calls, reserved_cost FROM eval.spend`, "1|0.1")
	expectCalls(t, judge, 1)
}

func TestScoringThroughTheAPISpendsTheBudget(t *testing.T) {
	t.Parallel()
	withinOneDay()
	judge := judgetest.Start(t, judgetest.Writing(100))
	s := apptest.Serve(t, apptest.Options{Config: withBudget(judge, "daily_cost: 0.1", "")})
	for _, want := range []string{`"ok"`, "no room left today"} {
		response, err := http.Post("http://"+s.Web+"/api/v1/score", "application/json",
			strings.NewReader(`{"messages": [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Because."}]}`))
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.Contains(string(body), want) {
			t.Errorf("got %s, want %s", body, want)
		}
	}
	expectCalls(t, judge, 1)
}

func TestTwoReplicasShareOneRate(t *testing.T) {
	t.Parallel()
	withinOneDay()
	var last atomic.Pointer[time.Time]
	release := make(chan struct{})
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		last.Store(new(time.Now()))
		return heldUntil(release)(call)
	})
	a := apptest.Serve(t, apptest.Options{Config: withBudget(judge, "requests_per_minute: 600", "")})
	apptest.Serve(t, apptest.Options{Config: withBudget(judge, "requests_per_minute: 600", ""), DatabaseURL: a.URL})
	sent := time.Now()
	a.Send(loneTurns(60)...)
	a.Await(`SELECT count(DISTINCT attempted_by) FROM evaluator_jobs.river_job WHERE kind = 'evaluation'`, "2")
	close(release)
	a.Await(`SELECT count(score), max(attempts) FROM eval.scores`, "60|1")
	// A slow machine can only make this longer.
	if took := last.Load().Sub(sent); took < 5800*time.Millisecond {
		t.Errorf("60 calls at 10 a second took %s", took)
	}
}

func TestJobInFlightDoesNotBringBackItsSubject(t *testing.T) {
	t.Parallel()
	var once sync.Once
	started, release := make(chan struct{}), make(chan struct{})
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		once.Do(func() { close(started) })
		return heldUntil(release)(call)
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: coherence}]")})
	s.Send(apptest.Chat("c", 2)...)
	<-started
	// The batch's revision stays, so only reading the transcript shows that it is gone.
	s.Rows(`DELETE FROM evaluator.turns`)
	close(release)
	s.Await(`SELECT state FROM evaluator_jobs.river_job WHERE kind = 'evaluation'`, "completed")
	s.Expect(`SELECT count(*) FROM eval.score_history`, "0")
}

func TestBackfillRepairsWhatTheBudgetSkipped(t *testing.T) {
	t.Parallel()
	withinOneDay()
	db, judge := unscored(t, loneTurns(3)), judgetest.Start(t, judgetest.Writing(100))
	db.Run(withBudget(judge, "daily_cost: 0.1, defer_for: 0s", ""), "backfill")
	db.Expect(`SELECT scored, over_budget FROM eval.daily`, "1|2")
	backfill(t, db, withBudget(judge, "daily_cost: 0.3", ""), "", "answer_relevance,1,0,2,0")
	db.Expect(`SELECT scored, over_budget FROM eval.daily`, "3|0")
	expectCalls(t, judge, 3)
}
