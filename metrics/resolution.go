package metrics

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func init() {
	// Only the first scores, so that the mean is the share which the assistant resolved by itself.
	endings := categories{
		{Name: "resolved", Score: new(1.0)}, {Name: "handed_over", Score: new(0.0)},
		{Name: "abandoned", Score: new(0.0)}, {Name: "unresolved", Score: new(0.0)},
	}
	define(definition[judgedParams]{
		Type: "resolution", Mode: modeLLM, Summary: "How the conversation ended: resolved, handed over, abandoned or unresolved.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1, Unanswered: true,
		Defaults: judgedDefaults,
		Build: withJudge(func(_ judgedParams, jm *judgedMetric) (judging, error) {
			jm.add("resolution")
			return endings.pick, nil
		}),
	})
}
