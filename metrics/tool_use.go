package metrics

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/params"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type toolUseParams struct {
	AvailableTools []offeredTool `json:"available_tools" doc:"names, or maps of name, description and schema; by default, the definitions in the trace"`
	windowParams
	judgedParams
}

// offeredTool may be written as its name alone.
type offeredTool conversation.Tool

func (t *offeredTool) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Name)
	}
	return params.Strictly(data, (*conversation.Tool)(t))
}

func init() {
	define(definition[toolUseParams]{
		Type: "tool_use", Mode: modeLLM, Summary: "Whether the right tools were called, with the right arguments.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1,
		Reads:    transcript.Input,
		Defaults: toolUseParams{nil, windowDefaults, judgedDefaults},
		Build: withJudge(func(p toolUseParams, jm *judgedMetric) (judging, error) {
			if i := slices.IndexFunc(p.AvailableTools, func(t offeredTool) bool { return t.Name == "" }); i >= 0 {
				return nil, paramErrorf("available_tools", "tool %d has no name", i+1)
			}
			jm.add("tool_use")
			return p.score, nil
		}),
	})
}

func (p toolUseParams) score(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
	called := func(t transcript.Turn) bool { return len(t.ToolCalls) > 0 }
	tools := p.definitions(sub.Turns)
	if len(tools) == 0 && !slices.ContainsFunc(sub.Turns, called) {
		return skipped("no tool calls and no tool definitions: set available_tools, or record them"), nil
	}
	items := turnItems(sub.Turns, transcript.Turn.Answered, shape.Object{}.With("selection", quarters))
	if len(items) == 0 { // The only turns left are unfinished, and may yet call a tool.
		return *sub.inDoubt(transcript.Reply), nil
	}
	for i, it := range items {
		if called(sub.Turns[it.at]) {
			items[i].decision = it.decision.With("arguments", quarters)
		}
	}
	found, err := run.askEach(ctx, &itemList{windowParams: p.windowParams, background: tools, turns: sub.Turns, items: items})
	if err != nil {
		return conversation.Result{}, err
	}

	verdicts := run.aspect(found.all, "selection")
	score := meanRating(verdicts)
	parts := map[string]any{"selection_score": score}
	summary := fmt.Sprintf("Tool selection averages %.2f", score)
	if calls := run.aspect(where(found.all, func(f finding) bool { return called(f.turn) }), "arguments"); len(calls) > 0 {
		arguments := meanRating(calls)
		score, verdicts, parts["arguments_score"] = min(score, arguments), append(verdicts, calls...), arguments
		summary += fmt.Sprintf(" and arguments %.2f", arguments)
	}
	r := found.result(score, summary+".", verdicts)
	maps.Copy(r.Details, parts)
	return r, nil
}

// definitions shows each available tool once.
func (p toolUseParams) definitions(turns []transcript.Turn) []string {
	tools := each(p.AvailableTools, func(t offeredTool) conversation.Tool { return conversation.Tool(t) })
	if len(tools) == 0 {
		seen := map[string]bool{}
		for _, t := range turns {
			for _, tool := range t.Tools {
				if !seen[tool.Name] {
					seen[tool.Name], tools = true, append(tools, tool)
				}
			}
		}
	}
	return each(tools, func(t conversation.Tool) string { return transcript.Labelled("Available Tool", transcript.JSON(t)) })
}
