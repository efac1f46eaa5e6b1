package selection

import (
	"fmt"
	"math"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

func TestWhatARuleSees(t *testing.T) {
	var suite []metrics.Metric
	for _, spec := range []map[string]any{
		{"type": "turn_count"},
		{"type": "expression", "name": "low score", "expr": "0.2", "threshold": 0.5},
		{"type": "expression", "name": "parts", "expr": "{good: 1, bad: 0}", "threshold": 0.5},
		{"type": "expression", "name": "broken", "expr": "len(inputs[9])", "threshold": 0.5},
	} {
		metric, err := metrics.New(spec, metrics.Env{})
		if err != nil {
			t.Fatal(err)
		}
		suite = append(suite, metric)
	}
	subject := Subject{Project: "p", Batch: conversation.Batch{ConversationID: "c", Turns: []conversation.Turn{
		{Input: "a", Output: "b", App: "bot", UserID: "u", Attributes: map[string]any{"user.plan": "free", "seats": int64(3)}},
		{Input: "c", Output: "d", AppVersion: "2", Attributes: map[string]any{"user.plan": "paid"}, Metadata: map[string]any{"vip": true}},
	}}}
	subject.Results = func(m metrics.Metric) []conversation.Result {
		results, _ := metrics.Evaluate(t.Context(), m, subject.Batch)
		return results
	}
	for when, want := range map[string]bool{
		`[project, conversation_id, app, app_version, user_id] == ["p", "c", "bot", "2", "u"]`: true,

		`attributes["user.plan"] == "paid" && attributes.seats == 3`: true,
		`metadata.vip`:                                                      true,
		`metadata.absent`:                                                   false,
		`attributes.absent == "yes"`:                                        false,
		`turn_count == 2 && scores.turn_count == 2`:                         true,
		`failed["low score"] && scores["low score"] == 0.2`:                 true,
		`failed.parts && passed["parts.good"] && scores["parts.bad"] == 0`:  true,
		`passed.parts || passed.broken || failed.broken`:                    false,
		`(scores.broken ?? 7) == 7`:                                         true,
		`count(values(failed), #) == 3 && scores["turn" + "_count"] != nil`: true,
	} {
		rule, err := New(map[string]any{"when": when}, conversation.ScopeConversation, suite)
		if err != nil {
			t.Errorf("%s: %v", when, err)
			continue
		}
		if got, err := rule.Decide(subject); err != nil || got.Chosen != want {
			t.Errorf("%s: got %+v, %v", when, got, err)
		}
	}
}

func TestDrawIsUniformAndStable(t *testing.T) {
	const subjects = 20_000
	for _, p := range []float64{0, 0.05, 0.5, 1} {
		rule, chosen := &Rule{probability: p}, 0.0
		for i := range subjects {
			// Turns without a conversation are drawn one by one.
			if d, _ := rule.Decide(Subject{ID: fmt.Sprint(i)}); d.Chosen {
				chosen++
			}
		}
		if math.Abs(chosen-p*subjects) > 4*math.Sqrt(subjects*p*(1-p)) {
			t.Errorf("%v of %d were chosen at %v", chosen, subjects, p)
		}
	}
	if got := draw(Subject{Project: "default", Batch: conversation.Batch{ConversationID: "c-17"}}); math.Abs(got-0.6763357158) > 1e-9 {
		t.Errorf("the draw of c-17 has changed to %v", got)
	}
}
