package metrics

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type customJudgeParams struct {
	Scope conversation.Scope `json:"scope" oneof:"conversation,turn" doc:"what one result covers"`
	View  string             `json:"view" oneof:"all,user,assistant" doc:"whose messages the judge sees"`
	rubricParams
	judgedParams
}

func init() {
	define(definition[customJudgeParams]{
		Type: "custom_judge", Mode: modeLLM, Summary: "One rating by a rubric of your own.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Defaults: customJudgeParams{conversation.ScopeConversation, "all", rubricDefaults, judgedDefaults},
		Build:    withJudge(buildCustomJudge),
	})
}

func buildCustomJudge(p customJudgeParams, jm *judgedMetric) (judging, error) {
	jm.Scope = p.Scope
	if p.View != "all" {
		jm.reads = transcript.PartOf(conversation.Role(p.View))
	}
	p.write(jm, "custom_judge")
	test, err := p.passTest(jm, scales["unit"])
	return func(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
		turns := sub.Turns
		if p.View != "all" {
			turns = each(turns, func(t transcript.Turn) transcript.Turn { return t.Only(conversation.Role(p.View)) })
			if turns = where(turns, func(t transcript.Turn) bool { return len(t.Dialogue()) > 0 }); len(turns) == 0 {
				return skipped("there is no " + p.View + " message"), nil
			}
		}
		r, a, err := run.rate(ctx, rating{question: question{background: goalBackground(p.Goal, sub), turns: turns}, scale: test.scale})
		if err == nil {
			test.apply(jm, &r, a.Get("score").Num)
		}
		return r, err
	}, err
}
