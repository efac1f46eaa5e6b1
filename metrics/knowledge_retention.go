package metrics

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type knowledgeRetentionParams struct {
	scoringParams
	BatchTurns int `json:"batch_turns" min:"1" doc:"the most turns judged in one call"`
	judgedParams
}

func init() {
	define(definition[knowledgeRetentionParams]{
		Type: "knowledge_retention", Mode: modeLLM, Summary: "The share of assistant messages that remember what the user has said.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Defaults: knowledgeRetentionParams{scoringDefaults, windowDefaults.BatchTurns, judgedDefaults},
		Build: withJudge(func(p knowledgeRetentionParams, jm *judgedMetric) (judging, error) {
			return p.choose(jm, "knowledge_retention", p.countLapses)
		}),
	})
}

type statedFact struct {
	Turn int    `json:"turn"`
	Fact string `json:"fact"`
}

func (p knowledgeRetentionParams) countLapses(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
	retained := choice{"retained", "lapse"}
	items := replyItems(sub.Turns, retained.field())
	if items = items[greetings(sub.Turns):]; len(items) == 0 {
		return skipped("no assistant message with text follows a user message"), nil
	}
	found, err := run.askEach(ctx, &itemList{
		windowParams: windowParams{WindowSize: math.MaxInt, BatchTurns: p.BatchTurns},
		turns:        sub.Turns, items: items, first: factsField,
	})
	if err != nil {
		return conversation.Result{}, err
	}

	var facts []statedFact
	firstStated := math.MaxInt
	for _, w := range found.windows {
		for _, v := range w.answer.Get("facts").Array() {
			fact := statedFact{int(v.Get("turn").Num), v.Get("fact").Str}
			if !transcript.Blank(fact.Fact) && !slices.Contains(facts, fact) {
				facts, firstStated = append(facts, fact), min(firstStated, fact.Turn)
			}
		}
	}
	verdicts := retained.verdicts(where(found.all, func(f finding) bool { return f.turn.Number >= firstStated }))
	if len(verdicts) == 0 {
		return skipped("the user stated no facts before an assistant message"), nil
	}
	kept := countPassed(verdicts)
	summary := fmt.Sprintf("%d of %d assistant messages keep to what the user had said.", kept, len(verdicts))
	r := found.result(float64(kept)/float64(len(verdicts)), summary, verdicts)
	note(&r, "facts", facts)
	return r, nil
}

func factsField(shown []transcript.Turn) shape.Object {
	fact := shape.Object{}.With("turn", shape.Among(turnNumbers(shown))).With("fact", itemShape)
	return shape.Object{}.With("facts", shape.List{Of: fact, Max: min(8+2*len(shown), 60)})
}

// greetings counts the assistant messages with text that come before the user's first.
func greetings(turns []transcript.Turn) int {
	count := 0
	for _, t := range turns {
		if t.EvidenceOnly {
			break // It has no items, and the user spoke in it.
		}
		for _, m := range t.Dialogue() {
			if m.Role == conversation.RoleUser {
				return count
			}
			if m.Role == conversation.RoleAssistant && !transcript.Blank(m.Text) {
				count++
			}
		}
	}
	return count
}
