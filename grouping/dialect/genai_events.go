package dialect

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/message"
)

// readMessageEvents fills what c lacks from events: one for the whole call, or
// in the older conventions one for each message.
func readMessageEvents(c *step.Content, s step.Span) {
	var request, response message.List
	for event := range s.Named("gen_ai.") {
		role := message.RoleOf(strings.TrimSuffix(strings.TrimPrefix(event.Name, "gen_ai."), ".message"))
		switch {
		case role != "":
			read := message.Read(eventFields(event), role)
			if read.Empty() {
				read.Messages = []message.Message{{Role: role}}
			}
			request.Messages = append(request.Messages, read.Messages...)
			c.Cut = c.Cut || read.Cut
		case event.Name == "gen_ai.choice":
			if fields := eventFields(event); response.Empty() {
				if content := fields.Get("message"); content.Kind == literal.Array {
					response = message.List{Messages: []message.Message{message.New(conversation.RoleAssistant, content)}, Cut: content.Cut}
				} else if content.Exists() {
					response = message.Read(content, conversation.RoleAssistant)
				} else {
					response = message.Read(fields, conversation.RoleAssistant)
				}
			}
		default:
			readMessageAttributes(c, func(keys ...string) literal.Value {
				if v := step.Lookup(event.Attributes, keys...); v.Exists() {
					return v
				}
				return event.Body.Get(keys...)
			})
		}
	}
	if !request.Empty() && (c.Request.Empty() || c.Request.Cut) {
		c.Request.List = request
	}
	if !response.Empty() && (c.Response.Empty() || c.Response.Cut) {
		c.Response = response
	}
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
