package message

import (
	"cmp"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// Entry is a message whose role, content and tool calls have been found, but
// not yet read.
type Entry struct {
	// Role is empty if the message names none that is known.
	Role    conversation.Role
	Content literal.Value
	Calls   []literal.Value
	// Fields is the object that holds them.
	Fields literal.Value
}

// EntryOf finds the fields of a message, whatever its API calls them.
func EntryOf(v literal.Value) Entry {
	e := Entry{Role: roleIn(v), Fields: v}
	switch id := v.Get("id", "lc_id"); {
	case e.Role != "":
	case v.Get("from").Str() == "function_call": // ShareGPT
		return Entry{Role: conversation.RoleAssistant, Calls: v.Get("value").Opened().List(), Fields: v}
	case id.Kind == literal.Array && len(id.Items) > 0 && v.Has("kwargs"): // LangChain
		e.Fields = v.Get("kwargs")
		e.Role = cmp.Or(RoleOf(id.Items[len(id.Items)-1].Str()), roleIn(e.Fields))
	case roleIn(v.Get("message")) != "": // a choice
		return EntryOf(v.Get("message"))
	default:
		if !v.Has("function") { // the type of a call, which is also a role
			e.Role = cmp.Or(RoleOf(classOf(v)), RoleOf(v.Get("type").Str()))
		}
		if data := v.Get("data"); data.Kind == literal.Object {
			e.Fields = data
		}
		if e.Role == "" && isToolPart(v) { // the Responses API lists these beside messages
			return Entry{Role: conversation.RoleAssistant, Content: v, Fields: v}
		}
	}

	e.Content = e.Fields.Get("parts", "content", "contents", "blocks", "_content", "refusal", "text", "value")
	if inner := e.Content.Get("content", "message"); inner.Kind == literal.String && e.Role != conversation.RoleTool && !isPart(e.Content) {
		e.Content = OpenParts(inner) // the attributes of a message event
	}
	e.Calls = e.Fields.Get("tool_calls", "toolCalls", "function_call", "toolExecutionRequests").Opened().List()
	if len(e.Calls) == 0 {
		e.Calls = e.Fields.Get("additional_kwargs").Get("tool_calls", "function_call").List()
	}
	if first := e.Content.First(); e.Content.Kind == literal.Array && first.Has("name") && first.Has("arguments") && !isPart(first) {
		e.Calls, e.Content = e.Content.Items, literal.Value{}
	}
	return e
}

func roleIn(v literal.Value) conversation.Role {
	return RoleOf(v.Get("role", "_role", "from", "messageType").Str())
}

// Results reads a tool's message: one result, or a list of them that name their calls.
func (e Entry) Results() []Call {
	items := e.Content.Items
	if e.Content.Kind != literal.Array || len(items) == 0 || slices.ContainsFunc(items, func(item literal.Value) bool { return !item.Has("call_id", "tool_call_id") }) {
		return []Call{resultOf(e.Fields, e.Content)}
	}
	results := make([]Call, len(items))
	for i, item := range items {
		results[i] = resultOf(item, item.Get("content", "result", "output"))
	}
	return results
}
