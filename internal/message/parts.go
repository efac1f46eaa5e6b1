package message

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/literal"
)

type partKind int

const (
	unknownPart partKind = iota
	textPart
	hiddenPart // the user never sees it
	callPart
	hostedCallPart
	resultPart
	attachedPart
)

// kindOf classifies a part and returns the object that holds its fields.
func kindOf(part literal.Value) (partKind, literal.Value) {
	switch name := strings.ReplaceAll(part.Get("type", "part_kind", "block_type").Str(), "-", "_"); name {
	case "text", "input_text", "output_text", "refusal":
		return textPart, part
	case "reasoning", "thinking", "redacted_thinking", "compaction", "step_start", "source", "cache_point":
		return hiddenPart, part
	case "tool_call", "tool_use", "function_call", "custom_tool_call":
		return callPart, part
	case "server_tool_call", "server_tool_use", "mcp_tool_use", "mcp_call", "web_search_call", "file_search_call", "code_interpreter_call":
		return hostedCallPart, part
	case "tool_call_response", "tool_result", "tool_return", "function_call_output", "custom_tool_call_output",
		"server_tool_call_response", "web_search_tool_result", "mcp_tool_result":
		return resultPart, part
	}
	// Gemini and Bedrock name a part by its one field.
	if call := part.Get("function_call", "functionCall", "toolUse"); call.Exists() && !part.Has("role") {
		return callPart, call
	}
	if result := part.Get("function_response", "functionResponse", "toolResult"); result.Exists() {
		return resultPart, result
	}
	switch {
	case part.Get("thought").Text == "true", part.Has("reasoningContent", "cachePoint"):
		return hiddenPart, part
	case attachment(part) != "":
		return attachedPart, part
	case part.Get("text").Kind == literal.String:
		return textPart, part
	}
	return unknownPart, part
}

// attachment names the kind of media in a part, or returns "".
func attachment(part literal.Value) string {
	name := part.Get("type").Str()
	inner := part.Get("inline_data", "inlineData", "file_data", "fileData", "image", "image_url", "document", "video", "audio")
	if name == "" {
		name = inner.Key
	}
	mediaKeys := []string{"modality", "mime_type", "mimeType", "media_type", "mediaType"}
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
	return kind != unknownPart
}

func isToolPart(v literal.Value) bool {
	kind, _ := kindOf(v)
	return kind == callPart || kind == hostedCallPart || kind == resultPart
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
		return m
	}
	var texts []string
	for _, part := range content.List() {
		switch kind, fields := kindOf(part); {
		case part.Kind == literal.String:
			texts = append(texts, part.Text)
		case kind == textPart:
			texts = append(texts, fields.Get("text", "content", "refusal").Str())
		case kind == callPart, kind == hostedCallPart:
			call := CallOf(fields)
			call.Hosted = kind == hostedCallPart || fields.Get("providerExecuted").Text == "true"
			m.Calls, texts = append(m.Calls, call), nil
		case kind == resultPart:
			m.Results, texts = append(m.Results, resultOf(fields, fields.Get("response", "result", "output", "content"))), nil
		case kind != hiddenPart && !part.Cut, kind == attachedPart:
			m.Attachments = append(m.Attachments, cmp.Or(attachment(part), "other"))
		}
	}
	m.Text = joinTexts(texts)
	if len(m.Results) > 0 && len(m.Calls) == 0 && m.Text == "" {
		m.Role = conversation.RoleTool // several APIs send results as the user
	}
	return m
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
