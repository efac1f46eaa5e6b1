package metrics

import (
	"context"
	"fmt"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

const noReplyText = "no assistant message has text"

// targetParams are the keys that g_eval and its presets share.
type targetParams struct {
	Target string `json:"target" oneof:"last_reply,conversation,each_turn" doc:"what is rated; each_turn gives the metric turn scope"`
	scaleParams
	Weighting string `json:"weighting" oneof:"auto,off" doc:"weight a whole-number rating by its log-probabilities, where the judge gives them"`
}

var targetDefaults = targetParams{"last_reply", scaleParams{"ten"}, "auto"}

type gEvalParams struct {
	TaskIntroduction string                 `json:"task_introduction" doc:"what the judge is doing"`
	Criteria         string                 `json:"criteria" doc:"what to rate; required without steps"`
	Steps            texts                  `json:"steps" doc:"steps for the judge to follow; by default, generated once and stored"`
	Direction        conversation.Direction `json:"direction" oneof:"higher_is_better,lower_is_better" doc:"which end of the rating is good"`
	targetParams
	judgedParams
}

func init() {
	define(definition[gEvalParams]{
		Type: "g_eval", Mode: modeLLM, Summary: "A rating by your own criteria, weighted by the judge's certainty.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Defaults: gEvalParams{Direction: conversation.HigherIsBetter, targetParams: targetDefaults, judgedParams: judgedDefaults},
		Build:    withJudge(buildGEval),
	})
}

func buildGEval(p gEvalParams, jm *judgedMetric) (judging, error) {
	if transcript.Blank(p.Criteria) && len(p.Steps) == 0 {
		return nil, paramErrorf("criteria", "is required, unless steps are given")
	}
	jm.Direction, jm.Scope = p.Direction, p.scope()
	jm.addOwn("task_introduction", "Task", p.TaskIntroduction)
	jm.addOwn("criteria", "Criteria", p.Criteria)
	jm.addOwn("steps", "Steps", numbered(p.Steps))
	target := ratedPart{targetParams: p.targetParams, role: conversation.RoleAssistant}
	if len(p.Steps) == 0 {
		target.steps = newStepWriter(jm).steps
	}
	return target.score, nil
}

func (p targetParams) scope() conversation.Scope {
	if p.Target == "each_turn" {
		return conversation.ScopeTurn
	}
	return conversation.ScopeConversation
}

// ratedPart rates what one role said, in the target's extent.
type ratedPart struct {
	targetParams
	role conversation.Role
	// steps is set if they are generated.
	steps func(context.Context, *judgeRun) ([]string, error)
}

func (p ratedPart) score(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
	r := rating{question: question{turns: sub.Turns}, scale: scales[p.Scale], lastTurn: p.Target != "conversation"}
	// A weighted rating is never quite perfect, so under strict nothing would pass.
	r.logProbs = p.Weighting == "auto" && r.scale.Whole && !run.strict
	r.task = fmt.Sprintf("Rate the %s's messages over the whole conversation. ", p.role)
	if r.lastTurn {
		rateable := func(t transcript.Turn) bool { return !t.EvidenceOnly && len(t.Said(p.role)) > 0 }
		for len(r.turns) > 0 && !rateable(r.turns[len(r.turns)-1]) {
			r.turns = r.turns[:len(r.turns)-1]
		}
		if len(r.turns) == 0 {
			return skipped(fmt.Sprintf("no %s message has text", p.role)), nil
		}
		r.task = fmt.Sprintf("Rate only what the %s said in turn %d. ", p.role, r.turns[len(r.turns)-1].Number)
	}
	var steps []string
	if p.steps != nil && !run.offline {
		var err error
		if steps, err = p.steps(ctx, run); err != nil {
			return conversation.Result{}, fmt.Errorf("generate evaluation steps: %w", err)
		}
		r.task = "Steps:\n" + numbered(steps) + "\n\n" + r.task
	}
	result, _, err := run.rate(ctx, r)
	if steps != nil {
		note(&result, "steps", slices.Clone(steps))
	}
	if !r.logProbs {
		note(&result, "weighting", "none")
	}
	return result, err
}
