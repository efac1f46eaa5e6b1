package api

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMetricsCountSpansCallsAndScores(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		switch {
		case call.N == 1:
			return judgetest.Error(http.StatusServiceUnavailable, "overloaded", "try later")
		case strings.Contains(call.Prompt, "Answer 2."):
			return judgetest.Error(http.StatusBadRequest, "content_filter", "refused")
		}
		return judgetest.Writing(250)(call)
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("metrics: [{type: answer_relevance}, {type: turn_count, sample: 0}]")})
	traces := apptest.Traces(apptest.Chat("private-conversation", 2)...)
	traces.ResourceSpans().At(0).Resource().Attributes().PutStr("service.name", "private-app")
	s.Export(traces)
	s.Post("/v1/traces", "application/json", []byte("{"))

	page := s.AwaitSeries(
		`evaluator_spans_accepted_total 3`,
		`evaluator_spans_refused_total{cause="malformed"} 1`,
		`evaluator_judge_calls_total{judge="default"} 3`,
		`evaluator_judge_errors_total{judge="default",kind="transient"} 1`,
		`evaluator_judge_errors_total{judge="default",kind="permanent"} 1`,
		`evaluator_judge_tokens_total{judge="default",type="output"} 250`,
		`evaluator_judge_cost_total{judge="default"} 0.001`,
		`evaluator_results_total{metric="answer_relevance",status="ok"} 1`,
		`evaluator_results_total{metric="answer_relevance",status="error"} 1`,
		`evaluator_results_total{metric="turn_count",status="sampled_out"} 1`,
		`evaluator_score_bucket{direction="higher_is_better",metric="answer_relevance",version="\w+",le="0.9"} 0`,
		`evaluator_score_bucket{direction="higher_is_better",metric="answer_relevance",version="\w+",le="1"} 1`,
		`evaluator_jobs{class="live",kind="evaluation",metric="answer_relevance"} 0`,
		`evaluator_database_up 1`)
	if strings.Contains(page, "private") {
		t.Errorf("a sender's text is in the metrics:\n%s", page)
	}
}

func TestMetricsShowTheBacklogOnEveryRole(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(judgetest.Call) judgetest.Answer { return judgetest.Answer{Hang: true} })
	config := judge.Config("metrics: [{type: coherence}]")
	receiving := apptest.Serve(t, apptest.Options{Config: config, Args: []string{"--roles=receive"}})
	receiving.Send(apptest.Chat("c", 2)...)
	const positive = `[0-9.]*[1-9].*`
	receiving.AwaitSeries(`evaluator_grouping_lag_seconds ` + positive)

	working := apptest.Serve(t, apptest.Options{Config: config, DatabaseURL: receiving.URL, Args: []string{"--roles=work"}})
	working.AwaitSeries(`evaluator_grouping_lag_seconds 0`,
		`evaluator_jobs{class="live",kind="evaluation",metric="coherence"} 1`,
		`evaluator_oldest_job_age_seconds{kind="evaluation",metric="coherence"} `+positive)
}

func TestMetricsOutliveTheDatabase(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, apptest.Database(t))
	s := apptest.Serve(t, apptest.Options{DatabaseURL: proxy.URL()})
	proxy.Cut()
	if page := s.AwaitSeries(`evaluator_database_up 0`, `evaluator_spans_accepted_total 0`); strings.Contains(page, "lag_seconds") {
		t.Errorf("an unknown lag is shown as a number:\n%s", page)
	}
}

func TestAlertsAndTheManualNameRealMetrics(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf(`
judges: {default: {base_url: %q, model: m, prices: {input: 1, output: 2}, budget: {daily_cost: 1}}}
metrics: [{type: answer_relevance}]`, judge.URL)})
	page := s.AwaitSeries(`evaluator_database_up 1`)
	read := func(path string) string {
		text, err := os.ReadFile(apptest.Path(path))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	manual := read("docs/guides/operations.md")
	for _, match := range regexp.MustCompile(`[ (](evaluator_\w+)`).FindAllStringSubmatch(read("deploy/prometheus/alerts.yaml"), -1) {
		if name := match[1]; !regexp.MustCompile("(?m)^" + name + "[ {]").MatchString(page) {
			t.Errorf("an alert reads %s, which is not served", name)
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (evaluator_\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("docs/guides/operations.md does not mention %s", match[1])
		}
	}
}
