package metrics

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
)

type topicAdherenceParams struct {
	Topics texts `json:"topics" required:"true" doc:"what the conversation should be about"`
	scaleParams
	judgedParams
}

func init() {
	define(definition[topicAdherenceParams]{
		Type: "topic_adherence", Mode: modeLLM, Summary: "How closely the conversation keeps to the given topics.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Defaults: topicAdherenceParams{nil, scaleParams{"likert"}, judgedDefaults},
		Build: withJudge(func(p topicAdherenceParams, jm *judgedMetric) (judging, error) {
			jm.add("topic_adherence")
			jm.addOwn("topics", "The topics", numbered(p.Topics))
			return p.holistic(), nil
		}),
	})
}
