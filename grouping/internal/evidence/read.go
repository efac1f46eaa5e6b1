package evidence

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// Read returns the content that the span has if it is a step of this kind.
func (e *Span) Read(kind step.Kind) step.Content {
	switch kind {
	case step.Model:
		c := e.Messages()
		if i := slices.IndexFunc(e.inputs, isOwnText); c.Request.Empty() && i >= 0 {
			c.Request = message.ReadPrompt(payload(e.inputs[i]).Unquoted())
		}
		if c.Response.Empty() {
			c.Response = e.response(true)
		}
		return c
	case step.Tool:
		name := e.toolName
		if fields := strings.Fields(e.span.Name()); name == "" && len(fields) > 0 {
			name = strings.TrimSuffix(fields[len(fields)-1], ".tool")
			name = name[strings.LastIndexAny(name, ".:/")+1:]
		}
		return step.Content{Runs: []message.Call{message.Ran(name, e.toolID, first(e.inputs).Value, first(e.outputs).Value)}}
	case step.Retriever, step.Reranker:
		c := step.Content{Query: first(e.inputs).Unwrap(conversation.RoleUser, nil).Text}
		// A span that lists its passages may have a reply for its output.
		found := first(e.outputs)
		if i := slices.IndexFunc(e.outputs, func(v literal.Value) bool {
			return wordsOf(v.Key).has("documents", "contexts") && !wordsOf(v.Key).has("input")
		}); i >= 0 {
			found = payload(e.outputs[i])
		}
		c.Documents = message.Documents(found.Unquoted())
		return c
	}
	return step.Content{Input: best(e.inputs, conversation.RoleUser), Output: best(e.outputs, conversation.RoleAssistant)}
}

// Messages returns only what has the shape of a model's request or response.
func (e *Span) Messages() step.Content {
	c := MessageEvents(e.span)
	if c.Request.Empty() {
		c.Request, _ = e.request()
	}
	if c.Response.Empty() {
		c.Response = e.response(false)
	}
	return c
}

// request returns the first input that holds messages with roles, and that input.
func (e *Span) request() (message.Request, literal.Value) {
	for _, input := range e.inputs {
		body := payload(input).Opened()
		if body.Kind == literal.Array && len(body.Items) == 1 && !body.First().Has("role") { // the arguments of a call
			body = body.First()
		}
		if !message.Read(message.Sent(body), "").Empty() {
			return message.ReadRequest(body), body
		}
	}
	return message.Request{}, literal.Value{}
}

// response returns the first output that has the shape of one, or else, if
// asked, the first text.
func (e *Span) response(orText bool) message.List {
	for _, output := range e.outputs {
		body := payload(output).Opened()
		if len(body.Items) == 0 || body.First().Kind == literal.String || body.Has("content") && len(body.Items) == 1 {
			continue
		}
		if list := message.ReadResponse(body); !list.Empty() && !wordsOf(output.Key).has("tool", "documents", "contexts") {
			return list
		}
	}
	if i := slices.IndexFunc(e.outputs, isOwnText); orText && i >= 0 {
		if texts := message.OpenTexts(e.outputs[i]); texts.Kind == literal.Array && wordsOf(texts.Key).has("completion", "completions") {
			return message.ReadResponse(texts)
		}
		return message.ReadReply(payload(e.outputs[i]).Unquoted())
	}
	return message.List{}
}

// isOwnText tells a model's text from what its span notes about tools.
func isOwnText(v literal.Value) bool {
	return v.Kind != literal.Number && v.Kind != literal.Bool && !wordsOf(v.Key).has("tool", "function", "documents", "contexts")
}

// best returns the value that is likeliest to be what role said.
func best(values []literal.Value, role conversation.Role) message.Payload {
	values = slices.DeleteFunc(slices.Clone(values), func(v literal.Value) bool { return !isOwnText(v) })
	if len(values) > 1 {
		rank := func(v literal.Value) int {
			switch said := payload(v).Unwrap(role, nil); {
			case said.Blank() || said.Opaque:
				return 0
			case wordsOf(v.Key).has("user", "question", "assistant", "answer", "reply"):
				return 2
			}
			return 1
		}
		return payload(slices.MaxFunc(values, func(a, b literal.Value) int { return cmp.Compare(rank(a), rank(b)) }))
	}
	return first(values)
}

func first(values []literal.Value) message.Payload {
	if len(values) == 0 {
		return message.Payload{}
	}
	return payload(values[0])
}

// payload takes a value out of a {"type", "value"} envelope, and guesses its form.
func payload(v literal.Value) message.Payload {
	if v.Kind == literal.Object || strings.HasPrefix(v.Text, `{"type"`) {
		if envelope := v.Opened(); len(envelope.Items) == 2 && envelope.Has("type") && envelope.Has("value") {
			return message.Payload{Value: envelope.Get("value")}
		}
	}
	if len(v.Text) > 1 && strings.HasPrefix(v.Text, `"`) && strings.HasSuffix(v.Text, `"`) || v.Text == "null" {
		return message.Payload{Value: v, Form: message.Encoded}
	}
	return message.Payload{Value: v}
}
