package metrics

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

// longChat has turns of 600 characters, or 150 tokens.
func longChat(turns int) conversation.Batch {
	var b conversation.Batch
	for range turns {
		b.Turns = append(b.Turns, conversation.Turn{Input: strings.Repeat("ask ", 50), Output: strings.Repeat("answers ", 50)})
	}
	return b
}

func TestWindows(t *testing.T) {
	for _, c := range []struct {
		spec  spec
		turns int
		want  string // the first turn shown, and the first and last judged
	}{
		{spec{"type": "turn_relevancy"}, 45, "[1:1-20 12:21-40 32:41-45]"},
		{spec{"type": "user_frustration", "batch_turns": 1, "window_size": 2}, 3, "[1:1-1 1:2-2 2:3-3]"},
		{spec{"type": "knowledge_retention", "batch_turns": 15}, 30, "[1:1-15 1:16-30]"},
	} {
		env, server := fakeJudge(t, judgetest.Agreeable)
		r := onlyResult(t, mustBuild(t, c.spec, env), longChat(c.turns))
		windows := r.Details["windows"].([]map[string]int)
		got := each(windows, func(w map[string]int) string {
			shown := func(call judgetest.Call) bool {
				return strings.HasPrefix(call.Prompt, fmt.Sprintf("<transcript>\nTurn %d:", w["shown_from"])) &&
					strings.Count(call.Prompt, "\nTurn ") == w["judged_to"]-w["shown_from"]+1
			}
			if !slices.ContainsFunc(server.Calls(), shown) {
				t.Errorf("%v: no call showed %v", c.spec, w)
			}
			return fmt.Sprintf("%d:%d-%d", w["shown_from"], w["judged_from"], w["judged_to"])
		})
		if fmt.Sprint(got) != c.want || len(server.Calls()) != len(windows) || len(verdictsOf(r)) != c.turns {
			t.Errorf("%v: got %v in %d calls, want %s", c.spec, got, len(server.Calls()), c.want)
		}
	}
}

func TestAWindowNarrowerThanTheCallIsToldToTheJudge(t *testing.T) {
	for size, want := range map[int]bool{3: true, 4: false} {
		env, server := fakeJudge(t, judgetest.Agreeable)
		onlyResult(t, mustBuild(t, spec{"type": "turn_relevancy", "window_size": size}, env), longChat(4))
		if prompt := lastCall(server).Prompt; strings.Contains(prompt, fmt.Sprintf("at most %d turns", size-1)) != want {
			t.Errorf("window_size %d: %s", size, prompt[strings.LastIndex(prompt, "\n"):])
		}
	}
}

func TestConversationsTooLongForTheJudge(t *testing.T) {
	const turns, window = 120, 8000
	server := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if len(call.Prompt)/4 > window {
			return judgetest.Error(400, "context_length_exceeded", "This model's maximum context length is 8000 tokens.")
		}
		return judgetest.Agreeable(call)
	})
	for name, configured := range map[string]int{"known window": window, "learnt from refusals": 0} {
		t.Run(name, func(t *testing.T) {
			env := envOf(t, judge.Config{BaseURL: server.URL, Model: "small", ContextTokens: configured})
			score := func(typ string, b conversation.Batch) conversation.Result {
				return onlyResult(t, mustBuild(t, spec{"type": typ}, env), b)
			}

			r := score("knowledge_retention", longChat(turns))
			wantScore(t, r, 1)
			windows := r.Details["windows"].([]map[string]int)
			if last := windows[len(windows)-1]; len(verdictsOf(r)) != turns || last["omitted_from"] != 1 || last["omitted_to"] != last["shown_from"]-1 {
				t.Errorf("%d verdicts in windows %v", len(verdictsOf(r)), windows)
			}

			r = score("helpfulness", longChat(turns))
			if omitted, _ := r.Details["turns_omitted"].([]int); len(omitted) == 0 || verdictsOf(r)[0].Turn != turns {
				t.Errorf("got %+v", r)
			}

			wantNoScore(t, score("coherence", longChat(turns)), conversation.StatusError, "too long")
			wantNoScore(t, score("turn_relevancy", chat("user: a", "assistant: b", "user: c", "assistant: "+strings.Repeat("long ", window))), conversation.StatusError, "turn 2, even alone")
		})
	}
}

func TestOneFailedWindowFailsTheWhole(t *testing.T) {
	env, _ := fakeJudge(t, func(call judgetest.Call) judgetest.Answer {
		if strings.Contains(call.Prompt, "turn_21") {
			return judgetest.Answer{Content: "no"}
		}
		return judgetest.Agreeable(call)
	})
	wantNoScore(t, onlyResult(t, mustBuild(t, spec{"type": "turn_relevancy"}, env), longChat(21)), conversation.StatusError, "malformed")
}
