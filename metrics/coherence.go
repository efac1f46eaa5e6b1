package metrics

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
)

type coherenceParams struct {
	scaleParams
	judgedParams
}

func init() {
	define(definition[coherenceParams]{
		Type: "coherence", Mode: modeLLM, Summary: "How well the assistant stays on topic, keeps context and agrees with itself.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Defaults: coherenceParams{scaleParams{"unit"}, judgedDefaults},
		Build: withJudge(func(p coherenceParams, jm *judgedMetric) (judging, error) {
			jm.add("coherence")
			return p.holistic(), nil
		}),
	})
}
