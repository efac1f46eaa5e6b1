package judging

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func bundling(judge *judgetest.Server, rest string) string {
	return strings.Replace(judge.Config(rest), "model:", "bundle: true, model:", 1)
}

const threeJudged = "metrics: [{type: coherence}, {type: completeness}, {type: classify, name: intent, choices: [billing, other]}]"

func TestTwoReplicasBundleEachSubjectOnce(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Writing(100))
	a := apptest.Serve(t, apptest.Options{Config: bundling(judge, threeJudged)})
	apptest.Serve(t, apptest.Options{Config: bundling(judge, threeJudged), DatabaseURL: a.URL})
	for i := range 20 {
		a.Send(apptest.Chat(fmt.Sprint("c", i), 2)...)
	}
	a.Await(`SELECT status, count(*), count(DISTINCT eval_span_id), sum(judge_input_tokens), sum(judge_output_tokens), round(sum(judge_cost)::numeric, 6)
		FROM eval.score_history GROUP BY 1`, "ok|60|60|10000|2000|0.014000")
	a.Await(`SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND finalized_at IS NULL`, "0")
	expectCalls(t, judge, 20)
}

func TestEveryWayOfScoringBundles(t *testing.T) {
	t.Parallel()
	const chat = `{"messages": [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Because."}]}`
	db, judge := unscored(t, apptest.Chat("c", 2)), judgetest.Start(t, judgetest.Agreeable)
	config := bundling(judge, threeJudged)
	if out := db.Run(config, "backfill", "--dry-run"); strings.Count(out.Stdout, ",0,0,1,0,") != 2 || strings.Count(out.Stdout, ",0,0,1,1,") != 1 {
		t.Errorf("want one call estimated: %+v", out)
	}
	backfill(t, db, config, "", "coherence,0,0,1,0", "completeness,0,0,1,0", "intent,0,0,1,0")
	s := apptest.Serve(t, apptest.Options{Config: config, DatabaseURL: db.URL})
	s.CallAPI("POST", "/score", chat).Has("results.2.category", "billing")
	if out := s.Run("score", apptest.File(t, "chat.json", chat)); out.Status != 0 || !strings.Contains(out.Stderr, "intent: billing 100%") {
		t.Errorf("got %+v", out)
	}
	expectCalls(t, judge, 3)
}

func TestAgreementAsksABundledMetricInItsBundle(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	config := apptest.File(t, "config.yaml", fmt.Sprintf(`
judges: {default: {base_url: %q, model: m, bundle: true}, alone: {base_url: %[1]q, model: m}}
metrics: [{type: coherence}, {type: completeness}, {type: coherence, name: coherence_alone, judge: alone}, {type: resolution, judge: alone}]`, judge.URL))
	chats := apptest.File(t, "chats.jsonl", `{"labels": {"good": 1}, "messages": [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Because."}]}`)
	apptest.Run(t, "agreement", "--config", config, "--metric=coherence_alone", "--metric=coherence", "--label=good", chats)
	expectCalls(t, judge, 2)
	if !slices.ContainsFunc(judge.Calls(), func(c judgetest.Call) bool { return strings.Contains(c.Prompt, "## completeness") }) {
		t.Error("it was asked by itself")
	}
}

func TestARetryAndARevisionPayOnlyForWhatIsNew(t *testing.T) {
	t.Parallel()
	var refused atomic.Bool
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if strings.Contains(call.Prompt, "each of: turn_5") && !refused.Swap(true) {
			return judgetest.Error(http.StatusServiceUnavailable, "overloaded", "try later")
		}
		return judgetest.Writing(10)(call)
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: turn_relevancy, batch_turns: 2}]")})
	const rows = `SELECT revision, status, judge_input_tokens FROM eval.scores`
	s.Send(apptest.Chat("c", 6)...)
	s.Await(rows, "1|ok|1500")
	expectCalls(t, judge, 4)

	s.Send(apptest.Turn("c", 6).Tool("late"))
	s.Await(rows, "2|ok|500")
	expectCalls(t, judge, 5)
}

func TestStragglersOfASharedIDAreJudgedTogether(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("limits: {max_batch_turns: 4}\nmetrics: [{type: coherence}]"), Args: []string{"--settle=300ms"}})
	send := func(turns ...int) {
		for _, n := range turns {
			span := apptest.Turn("shared", n)
			span.Duration = 24 * time.Hour // so that it overlaps the rest
			s.Send(span)
		}
	}
	send(2, 4, 6, 8)
	for i, straggler := range []int{1, 3, 5, 7} {
		s.Await(`SELECT max(revision) FROM eval.conversations`, fmt.Sprint(i+1))
		send(straggler)
	}
	s.Await(`SELECT revision, status FROM eval.scores`, "5|ok")
	if n := len(judge.Calls()); n > 4 { // A busy machine may miss the shorter waits.
		t.Errorf("five revisions took %d calls", n)
	}
}

func TestAnswersExpireWithTheTranscript(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	config := judge.Config("metrics: [{type: coherence}, {type: answer_relevance}]\n")
	s := apptest.Serve(t, apptest.Options{Config: config})
	s.Send(apptest.Chat("c", 2)...)
	s.Await(`SELECT count(*) FROM evaluator.answers`, "3")
	s.Stop()
	s.Configure(config + "retention: {spans: 1s, transcripts: 1s}")
	s.Start()
	s.Await(`SELECT (SELECT count(*) FROM evaluator.answers), count(score) FROM eval.scores`, "0|3")
}
