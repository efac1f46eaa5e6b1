package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// content is what the parts of one message hold.
type content struct {
	texts   []string
	calls   []conversation.ToolCall
	results []conversation.Message
}

func (c content) text() string { return strings.Join(c.texts, "\n") }

func readContent(value gjson.Result, role conversation.Role) (c content) {
	parts := value.Array() // of one, if value is no array
	// A tool may return any JSON, and its "type" fields are its own.
	isData := func(part gjson.Result) bool { return part.Get("type").Str != "text" || !part.Get("text").Exists() }
	if role == conversation.RoleTool && (len(parts) == 0 || slices.ContainsFunc(parts, isData)) {
		return content{texts: []string{plainText(value)}}
	}
	for _, part := range parts {
		c.add(part)
	}
	return c
}

func (c *content) add(part gjson.Result) {
	var kind string
	if part.IsObject() {
		kind = part.Get("type").Str
	}
	switch kind {
	case "":
		if text := passageText(part); text != "" {
			c.texts = append(c.texts, text)
		}
	case "text", "input_text", "output_text", "refusal":
		text := part.Get("text")
		c.texts = append(c.texts, cmp.Or(text.Get("value").Str, plainText(text), part.Get("content").Str, part.Get("refusal").Str))
	case "thinking", "redacted_thinking", "reasoning":
		// The user never saw it.
	case "tool_use":
		c.calls = append(c.calls, readToolCall(part))
	case "tool_result":
		c.results = append(c.results, conversation.Message{
			Role:       conversation.RoleTool,
			ToolCallID: identifier(part.Get("tool_use_id")),
			Text:       readContent(part.Get("content"), conversation.RoleTool).text(),
		})
	default:
		c.texts = append(c.texts, "["+strings.TrimSuffix(strings.TrimPrefix(kind, "input_"), "_url")+"]")
	}
}

// readToolCall reads OpenAI's form, and the flat one that other libraries and
// our own turns use.
func readToolCall(value gjson.Result) conversation.ToolCall {
	call := conversation.ToolCall{ID: identifier(value.Get("id")), Error: value.Get("error").Str}
	if result := value.Get("result"); result.Type != gjson.Null {
		call.Result = compact(result.Raw)
	}
	if function := value.Get("function"); function.IsObject() {
		value = function
	}
	call.Name = value.Get("name").Str
	for _, key := range []string{"arguments", "args", "input"} {
		arguments := value.Get(key)
		// Unlike gjson's, this validator has a depth limit.
		if arguments.Type == gjson.String && json.Valid([]byte(arguments.Str)) {
			call.Arguments = compact(arguments.Str)
		} else if arguments.Type != gjson.Null {
			call.Arguments = compact(arguments.Raw)
		}
	}
	return call
}

// readTool reads a tool's definition in OpenAI's form or Anthropic's, or its bare name.
func readTool(value gjson.Result) conversation.Tool {
	if function := value.Get("function"); function.IsObject() {
		value = function
	}
	tool := conversation.Tool{Name: cmp.Or(value.Str, value.Get("name").Str), Description: value.Get("description").Str}
	for _, key := range []string{"parameters", "input_schema", "schema"} {
		if schema := value.Get(key); schema.IsObject() {
			tool.Schema = compact(schema.Raw)
		}
	}
	return tool
}

// plainText returns a string's text and any other value's JSON.
func plainText(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return string(compact(value.Raw))
}

// compact keeps a file's layout out of its values.
func compact(valid string) json.RawMessage {
	var b bytes.Buffer
	_ = json.Compact(&b, []byte(valid)) // The whole record has been validated.
	return b.Bytes()
}
