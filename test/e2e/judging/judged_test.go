package judging

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func TestJudgedScores(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		answer := judgetest.Agreeable(call)
		answer.InputTokens, answer.OutputTokens, answer.CachedTokens = 1000, 500, 200
		return answer
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: answer_relevance}, {type: coherence}]")})
	s.Send(apptest.Chat("c", 2)...)

	s.Await(`SELECT metric, scope, score, judge_model, judge_input_tokens, judge_output_tokens, judge_cached_tokens, judge_cost
		FROM eval.scores ORDER BY metric`,
		"answer_relevance|turn|1|test-judge|1000|500|200|0.002",
		"answer_relevance|turn|1|test-judge|1000|500|200|0.002",
		"coherence|conversation|1|test-judge|1000|500|200|0.002")
	seen := map[string]int{}
	for _, call := range judge.Calls() {
		seen[fmt.Sprint(strings.Contains(call.Prompt, "Answer 1."), strings.Contains(call.Prompt, "Answer 2."))]++
	}
	if got := fmt.Sprint(seen); got != "map[false true:1 true false:1 true true:1]" {
		t.Errorf("want each turn judged alone and the two together, once; got %s", got)
	}
}

func TestJudgeFailureIsNeverANumber(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]judgetest.Answer{
		"refused key":   judgetest.Error(http.StatusUnauthorized, "invalid_api_key", "wrong key\x00"),
		"prose":         {Content: "I would say 3 out of 3."},
		"endless fault": judgetest.Error(http.StatusInternalServerError, "server_error", "try later"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			judge := judgetest.Start(t, func(judgetest.Call) judgetest.Answer { return answer })
			s := apptest.Serve(t, apptest.Options{Config: judge.Config("retry_for: 1s\nmetrics: [{type: coherence}]")})
			s.Send(apptest.Chat("c", 2)...)
			s.Await(`SELECT status, score, passed, reason <> '' FROM eval.scores`, "error|||t")
		})
	}
}

func TestJudgeOutageAndRestartLoseNothing(t *testing.T) {
	t.Parallel()
	var recovered atomic.Bool
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if recovered.Load() {
			return judgetest.Agreeable(call)
		}
		return judgetest.Error(http.StatusServiceUnavailable, "overloaded", "try later")
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: coherence}]")})
	s.Send(apptest.Chat("c", 2)...)
	s.Await(`SELECT DISTINCT kind, subject FROM evaluator.incidents`, "evaluation_delayed|coherence")
	s.Stop()
	s.Expect(`SELECT count(*) FROM eval.score_history`, "0")

	recovered.Store(true)
	s.Start()
	s.Await(`SELECT status, attempts >= 2 FROM eval.score_history`, "ok|t")
}

func TestStalledJudgeDelaysNothingElse(t *testing.T) {
	t.Parallel()
	stalled := judgetest.Start(t, func(judgetest.Call) judgetest.Answer { return judgetest.Answer{Hang: true} })
	healthy := judgetest.Start(t, judgetest.Agreeable)
	s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf(`
judges:
  default: {base_url: %q, model: stalled, concurrency: 1, timeout: 1h}
  Second Opinion: {base_url: %q, model: healthy}
metrics:
  - type: answer_relevance
  - {type: coherence, judge: Second Opinion}
  - type: turn_count`, stalled.URL, healthy.URL)})
	s.Send(apptest.Chat("c", 20)...)
	s.Await(`SELECT metric, status FROM eval.scores ORDER BY metric`, "coherence|ok", "turn_count|ok")
}

func TestSlowResultOfAnOldRevisionIsNotCurrent(t *testing.T) {
	t.Parallel()
	started, release := make(chan struct{}), make(chan struct{})
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if call.N == 1 {
			close(started)
			select {
			case <-release:
			case <-call.Context.Done():
			}
		}
		return judgetest.Agreeable(call)
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: coherence}]")})
	const rows = `SELECT revision, status, is_current FROM eval.score_history ORDER BY revision`
	s.Send(apptest.Turn("c", 1), apptest.Turn("c", 3), apptest.End("c", 3))
	<-started
	s.Send(apptest.Turn("c", 2))
	s.Await(rows, "2|ok|t")
	close(release)
	s.Await(rows, "1|ok|f", "2|ok|t")
}

func TestChangedRubricIsANewVersion(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	old := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: coherence, instructions: Be strict.}]")})
	old.Send(apptest.Chat("before", 2)...)
	old.Await(`SELECT count(*) FROM eval.scores`, "1")
	old.Stop()

	s := apptest.Serve(t, apptest.Options{DatabaseURL: old.URL, Config: judge.Config("metrics: [{type: coherence, instructions: Be fair.}]")})
	s.Send(apptest.Chat("after", 2)...)
	s.Await(`SELECT count(*), count(DISTINCT metric_version) FROM eval.score_history`, "2|2")
}

func TestJobOfAVanishedVersionIsSkipped(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(judgetest.Call) judgetest.Answer { return judgetest.Error(http.StatusBadGateway, "down", "down") })
	old := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: coherence, threshold: 0.4}]")})
	old.Send(apptest.Chat("c", 2)...)
	old.Await(`SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'evaluation'`, "1")
	old.Stop()
	old.Rows(`UPDATE evaluator_jobs.river_job SET state = 'available', scheduled_at = now() - interval '1 hour',
		created_at = now() - interval '1 hour', metadata = metadata || '{"snoozes": 5}' WHERE kind = 'evaluation'`)
	old.Rows(`UPDATE evaluator_jobs.river_queue SET updated_at = now() - interval '1 hour'`)

	s := apptest.Serve(t, apptest.Options{DatabaseURL: old.URL, Config: apptest.CountTurns})
	s.Await(`SELECT metric, status, reason LIKE 'no replica is configured with version%' FROM eval.scores`, "coherence|skipped|t")
}
