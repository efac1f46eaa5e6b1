package metrics

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

func TestWeighting(t *testing.T) {
	type top = map[string]float64
	type tokens = []judgetest.Token
	for name, c := range map[string]struct {
		spec      spec
		score     tokens
		want      float64
		weighting string
	}{
		"non-numbers are left out": {nil, tokens{{Text: "8", Top: top{"8": 0.6, "7": 0.3, "x": 0.1}}}, (8*0.6 + 7*0.3) / 0.9 / 10, "log_probabilities"},
		"spaces are trimmed":       {nil, tokens{{Text: " 8", Top: top{" 8": 0.25, "8": 0.25, " 10": 0.5}}}, 0.9, "log_probabilities"},
		"out of range":             {spec{"scale": "likert"}, tokens{{Text: "3", Top: top{"3": 0.3, "1": 0.3, "4": 0.4}}}, 2. / 3, "log_probabilities"},
		"1 may start a 10":         {nil, tokens{{Text: "9", Top: top{"9": 0.6, "1": 0.4}}}, 0.9, "log_probabilities"},
		"1 beside a low rating":    {nil, tokens{{Text: "2", Top: top{"2": 0.6, "1": 0.4}}}, 0.16, "log_probabilities"},
		"split 10":                 {nil, tokens{{Text: "1", Top: top{"1": 0.6, "9": 0.4}}, {Text: "0"}}, 1, "none"},
		"no candidate":             {nil, tokens{{Text: "8", Top: top{"x": 1}}}, 0.8, "none"},
		"strict":                   {spec{"strict": true}, tokens{{Text: "10", Top: top{"10": 0.99, "9": 0.01}}}, 1, "none"},
		"off":                      {spec{"weighting": "off"}, tokens{{Text: "8", Top: top{"8": 0.5, "2": 0.5}}}, 0.8, "none"},
	} {
		t.Run(name, func(t *testing.T) {
			answer := tokens{{Text: `{"quote":"é","reason":"`}, {Text: "8", Top: top{"0": 1}}, {Text: `","score":`}}
			answer = append(append(answer, c.score...), judgetest.Token{Text: "}"})
			env, _ := fakeJudge(t, func(judgetest.Call) judgetest.Answer { return judgetest.Answer{Tokens: answer} })
			r := onlyResult(t, mustBuild(t, with(spec{"type": "helpfulness"}, c.spec), env), chat("user: a", "assistant: b"))
			wantScore(t, r, c.want)
			if r.Details["weighting"] != c.weighting {
				t.Errorf("weighting %v", r.Details["weighting"])
			}
		})
	}
}

type stepMap struct {
	steps map[string][]string
	err   error
}

func (s *stepMap) Steps(ctx context.Context, key string, generate func(context.Context) ([]string, error)) (_ []string, err error) {
	if s.err == nil && s.steps[key] == nil {
		s.steps[key], err = generate(ctx)
	}
	return s.steps[key], errors.Join(s.err, err)
}

func stepsAsked(server *judgetest.Server) []judgetest.Call {
	return where(server.Calls(), func(c judgetest.Call) bool { return strings.Contains(string(c.Schema), `"steps"`) })
}

func TestStepsAreGeneratedOnceWithoutTheConversation(t *testing.T) {
	env, server := fakeJudge(t, judgetest.Agreeable)
	m := mustBuild(t, spec{"type": "g_eval", "task_introduction": "You check manners.", "criteria": "Polite?"}, env)
	var group sync.WaitGroup
	for range 5 {
		group.Go(func() { _, _ = Evaluate(t.Context(), m, shopChat()) })
	}
	group.Wait()
	asked := stepsAsked(server)
	if len(asked) != 1 || len(server.Calls()) != 6 || strings.Contains(asked[0].Prompt, "4417") {
		t.Fatalf("%d of %d calls asked for steps", len(asked), len(server.Calls()))
	}
	wantInOrder(t, asked[0].Prompt, "You check manners.", "Polite?")
	wantInOrder(t, lastCall(server).Prompt, "4417", "Polite?", "Steps:\nfine")
}

func TestStoredStepsAreSharedByTaskCriteriaAndModel(t *testing.T) {
	env, server := fakeJudge(t, judgetest.Agreeable)
	store := &stepMap{steps: map[string][]string{}}
	env.Steps = store
	base := spec{"type": "g_eval", "criteria": "Polite?"}
	for _, c := range []struct {
		change spec
		asked  int
	}{{nil, 1}, {spec{"name": "other", "threshold": 0.9}, 1}, {spec{"criteria": "Brief?"}, 2}, {spec{"model": "other"}, 3}} {
		wantScore(t, onlyResult(t, mustBuild(t, with(base, c.change), env), shopChat()), 1)
		if got := len(stepsAsked(server)); got != c.asked {
			t.Errorf("after %v, steps were asked for %d times", c.change, got)
		}
	}

	store.err = errors.New("the database is away")
	_, err := Evaluate(t.Context(), mustBuild(t, base, env), shopChat())
	if _, transient := judge.Transient(err); !transient {
		t.Errorf("a failing store gave %v", err)
	}
}
