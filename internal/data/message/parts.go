package message

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// PartKind says what a part of a message is.
type PartKind int

// The kinds of part.
const (
	UnknownPart PartKind = iota
	TextPart
	HiddenPart // the user never sees it
	CallPart
	ResultPart
	AttachedPart
)

// Part is one part of a message's content.
type Part struct {
	Kind PartKind
	Text string
	// Call is set on a call and on a result. A call may hold its own result.
	Call Call
}

// ReadPart reads a part, or a text that stands for one.
func ReadPart(v literal.Value) Part {
	kind, fields := kindOf(v)
	switch {
	case v.Kind == literal.String:
		return Part{Kind: TextPart, Text: v.Text}
	case kind == TextPart:
		text := fields.Get("text", "content", "refusal", "value")
		return Part{Kind: kind, Text: either(text.Get("value"), text).Scalar()}
	case kind == CallPart:
		return Part{Kind: kind, Call: CallOf(fields)}
	case kind == ResultPart:
		call := resultOf(fields, fields.Get("response", "result", "output", "content", "server_tool_call_response"))
		call.Hosted = slices.Contains(hostedResults, typeOf(fields)) || fields.Get("providerExecuted").Text == "true"
		return Part{Kind: kind, Call: call}
	}
	return Part{Kind: kind}
}

// The types of the parts that a provider's own tools leave.
var (
	hostedCalls   = []string{"server_tool_call", "server_tool_use", "mcp_tool_use", "mcp_call", "web_search_call", "file_search_call", "code_interpreter_call"}
	hostedResults = []string{
		"server_tool_call_response", "web_search_tool_result", "web_fetch_tool_result", "code_execution_tool_result", "mcp_tool_result",
	}
)

func typeOf(part literal.Value) string {
	return strings.ReplaceAll(part.Get("type", "part_kind", "block_type").Str(), "-", "_")
}

// kindOf classifies a part and returns the object that holds its fields.
func kindOf(part literal.Value) (PartKind, literal.Value) {
	name := typeOf(part)
	switch name {
	case "text", "input_text", "output_text", "refusal":
		return TextPart, part
	case "reasoning", "thinking", "redacted_thinking", "compaction", "step_start", "source", "source_url", "source_document", "cache_point":
		return HiddenPart, part
	case "tool_call", "tool_use", "function_call", "custom_tool_call", "dynamic_tool":
		return CallPart, part
	case "tool_call_response", "tool_result", "tool_return", "function_result", "function_call_result", "function_call_output", "custom_tool_call_output":
		return ResultPart, part
	}
	switch {
	case slices.Contains(hostedCalls, name), name == "function" && part.Get("function").Has("arguments"),
		strings.HasPrefix(name, "tool_") && part.Has("toolCallId") && part.Has("state"):
		return CallPart, part
	case slices.Contains(hostedResults, name):
		return ResultPart, part
	}
	// Gemini, Bedrock and Genkit name a part by its one field.
	if call := part.Get("function_call", "functionCall", "toolUse", "toolRequest", "toolInvocation"); call.Exists() && !part.Has("role") {
		return CallPart, call
	}
	if result := part.Get("function_response", "functionResponse", "toolResult", "toolResponse"); result.Exists() {
		return ResultPart, result
	}
	switch class := classOf(part); {
	case part.Get("thought").Text == "true", part.Has("reasoningContent", "cachePoint"), len(part.Items) == 1 && part.Has("reasoning"):
		return HiddenPart, part
	case attachment(part) != "":
		return AttachedPart, part
	case strings.Contains(class, "Reasoning"), strings.Contains(class, "Thinking"):
		return HiddenPart, part
	case part.Get("text").Kind == literal.String:
		return TextPart, part
	case strings.Contains(class, "Tool") && part.Has("result"):
		return ResultPart, part
	case strings.Contains(class, "ToolCall"):
		return CallPart, part
	}
	return UnknownPart, part
}

// classOf returns the class of a Python object, or "".
func classOf(v literal.Value) string {
	if v.Kind != literal.Object || strings.HasPrefix(v.Text, "{") {
		return ""
	}
	return v.Text
}

// attachment names the kind of media in a part, or returns "".
func attachment(part literal.Value) string {
	name := part.Get("type").Str()
	inner := part.Get("inline_data", "inlineData", "file_data", "fileData", "image", "image_url", "document", "video", "audio", "media")
	if name == "" {
		name = inner.Key
	}
	mediaKeys := []string{"modality", "mime_type", "mimeType", "media_type", "mediaType", "contentType"}
	media := cmp.Or(part.Get(mediaKeys...).Str(), inner.Get(mediaKeys...).Str())
	for _, kind := range []string{"image", "audio", "video"} {
		if strings.Contains(name, kind) || strings.HasPrefix(media, kind) {
			return kind
		}
	}
	for _, word := range []string{"file", "document", "blob", "uri", "binary", "inline", "media"} {
		if strings.Contains(name, word) {
			return "file"
		}
	}
	return ""
}

func isPart(v literal.Value) bool {
	kind, _ := kindOf(v)
	return kind != UnknownPart
}

func isToolPart(v literal.Value) bool {
	kind, _ := kindOf(v)
	return kind == CallPart || kind == ResultPart
}

// AreParts says whether v is the content of a multi-part message.
func AreParts(v literal.Value) bool {
	return v.Kind == literal.Array && slices.ContainsFunc(v.Items, isPart) &&
		!slices.ContainsFunc(v.Items, func(item literal.Value) bool { return !item.Cut && item.Kind != literal.String && !isPart(item) })
}

// areTyped tells parts from pasted records that happen to have a text or an
// image: each part names its type, or is nothing but that one field.
func areTyped(parts literal.Value) bool {
	return !slices.ContainsFunc(parts.Items, func(part literal.Value) bool {
		fields := 0
		for _, field := range part.Items {
			if field.Kind != literal.Null {
				fields++
			}
		}
		return fields > 1 && !part.Has("type", "part_kind", "block_type")
	})
}

// OpenParts returns the parts that a string spells, else the string itself.
func OpenParts(content literal.Value) literal.Value {
	if strings.HasPrefix(content.Str(), "[") {
		if parts := content.Opened(); AreParts(parts) && areTyped(parts) {
			return parts
		}
	}
	return content
}

// New builds a message from its content: text, one part or a list of parts.
func New(role conversation.Role, content literal.Value) Message {
	m := Message{Role: role, Cut: content.Cut}
	if content.Kind == literal.String {
		m.Text = content.Text
	} else {
		m.addParts(content.List())
	}
	if m.Text == "<elided>" { // content capture is off
		m.Text = ""
	}
	if role == conversation.RoleAssistant {
		m.Text = WithoutThinking(m.Text)
	}
	if len(m.Results) > 0 && len(m.Calls) == 0 && m.Text == "" && !m.Results[0].Hosted {
		m.Role = conversation.RoleTool // several APIs send results as the user
	}
	return m
}

func (m *Message) addParts(parts []literal.Value) {
	var texts []string
	for _, v := range parts {
		part := ReadPart(v)
		switch part.Kind {
		case TextPart:
			texts = append(texts, part.Text)
		case CallPart:
			if m.Calls = append(m.Calls, part.Call); part.Call.Result.Exists() {
				m.Results = append(m.Results, part.Call)
			}
		case ResultPart:
			m.Results = append(m.Results, part.Call)
		case HiddenPart:
		default:
			if !v.Cut || part.Kind == AttachedPart {
				m.Attachments = append(m.Attachments, cmp.Or(attachment(v), "other"))
			}
		}
		if (part.Kind == CallPart || part.Kind == ResultPart) && !part.Call.Hosted {
			texts = nil
		}
	}
	m.Text = joinTexts(texts)
}

// Text returns the text of some content, or of an object that holds parts.
func Text(content literal.Value) string {
	return New("", either(content.Get("parts"), content)).Text
}

// joinTexts puts parts on lines of their own, unless they bring their spacing.
func joinTexts(texts []string) string {
	if len(texts) == 1 {
		return texts[0]
	}
	var out strings.Builder
	spaced := true
	for _, text := range texts {
		if text == "" {
			continue
		}
		if !spaced && text[0] > ' ' {
			out.WriteByte('\n')
		}
		out.WriteString(text)
		spaced = text[len(text)-1] <= ' '
	}
	return out.String()
}
