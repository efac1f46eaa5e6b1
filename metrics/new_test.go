package metrics

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

func TestFaultsNameTheirKey(t *testing.T) {
	env, _ := fakeJudge(t, judgetest.Agreeable)
	for _, c := range []struct {
		spec spec
		want string
	}{
		{spec{}, "type: is required"},
		{spec{"type": "coherance"}, `type: there is no metric "coherance"; the nearest is "coherence"`},
		{spec{"type": "coherence", "mode": "fast"}, "mode: must be llm or heuristic"},
		{spec{"type": "coherence", "mode": "heuristic", "scale": "ten"}, "scale: coherence takes this only with mode: llm"},
		{spec{"type": "coherence", "scale": "five"}, "scale: must be one of unit, binary, likert, ten"},
		{spec{"type": "coherence", "threshold": 7}, "threshold: must be from 0 to 1"},
		{spec{"type": "coherence", "threshold": math.NaN()}, "threshold: must be a number"},
		{spec{"type": "coherence", "strict": "yes"}, "strict: must be true or false"},
		{spec{"type": "coherence", "name": "a\x00"}, "name: must be"},
		{spec{"type": "coherence", "judge": "big"}, `judge: there is no judge "big"; the judges are default`},
		{spec{"type": "coherence", "instructions": "See {{output}}"}, "instructions: output belongs to turn scope"},
		{spec{"type": "turn_count", "strict": true}, "strict: needs a direction"},
		{spec{"type": "turn_relevancy", "window_size": 1.5}, "window_size: must be a whole number"},
		{spec{"type": "turn_relevancy", "batch_turns": 0}, "batch_turns: must be at least 1"},
		{spec{"type": "turn_relevancy", "scale": "ten"}, "scale: has no effect with scoring: verdicts"},
		{spec{"type": "role_adherence", "chatbot_role": "a"}, `chatbot_role: role_adherence has no such parameter; the nearest is "role"`},
		{spec{"type": "topic_adherence", "topics": []any{" "}}, "topics: is required"},
		{spec{"type": "tool_use", "available_tools": []any{spec{"nam": "f"}}}, `available_tools: unknown field "nam"`},
		{spec{"type": "g_eval"}, "criteria: is required"},
		{spec{"type": "g_eval", "target": "each_turn", "criteria": "{{turns}}"}, "criteria: turns belongs to conversation scope"},
		{spec{"type": "custom_judge", "min_score": 1}, "max_score: is required with min_score"},
		{spec{"type": "custom_judge", "min_score": 5, "max_score": 5}, "min_score: must be below"},
		{spec{"type": "custom_judge", "min_score": 1, "max_score": 5, "threshold": 0.5}, "threshold: must be from 1 to 5"},
		{spec{"type": "custom_judge", "evaluation_prompt": "{{answer}}"}, "evaluation_prompt: {{answer}} is not a selector"},
		{spec{"type": "expression", "expr": "len(output)"}, "expr: output belongs to turn scope"},
		{spec{"type": "expression", "scope": "turn", "expr": "len(output) / len(turns)"}, "expr: turns belongs to conversation scope"},
		{spec{"type": "expression", "expr": "transcript"}, "expr: gives text"},
		{spec{"type": "expression", "expr": "turns[0].reply == 1"}, "expr: "},
		{spec{"type": "http", "url": "localhost:9"}, "url: must be"},
		{spec{"type": "http", "url": "http://127.0.0.1", "headers": spec{"A": "b\nc"}}, "headers: "},
	} {
		_, err := New(c.spec, env)
		if _, ok := errors.AsType[*ParamError](err); !ok || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%v: got %v, want %s", c.spec, err, c.want)
		}
	}
}

func TestVersionFollowsWhatDecidesTheResult(t *testing.T) {
	env := envOf(t, judge.Config{BaseURL: "http://127.0.0.1:1", Model: "a"})
	env.Judges["same"] = envOf(t, judge.Config{BaseURL: "http://127.0.0.1:2", Model: "a", APIKey: "key"}).Judges["default"]
	env.Judges["other"] = envOf(t, judge.Config{BaseURL: "http://127.0.0.1:1", Model: "b"}).Judges["default"]
	judged := spec{"type": "custom_judge", "evaluation_prompt": "Is it kind?"}
	remote := spec{"type": "http", "url": "http://127.0.0.1/a"}
	for _, c := range []struct {
		base, change spec
		differs      bool
	}{
		{judged, spec{"name": "x"}, false},
		{judged, spec{"judge": "same"}, false},
		{judged, spec{"model": "a", "threshold": 0.5, "view": "all", "mode": "llm", "goal": nil}, false},
		{judged, spec{"evaluation_prompt": "Is it mild?"}, true},
		{judged, spec{"judge": "other"}, true},
		{judged, spec{"threshold": 0.6}, true},
		{judged, spec{"strict": true}, true},
		{judged, spec{"include_reason": false}, true},
		{spec{"type": "coherence"}, spec{"mode": "heuristic"}, true},
		{remote, spec{"headers": spec{"Authorization": "x"}, "timeout": "1s", "url": "http://u:p@127.0.0.1/a?key=x"}, false},
		{remote, spec{"url": "http://127.0.0.1/b"}, true},
		{remote, spec{"version": 2}, true},
	} {
		before, after := mustBuild(t, c.base, env).Info().Version, mustBuild(t, with(c.base, c.change), env).Info().Version
		if (before != after) != c.differs {
			t.Errorf("%v: %s became %s", c.change, before, after)
		}
	}
}

func TestDefaultSuites(t *testing.T) {
	env, _ := fakeJudge(t, judgetest.Agreeable)
	for judged, want := range map[bool]string{
		false: "non_answer degeneration coherence user_frustration goal_completion",
		true:  "non_answer degeneration coherence* user_frustration* goal_completion* answer_relevance*",
	} {
		names := each(Default(judged), func(s spec) string {
			info := mustBuild(t, s, env).Info()
			if info.Remote {
				return info.Name + "*"
			}
			return info.Name
		})
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %s", got)
		}
	}
}
