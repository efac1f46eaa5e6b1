package metrics

import (
	"encoding/json"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

var deepEvalSuite = []spec{
	{"type": "turn_relevancy"}, {"type": "role_adherence", "role": "a support agent for an online shop"}, {"type": "knowledge_retention"},
	{"type": "completeness"}, {"type": "goal_accuracy"}, {"type": "tool_use"},
}

// costChat has ten turns of 150 tokens, and a tool call in every other one.
func costChat() conversation.Batch {
	b := longChat(10)
	for i := 0; i < len(b.Turns); i += 2 {
		b.Turns[i].ToolCalls = []conversation.ToolCall{{Name: "lookup", Arguments: json.RawMessage(`{"id":4417}`), Result: json.RawMessage(`"shipped"`)}}
		b.Turns[i].Tools = []conversation.Tool{{Name: "lookup", Description: "Finds an order by its id."}}
	}
	return b
}

func suiteCalls(t testing.TB, suite []spec) []judgetest.Call {
	env, server := fakeJudge(t, judgetest.Agreeable)
	for _, s := range suite {
		m := mustBuild(t, s, env)
		subjects := []conversation.Batch{costChat()}
		if m.Info().Scope == conversation.ScopeTurn {
			subjects = each(costChat().Turns, func(turn conversation.Turn) conversation.Batch {
				return conversation.Batch{Turns: []conversation.Turn{turn}}
			})
		}
		for _, b := range subjects {
			if r := onlyResult(t, m, b); r.Status != conversation.StatusOK {
				t.Fatalf("%v: %s", s, r.Reason)
			}
		}
	}
	return server.Calls()
}

func TestDeepEvalSuiteStaysCheap(t *testing.T) {
	calls := suiteCalls(t, deepEvalSuite)
	if prompt, schema := tokensSent(calls); len(calls) > 6 || prompt+schema > 16_000 {
		t.Errorf("%d calls, with %d tokens of prompts and %d of schemas", len(calls), prompt, schema)
	}
}

func BenchmarkJudgeCost(b *testing.B) {
	for _, c := range []struct {
		name  string
		suite []spec
	}{
		{"DeepEval", deepEvalSuite},
		{"Rhesis", append([]spec{{"type": "custom_judge"}, {"type": "goal_completion"}}, deepEvalSuite...)},
		{"Opik", []spec{
			{"type": "turn_relevancy"}, {"type": "user_frustration"}, {"type": "completeness"},
			{"type": "compliance_risk"}, {"type": "helpfulness"}, {"type": "answer_relevance", "target": "last_reply", "scale": "ten"},
			{"type": "summary_coherence"}, {"type": "summary_consistency"}, {"type": "prompt_uncertainty"},
		}},
		{"fastaiagent", []spec{
			{"type": "coherence"}, {"type": "goal_completion", "scoring": "holistic"}, {"type": "knowledge_retention", "scoring": "holistic"},
			{"type": "role_adherence", "scoring": "holistic", "role": "a support agent"}, {"type": "turn_relevancy", "scoring": "holistic"},
		}},
		{"TruLens", []spec{{"type": "answer_relevance"}, {"type": "coherence", "scale": "likert"}}},
		{"Default", where(Default(true), func(s spec) bool { return s["mode"] == modeLLM || s["type"] == "answer_relevance" })},
	} {
		b.Run(c.name, func(b *testing.B) {
			var calls []judgetest.Call
			for b.Loop() {
				calls = suiteCalls(b, c.suite)
			}
			prompt, schema := tokensSent(calls)
			b.ReportMetric(float64(len(calls)), "calls")
			b.ReportMetric(float64(prompt), "prompt-tokens")
			b.ReportMetric(float64(schema), "schema-tokens")
		})
	}
}

// BenchmarkEvaluate times the common rules, around metrics that do next to nothing.
func BenchmarkEvaluate(b *testing.B) {
	for _, s := range []spec{{"type": "turn_count"}, {"type": "expression", "expr": "len(turns) < 20"}} {
		m, batch := mustBuild(b, s, Env{}), costChat()
		b.Run(m.Info().Name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Evaluate(b.Context(), m, batch); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
