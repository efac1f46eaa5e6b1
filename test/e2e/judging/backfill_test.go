package judging

import (
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// unscored returns a database that holds the spans' turns and batches, with no scores and no server.
func unscored(t *testing.T, spans ...[]apptest.Span) apptest.Serverless {
	db := apptest.WithoutServer(t)
	if out := db.Run("metrics: []", "import", apptest.OTLPFile(t, slices.Concat(spans...)...)); out.Status != 0 {
		t.Fatal(out.Stderr)
	}
	return db
}

var versionColumn = regexp.MustCompile(`(?m)^([^,]*),[^,]*`)

// backfill expects rows of metric, up to date, skipped, evaluations and errors.
func backfill(t *testing.T, db apptest.Serverless, config, flags string, want ...string) {
	t.Helper()
	out := db.Run(config, append([]string{"backfill"}, strings.Fields(flags)...)...)
	out.Stdout = versionColumn.ReplaceAllString(out.Stdout, "$1")
	apptest.ExpectCSV(t, out, want...)
}

func TestBackfillScoresWhatIsChosenAndNothingTwice(t *testing.T) {
	t.Parallel()
	aborted := []apptest.Span{apptest.Turn("aborted", 1), apptest.End("aborted", 1).With("conversation_end", "error")}
	db := unscored(t, apptest.Chat("a,b", 3), apptest.Chat("long", 250), aborted, []apptest.Span{apptest.Turn("open", 1)})
	const config = "metrics: [{type: non_answer}, {type: turn_count}]"
	at := func(turn int) string { return apptest.Epoch.Add(apptest.Turn("", turn).Start).Format(time.RFC3339) }

	backfill(t, db, config, "--project other", "non_answer,0,0,0,0", "turn_count,0,0,0,0")
	backfill(t, db, config, "--since 1m", "non_answer,0,0,0,0", "turn_count,0,0,0,0")
	backfill(t, db, config, "--metric non_answer --conversation a,b --since "+at(2)+" --until "+at(3), "non_answer,0,0,1,0")
	db.Expect(`SELECT t.conversation_id, position FROM eval.scores s JOIN eval.turns t ON t.id = turn_id`, "a,b|2")

	backfill(t, db, config, "--since 7d", "non_answer,1,0,254,0", "turn_count,0,1,2,0")
	backfill(t, db, config, "", "non_answer,255,0,0,0", "turn_count,2,1,0,0")
	db.Expect(`SELECT count(*), count(*) FILTER (WHERE is_current) FROM eval.score_history`, "258|258")
	db.Expect(`SELECT count(*) FROM eval.scores JOIN eval.score_links ON score_id = id WHERE score = 250`, "250")
}

func TestBackfillFollowsTheConfigBothWaysAndPaysOnce(t *testing.T) {
	t.Parallel()
	db, judge := unscored(t, apptest.Chat("c", 2)), judgetest.Start(t, judgetest.Agreeable)
	use := func(threshold, want string) {
		backfill(t, db, judge.Config("metrics: [{type: coherence, threshold: "+threshold+"}]"), "", want)
		db.Expect(`SELECT threshold FROM eval.scores`, threshold)
	}
	use("0.5", "coherence,0,0,1,0")
	// The stored score is enough.
	db.Rows(`DELETE FROM evaluator.answers`)
	backfill(t, db, judge.Config("metrics: [{type: coherence, threshold: 0.9}]"), "--dry-run", "coherence,0,0,1,0,0,0,0")
	use("0.9", "coherence,0,0,1,0")
	use("0.5", "coherence,1,0,0,0")
	if len(judge.Calls()) != 1 {
		t.Errorf("two thresholds took %d calls", len(judge.Calls()))
	}
}

func TestBackfillRepairsErrors(t *testing.T) {
	t.Parallel()
	var repaired atomic.Bool
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if !repaired.Load() && strings.Contains(call.Prompt, "Answer 2.") {
			return judgetest.Error(http.StatusBadRequest, "content_filter", "refused")
		}
		return judgetest.Agreeable(call)
	})
	db, config := unscored(t, apptest.Chat("c", 2)), judge.Config("metrics: [{type: answer_relevance}]")
	if out := db.Run(config, "backfill"); out.Status != 1 || !strings.Contains(out.Stderr, "1 evaluation ended in an error") {
		t.Fatalf("got %+v", out)
	}
	repaired.Store(true)
	backfill(t, db, config, "", "answer_relevance,1,0,1,0")
	db.Expect(`SELECT status, is_current, count(*) FROM eval.score_history GROUP BY 1, 2 ORDER BY 1`, "error|f|1", "ok|t|2")
}

func TestBackfillResumesAndWaitsBehindLiveWork(t *testing.T) {
	t.Parallel()
	db := unscored(t, apptest.Chat("old", 20))
	answering := make(chan struct{})
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		select {
		case <-answering:
		case <-call.Context.Done():
		}
		return judgetest.Agreeable(call)
	})
	config := "judges: {default: {base_url: " + judge.URL + ", model: m, concurrency: 1, timeout: 5m}}\nmetrics: [{type: answer_relevance}]"
	s := apptest.Serve(t, apptest.Options{DatabaseURL: db.URL, Config: config})
	backfill(t, db, config, "--no-wait", "answer_relevance,0,0,20,0")
	backfill(t, db, config, "--dry-run", "answer_relevance,20,0,0,0,0,0,0")

	s.Send(apptest.Turn("live", 1))
	s.Await(`SELECT count(*) FROM eval.turns`, "21")
	close(answering)
	s.Await(`SELECT count(*) FROM eval.score_history WHERE status = 'ok'`, "21")
	s.Expect(`SELECT count(*) < 10 FROM eval.scores WHERE created_at < (SELECT created_at FROM eval.scores WHERE conversation_id = 'live')`, "t")
}

func TestBackfillStaysALittleAheadOfAStalledJudge(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(judgetest.Call) judgetest.Answer {
		answer := judgetest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "slow down")
		answer.Header = http.Header{"Retry-After": {"60"}}
		return answer
	})
	db, config := unscored(t, apptest.Chat("a", 400), apptest.Chat("b", 400)), judge.Config("metrics: [{type: answer_relevance}]")
	if out := db.Run(config, "backfill", "--patience=100ms"); out.Status != 1 || !strings.Contains(out.Stderr, "evaluations pending (600)") {
		t.Fatalf("got %+v", out)
	}
	backfill(t, db, config, "--no-wait", "answer_relevance,600,0,200,0")
	db.Expect(`SELECT count(*), count(DISTINCT args->'subject') FROM evaluator_jobs.river_job WHERE kind = 'evaluation'`, "800|800")
}

func TestBackfillDryRunForetellsTheRun(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		answer := judgetest.Agreeable(call)
		answer.InputTokens, answer.OutputTokens = (len(call.System)+len(call.Prompt)+len(call.Schema))/4, 30
		return answer
	})
	db, config := unscored(t, apptest.Chat("first", 1), apptest.Chat("c", 5)), judge.Config("metrics: [{type: answer_relevance}]")
	backfill(t, db, config, "--conversation first", "answer_relevance,0,0,1,0")

	type usage struct {
		Calls  int `json:"judge_calls"`
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
		Cost   float64
	}
	flags := []string{"--format=json", "--database-url", db.URL, "--config", apptest.File(t, "config.yaml", config)}
	before := db.Rows(apptest.EverythingStored)
	foretold := apptest.JSONRows[usage](t, apptest.Run(t, append([]string{"backfill", "--dry-run", "--regroup"}, flags...)...))[0]
	db.Expect(apptest.EverythingStored, before...)
	db.Expect(`SELECT (SELECT count(*) FROM evaluator.queue), (SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND finalized_at IS NULL)`, "0|0")

	backfill(t, db, config, "", "answer_relevance,1,0,5,0")
	used := apptest.JSONRows[usage](t, apptest.Run(t, append([]string{"sql", `SELECT count(*) AS judge_calls, sum(judge_input_tokens)::int AS input_tokens,
		sum(judge_output_tokens)::int AS output_tokens, sum(judge_cost) AS cost FROM eval.scores WHERE conversation_id = 'c'`}, flags...)...))[0]
	near := func(a, b float64) bool { return math.Abs(a-b) < b/4 }
	if foretold.Calls != len(judge.Calls())-1 || foretold.Output != used.Output ||
		!near(float64(foretold.Input), float64(used.Input)) || !near(foretold.Cost, used.Cost) {
		t.Errorf("foretold %+v, used %+v", foretold, used)
	}
}

func TestBackfillAppliesTodaysFiltersAndSamples(t *testing.T) {
	t.Parallel()
	db, judge := unscored(t, apptest.Chat("a", 2), apptest.Chat("b", 1)), judgetest.Start(t, judgetest.Agreeable)
	with := func(rule string) string { return judge.Config("metrics: [{type: answer_relevance, " + rule + "}]") }
	onlyB := with(`when: 'conversation_id == "b"'`)

	backfill(t, db, with("sample: 0"), "--dry-run", "answer_relevance,0,3,0,0,0,0,0")
	backfill(t, db, onlyB, "", "answer_relevance,0,2,1,0")
	backfill(t, db, onlyB, "", "answer_relevance,1,2,0,0")
	db.Expect(`SELECT status, count(*) FROM eval.score_history GROUP BY 1 ORDER BY 1`, "ok|1", "skipped|2")
	backfill(t, db, with("sample: 1"), "", "answer_relevance,1,0,2,0")
	db.Expect(`SELECT status, count(*) FROM eval.scores GROUP BY 1`, "ok|3")
}

func TestBackfillRegroupsTracesThatStillHaveSpans(t *testing.T) {
	t.Parallel()
	own := func(id string) apptest.Span { return apptest.Turn(id, 1).With("my.reply", "What the user saw") }
	db := unscored(t, []apptest.Span{own("kept"), own("expired"), own("other")})
	db.Rows(`DELETE FROM evaluator.bodies WHERE trace_id = '` + own("expired").TraceID().String() + `'`)
	const config = "attributes: {output: [my.reply]}\nmetrics: [{type: non_answer}]"
	const turns = `SELECT conversation_id, revision, output FROM eval.turns ORDER BY 1`

	backfill(t, db, config, "--regroup --conversation kept --conversation expired", "non_answer,1,0,1,0")
	db.Expect(turns, "expired|1|Answer 1.", "kept|2|What the user saw", "other|1|Answer 1.")
	backfill(t, db, config, "--regroup", "non_answer,3,0,0,0")
	db.Expect(turns, "expired|1|Answer 1.", "kept|2|What the user saw", "other|2|What the user saw")
}

func TestBackfillMistakesAreNamed(t *testing.T) {
	t.Parallel()
	db := apptest.WithoutServer(t)
	for flags, want := range map[string]string{
		"--since yesterday":     "write 2026-01-31",
		"--since 1d --until 2d": "--since must be before --until",
		"--metric coherance":    `no metric named "coherance"`,
		"--project a/b":         "--project",
	} {
		if out := db.Run("", append([]string{"backfill"}, strings.Fields(flags)...)...); out.Status == 0 || !strings.Contains(out.Stderr, want) {
			t.Errorf("%s: want %q, got %+v", flags, want, out)
		}
	}
}

func TestBackfillTakesALongIDAsItWasSent(t *testing.T) {
	t.Parallel()
	id := strings.Repeat("long", 1000)
	backfill(t, unscored(t, apptest.Chat(id, 2)), "metrics: [{type: non_answer}]", "--conversation "+id, "non_answer,0,0,2,0")
}
