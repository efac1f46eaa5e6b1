package metrics

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type turnRelevancyParams struct {
	scoringParams
	windowParams
	judgedParams
}

func init() {
	relevant := share{
		choice: choice{"relevant", "irrelevant"},
		items: func(turns []transcript.Turn, decision shape.Object) []item {
			return turnItems(turns, transcript.Turn.Answered, decision)
		},
		summary: "%d of %d replies fit the request.",
	}
	define(definition[turnRelevancyParams]{
		Type: "turn_relevancy", Mode: modeLLM, Summary: "The share of replies that fit the request, given the earlier turns.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Defaults: turnRelevancyParams{scoringDefaults, windowDefaults, judgedDefaults},
		Build: withJudge(func(p turnRelevancyParams, jm *judgedMetric) (judging, error) {
			return p.choose(jm, "turn_relevancy", relevant.judging(p.windowParams))
		}),
	})
}
