package metrics

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type userFrustrationParams struct {
	windowParams
	judgedParams
}

func init() {
	frustrated := share{
		choice: choice{"calm", "frustrated"},
		items: func(turns []transcript.Turn, decision shape.Object) []item {
			return turnItems(turns, func(t transcript.Turn) bool { return !transcript.Blank(t.Input) }, decision)
		},
		summary: "The user is frustrated in %d of %d turns.",
		without: "there is no user message",
	}
	define(definition[userFrustrationParams]{
		Type: "user_frustration", Mode: modeLLM, Summary: "The share of turns in which the assistant has frustrated the user.",
		Scope: conversation.ScopeConversation, Direction: conversation.LowerIsBetter, Algorithm: 1, Unanswered: true,
		Reads:    transcript.Input,
		Defaults: userFrustrationParams{windowDefaults, judgedDefaults},
		Build: withJudge(func(p userFrustrationParams, jm *judgedMetric) (judging, error) {
			jm.add("user_frustration")
			return frustrated.judging(p.windowParams), nil
		}),
	})
}
