package evidence

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// MessageEvents reads a call that has an event or a log record for each message,
// as in the older GenAI conventions.
func MessageEvents(s step.Span) (c step.Content) {
	named := true
	for event := range s.Named("") {
		role := roleNamed(event.Name)
		switch {
		case isChoice(event.Name):
			if c.Response.Empty() {
				c.Response = readChoice(eventFields(event))
			}
		case role != "" || isMessage(event.Body.Opened()):
			read := message.Read(eventFields(event), role)
			if read.Empty() {
				read.Messages = []message.Message{{Role: role}}
			}
			c.Request.Messages = append(c.Request.Messages, read.Messages...)
			c.Cut, named = c.Cut || read.Cut, named && strings.HasPrefix(event.Name, "gen_ai.")
		}
	}
	// Outside the conventions, nothing but its place marks the response.
	if last := len(c.Request.Messages) - 1; !named && c.Response.Empty() && c.Request.Messages[last].Role == conversation.RoleAssistant {
		c.Request.Messages, c.Response.Messages = c.Request.Messages[:last], c.Request.Messages[last:]
	}
	return c
}

func (e *Span) hasMessageEvents() bool {
	for event := range e.span.Named("") {
		if isMessageEvent(event.Name) || isMessage(event.Body.Opened()) {
			return true
		}
	}
	return false
}

func isMessageEvent(name string) bool { return isChoice(name) || roleNamed(name) != "" }

func isChoice(name string) bool {
	return strings.HasSuffix(name, "ai.choice") || strings.HasSuffix(name, "llm.choice")
}

// roleNamed returns the role in a name such as gen_ai.user.message.
func roleNamed(name string) conversation.Role {
	if name, ok := strings.CutSuffix(name, ".message"); ok && strings.Contains(name, ".") {
		return message.RoleOf(wordsOf(name)[0])
	}
	return ""
}

func readChoice(fields literal.Value) message.List {
	content := fields.Get("message")
	switch {
	case content.Kind == literal.Array:
		return message.List{Messages: []message.Message{message.New(conversation.RoleAssistant, content)}, Cut: content.Cut}
	case !content.Exists():
		return message.Read(fields, conversation.RoleAssistant)
	}
	response := message.Read(content, conversation.RoleAssistant)
	// The conventions once had the calls beside the message, and some still do.
	if calls := fields.Get("tool_calls").Items; len(calls) > 0 && !response.AsksForTool() {
		m := message.Message{Role: conversation.RoleAssistant}
		for _, call := range calls {
			m.Ask(message.CallOf(call))
		}
		response.Messages = []message.Message{m}
	}
	return response
}

// eventFields returns a message event's fields. A log record has them in its
// body; a span event's attributes cannot nest, so they hold JSON.
func eventFields(event step.Event) literal.Value {
	if event.Body.Exists() {
		return event.Body.Opened()
	}
	if body := step.Lookup(event.Attributes, "gen_ai.event.content"); body.Exists() {
		return body.Opened()
	}
	fields := literal.FromMap(event.Attributes)
	for i, field := range fields.Items {
		if opened := field.Opened(); field.Key == "tool_calls" || field.Key == "message" && opened.Has("role", "tool_calls") || message.AreParts(opened) {
			fields.Items[i], fields.Cut = opened, fields.Cut || opened.Cut
		}
	}
	return fields
}
