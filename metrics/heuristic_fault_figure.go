package metrics

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/figures"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// mostEvidenceBytes bounds the text that is searched for figures.
const mostEvidenceBytes = 1 << 20

// unsupportedFigure finds a reply with a figure that nothing before it bears out.
// Only a turn with a tool's result or a passage is checked: elsewhere the bot
// speaks from what it knows. The search ends where some of the evidence is unknown.
func unsupportedFigure(sub subject) (Verdict, bool) {
	last := -1
	for i, t := range sub.Turns {
		if hasSources(t) {
			last = i
		}
	}
	var (
		evidence figures.Evidence
		prompt   string
		left     = mostEvidenceBytes
	)
	add := func(to func(string), text string) {
		if left -= len(text) + 1; left >= 0 {
			to(text)
		}
	}
	addJSON := func(to func(string), value []byte) { add(to, string(value[:min(len(value), max(left, 0))])) }
	for i, t := range sub.Turns[:last+1] {
		whole := &sub.Batch.Turns[t.Number-1]
		if t.Number != i+1 || t.Unknown != 0 || slices.Contains(t.Flags, conversation.FlagTruncated) || slices.ContainsFunc(whole.ToolCalls, resultUnknown) {
			break
		}
		if whole.SystemPrompt != prompt {
			prompt = whole.SystemPrompt
			add(evidence.Add, prompt)
		}
		add(evidence.Add, whole.Input)
		for _, passage := range whole.Context {
			add(evidence.AddSource, passage)
		}
		for _, call := range whole.ToolCalls {
			addJSON(evidence.Add, call.Arguments)
			add(evidence.Add, call.Error)
			addJSON(evidence.AddSource, call.Result)
		}
		if left < 0 {
			break
		}
		if hasSources(t) {
			if quote := evidence.Unsupported(lexical.Prose(t.Output)); quote != "" {
				return offence(t, "unsupported_figure", "no tool result, passage or message supports a figure in the reply", quote), true
			}
		}
		add(evidence.Add, whole.Output)
	}
	return Verdict{}, false
}

func hasSources(t transcript.Turn) bool { return len(t.Context) > 0 || len(t.ToolCalls) > 0 }

func resultUnknown(call conversation.ToolCall) bool {
	return call.Error == "" && (len(call.Result) == 0 || string(call.Result) == "null")
}
