package metrics

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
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

func suiteCalls(t testing.TB, specs []spec, bundle bool) []judgetest.Call {
	server := judgetest.Start(t, judgetest.Agreeable)
	suite := buildAll(t, envOf(t, judge.Config{BaseURL: server.URL, Model: "fake", Bundle: bundle}), specs...)
	score := func(scope conversation.Scope, b conversation.Batch) {
		for _, r := range bundled(t, where(suite, func(m Metric) bool { return m.Info().Scope == scope }), b) {
			if r.Status != conversation.StatusOK {
				t.Fatalf("%s: %s", r.Name, r.Reason)
			}
		}
	}
	score(conversation.ScopeConversation, costChat())
	for _, turn := range costChat().Turns {
		score(conversation.ScopeTurn, conversation.Batch{Turns: []conversation.Turn{turn}})
	}
	return server.Calls()
}

func TestDeepEvalSuiteStaysCheap(t *testing.T) {
	for bundle, most := range map[bool]Cost{false: {6, 16_000}, true: {1, 7000}} {
		calls := suiteCalls(t, deepEvalSuite, bundle)
		if prompt, schema := tokensSent(calls); len(calls) > most.Calls || prompt+schema > most.PromptTokens {
			t.Errorf("%d calls, with %d tokens of prompts and %d of schemas", len(calls), prompt, schema)
		}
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
		for _, bundle := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/bundle=%v", c.name, bundle), func(b *testing.B) {
				var calls []judgetest.Call
				for b.Loop() {
					calls = suiteCalls(b, c.suite, bundle)
				}
				prompt, schema := tokensSent(calls)
				b.ReportMetric(float64(len(calls)), "calls")
				b.ReportMetric(float64(prompt), "prompt-tokens")
				b.ReportMetric(float64(schema), "schema-tokens")
			})
		}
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
