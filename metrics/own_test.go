package metrics

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

// summarise writes results as "name=score,passed" or "name:status".
func summarise(results []conversation.Result) string {
	return strings.Join(each(results, func(r conversation.Result) string {
		switch {
		case r.Score == nil:
			return r.Name + ":" + string(r.Status)
		case r.Passed == nil:
			return fmt.Sprintf("%s=%v", r.Name, *r.Score)
		}
		return fmt.Sprintf("%s=%v,%v", r.Name, *r.Score, *r.Passed)
	}), " ")
}

func TestExpression(t *testing.T) {
	for _, c := range []struct {
		spec spec
		want string
	}{
		{spec{"expr": "len(turns)"}, "x=2"},
		{spec{"expr": "len(messages)", "threshold": 4, "direction": "lower_is_better"}, "x=5,false"},
		{spec{"expr": `turns[1].output == outputs[1] && inputs[0] contains "4417"`}, "x=1,true"},
		{spec{"expr": `transcript contains "User: When"`, "direction": "lower_is_better"}, "x=1,false"},
		{spec{"expr": `{long: len(turns) > 5, words: -2.5, none: nil}`}, "long=0,false none:skipped words=-2.5"},
		{spec{"expr": `[{name: "a", score: 7, reason: "r"}, {name: "b", status: "skipped"}]`}, "a=7 b:skipped"},
		{spec{"expr": `let input = 3; input`}, "x=3"},
		{spec{"expr": `tool_calls[0].arguments.id`, "scope": "turn"}, "x=4417"},
		{spec{"expr": `len(context) + len(metadata) + len(output) - len(input)`, "scope": "turn"}, "x=0"},
		{spec{"expr": `metadata.tier`, "scope": "turn"}, "x:skipped"},
		{spec{"expr": `0 / (len(turns) - 2)`}, "x:error"},
		{spec{"expr": `len(turns[9].input)`}, "x:error"},
		{spec{"expr": `[1, 2]`}, "x:error"},
		{spec{"expr": `{a: "text"}`}, "x:error"},
		{spec{"expr": `{}`}, "x:error"},
	} {
		m := mustBuild(t, with(c.spec, spec{"type": "expression", "name": "x"}), Env{})
		results, err := Evaluate(t.Context(), m, fitted(m, shopChat()))
		if got := summarise(results); err != nil || got != c.want {
			t.Errorf("%v: got %s (%s), %v; want %s", c.spec, got, results[0].Reason, err, c.want)
		}
	}
}

func startScorer(t testing.TB, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestHTTPScorerIsSentTheSubject(t *testing.T) {
	url := startScorer(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got := gjson.GetBytes(body, `[metric,scope,input,turn.root.span_id,outputs.1,turns.1.root.span_id]`).Raw
		fmt.Fprintf(w, `{"score": 1, "reason": %q}`, r.Header.Get("X-Key")+got)
	})
	for scope, want := range map[string]string{
		"turn":         `k["http","turn","My order number is 4417.","s1"]`,
		"conversation": `k["http","conversation","The delivery date is Friday.","s2"]`,
	} {
		m := mustBuild(t, spec{"type": "http", "url": url, "scope": scope, "headers": spec{"X-Key": "k"}}, Env{})
		if r := onlyResult(t, m, fitted(m, shopChat())); r.Reason != want || !m.Info().Remote {
			t.Errorf("got %s, want %s", r.Reason, want)
		}
	}
}

func TestHTTPScorerAnswers(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		transient  bool
	}{
		{200, `42`, "http=42", false},
		{200, `{"score": 0.2, "passed": true, "details": {"a": 1}}`, "http=0.2,true", false},
		{200, `{"results": [{"name": "a", "score": 1}, {"name": "b", "score": null}]}`, "a=1 b:skipped", false},
		{200, `{"a": 3, "b": {"score": false}}`, "a=3 b=0,false", false},
		{200, `{"status": "error", "score": 0}`, "http:error", false},
		{200, `{"status": "fine", "score": 0}`, "http:error", false},
		{200, `{"error": "boom"}`, "http:error", false},
		{200, `{"score": "0.5"}`, "http:error", false},
		{200, `{"score": 1e999}`, "http:error", false},
		{200, `<html>`, "http:error", false},
		{200, ``, "http:error", false},
		{200, `1` + strings.Repeat(" ", maxScorerReply), "http:error", false},
		{307, `1`, "http:error", false},
		{401, `1`, "http:error", false},
		{429, `1`, "http:error", true},
		{503, `1`, "http:error", true},
	} {
		url := startScorer(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "20")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		results, err := Evaluate(t.Context(), mustBuild(t, spec{"type": "http", "url": url}, Env{}), shopChat())
		wait, transient := judge.Transient(err)
		if got := summarise(results); got != c.want || transient != c.transient || (err != nil) != transient || transient && wait != 20*time.Second {
			t.Errorf("%d %.40s: got %s, %v after %s; want %s", c.status, c.body, got, err, wait, c.want)
		}
	}
}

func TestHungHTTPScorerIsRetriedWithoutShowingItsURL(t *testing.T) {
	url := startScorer(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	m := mustBuild(t, spec{"type": "http", "url": url + "?code=hunter2", "timeout": "20ms"}, Env{})
	results, err := Evaluate(t.Context(), m, shopChat())
	if _, transient := judge.Transient(err); !transient || strings.Contains(results[0].Reason, "hunter2") {
		t.Errorf("got %v", err)
	}
}

type goMetric func() ([]conversation.Result, error)

func (goMetric) Info() Info { return Info{Name: "mine", Threshold: new(10.0)} }

func (m goMetric) Evaluate(context.Context, conversation.Batch) ([]conversation.Result, error) {
	return m()
}

func TestGoMetricsFollowTheCommonRules(t *testing.T) {
	type results = []conversation.Result
	giving := func(r results, err error) goMetric { return func() (results, error) { return r, err } }
	shared := results{{Score: new(12.0)}, {Name: "other", Score: new(3.0)}}
	for name, c := range map[string]struct {
		metric goMetric
		want   string
	}{
		"several":     {giving(shared, nil), "mine=12,true other=3,false"},
		"failure":     {giving(shared, errors.New("no")), "mine:error"},
		"panic":       {func() (results, error) { panic("no") }, "mine:error"},
		"nothing":     {giving(nil, nil), "mine:error"},
		"no score":    {giving(results{{}}, nil), "mine:error"},
		"NaN":         {giving(results{{Score: new(math.NaN())}}, nil), "mine:error"},
		"bad details": {giving(results{{Score: new(1.0), Details: spec{"f": math.Inf(1)}}}, nil), "mine:error"},
		"scored skip": {giving(results{{Status: conversation.StatusSkipped, Score: new(0.0)}}, nil), "mine:skipped"},
	} {
		got, err := Evaluate(t.Context(), c.metric, shopChat())
		if err != nil || summarise(got) != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, summarise(got), err, c.want)
		}
	}
	if shared[0].Name != "" {
		t.Error("the metric's own results were written to")
	}
}
