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

var openInference = step.Dialect{
	Name:             "openinference",
	Scopes:           []string{"openinference"},
	ContentAdvice:    "Content is on by default; unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and their relatives.",
	IDAdvice:         "Wrap each turn in using_session(id) in Python, or setSession in JavaScript.",
	ConversationKeys: []string{"metadata>conversation_id", "metadata>session_id", "metadata>thread_id"},
	UserKeys:         []string{"metadata>user_id"},
	ContentPrefixes: []string{
		"llm.input_messages.", "llm.output_messages.", "llm.tools.", "llm.prompt", "llm.invocation_parameters", "retrieval.documents.",
		"llm.choices.",
	},
	Kind: openInferenceKind,
	Read: readOpenInference,
	Usage: func(s step.Span) conversation.Usage {
		return step.UsageOf(s.Get("llm.token_count.prompt"), s.Get("llm.token_count.completion"),
			s.Get("llm.token_count.prompt_details.cache_read"), s.Get("llm.cost.total"))
	},
}

func openInferenceKind(s step.Span) step.Kind {
	switch strings.ToUpper(s.Str("openinference.span.kind")) {
	case "":
		// The SDK's attribute limit may have dropped the kind.
		if s.DroppedAttributesCount() > 0 && s.HasPrefix("llm.input_messages.") {
			return step.Model
		}
		return step.Unknown
	case "AGENT", "CHAIN":
		// A graph's nodes arrive before the graph, and must not pass for turns.
		if !s.ParentSpanID().IsEmpty() && strings.Contains(s.Str("metadata"), `"langgraph_node"`) {
			return step.Plain
		}
		return step.Root
	case "LLM":
		return step.Model
	case "TOOL":
		return step.Tool
	case "RETRIEVER":
		return step.Retriever
	case "EVALUATOR":
		return step.Evaluation
	case "RERANKER":
		return step.Reranker
	case "EMBEDDING", "GUARDRAIL", "PROMPT":
		return step.Plain
	}
	return cmp.Or(plain.Kind(s), step.Plain)
}

func readOpenInference(s step.Span, kind step.Kind) step.Content {
	if kind == step.Model {
		return readOpenInferenceModel(s)
	}
	if kind == step.Retriever || kind == step.Reranker {
		c := step.Content{
			Query:      typed(s, "input.value", "input.mime_type").Unwrap(conversation.RoleUser, nil).Text,
			Documents:  slices.Concat(numberedTexts(s, "retrieval.documents.", "document.content"), numberedTexts(s, "reranker.output_documents.", "document.content")),
			Candidates: numberedTexts(s, "reranker.input_documents.", "document.content"),
		}
		if len(c.Documents)+len(c.Candidates) > 0 {
			return c
		}
	}
	c := plain.Read(s, kind)
	if kind == step.Tool {
		run := &c.Runs[0]
		run.Name, run.ID = cmp.Or(s.Str("tool.name"), run.Name), cmp.Or(s.Str("tool.id", "tool_call.id"), run.ID)
	}
	return c
}

func numberedTexts(s step.Span, prefix, member string) (texts []string) {
	for _, item := range s.Numbered(prefix) {
		if text := shown(item.Get(member)).Str(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func shown(v literal.Value) literal.Value {
	if v.Str() == step.Redacted {
		return literal.Value{}
	}
	return v
}

func readOpenInferenceModel(s step.Span) step.Content {
	var c step.Content
	c.Request.List = readOpenInferenceMessages(s.Numbered("llm.input_messages."))
	c.Response = firstChoice(readOpenInferenceMessages(s.Numbered("llm.output_messages.")))
	if c.Request.Empty() { // a completion, not a chat
		for _, text := range numberedTexts(s, "llm.prompts.", "prompt.text") {
			c.Request.Messages = []message.Message{{Role: conversation.RoleUser, Text: text}}
		}
	}
	if c.Response.Empty() {
		for _, text := range slices.Backward(numberedTexts(s, "llm.choices.", "completion.text")) {
			c.Response.Messages = []message.Message{message.New(conversation.RoleAssistant, literal.Of(text))}
		}
	}
	for _, tool := range s.Numbered("llm.tools.") {
		c.Request.Tools = append(c.Request.Tools, message.ReadTools(tool.Get("tool.json_schema"))...)
	}

	// At its attribute limit the JavaScript SDK drops the newest messages and
	// the response, and Python's the oldest. The raw request may have survived.
	dropped := s.DroppedAttributesCount() > 0
	if dropped || c.Request.Question().Blank() || lacksResult(c.Request.List) {
		raw := message.ReadPrompt(shown(s.Get("input.value")))
		if prompts := s.Get("llm.prompts"); prompts.Exists() && (raw.Empty() || raw.Question().Unread) {
			raw = message.ReadPrompt(shown(prompts))
		}
		if !raw.Empty() && (!raw.Cut && !raw.Question().Unread || c.Request.Empty()) {
			c.Request.List, c.Request.Instructions = raw.List, raw.Instructions
			if len(raw.Tools) > 0 {
				c.Request.Tools = raw.Tools
			}
		} else if dropped && c.Response.Empty() && s.Has("llm.input_messages.0.message.role") {
			c.Request.Cut = true
		}
	}
	if c.Response.Reply().Blank() && !c.Response.AsksForTool() {
		c.Response = message.ReadReply(shown(s.Get("output.value")))
	}
	return c
}

// lacksResult says whether a request ends in a tool's message that was flattened to nothing.
func lacksResult(request message.List) bool {
	results := request.Messages[len(request.Messages)-1].Results
	return len(results) == 1 && !results[0].Result.Exists()
}

func readOpenInferenceMessages(numbered []literal.Value) message.List {
	list := message.List{Messages: make([]message.Message, 0, len(numbered))}
	for _, fields := range numbered {
		content := shown(fields.Get("message.content"))
		m := message.New(message.RoleOf(fields.Get("message.role").Str()), literal.Of(content.Str()))
		if parts := step.Numbered(fields, "message.contents."); len(parts) > 0 {
			for _, part := range parts {
				for i := range part.Items {
					part.Items[i] = shown(part.Items[i])
					part.Items[i].Key = strings.TrimPrefix(part.Items[i].Key, "message_content.")
				}
			}
			read := message.New(m.Role, literal.Value{Kind: literal.Array, Items: parts})
			m.Text, m.Attachments = cmp.Or(read.Text, m.Text), read.Attachments
		}
		for _, call := range step.Numbered(fields, "message.tool_calls.") {
			m.Role = conversation.RoleAssistant
			m.Ask(message.Call{
				ID: call.Get("tool_call.id").Str(), Name: call.Get("tool_call.function.name").Str(), Arguments: call.Get("tool_call.function.arguments"),
			})
		}
		if id := fields.Get("message.tool_call_id").Str(); id != "" || m.Role == conversation.RoleTool {
			m.Role, m.Results = conversation.RoleTool, []message.Call{{ID: id, Name: fields.Get("message.name").Str(), Result: content}}
		}
		if m.Role != "" {
			list.Messages = append(list.Messages, m)
		}
	}
	return list
}
