package message

import (
	"cmp"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/literal"
)

// RoleOf translates any API's name for a role. It returns "" for other words.
func RoleOf(name string) conversation.Role {
	switch strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "chunk"), "message") {
	case "user", "human":
		return conversation.RoleUser
	case "assistant", "ai", "model", "chatbot":
		return conversation.RoleAssistant
	case "system", "developer":
		return conversation.RoleSystem
	case "tool", "function":
		return conversation.RoleTool
	}
	return ""
}

// Read returns the messages in a message or an array of them. What is no
// message is passed over. A message that names no role is given fallback.
func Read(v literal.Value, fallback conversation.Role) List {
	// LangChain nests the list, to allow for several prompts.
	if first := v.First(); first.Kind == literal.Array && !isPair(first) {
		v = first
	}
	items := v.List()
	list := List{Messages: make([]Message, 0, len(items)), Cut: v.Cut}
	for _, item := range items {
		if m, ok := readOne(item, fallback); ok {
			list.Messages = append(list.Messages, m)
		}
	}
	return list
}

// isPair recognises LangChain's ("user", "text") shorthand.
func isPair(v literal.Value) bool {
	return v.Kind == literal.Array && len(v.Items) == 2 && RoleOf(v.Items[0].Str()) != ""
}

func readOne(v literal.Value, fallback conversation.Role) (Message, bool) {
	switch {
	case isPair(v):
		return New(RoleOf(v.Items[0].Text), v.Items[1]), true
	case v.Kind == literal.String && fallback != "":
		return New(fallback, v), true
	case v.Kind != literal.Object:
		return Message{}, false
	}
	role, fields := roleAndFields(v)
	if role == "" && isToolPart(v) { // the Responses API lists these beside messages
		return New(conversation.RoleAssistant, v), true
	}
	content := fields.Get("parts", "content", "contents", "blocks")
	calls := fields.Get("tool_calls", "toolCalls", "function_call")
	if len(calls.Items) == 0 {
		calls = fields.Get("additional_kwargs").Get("tool_calls", "function_call")
	}
	if role == "" && (content.Exists() || calls.Exists()) && v.Get("type").Str() != "reasoning" {
		role = fallback
	}
	if role == "" || !content.Exists() && !calls.Exists() && !fields.Has("refusal", "audio") && !v.Cut && len(fields.Items) > 1 {
		return Message{}, false
	}

	m := New(role, content)
	m.Cut = v.Cut
	if role == conversation.RoleTool && len(m.Results) == 0 {
		m.Results = []Call{resultOf(fields, content)}
	}
	if len(m.Calls) == 0 { // LangChain repeats the calls among Anthropic's parts
		for _, call := range calls.List() {
			m.Calls, m.Text = append(m.Calls, CallOf(call)), ""
		}
	}
	if m.Text == "" && len(m.Calls) == 0 {
		m.Text = cmp.Or(fields.Get("refusal").Str(), fields.Get("audio").Get("transcript").Str())
	}
	return m, true
}

// roleAndFields looks through LangChain's serialised forms.
func roleAndFields(v literal.Value) (conversation.Role, literal.Value) {
	if role := RoleOf(v.Get("role").Str()); role != "" {
		return role, v
	}
	if id := v.Get("id", "lc_id"); id.Kind == literal.Array && len(id.Items) > 0 && v.Has("kwargs") {
		fields := v.Get("kwargs")
		return cmp.Or(RoleOf(id.Items[len(id.Items)-1].Str()), RoleOf(fields.Get("role").Str())), fields
	}
	role := cmp.Or(RoleOf(v.Text), RoleOf(v.Get("type").Str()))
	if data := v.Get("data"); data.Kind == literal.Object {
		return role, data
	}
	return role, v
}

// Request is what a model was sent.
type Request struct {
	List
	Instructions string
	Tools        []Tool
}

// SystemPrompt returns the instructions, wherever the API keeps them.
func (r Request) SystemPrompt() string {
	if r.Instructions != "" {
		return r.Instructions
	}
	return r.System()
}

// ReadRequest reads the body of a request to a model, or just its messages.
func ReadRequest(v literal.Value) Request {
	if kwargs := v.Get("kwargs"); v.Has("args") && kwargs.Exists() {
		if kwargs.Has("messages", "contents", "input", "prompt") {
			v = kwargs
		} else {
			v = v.Get("args").First()
		}
	}
	messages := v.Get("messages", "contents", "input", "prompt", "prompts")
	if !messages.Exists() {
		if v.Kind == literal.Object && !v.Has("content", "parts") {
			return Request{List: List{Cut: v.Cut}, Tools: ReadTools(v.Get("tools"))}
		}
		messages = v
	}
	config := v.Get("config")
	request := Request{List: Read(messages, conversation.RoleUser), Tools: ReadTools(either(v.Get("tools", "functions"), config.Get("tools")))}
	request.Instructions = Text(either(
		v.Get("system", "instructions", "system_instruction", "systemInstruction"),
		config.Get("system_instruction", "systemInstruction")))
	return request
}

// ReadResponse reads the body of a model's response, or just its messages. Of
// several choices it takes the first.
func ReadResponse(v literal.Value) List {
	switch choice := v.Get("choices", "candidates", "generations").First().First(); {
	case choice.Get("message").Cut && choice.Get("text").Str() != "" && !strings.Contains(choice.Get("generation_info").Get("finish_reason").Str(), "tool"):
		// LangChain writes the bare text ahead of the message.
		return List{Messages: []Message{New(conversation.RoleAssistant, choice.Get("text"))}, Cut: true}
	case choice.Has("message", "delta"):
		v = choice.Get("message", "delta")
	case choice.Exists():
		v = choice.Get("content", "text")
	case v.Has("role"):
	case v.Get("content").Has("parts"):
		v = v.Get("content")
	case v.Get("output").Has("message"):
		v = v.Get("output").Get("message")
	case len(v.Get("output", "messages", "message").Items) > 0:
		v = v.Get("output", "messages", "message")
	}
	if first := v.First(); v.Kind == literal.Array && isPart(first) && !isToolPart(first) && first.Get("type").Str() != "reasoning" {
		return List{Messages: []Message{New(conversation.RoleAssistant, v)}, Cut: v.Cut}
	}
	return Read(v, conversation.RoleAssistant)
}

// ReadReply reads a value that is either a response or, as after streaming,
// the reply's bare text, which may itself be JSON.
func ReadReply(v literal.Value) List {
	opened := v.Opened()
	if v.Kind == literal.String && opened.Has("content") && !opened.Has("role", "type", "kwargs") && !opened.Get("content").Has("parts") {
		opened = v
	}
	if list := ReadResponse(opened); !list.Empty() && opened.First().Kind != literal.String || opened.Cut {
		return list
	}
	return Read(v, conversation.RoleAssistant)
}

func either(a, b literal.Value) literal.Value {
	if a.Exists() {
		return a
	}
	return b
}
