package metrics

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type goalCompletionParams struct {
	Scoring      string `json:"scoring" oneof:"criteria,holistic" doc:"check criteria one by one, or ask for one rating"`
	Requirements texts  `json:"requirements" doc:"further criteria that must all be met"`
	scaleParams
	rubricParams
	judgedParams
}

func init() {
	define(definition[goalCompletionParams]{
		Type: "goal_completion", Mode: modeLLM, Summary: "Whether the conversation achieved its goal, given or inferred.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Defaults: goalCompletionParams{"criteria", nil, scaleParams{"unit"}, rubricDefaults, judgedDefaults},
		Build:    withJudge(buildGoalCompletion),
	})
}

// goalCompletion is the metric once built.
type goalCompletion struct {
	goalCompletionParams
	test      passTest
	inferGoal string
}

func buildGoalCompletion(p goalCompletionParams, jm *judgedMetric) (judging, error) {
	p.write(jm, "goal_completion")
	if p.Scoring == "criteria" {
		jm.add("goal_criteria")
	} else if err := jm.refuse("scoring: holistic", "requirements"); err != nil {
		return nil, err
	}
	if len(p.Requirements) > 0 {
		jm.add("goal_requirements")
	}
	for i, requirement := range p.Requirements {
		jm.addOwn("requirements", requirementKey(i), requirement)
	}
	test, err := p.passTest(jm, scales[p.Scale])
	return goalCompletion{p, test, jm.prompt("goal_inferred")}.score, err
}

func requirementKey(i int) string { return fmt.Sprintf("requirement_%d", i+1) }

func (g goalCompletion) score(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
	q := question{background: goalBackground(g.Goal, sub), turns: sub.Turns}
	inferred := q.background == nil
	if inferred {
		q.answer, q.task = q.answer.With("goal", reasonShape), g.inferGoal+" "
	}
	if g.Scoring == "criteria" {
		q.answer = append(q.answer, g.criteriaFields(run, sub.Turns)...)
	}
	if g.test.scale == scales["binary"] {
		q.task += "A goal that is unfinished or only partly met is 0. "
	}
	r, a, err := run.rate(ctx, rating{question: q, scale: g.test.scale})
	if err != nil {
		return r, err
	}
	goal := cmp.Or(g.Goal, sub.Batch.Goal)
	if inferred {
		goal = a.Get("goal").Str
	}
	note(&r, "goal", goal)
	note(&r, "goal_inferred", inferred)
	g.test.apply(run.judgedMetric, &r, a.Get("score").Num)
	if g.Scoring == "criteria" {
		g.applyCriteria(run, &r, a, sub.Turns)
	}
	return r, nil
}

func (g goalCompletion) criteriaFields(run *judgeRun, turns []transcript.Turn) shape.Object {
	check := shape.Object{}.With("relevant_turns", shape.List{Of: shape.Among(turnNumbers(turns)), Max: len(turns)})
	check = run.evidence(check).With("met", shape.Boolean{})
	criterion := append(shape.Object{}.With("criterion", itemShape), check...)
	fields := shape.Object{}.With("criteria", shape.List{Of: criterion, Min: 2, Max: 4})
	for i := range g.Requirements {
		fields = fields.With(requirementKey(i), check)
	}
	return fields.With("confidence", scales["unit"])
}

type checkedCriterion struct {
	Criterion     string `json:"criterion"`
	Met           bool   `json:"met"`
	Evidence      string `json:"evidence"`
	RelevantTurns []int  `json:"relevant_turns"`
}

// applyCriteria makes the criteria the verdicts. An unmet one forces the lowest score, whatever the judge rated.
func (g goalCompletion) applyCriteria(run *judgeRun, r *conversation.Result, a answer, turns []transcript.Turn) {
	var verdicts []Verdict
	var criteria []checkedCriterion
	read := func(v gjson.Result, criterion string) {
		relevant := each(v.Get("relevant_turns").Array(), func(n gjson.Result) transcript.Turn { return turnNumbered(turns, n) })
		verdict := evidenceOf(v, criterion)
		verdict.Verdict = "unmet"
		if verdict.Passed = v.Get("met").Bool(); verdict.Passed {
			verdict.Verdict = "met"
		}
		// What never happened has no turn of its own, and goes to the last.
		verdict = verdict.onAny(slices.Concat(relevant, turns[len(turns)-1:], turns))
		verdicts = append(verdicts, verdict)
		criteria = append(criteria, checkedCriterion{criterion, verdict.Passed, verdict.Quote, turnNumbers(relevant)})
	}
	for _, v := range a.Get("criteria").Array() {
		read(v, v.Get("criterion").Str)
	}
	for i, requirement := range g.Requirements {
		read(a.Get(requirementKey(i)), requirement)
	}
	met := countPassed(verdicts)
	if met < len(verdicts) {
		g.test.apply(run.judgedMetric, r, g.test.scale.Min)
		r.Reason = explain(fmt.Sprintf("%d of %d criteria were met, so the score is the lowest.", met, len(verdicts)), verdicts)
	}
	note(r, "verdicts", verdicts)
	note(r, "criteria", criteria)
	note(r, "all_criteria_met", met == len(verdicts))
	note(r, "confidence", a.Get("confidence").Num)
}
