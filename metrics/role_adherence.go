package metrics

import (
	"context"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type roleAdherenceParams struct {
	Role string `json:"role" doc:"the assistant's role and its limits; by default, the system prompt"`
	scoringParams
	windowParams
	judgedParams
}

func init() {
	define(definition[roleAdherenceParams]{
		Type: "role_adherence", Mode: modeLLM, Summary: "The share of assistant messages that stay within its role.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Reads:    transcript.Reply,
		Defaults: roleAdherenceParams{"", scoringDefaults, windowDefaults, judgedDefaults},
		Build:    withJudge(buildRoleAdherence),
	})
}

func buildRoleAdherence(p roleAdherenceParams, jm *judgedMetric) (judging, error) {
	inRole := share{
		choice: choice{"in_role", "out_of_role"}, items: replyItems,
		summary: "%d of %d assistant messages stay in role.", without: noReplyText,
	}
	score, err := p.choose(jm, "role_adherence", inRole.judging(p.windowParams))
	if !transcript.Blank(p.Role) {
		jm.addOwn("role", "The role", p.Role)
		return score, err
	}
	jm.add("role_from_system_prompt")
	return func(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
		if !slices.ContainsFunc(sub.Turns, func(t transcript.Turn) bool { return !transcript.Blank(t.SystemPrompt) }) {
			return skipped("no role: set role, or record the system prompt"), nil
		}
		sub.Turns = carrySystemPrompt(sub.Turns)
		return score(ctx, run, sub)
	}, err
}

// carrySystemPrompt gives a turn without a system prompt the latest one before
// it, so that a window which starts there still shows the role.
func carrySystemPrompt(turns []transcript.Turn) []transcript.Turn {
	latest := ""
	return each(turns, func(t transcript.Turn) transcript.Turn {
		if transcript.Blank(t.SystemPrompt) {
			t.Turn = new(*t.Turn)
			t.SystemPrompt = latest
		}
		latest = t.SystemPrompt
		return t
	})
}
