package message

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// IsFinal says whether a tool is the one by which a framework has its model reply.
func IsFinal(tool string) bool {
	name := strings.ToLower(strings.ReplaceAll(tool, "_", ""))
	return slices.Contains([]string{"finalanswer", "finalanswertool", "finalresult", "finalresponse", "finaloutput", "setmodelresponse"}, name)
}

// WithFinalReply reads a response that calls only that tool as the reply that it is.
func (l List) WithFinalReply() List {
	last := len(l.Messages) - 1
	if last < 0 || len(l.Messages[last].Calls) != 1 || !IsFinal(l.Messages[last].Calls[0].Name) {
		return l
	}
	answer, _ := Data(l.Messages[last].Calls[0].Arguments)
	if answer.Kind == literal.Object && len(answer.Items) == 1 {
		answer = answer.Items[0]
	}
	reply := Message{Role: conversation.RoleAssistant, Text: answer.String(), Final: true}
	l.Messages = append(l.Messages[:last:last], reply)
	return l
}
