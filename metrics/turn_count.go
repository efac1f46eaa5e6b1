package metrics

import (
	"fmt"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

type turnCountParams struct {
	Direction conversation.Direction `json:"direction" oneof:"higher_is_better,lower_is_better" doc:"which side of a threshold passes"`
}

func init() {
	define(definition[turnCountParams]{
		Type: "turn_count", Summary: "The number of answered turns.",
		Scope: conversation.ScopeConversation, Algorithm: 1, Unanswered: true, Unbounded: true,
		Build: func(p turnCountParams, s *setup) (scorer, error) {
			s.Direction, s.Textless = p.Direction, true
			return local(countTurns), nil
		},
	})
}

func countTurns(sub subject) conversation.Result {
	answered := 0
	for _, t := range sub.Turns {
		// Where content was not captured, a turn that did not fail was answered.
		if t.Answered() || t.Error == "" && slices.Contains(t.Flags, conversation.FlagNoContent) {
			answered++
		}
	}
	return scored(float64(answered), fmt.Sprintf("%d of %d turns were answered.", answered, len(sub.Turns)), nil)
}
