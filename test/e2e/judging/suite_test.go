package judging

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func expectOutput(t *testing.T, out apptest.Output, status int, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if out.Status != status || !strings.Contains(out.Stdout+out.Stderr, phrase) {
			t.Errorf("want status %d and %q, got %+v", status, phrase, out)
		}
	}
}

func TestCommandsWithoutTheServersJudgeSpareItsScores(t *testing.T) {
	t.Parallel()
	// This judge reports no token counts, so only its name marks a result as judged.
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		return judgetest.Answer{Body: fmt.Sprintf(`{"choices": [{"message": {"content": %q}, "finish_reason": "stop"}]}`, judgetest.Agreeable(call).Content)}
	})
	flags := []string{"--judge-model=m", "--judge-url=" + judge.URL + "?key=hidden-value"}
	s := apptest.Serve(t, apptest.Options{Config: "{}", Args: flags})
	s.Send(apptest.Chat("c", 2)...)
	const coherence = `SELECT judge_model FROM eval.scores WHERE metric = 'coherence'`
	s.Await(coherence, "m")
	s.Await(`SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND finalized_at IS NULL`, "0")
	run := func(args ...string) apptest.Output {
		return apptest.Run(t, append(args, "--database-url="+s.URL, "--format=csv")...)
	}

	expectOutput(t, run("check"), 1, "servers,failed", "coherence has judge default, m at 127.0.0.1", "--judge-model")
	expectOutput(t, run(append(flags, "check")...), 0, "servers,ok", "metric coherence,ok")
	expectOutput(t, run("check", "--judge-model=newer", flags[1]), 0, "servers,warning")
	expectOutput(t, run("backfill", "--metric=coherence"), 1, "the servers score coherence with a judge", "--replace-judged")
	expectOutput(t, run("backfill", "--metric=non_answer", "--regroup"), 1, "--replace-judged")
	expectOutput(t, run("import", apptest.OTLPFile(t, apptest.Chat("d", 1)...)), 1, "--replace-judged")
	expectOutput(t, run("backfill", "--metric=non_answer"), 0, "non_answer")
	if tables := s.Holding("hidden-value"); tables != nil {
		t.Errorf("a secret is in %v", tables)
	}

	// As in a database that an earlier release filled.
	s.Rows(`DELETE FROM evaluator.suite`)
	s.Expect(`SELECT count(*) FROM evaluator.score_tallies WHERE judge_tokens > 0`, "0")
	expectOutput(t, run("import", apptest.OTLPFile(t, apptest.Chat("d", 1)...)), 1, "has results from a judge")
	expectOutput(t, run("backfill", "--metric=coherence"), 1, "coherence has results from a judge")
	expectOutput(t, run("backfill", "--metric=coherence", "--conversation=other"), 0, "No stored turn")
	s.Expect(coherence, "m")
	expectOutput(t, run("backfill", "--metric=coherence", "--replace-judged"), 0, "coherence")
	s.Expect(coherence, "")
}

func TestCheckAndStartUpTellOfAModelsEnd(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if call.Model == "old" {
			return judgetest.Error(http.StatusNotFound, "model_not_found", "The model `old` does not exist.")
		}
		return judgetest.Agreeable(call)
	})
	soon := time.Now().AddDate(0, 1, 0).Format(time.DateOnly)
	judge.ShutDown("test-judge", soon)
	judge.ShutDown("old", "2020-01-31")
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: coherence}]")})
	expectOutput(t, s.Run("check", "--format=csv"), 0, "judge default,warning,model test-judge will be shut down on "+soon)
	expectOutput(t, s.Run("check", "--judge-model=old"), 1, "model old was shut down on 2020-01-31")
	apptest.Eventually(t, func() error {
		if !strings.Contains(s.Log(), "will be shut down on "+soon) {
			return errors.New("the log says nothing: " + s.Log())
		}
		return nil
	})
}

func TestCheckTriesEachMetricsOwnSchema(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		switch schema := string(call.Schema); {
		case strings.Contains(schema, "intents"):
			return judgetest.Error(http.StatusBadRequest, "", "Request contains an invalid argument.")
		case strings.Contains(schema, "minimum"):
			return judgetest.Error(http.StatusBadRequest, "", "For 'number' type, properties maximum, minimum are not supported")
		}
		return judgetest.Agreeable(call)
	})
	config := apptest.File(t, "config.yaml", judge.Config("metrics: [{type: coherence}, {type: turn_relevancy}, {type: completeness}]"))
	out := apptest.Run(t, "check", "--format=csv", "--config", config, "--database-url", apptest.Database(t))
	expectOutput(t, out, 1, "judge default,ok", "metric coherence,ok,answered under a simpler schema",
		"metric turn_relevancy,ok,answered under its schema", "metric completeness,failed")
}
