// Package dialogue reads the order of a turn's messages, which its input and
// output do not keep. Only a turn that was cut from a transcript has messages.
package dialogue

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Opening counts the messages before the user's first. It is 0 if the user has none.
func Opening(messages []conversation.Message) int {
	return max(0, slices.IndexFunc(messages, fromUser))
}

// Split divides a turn's output into what the assistant said before the user spoke, and its reply.
func Split(output string, messages []conversation.Message) (greeting, reply string) {
	opening := Opening(messages)
	if greeting = assistantText(messages[:opening]); greeting == "" {
		return "", output
	}
	return greeting, assistantText(messages[opening:])
}

// Unanswered says whether the user spoke and at most tool calls followed.
// A blank assistant message without calls is a reply, and an empty one.
func Unanswered(messages []conversation.Message) bool {
	asked := slices.IndexFunc(messages, fromUser)
	return asked >= 0 && !slices.ContainsFunc(messages[asked:], func(m conversation.Message) bool {
		return m.Role == conversation.RoleAssistant && (hasText(m) || len(m.ToolCalls) == 0)
	})
}

func assistantText(messages []conversation.Message) string {
	var texts []string
	for _, m := range messages {
		if m.Role == conversation.RoleAssistant && hasText(m) {
			texts = append(texts, m.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

func fromUser(m conversation.Message) bool { return m.Role == conversation.RoleUser }

func hasText(m conversation.Message) bool { return strings.TrimSpace(m.Text) != "" }
