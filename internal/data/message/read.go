package message

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// RoleOf translates any API's name for a role. It returns "" for other words.
func RoleOf(name string) conversation.Role {
	const longest = 48
	if len(name) > longest {
		return ""
	}
	if _, value, ok := strings.Cut(name, ": '"); ok { // a Python enum, <Role.USER: 'user'>
		name = strings.TrimSuffix(value, "'>")
	}
	name = strings.ToLower(strings.TrimSpace(name[strings.LastIndexByte(name, '.')+1:]))
	switch strings.TrimSuffix(strings.TrimSuffix(name, "chunk"), "message") {
	case "user", "human":
		return conversation.RoleUser
	case "assistant", "ai", "model", "chatbot", "bot", "gpt":
		return conversation.RoleAssistant
	case "system", "developer":
		return conversation.RoleSystem
	case "tool", "function", "observation", "functionexecutionresult", "toolexecutionresult", "tool_execution_result", "toolresponse":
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
	if printed := v.Constructed(); classOf(printed) != "" && EntryOf(printed).Role != "" {
		v = printed
	}
	switch {
	case isPair(v):
		return New(RoleOf(v.Items[0].Text), v.Items[1]), true
	case v.Kind == literal.String && fallback != "":
		return New(fallback, v), true
	case v.Kind != literal.Object:
		return Message{}, false
	}
	e := EntryOf(v)
	hasBody := e.Content.Exists() || len(e.Calls) > 0
	if e.Role == "" && hasBody && e.Content.Key != "text" && e.Content.Key != "value" && v.Get("type").Str() != "reasoning" {
		e.Role = fallback
	}
	if e.Role == "" || !hasBody && !e.Fields.Has("audio", "tool_calls", "toolCalls") && !v.Cut && len(e.Fields.Items) > 1 {
		return Message{}, false
	}

	m := New(e.Role, e.Content)
	m.Cut = v.Cut
	if e.Role == conversation.RoleTool && len(m.Results) == 0 {
		m.Results = e.Results()
	}
	if len(m.Calls) == 0 { // LangChain repeats the calls among Anthropic's parts
		for _, call := range e.Calls {
			m.Ask(CallOf(call))
		}
	}
	if m.Text == "" && len(m.Calls) == 0 {
		m.Text = cmp.Or(e.Fields.Get("refusal").Str(), e.Fields.Get("audio").Get("transcript").Str())
	}
	return m, true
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
	v = withoutArguments(v)
	messages := Sent(v)
	if !messages.Exists() {
		return Request{List: List{Cut: v.Cut}, Tools: ReadTools(v.Get("tools"))}
	}
	config := v.Get("config")
	request := Request{List: readSent(messages), Tools: ReadTools(either(v.Get("tools", "functions"), config.Get("tools")))}
	request.Instructions = Text(either(
		v.Get("system", "instructions", "system_instruction", "systemInstruction"),
		config.Get("system_instruction", "systemInstruction")))
	return request
}

// ReadPrompt reads a value that is either a request or a prompt's bare text.
func ReadPrompt(v literal.Value) Request {
	opened := OpenTexts(v)
	request := ReadRequest(opened)
	if request.Empty() && !request.Cut && len(request.Tools) == 0 && v.Kind == literal.String {
		if request = ReadRequest(v); opened.Kind != literal.String && !request.Empty() {
			request.Messages[0].Unread = true
		}
	}
	return request
}

// Sent returns the part of a request that holds its messages.
func Sent(request literal.Value) literal.Value {
	request = withoutArguments(request)
	if messages := request.Get("messages", "contents", "input", "prompt", "prompts"); messages.Exists() {
		return messages
	}
	if request.Kind == literal.Object && !request.Has("content", "parts") {
		return literal.Value{}
	}
	return request
}

func withoutArguments(v literal.Value) literal.Value {
	switch kwargs := v.Get("kwargs"); {
	case !v.Has("args") || !kwargs.Exists():
		return v
	case kwargs.Has("messages", "contents", "input", "prompt"):
		return kwargs
	}
	return v.Get("args").First()
}

// readSent reads the messages of a request.
func readSent(v literal.Value) List {
	list := Read(v, conversation.RoleUser)
	isText := func(item literal.Value) bool { return item.Kind == literal.String && classOf(item.Constructed()) == "" }
	if len(v.Items) > 1 && v.Kind == literal.Array && !slices.ContainsFunc(v.Items, func(item literal.Value) bool { return !isText(item) }) {
		giveRoles(list.Messages)
	}
	return list
}

// ReadResponse reads the body of a model's response, or just its messages. Of
// several choices it takes the first.
func ReadResponse(v literal.Value) List {
	if first := v.First(); v.Kind == literal.Array && first.Has("choices", "candidates") {
		if text, ok := streamed(v); ok {
			return List{Messages: []Message{{Role: conversation.RoleAssistant, Text: WithoutThinking(text)}}, Cut: v.Cut}
		}
		v = first
	}
	switch choice := v.Get("choices", "candidates", "generations").First().First(); {
	case choice.Get("message").Cut && choice.Get("text").Str() != "" && !strings.Contains(choice.Get("generation_info").Get("finish_reason").Str(), "tool"):
		// LangChain writes the bare text ahead of the message.
		return List{Messages: []Message{New(conversation.RoleAssistant, choice.Get("text"))}, Cut: true}
	case choice.Has("message", "delta"):
		v = choice.Get("message", "delta")
	case choice.Exists():
		v = choice.Get("content", "text")
	case v.Has("role"):
	case v.Get("response").Kind == literal.String && v.Has("model") && v.Has("done"):
		v = v.Get("response")
	case v.Get("content").Has("parts"):
		v = v.Get("content")
	case v.Get("output").Has("message"):
		v = v.Get("output").Get("message")
	case len(v.Get("output", "messages", "message", "replies").Items) > 0:
		v = v.Get("output", "messages", "message", "replies")
	case v.Get("text").Kind == literal.String && v.Has("usage", "finish_reason", "finishReason", "toolCalls", "tool_calls"):
		m, _ := readOne(literal.Value{Kind: literal.Object, Text: "AI", Items: v.Items}, "")
		return List{Messages: []Message{m}, Cut: v.Cut}
	}
	if first := v.First(); v.Kind == literal.Array && isPart(first) && !isToolPart(first) && first.Get("type").Str() != "reasoning" && !first.Has("role") {
		return List{Messages: []Message{New(conversation.RoleAssistant, v)}, Cut: v.Cut}
	}
	list := Read(v, conversation.RoleAssistant)
	if len(list.Messages) == 1 && strings.Contains(list.Messages[0].Text, `"choices"`) {
		// The whole response, passed off as the text of its message.
		if body := literal.Of(list.Messages[0].Text).Opened(); body.Get("choices").First().Get("message").Has("role") && body.Has("usage", "object", "model") {
			return ReadResponse(body)
		}
	}
	return list
}

// streamed joins the text in a list of a stream's chunks.
func streamed(chunks literal.Value) (string, bool) {
	var text strings.Builder
	for _, chunk := range chunks.Items {
		delta := chunk.Get("choices").First().Get("delta")
		if len(delta.Get("tool_calls").Items) > 0 {
			return "", false
		}
		text.WriteString(delta.Get("content").Str())
	}
	return text.String(), text.Len() > 0
}

// ReadReply reads a value that is either a response or, as after streaming,
// the reply's bare text, which may itself be JSON.
func ReadReply(v literal.Value) List {
	opened := v.Opened()
	if opened.Kind == literal.String && IsPrinted(v.Text) && v.Constructed().Has("choices", "candidates") {
		opened = v.Constructed()
	}
	if v.Kind == literal.String && opened.Has("content") && !opened.Has("role", "type", "kwargs", "tool_calls", "finish_reason", "usage") && !opened.Get("content").Has("parts") {
		opened = v
	}
	if list := ReadResponse(opened); !list.Empty() && (opened.First().Kind != literal.String || opened.First().Constructed().Kind == literal.Object) || opened.Cut {
		return list
	}
	list := Read(v, conversation.RoleAssistant)
	if !list.Empty() {
		list.Messages[0].Unread = IsPrinted(v.Str()) || strings.HasPrefix(v.Str(), "data: {") || opened.Has("usage", "finish_reason", "finishReason", "stop_reason")
	}
	return list
}

func either(a, b literal.Value) literal.Value {
	if a.Exists() {
		return a
	}
	return b
}
