package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// genAI is the OpenTelemetry GenAI conventions, with content in attributes,
// span events or log records.
var genAI = step.Dialect{
	Name:   "otel-genai",
	Scopes: []string{"@opentelemetry/", "io.opentelemetry.", "opentelemetry.util.genai", "opentelemetry.instrumentation.g", "_v2"},
	ContentAdvice: "Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT (true, or span_only with the latest conventions), " +
		"and export logs here as well as traces.",
	IDAdvice: "Put conversation_id in baggage and add a baggage span processor, or set gen_ai.conversation.id on the request span.",
	ContentPrefixes: []string{
		"gen_ai.input.", "gen_ai.output.messages", "gen_ai.system_instructions", "gen_ai.tool.definitions",
		"gen_ai.tool.call.arguments", "gen_ai.tool.call.result", "gen_ai.retrieval.", "gen_ai.prompt", "gen_ai.completion",
	},
	Kind: genAIKind,
	Read: readGenAI,
	Usage: func(s step.Span) conversation.Usage {
		return step.UsageOf(
			s.Get("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
			s.Get("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
			s.Get("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
			s.Get("gen_ai.usage.cost", "operation.cost"))
	},
}

func genAIKind(s step.Span) step.Kind {
	switch operation := s.Str("gen_ai.operation.name"); {
	case operation == "chat", operation == "generate_content", operation == "text_completion":
		return step.Model
	case operation == "invoke_agent", operation == "invoke_workflow":
		return step.Root
	case operation == "execute_tool":
		return step.Tool
	case operation == "retrieval":
		return step.Retriever
	case strings.HasPrefix(operation, "evaluat"), s.Has("gen_ai.evaluation.name"):
		return step.Evaluation
	case operation != "":
		return step.Unclear
	case s.Has("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt", "gen_ai.prompt.0.content", "gen_ai.completion.0.role"):
		return step.Model
	case s.Has("gen_ai.tool.name"):
		return step.Tool
	}
	for event := range s.Named("gen_ai.") {
		if event.Name != "gen_ai.evaluation.result" {
			return step.Model
		}
	}
	return step.Unknown
}

func readGenAI(s step.Span, kind step.Kind) step.Content {
	switch kind {
	case step.Tool:
		name := cmp.Or(s.Str("gen_ai.tool.name"), strings.TrimPrefix(s.Name(), "execute_tool "))
		arguments := s.Get("gen_ai.tool.call.arguments", "tool_arguments", "input.value")
		result := s.Get("gen_ai.tool.call.result", "tool_response", "output.value")
		return step.Content{Runs: []message.Call{message.Ran(name, s.Str("gen_ai.tool.call.id"), arguments, result)}}
	case step.Retriever, step.Reranker:
		found := s.Get("gen_ai.retrieval.documents").Opened()
		return step.Content{Query: s.Str("gen_ai.retrieval.query.text"), Documents: message.Documents(found), Cut: found.Cut}
	}

	c := step.Content{Label: s.Str("gen_ai.agent.name")}
	readMessageAttributes(&c, s.Get)
	if c.Request.Empty() {
		c.Request.List = readFlatMessages(s, "gen_ai.prompt.", conversation.RoleUser)
		c.Request.Cut = c.Request.Cut || s.Has("gen_ai.input.messages") && s.Get("gen_ai.input.messages").Opened().Cut
	}
	if c.Response.Empty() && !c.Response.Cut {
		c.Response = readFlatMessages(s, "gen_ai.completion.", conversation.RoleAssistant)
	}
	readMessageEvents(&c, s)
	if kind == step.Model {
		c.Response = firstChoice(c.Response)
	}
	return c
}

// readMessageAttributes fills what c lacks from a span's or an event's attributes.
func readMessageAttributes(c *step.Content, get func(...string) literal.Value) {
	if v := get("gen_ai.input.messages", "gen_ai.prompt"); v.Exists() && (c.Request.Empty() || c.Request.Cut) {
		request := message.ReadPrompt(v)
		c.Request.List = request.List
		c.Request.Instructions = cmp.Or(c.Request.Instructions, request.Instructions)
	}
	if v := get("gen_ai.output.messages", "gen_ai.completion"); v.Exists() && (c.Response.Empty() || c.Response.Cut) {
		if opened := message.OpenTexts(v); opened.Kind == literal.Array {
			c.Response = message.ReadResponse(opened)
		} else {
			c.Response = message.ReadReply(v)
		}
	}
	if v := get("gen_ai.system_instructions"); v.Exists() {
		parts := message.OpenParts(v)
		c.Request.Instructions, c.Cut = message.Text(parts), c.Cut || parts.Cut
	}
	if v := get("gen_ai.tool.definitions"); v.Exists() {
		c.Request.Tools = message.ReadTools(v)
	}
}

// readFlatMessages reads the oldest layout, an attribute for each field.
func readFlatMessages(s step.Span, prefix string, fallback conversation.Role) message.List {
	var list message.List
	for _, fields := range s.Numbered(prefix) {
		role := message.RoleOf(fields.Get("role").Str())
		if role == "" && s.DroppedAttributesCount() > 0 && fallback == conversation.RoleUser {
			continue
		}
		m := message.New(cmp.Or(role, fallback), message.OpenParts(fields.Get("content")))
		for _, call := range step.Numbered(fields, "tool_calls.") {
			m.Ask(message.Call{
				ID: call.Get("id").Str(), Name: call.Get("name", "function.name").Str(), Arguments: call.Get("arguments", "function.arguments"),
			})
		}
		if role == conversation.RoleTool && len(m.Results) == 0 {
			m.Results = []message.Call{{ID: fields.Get("tool_call_id").Str(), Result: fields.Get("content")}}
		}
		list.Messages = append(list.Messages, m)
	}
	return list
}

// firstChoice keeps one of several alternative replies.
func firstChoice(response message.List) message.List {
	if i := slices.IndexFunc(response.Messages, func(m message.Message) bool { return m.Text != "" }); i >= 0 &&
		!slices.ContainsFunc(response.Messages, func(m message.Message) bool { return len(m.Calls) > 0 }) {
		response.Messages = response.Messages[i : i+1]
	}
	return response
}
