package grouping

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/prompt"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// typedText recovers what the user typed from a prompt that a template or a
// rewrite made of it. It needs another step of the turn as a witness, and
// without one returns the prompt.
func typedText(sent string, members []*node) string {
	const mostWitnesses = 16
	typed, witnesses := sent, 0
	for _, n := range slices.Backward(members) {
		if n.tool != nil || n.kind != step.Retriever && n.kind != step.Model {
			continue
		}
		if witnesses++; witnesses > mostWitnesses {
			break
		}
		if n.kind == step.Retriever {
			c := n.read()
			if len(c.Documents) > 0 && strings.Contains(typed, c.Documents[0]) && prompt.HasSlot(typed, c.Query) {
				typed = c.Query
			}
			continue
		}
		// With instructions in the system prompt, the user message is the raw one.
		c := n.asCall()
		if c.system == "" || c.question.Text == "" || c.question.Text == typed {
			continue
		}
		isRewrite := c.reply.Text != "" && !strings.Contains(c.question.Text, "\n") &&
			(typed == strings.TrimSpace(c.reply.Text) || c.aside == aside.Preparation && !aside.IsTag(c.reply.Text) && prompt.HasSlot(typed, c.reply.Text))
		isRewrite = isRewrite && c.aside != aside.Upkeep && !strings.Contains(c.question.Text, typed)
		if isRewrite || prompt.HasSlot(typed, c.question.Text) && !strings.HasPrefix(typed, c.question.Text) {
			typed = c.question.Text
		}
	}
	return typed
}

// holdsRetrieved says whether a prompt has a retrieved passage beside its
// question, which shows that a program put it together.
func holdsRetrieved(sent, question string, members []*node) bool {
	return slices.ContainsFunc(members, func(n *node) bool {
		if n.kind != step.Retriever || n.tool != nil || len(n.read().Documents) == 0 {
			return false
		}
		passage := n.read().Documents[0]
		return message.Holds(sent, passage) && !message.Holds(question, passage)
	})
}
