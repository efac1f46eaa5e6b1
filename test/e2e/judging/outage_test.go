package judging

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func TestSteadyTrafficOutlastsEveryKindOfOutage(t *testing.T) {
	for _, bundle := range []bool{false, true} {
		t.Run(fmt.Sprint("bundle=", bundle), func(t *testing.T) {
			t.Parallel()
			withinOneDay()
			var fault atomic.Pointer[judgetest.Answer]
			var failed, answered atomic.Int64
			judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
				if answer := fault.Load(); answer != nil {
					failed.Add(1)
					return *answer
				}
				if strings.Contains(call.Prompt, "<transcript>") {
					answered.Add(1)
				}
				return judgetest.Writing(20)(call)
			})
			s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf(`
judges: {default: {base_url: %q, model: m, timeout: 2s, bundle: %v, max_output_tokens: 2000, budget: {daily_tokens: 400000}}}
metrics: [{type: coherence}, {type: resolution}]`, judge.URL, bundle)})

			limited := judgetest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "slow down")
			limited.Header = http.Header{"Retry-After": {"3"}}
			chats := 0
			for _, outage := range []struct {
				answer judgetest.Answer
				shown  string
			}{
				{judgetest.Error(http.StatusUnauthorized, "invalid_api_key", "wrong key"), "HTTP 401: wrong key"},
				{limited, "HTTP 429: slow down); calls are paused until"},
				{judgetest.Error(http.StatusServiceUnavailable, "overloaded", "try later"), "HTTP 503: try later"},
				{judgetest.Answer{Hang: true}, "did not answer within"},
			} {
				fault.Store(&outage.answer)
				apptest.Eventually(t, func() error {
					for range 10 {
						chats++
						s.Send(apptest.Chat(fmt.Sprint("c", chats), 2)...)
						time.Sleep(200 * time.Millisecond) // the traffic's pace
					}
					if out := s.Run("inspect").Stdout; !strings.Contains(out, "judge default: ") || !strings.Contains(out, outage.shown) {
						return fmt.Errorf("inspect does not show %q:\n%s", outage.shown, out)
					}
					return nil
				})
			}
			fault.Store(nil)

			s.Await(`SELECT status, count(*), count(DISTINCT (conversation_id, metric)) FROM eval.score_history GROUP BY 1`, fmt.Sprintf("ok|%d|%[1]d", 2*chats))
			s.Expect(`SELECT reserved_tokens, tokens < 120000 FROM eval.spend`, "0|t")
			// A bundle's evaluations are all paid for by one call.
			if want := map[bool]int{false: 2 * chats, true: chats}[bundle]; answered.Load() != int64(want) || failed.Load() > 40 {
				t.Errorf("%d calls were answered, want %d; %d failed", answered.Load(), want, failed.Load())
			}
			if log := s.Log(); !strings.Contains(log, "wrong key") || !strings.Contains(log, "answers again") {
				t.Errorf("the log does not tell of it:\n%s", log)
			}
			t.Logf("%d chats, %d failed calls, %d answered, %s of 400000 tokens", chats, failed.Load(), answered.Load(), s.Rows(`SELECT tokens FROM eval.spend`))
		})
	}
}

func TestAMendedKeyResumesHeldWorkAtOnce(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if call.Header.Get("Authorization") != "Bearer right" {
			return judgetest.Error(http.StatusUnauthorized, "invalid_api_key", "no")
		}
		return judgetest.Agreeable(call)
	})
	const config = "judges: {default: {base_url: %q, model: m, api_key: %s}}\nmetrics: [{type: coherence, threshold: %v}]"
	s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf(config, judge.URL, "wrong-secret", 0.4)})
	s.Send(apptest.Chat("c", 2)...)
	s.Await(`SELECT DISTINCT subject FROM evaluator.incidents WHERE kind = 'judge_misconfigured'`, "default")
	// The advice also needs the job to have been put off, which is stored a moment after the incident.
	apptest.Eventually(t, func() error {
		if _, page := s.Get("/status"); !strings.Contains(page, "Judge default could not be used") {
			return fmt.Errorf("the page gives no advice:\n%s", page)
		}
		return nil
	})
	if tables := s.Holding("wrong-secret"); tables != nil {
		t.Errorf("the key is in %v", tables)
	}
	s.Stop()
	s.Rows(`UPDATE evaluator_jobs.river_job SET state = 'scheduled', scheduled_at = now() + interval '1 hour',
		metadata = metadata || '{"held": true}' WHERE kind = 'evaluation'`)

	// The queued job also outlasts a change of threshold.
	s.Configure(fmt.Sprintf(config, judge.URL, "right", 0.9))
	s.Start()
	s.Await(`SELECT status, threshold FROM eval.score_history`, "ok|0.9")
	if out := s.Run("backfill", "--format=csv"); !strings.Contains(out.Stdout, ",1,0,0,0") {
		t.Errorf("the result is not of today's version: %+v", out)
	}
}
