package metrics

import (
	"context"
	"fmt"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

func init() {
	define(definition[judgedParams]{
		Type: "context_relevance", Mode: modeLLM, Summary: "How well the retrieved chunks answer the user's message.",
		Scope: conversation.ScopeTurn, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Reads:    transcript.Input,
		Defaults: judgedDefaults,
		Build: withJudge(func(_ judgedParams, jm *judgedMetric) (judging, error) {
			jm.add("context_relevance")
			jm.itemScale = scales["likert"]
			return scoreContextRelevance, nil
		}),
	})
}

const noContext = "the turn has no retrieved context"

func scoreContextRelevance(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
	t, scale := sub.Turns[0], run.itemScale
	chunks := retrieved(t)
	if len(chunks) == 0 {
		return skipped(noContext), nil
	}
	if transcript.Blank(t.Input) {
		return skipped("there is no user message"), nil
	}
	// The reply is left out: a chunk is no more relevant for having been used.
	found, err := run.askEach(ctx, excerptItems(t.Only(conversation.RoleUser), "chunk", chunks, shape.Object{}.With("rating", scale)))
	if err != nil {
		return conversation.Result{}, err
	}
	verdicts := each(found.all, func(f finding) Verdict {
		return run.rated(f.Result, "rating", f.key, scale).quoting([]string{f.text}).on(t)
	})
	mean := meanRating(verdicts)
	return found.result(normalise(mean, scale), fmt.Sprintf("%d chunks average %.2f of 3.", len(verdicts), mean), verdicts), nil
}

func retrieved(t transcript.Turn) []string {
	return where(t.Context, func(chunk string) bool { return !transcript.Blank(chunk) })
}

// excerptItems lists parts of one turn, which are shown as name_1, name_2 and so on.
func excerptItems(t transcript.Turn, name string, parts []string, decision shape.Object) *itemList {
	list := &itemList{windowParams: windowDefaults, turns: []transcript.Turn{t}}
	for i, text := range parts {
		list.items = append(list.items, item{key: fmt.Sprintf("%s_%d", name, i+1), text: text, showText: true, decision: decision})
	}
	return list
}
