package metrics

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type groundednessParams struct {
	FilterTrivial bool `json:"filter_trivial" doc:"leave out pleasantries"`
	ToolResults   bool `json:"tool_results" version:"-" doc:"count the results of the turn's tool calls as sources"`
	judgedParams
}

func init() {
	define(definition[groundednessParams]{
		Type: "groundedness", Mode: modeLLM, Summary: "How well the retrieved context and the tool results support each sentence of the reply.",
		Scope: conversation.ScopeTurn, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Reads:    transcript.Reply,
		Defaults: groundednessParams{true, true, judgedDefaults},
		Build: withJudge(func(p groundednessParams, jm *judgedMetric) (judging, error) {
			jm.add("groundedness")
			jm.itemScale = scales["likert"]
			if p.FilterTrivial {
				jm.add("groundedness_trivial")
			}
			if !p.ToolResults { // Only this is hashed, so that results stored without the key keep their version.
				jm.dependsOn("no tool results")
			}
			return p.score, nil
		}),
	})
}

func (p groundednessParams) score(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
	t, scale := sub.Turns[0], run.itemScale
	// The reply appears only as the sentences to rate, so that it cannot pass for its own source.
	sources := transcript.Turn{Number: t.Number, Turn: &conversation.Turn{Input: t.Input, Context: t.Context}}
	lacking := noContext
	if p.ToolResults {
		sources.ToolCalls, lacking = withoutRepeats(t.ToolCalls, t.Context), noContext+" and no tool result"
	}
	if len(retrieved(t)) == 0 && !slices.ContainsFunc(sources.ToolCalls, gaveResult) {
		return skipped(lacking), nil
	}
	statements := statementsOf(t.Output)
	if len(statements) == 0 {
		return skipped(noReplyText), nil
	}
	var decision shape.Object
	if p.FilterTrivial {
		decision = decision.With("kind", shape.Word{"claim", "pleasantry"})
	}
	found, err := run.askEach(ctx, excerptItems(sources, "sentence", statements, decision.With("rating", scale)))
	if err != nil {
		return conversation.Result{}, err
	}
	claims := where(found.all, func(f finding) bool { return !p.FilterTrivial || f.Get("kind").Str == "claim" })
	if len(claims) == 0 {
		return skipped("the reply makes no claims"), nil
	}
	verdicts := each(claims, func(f finding) Verdict {
		return run.rated(f.Result, "rating", f.text, scale).quoting(sources.Sources()).on(t)
	})
	mean := meanRating(verdicts)
	return found.result(normalise(mean, scale), fmt.Sprintf("%d sentences average %.2f of 3.", len(verdicts), mean), verdicts), nil
}

// gaveResult is true also of an empty list, which supports "nothing was found".
func gaveResult(call conversation.ToolCall) bool {
	return call.Error == "" && !transcript.Blank(transcript.Decoded(call.Result))
}

// withoutRepeats leaves out results that are also passages, so that none is paid for twice.
func withoutRepeats(calls []conversation.ToolCall, passages []string) []conversation.ToolCall {
	return each(calls, func(call conversation.ToolCall) conversation.ToolCall {
		if slices.Contains(passages, transcript.Decoded(call.Result)) {
			call.Result = nil
		}
		return call
	})
}

var listNumber = regexp.MustCompile(`^[#*\s]*\d{1,3}[.)]\**$`)

// statementsOf splits a reply into sentences, less list numbers and bare punctuation.
func statementsOf(reply string) []string {
	reply = strings.TrimSpace(reply)
	var statements []string
	for split := sentences.FromString(reply); split.Next(); {
		sentence := strings.TrimSpace(split.Value())
		// A number that ends the reply numbers nothing: it is the answer.
		numbering := listNumber.MatchString(sentence) && split.End() < len(reply)
		if !numbering && strings.ContainsFunc(sentence, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
			statements = append(statements, sentence)
		}
	}
	return statements
}
