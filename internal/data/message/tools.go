package message

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// Tool is the definition of a tool that a model was offered.
type Tool struct {
	Name, Description string
	Schema            literal.Value
}

// ReadTools reads a list of tool definitions.
func ReadTools(v literal.Value) []Tool {
	var tools []Tool
	for _, item := range v.Opened().List() {
		item = item.Opened()
		for _, tool := range either(item.Get("function_declarations", "functionDeclarations", "function", "toolSpec"), item).List() {
			if name := tool.Get("name").Str(); name != "" && !tool.Cut {
				schema := tool.Get("parameters", "inputSchema", "input_schema", "parameters_json_schema", "schema")
				tools = append(tools, Tool{name, tool.Get("description").Str(), schema.Opened()})
			}
		}
	}
	return tools
}

// CallOf reads a model's request for a tool.
func CallOf(v literal.Value) Call {
	v = v.Opened()
	function, kind := either(v.Get("function", "custom"), v), typeOf(v)
	call := Call{
		ID:        v.Get("call_id", "callId", "toolCallId", "toolUseId", "tool_call_id", "id", "ref").Scalar(),
		Name:      function.Get("name", "toolName", "tool_name").Str(),
		Arguments: function.Get("arguments", "args", "input", "action", "server_tool_call", "tool_kwargs"),
		Hosted:    slices.Contains(hostedCalls, kind) || v.Get("providerExecuted").Text == "true",
	}
	if v.Has("toolCallId") && v.Has("state") { // the AI SDK's UI keeps a call and its outcome in one part
		call.Name = cmp.Or(call.Name, strings.TrimPrefix(v.Get("type").Str(), "tool-"))
		call.Result, call.Error = v.Get("output", "result"), v.Get("errorText").Str()
	}
	if call.Hosted {
		call.Name = cmp.Or(call.Name, v.Get("server_tool_call").Get("type").Str(), strings.TrimSuffix(kind, "_call"))
	}
	return call
}

func resultOf(fields, content literal.Value) Call {
	call := Call{
		ID:     either(fields.Get("tool_call_id", "call_id", "callId", "toolCallId", "tool_use_id", "toolUseId", "id", "ref"), fields.Get("origin").Get("id")).Scalar(),
		Name:   fields.Get("name", "toolName").Str(),
		Result: ResultOf(content),
	}
	if fields.Get("status").Str() == "error" || fields.Get("is_error", "isError").Text == "true" || strings.HasPrefix(content.Get("type").Str(), "error-") {
		call.Error = call.Result.String()
	}
	return call
}

// ResultOf takes a tool's result out of the envelope that an API put it in.
func ResultOf(content literal.Value) literal.Value {
	switch {
	case len(content.Items) == 2 && content.Has("type") && content.Has("value"):
		return content.Get("value")
	case len(content.Items) == 1 && AreParts(content):
		return either(content.First().Get("text", "content"), content)
	}
	return content
}

// Ran describes a run of a tool from the values that its span recorded.
func Ran(name, id string, arguments, result literal.Value) Call {
	call := Call{ID: id, Name: name, Arguments: arguments, Result: result}
	if opened := arguments.Opened(); opened.Has("args") && opened.Has("kwargs") {
		if positional := opened.Get("args"); len(positional.Items) == 0 {
			call.Arguments = opened.Get("kwargs")
		} else if len(positional.Items) == 1 && len(opened.Get("kwargs").Items) == 0 {
			call.Arguments = positional.First()
		}
	}
	// LangChain tools return a whole message.
	if strings.Contains(result.Str(), "tool_call_id") {
		opened := result.Opened()
		if m, ok := readOne(either(opened.Get("output"), opened), ""); ok && m.Role == conversation.RoleTool {
			outcome := m.Results[0]
			call.ID, call.Result, call.Error = cmp.Or(id, outcome.ID), outcome.Result, outcome.Error
		}
	}
	return call
}

// Data returns arguments or a result as the value they spell, through one or
// two layers of encoding. Other text, and a value that was cut, stay text.
func Data(v literal.Value) (data literal.Value, cut bool) {
	decoded := v.Decoded()
	if !decoded.Cut {
		v, decoded = decoded, decoded.Opened()
	}
	if decoded.Cut {
		return v, v.Cut || len(decoded.Items) > 0
	}
	return decoded, false
}

// Documents returns the passages in whatever a retriever returned.
func Documents(v literal.Value) []string {
	v = v.Opened()
	var passages []string
	list := v.Get("documents", "docs", "results", "matches", "nodes", "passages", "chunks", "hits", "output", "contexts")
	if !list.Exists() && len(v.Items) == 1 && v.Kind == literal.Object && v.Items[0].Kind == literal.Array {
		list = v.Items[0]
	}
	for _, item := range either(list, v).List() {
		if item.Kind == literal.Array { // a document with its score, or one list a query
			for _, inner := range item.Items {
				passages = appendPassage(passages, inner)
			}
		} else {
			passages = appendPassage(passages, item)
		}
	}
	return passages
}

func appendPassage(passages []string, document literal.Value) []string {
	if printed := document.Constructed(); classOf(printed) != "" {
		document = printed
	}
	text := document.Str()
	if document.Kind == literal.Object {
		holder := either(document.Get("kwargs", "node", "payload", "_source"), document)
		if inner := holder.Get("document"); inner.Kind == literal.Object {
			holder = inner
		}
		keys := []string{"page_content", "pageContent", "content", "text", "document", "passage", "chunk", "snippet", "body"}
		text = cmp.Or(holder.Get(keys...).Str(), holder.Get("metadata").Get(keys...).Str())
		if content := holder.Get("content"); text == "" && AreParts(content) {
			text = Text(content)
		}
		if text == "" && !onlyReferences(document) {
			text = document.String()
		}
	}
	if strings.TrimSpace(text) == "" {
		return passages
	}
	return append(passages, text)
}

// onlyReferences says whether a document is named and ranked but has no text.
func onlyReferences(document literal.Value) bool {
	for _, member := range document.Items {
		if member.Kind == literal.String && member.Text != "" && member.Key != "id" && member.Key != "type" {
			return false
		}
	}
	return true
}
