package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// content is what the parts of one message hold. Unlike a turn that is rebuilt
// from spans, a file's message keeps all its text and names its attachments in place.
type content struct {
	texts   []string
	calls   []conversation.ToolCall
	results []conversation.Message
}

func (c content) text() string { return strings.Join(c.texts, "\n") }

func readContent(value literal.Value, role conversation.Role) (c content) {
	parts := value.List()
	// A tool may return any JSON, and its "type" fields are its own.
	isData := func(v literal.Value) bool {
		kind := message.ReadPart(v).Kind
		return kind != message.ResultPart && (kind != message.TextPart || v.Get("type").Str() != "text")
	}
	if role == conversation.RoleTool && (len(parts) == 0 || slices.ContainsFunc(parts, isData)) {
		return content{texts: []string{plainText(value)}}
	}
	for _, part := range parts {
		c.add(part)
	}
	return c
}

func (c *content) add(value literal.Value) {
	kind := value.Get("type").Str()
	switch part := message.ReadPart(value); {
	case part.Kind == message.HiddenPart:
	case part.Kind == message.CallPart:
		c.calls = append(c.calls, toolCall(part.Call))
	case part.Kind == message.ResultPart:
		c.addResult(part.Call)
	case kind == "":
		if text := passageText(value); text != "" {
			c.texts = append(c.texts, text)
		}
	case part.Kind == message.TextPart:
		c.texts = append(c.texts, part.Text)
	default:
		c.texts = append(c.texts, "["+strings.TrimSuffix(strings.TrimPrefix(kind, "input_"), "_url")+"]")
	}
}

// addResult gives a result to its call if that is in the same message, as a
// hosted tool's is, and otherwise makes a message of it.
func (c *content) addResult(result message.Call) {
	if last := len(c.calls) - 1; last >= 0 && c.calls[last].ID == result.ID {
		c.calls[last].Result, c.calls[last].Error = jsonOf(result.Result), result.Error
		return
	}
	text := readContent(result.Result, conversation.RoleTool).text()
	c.results = append(c.results, conversation.Message{Role: conversation.RoleTool, ToolCallID: cmp.Or(callID(result.ID), result.Name), Text: text})
}

func toolCall(call message.Call) conversation.ToolCall {
	arguments := jsonOf(call.Arguments)
	// Unlike gjson's, this validator has a depth limit.
	if text := call.Arguments.Str(); json.Valid([]byte(text)) {
		arguments = compact(text)
	}
	return conversation.ToolCall{ID: callID(call.ID), Name: call.Name, Arguments: arguments, Result: jsonOf(call.Result), Error: call.Error}
}

// callID drops the ".0" that data frames add to a number.
func callID(id string) string {
	if literal.IsNumber(id) {
		return strings.TrimSuffix(id, ".0")
	}
	return strings.TrimSpace(id)
}

// readTool reads a tool's definition, or its bare name.
func readTool(value gjson.Result) conversation.Tool {
	tools := message.ReadTools(valueOf(value))
	if len(tools) == 0 {
		return conversation.Tool{Name: value.Str}
	}
	tool := conversation.Tool{Name: tools[0].Name, Description: tools[0].Description}
	if tools[0].Schema.Kind == literal.Object {
		tool.Schema = jsonOf(tools[0].Schema)
	}
	return tool
}

func passageText(passage literal.Value) string {
	return cmp.Or(passage.Get("text").Str(), passage.Get("content").Str(), passage.Get("page_content").Str(), plainText(passage))
}

// valueOf converts JSON that has been validated. An array or an object keeps its
// source, so that a tool's data is stored as the file spelled it.
func valueOf(source gjson.Result) literal.Value {
	switch source.Type {
	case gjson.Null:
		return literal.Value{Kind: literal.Null}
	case gjson.String:
		return literal.Of(source.Str)
	case gjson.Number:
		return literal.Value{Kind: literal.Number, Text: source.Raw}
	case gjson.True, gjson.False:
		return literal.Value{Kind: literal.Bool, Text: source.Raw}
	}
	v := literal.Value{Kind: literal.Array, Text: source.Raw}
	if source.IsObject() {
		v.Kind = literal.Object
	}
	source.ForEach(func(key, member gjson.Result) bool {
		item := valueOf(member)
		item.Key = key.Str
		v.Items = append(v.Items, item)
		return true
	})
	return v
}

// plainText returns a string's text and any other value's JSON.
func plainText(v literal.Value) string {
	if v.Kind == literal.String {
		return v.Text
	}
	return string(jsonOf(v))
}

func jsonOf(v literal.Value) json.RawMessage {
	switch {
	case !v.Exists():
		return nil
	case v.Kind != literal.String && json.Valid([]byte(v.Text)):
		return compact(v.Text)
	}
	return v.JSON(func(text string) string { return text })
}

// compact keeps a file's layout out of its values.
func compact(valid string) json.RawMessage {
	var b bytes.Buffer
	_ = json.Compact(&b, []byte(valid)) // The callers have validated it.
	return b.Bytes()
}
