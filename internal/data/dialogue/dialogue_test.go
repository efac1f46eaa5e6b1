package dialogue

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func TestGreetingReplyAndSilence(t *testing.T) {
	type messages = []conversation.Message
	says := func(text string) conversation.Message {
		return conversation.Message{Role: conversation.RoleAssistant, Text: text}
	}
	user := conversation.Message{Role: conversation.RoleUser, Text: "Hi"}
	call := conversation.Message{Role: conversation.RoleAssistant, ToolCalls: []conversation.ToolCall{{Name: "f"}}}
	for name, c := range map[string]struct {
		messages        messages
		greeting, reply string
		unanswered      bool
	}{
		"from spans":          {nil, "", "output", false},
		"greeting alone":      {messages{says("a")}, "", "output", false},
		"greeting first":      {messages{says("a"), says("b"), user, call, says("c")}, "a\n\nb", "c", false},
		"greeting, no reply":  {messages{says("a"), user}, "a", "", true},
		"only a tool call":    {messages{user, call}, "", "output", true},
		"a reply of no words": {messages{user, says(" ")}, "", "output", false},
	} {
		greeting, reply := Split("output", c.messages)
		if greeting != c.greeting || reply != c.reply || Unanswered(c.messages) != c.unanswered {
			t.Errorf("%s: got %q, %q, %v", name, greeting, reply, Unanswered(c.messages))
		}
	}
}
