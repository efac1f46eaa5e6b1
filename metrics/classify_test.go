package metrics

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// classified is a result's status, category, score, verdict and direction.
func classified(r conversation.Result) string {
	text := fmt.Sprint(r.Status, " ", r.Category)
	if r.Score != nil {
		text += fmt.Sprint(" ", *r.Score)
	}
	if r.Passed != nil {
		text += fmt.Sprint(" ", *r.Passed)
	}
	return strings.TrimSpace(text + " " + string(r.Direction))
}

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		spec         spec
		answer, want string
	}{
		{spec{"choices": []any{"billing", "delivery"}}, "delivery", "ok delivery"},
		{spec{"choices": []any{true, 404}}, "404", "ok 404"},
		{spec{"choices": spec{"late": "It was late.", "lost": nil}}, "lost", "ok lost"},
		{spec{"choices": spec{"good": 1, "bad": 0}}, "bad", "ok bad 0 false higher_is_better"},
		{spec{"choices": spec{"mild": 1, "grave": 5}, "direction": "lower_is_better"}, "grave", "ok grave 5 lower_is_better"},
		{spec{"choices": []any{spec{"name": "good", "score": 1}, "unclear"}}, "unclear", "ok unclear"},
		{spec{"choices": []any{"billing", "delivery"}}, "refund", "error"},
		{spec{"type": "resolution"}, "handed_over", "ok handed_over 0 false higher_is_better"},
	} {
		env, _ := fakeJudge(t, replying(`{"turn":1,"quote":"when will it arrive","reason":"They ask for a date.","category":"`+c.answer+`"}`))
		r := onlyResult(t, mustBuild(t, with(spec{"type": "classify"}, c.spec), env), shopChat())
		if got := classified(r); got != c.want {
			t.Errorf("%v: got %s (%s), want %s", c.spec, got, r.Reason, c.want)
		}
		if v, ok := r.Details["verdicts"].([]Verdict); ok && (v[0].Turn != 2 || v[0].Quote != "When will it arrive" || r.Reason != "They ask for a date.") {
			t.Errorf("got %+v", v)
		}
	}
}

func TestBadChoicesAreNamed(t *testing.T) {
	env, _ := fakeJudge(t, replying("{}"))
	for want, s := range map[string]spec{
		"choices: is required":      {},
		"needs from 2":              {"choices": []any{"one"}},
		"must be a list":            {"choices": "a, b"},
		`"A" is there twice`:        {"choices": []any{"a", "A"}},
		"choice 2 has no name":      {"choices": []any{"a", spec{"score": 1}}},
		`unknown field "points"`:    {"choices": []any{"a", spec{"name": "b", "points": 1}}},
		"without control":           {"choices": []any{"a", "b\nc"}},
		"threshold: has no effect":  {"choices": []any{"a", "b"}, "threshold": 0.5},
		"strict: has no effect wit": {"choices": spec{"a": 1, "b": 5}, "strict": true},
	} {
		if _, err := New(with(s, spec{"type": "classify"}), env); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOwnMetricsGiveCategories(t *testing.T) {
	for value, want := range map[string]string{
		`{"category": "billing"}`:                          "ok billing",
		`{"category": "billing", "score": 2}`:              "ok billing 2",
		`{"category": "billing", "score": null}`:           "ok billing",
		`{"category": "spam", "passed": false}`:            "ok spam false",
		`{"topic": {"category": "billing"}}`:               "ok billing",
		`{"category": null}`:                               "skipped",
		`{"category": ""}`:                                 "skipped",
		`{"category": "x", "status": "error"}`:             "error",
		`{"category": 1, "score": 1}`:                      "error",
		`{"category": 0.5}`:                                "ok  0.5", // a score of that name
		`{"category": "` + strings.Repeat("x", 201) + `"}`: "error",
	} {
		url := startScorer(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, value) })
		for _, s := range []spec{{"type": "http", "url": url}, {"type": "expression", "expr": strings.ReplaceAll(value, "null", "nil")}} {
			if got := classified(onlyResult(t, mustBuild(t, s, Env{}), shopChat())); got != want {
				t.Errorf("%s of %s: got %q, want %q", value, s["type"], got, want)
			}
		}
	}
	if r := onlyResult(t, mustBuild(t, spec{"type": "expression", "expr": `len(turns) > 1 ? "long" : "short"`}, Env{}), shopChat()); classified(r) != "ok long" {
		t.Errorf("got %+v", r)
	}
}
