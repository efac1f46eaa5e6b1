package dialect

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

var langSmith = step.Dialect{
	Name:             "langsmith",
	ContentAdvice:    "Content is on by default; unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS.",
	IDAdvice:         "Put thread_id in the run's metadata, or in the configurable settings of a graph.",
	ConversationKeys: []string{"langsmith.metadata.conversation_id", "langsmith.metadata.session_id", "langsmith.metadata.thread_id"},
	UserKeys:         []string{"langsmith.metadata.user_id"},
	Kind:             langSmithKind,
	Read: func(s step.Span, kind step.Kind) step.Content {
		input := message.Payload{Value: s.Get("gen_ai.prompt"), Form: message.Arguments}
		output := message.Payload{Value: s.Get("gen_ai.completion"), Form: message.Encoded}
		if kind == step.Tool || kind == step.Model {
			input.Value, output.Value = onlyMember(input.Value, "input"), onlyMember(output.Value, "output")
			input.Form, output.Form = message.Untyped, message.Untyped
		}
		return readValues(kind, s.Name(), input, output)
	},
	// The status stays OK when a run fails.
	Error: step.Span.Exception,
}

func langSmithKind(s step.Span) step.Kind {
	switch strings.ToLower(s.Str("langsmith.span.kind")) {
	case "":
		return step.Unknown
	case "chain":
		if s.Str("langsmith.trace.session_name") == "evaluators" {
			return step.Evaluation
		}
		if !s.ParentSpanID().IsEmpty() && s.Has("langsmith.metadata.langgraph_node") {
			return step.Plain
		}
		return step.Root
	case "llm":
		return step.Model
	case "tool":
		return step.Tool
	case "retriever":
		return step.Retriever
	}
	return step.Plain
}

// onlyMember undoes the wrapping of text in an object of one member.
func onlyMember(v literal.Value, key string) literal.Value {
	if strings.HasPrefix(v.Str(), `{"`+key+`"`) {
		if opened := v.Opened(); len(opened.Items) == 1 && opened.Get(key).Kind == literal.String {
			return opened.Get(key)
		}
	}
	return v
}
