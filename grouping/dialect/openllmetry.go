package dialect

import (
	"cmp"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

var openLLMetry = step.Dialect{
	Name:          "openllmetry",
	Scopes:        []string{"traceloop", "opentelemetry.instrumentation."},
	ContentAdvice: "Content is on by default; unset TRACELOOP_TRACE_CONTENT or set it to true.",
	IDAdvice:      "Set the conversation id, or the association property session_id, at the start of each turn.",
	ConversationKeys: []string{
		"traceloop.association.properties.conversation_id", "traceloop.association.properties.session_id",
		"traceloop.association.properties.thread_id", "traceloop.association.properties.chat_id",
	},
	UserKeys:        []string{"traceloop.association.properties.user_id"},
	ContentPrefixes: []string{"traceloop.entity.input", "traceloop.entity.output", "llm.request.functions."},
	Kind:            openLLMetryKind,
	Read:            readOpenLLMetry,
}

func openLLMetryKind(s step.Span) step.Kind {
	for range s.Named("db.query.result") {
		return step.Retriever
	}
	switch s.Str("traceloop.span.kind") {
	case "workflow", "agent":
		return step.Root
	case "tool":
		return step.Tool
	case "task":
		if s.ParentSpanID().IsEmpty() {
			return step.Function
		}
		return step.Plain
	}
	switch s.Str("llm.request.type") {
	case "chat", "completion":
		return step.Model
	case "embedding", "rerank":
		return step.Plain
	}
	if scope := s.Scope.Name(); strings.HasPrefix(scope, "@traceloop/") || s.Has("traceloop.workflow.name") {
		return genAIKind(s)
	}
	return step.Unknown
}

func readOpenLLMetry(s step.Span, kind step.Kind) step.Content {
	switch {
	case kind == step.Retriever:
		var c step.Content
		for event := range s.Named("db.query.result") {
			if text := step.Lookup(event.Attributes, "db.query.result.document").Str(); text != "" {
				c.Documents = append(c.Documents, text)
			} else if entity := step.Lookup(event.Attributes, "db.query.result.metadata", "db.query.result.entity").Opened(); entity.Has("text", "content") {
				c.Documents = append(c.Documents, message.Documents(entity)...)
			}
		}
		return c
	case kind == step.Model, !s.Has("traceloop.span.kind"):
		c := readGenAI(s, kind)
		if len(c.Request.Tools) == 0 {
			c.Request.Tools = message.ReadTools(literal.Value{Kind: literal.Array, Items: s.Numbered("llm.request.functions.")})
		}
		return c
	}
	name := cmp.Or(s.Str("traceloop.entity.name"), s.Name())
	c := readValues(kind, name,
		message.Payload{Value: s.Get("traceloop.entity.input"), Form: message.Encoded},
		message.Payload{Value: s.Get("traceloop.entity.output"), Form: message.Encoded})
	if strings.HasPrefix(name, "conversation.") { // withConversation appends the id, which names no task
		c.Label = "conversation"
	}
	return c
}
