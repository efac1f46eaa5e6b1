package metrics

import (
	"cmp"
	"context"
	"fmt"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type goalAccuracyParams struct {
	Goal string `json:"goal" doc:"background for the judge; by default, the conversation's own goal"`
	windowParams
	judgedParams
}

func init() {
	define(definition[goalAccuracyParams]{
		Type: "goal_accuracy", Mode: modeLLM, Summary: "How fully each request was fulfilled, and how well the work was planned.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Defaults: goalAccuracyParams{"", windowDefaults, judgedDefaults},
		Build: withJudge(func(p goalAccuracyParams, jm *judgedMetric) (judging, error) {
			jm.add("goal_accuracy")
			return p.score, nil
		}),
	})
}

func (p goalAccuracyParams) score(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
	decision := shape.Object{}.With("goal", quarters).With("plan", quarters)
	found, err := run.askEach(ctx, &itemList{
		windowParams: p.windowParams, background: goalBackground(p.Goal, sub),
		turns: sub.Turns, items: turnItems(sub.Turns, transcript.Turn.Answered, decision),
	})
	if err != nil {
		return conversation.Result{}, err
	}
	goals, plans := run.aspect(found.all, "goal"), run.aspect(found.all, "plan")
	goal, plan := meanRating(goals), meanRating(plans)
	r := found.result((goal+plan)/2, fmt.Sprintf("Goals average %.2f and plans %.2f.", goal, plan), append(goals, plans...))
	note(&r, "goal_score", goal)
	note(&r, "plan_score", plan)
	return r, nil
}

// aspect gives a verdict for one of the ratings that each finding holds.
func (jm *judgedMetric) aspect(found []finding, name string) []Verdict {
	return each(found, func(f finding) Verdict { return jm.rated(f.Result, name, name, quarters).on(f.turn) })
}

// goalBackground shows the configured goal, else the conversation's. That one
// comes from a span, so it goes with the untrusted text.
func goalBackground(configured string, sub subject) []string {
	if goal := cmp.Or(configured, sub.Batch.Goal); !transcript.Blank(goal) {
		return []string{transcript.Labelled("Goal", goal)}
	}
	return nil
}
