package message

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// AddContext adds the results of the named tools to a turn's context, a passage
// for each document in them. What a retriever within the tool found is not repeated.
func AddContext(turn *conversation.Turn, tools []string) {
	turn.Context = slices.Clip(turn.Context)
	retrieved := turn.Context
	for _, call := range turn.ToolCalls {
		if call.Error != "" || !slices.Contains(tools, call.Name) {
			continue
		}
		result, _ := literal.Parse(string(call.Result))
		for _, passage := range Documents(result) {
			if !slices.ContainsFunc(retrieved, func(known string) bool { return Holds(passage, known) }) {
				turn.Context = append(turn.Context, passage)
			}
		}
	}
}
