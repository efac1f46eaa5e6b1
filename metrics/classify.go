package metrics

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type classifyParams struct {
	Choices   categories             `json:"choices" required:"true" doc:"the categories: names, or maps of name, description and score"`
	Question  string                 `json:"question" doc:"what the categories answer, such as: Why did the user write?"`
	Scope     conversation.Scope     `json:"scope" oneof:"conversation,turn" doc:"what one result covers"`
	Direction conversation.Direction `json:"direction" oneof:"higher_is_better,lower_is_better" doc:"which end of the choices' scores is good; the higher by default"`
	judgedParams
}

func init() {
	define(definition[classifyParams]{
		Type: "classify", Mode: modeLLM, Summary: "One of your own categories, such as an intent or a kind of failure.",
		Scope: conversation.ScopeConversation, Algorithm: 1, Unanswered: true, Unbounded: true,
		Defaults: classifyParams{Scope: conversation.ScopeConversation, judgedParams: judgedDefaults},
		Build:    withJudge(buildClassify),
	})
}

func buildClassify(p classifyParams, jm *judgedMetric) (judging, error) {
	if err := p.Choices.validate(); err != nil {
		return nil, &ParamError{"choices", err}
	}
	jm.Scope = p.Scope
	jm.add("classify")
	jm.addOwn("question", "The question", p.Question)
	jm.addOwn("choices", "The categories", strings.Join(each(p.Choices, category.line), "\n"))

	scoring := where(p.Choices, func(c category) bool { return c.Score != nil })
	if len(scoring) == 0 {
		return p.Choices.pick, jm.refuse("choices that have no score", "threshold", "direction", "strict")
	}
	jm.Direction = cmp.Or(p.Direction, conversation.HigherIsBetter)
	if slices.ContainsFunc(scoring, func(c category) bool { return *c.Score < 0 || *c.Score > 1 }) {
		return p.Choices.pick, jm.refuse("scores outside 0 to 1", "strict")
	}
	jm.Threshold = cmp.Or(jm.Threshold, new(0.5))
	return p.Choices.pick, nil
}

// pick has the judge choose one of the categories, after giving its evidence.
func (list categories) pick(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
	q := question{turns: sub.Turns, task: `Give as "category" the name of your choice.`}
	if len(q.turns) > 1 {
		q.answer = q.answer.With("turn", shape.Among(turnNumbers(q.turns)))
		q.task = `Give as "turn" the turn that shows it best, and quote from it. ` + q.task
	}
	names := each(list, func(c category) string { return c.Name })
	q.answer = run.evidence(q.answer).With("category", shape.Word(names))
	a, err := run.ask(ctx, q)
	if err != nil {
		return conversation.Result{}, err
	}

	chosen := list[slices.Index(names, a.Get("category").Str)]
	verdict := evidenceOf(a.Result, "")
	verdict.Verdict = chosen.Name
	verdict.Passed = chosen.Score == nil || run.Threshold == nil || passes(*chosen.Score, *run.Threshold, run.Direction)
	quoted := q.turns
	if len(quoted) > 1 {
		quoted = slices.Concat([]transcript.Turn{turnNumbered(quoted, a.Get("turn"))}, quoted)
	}
	return conversation.Result{
		Status: conversation.StatusOK, Category: chosen.Name, Score: chosen.Score,
		Reason:  cmp.Or(verdict.Reason, fmt.Sprintf("Classified as %s.", chosen.Name)),
		Details: map[string]any{"verdicts": []Verdict{verdict.onAny(quoted)}},
	}, nil
}
