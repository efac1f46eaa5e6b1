package metrics

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type presetParams struct {
	targetParams
	judgedParams
}

type promptUncertaintyParams struct {
	Subject string `json:"subject" oneof:"reply,prompt" doc:"rate the assistant's doubt, or the request's ambiguity"`
	presetParams
}

func init() {
	const up, down = conversation.HigherIsBetter, conversation.LowerIsBetter
	definePreset("helpfulness", "Whether the reply meets the request and can be acted on.", up, transcript.Both, targetDefaults)
	definePreset("answer_relevance", "Whether the reply answers every part of the question.", up, transcript.Both, targetParams{"each_turn", scaleParams{"likert"}, "auto"})
	definePreset("summary_coherence", "How clearly a summary reads.", up, transcript.Reply, targetDefaults)
	definePreset("summary_consistency", "How faithful a summary is to its source.", up, transcript.Both, targetDefaults)
	definePreset("compliance_risk", "The risk from promises, misleading claims and improper advice.", down, transcript.Reply, targetDefaults)

	define(definition[promptUncertaintyParams]{
		Type: "prompt_uncertainty", Mode: modeLLM, Summary: "How unsure the assistant seems, or how ambiguous the request is.",
		Scope: conversation.ScopeConversation, Direction: down, Algorithm: 1,
		Defaults: promptUncertaintyParams{"reply", presetParams{targetDefaults, judgedDefaults}},
		Build: withJudge(func(p promptUncertaintyParams, jm *judgedMetric) (judging, error) {
			role := conversation.RoleAssistant
			if p.Subject == "prompt" {
				role = conversation.RoleUser
			}
			jm.reads = transcript.PartOf(role)
			return p.build(jm, "uncertain_"+p.Subject, role), nil
		}),
	})
}

// definePreset adds a g_eval whose criteria and steps are the embedded prompt of the same name.
func definePreset(name, summary string, direction conversation.Direction, reads transcript.Parts, target targetParams) {
	define(definition[presetParams]{
		Type: name, Mode: modeLLM, Summary: summary, Scope: target.scope(), Direction: direction, Algorithm: 1,
		Reads:    reads,
		Defaults: presetParams{target, judgedDefaults},
		Build: withJudge(func(p presetParams, jm *judgedMetric) (judging, error) {
			return p.build(jm, name, conversation.RoleAssistant), nil
		}),
	})
}

func (p presetParams) build(jm *judgedMetric, prompt string, role conversation.Role) judging {
	jm.Scope = p.scope()
	jm.add(prompt)
	return ratedPart{targetParams: p.targetParams, role: role}.score
}
