package dialect

import (
	"cmp"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

var langfuse = step.Dialect{
	Name:             "langfuse",
	ContentAdvice:    "Leave capture_input and capture_output on, or set input and output on the root observation.",
	IDAdvice:         "Set session_id with propagate_attributes in Python, or sessionId with propagateAttributes in JavaScript.",
	ConversationKeys: []string{"langfuse.session.id"},
	UserKeys:         []string{"langfuse.user.id"},
	VersionKeys:      []string{"langfuse.release", "langfuse.version"},
	ContentPrefixes:  []string{"langfuse.observation.input", "langfuse.observation.output", "langfuse.trace.input", "langfuse.trace.output"},
	Kind:             langfuseKind,
	Read:             readLangfuse,
	Usage: func(s step.Span) conversation.Usage {
		usage := s.Get("langfuse.observation.usage_details").Opened()
		return step.UsageOf(usage.Get("input", "prompt_tokens", "input_tokens"), usage.Get("output", "completion_tokens", "output_tokens"),
			usage.Get("prompt_tokens_details", "input_tokens_details").Get("cached_tokens"), s.Get("langfuse.observation.cost_details").Opened().Get("total"))
	},
	Error: func(s step.Span) string {
		if s.Str("langfuse.observation.level") != "ERROR" {
			return ""
		}
		return cmp.Or(s.Str("langfuse.observation.status_message"), "error")
	},
}

func langfuseKind(s step.Span) step.Kind {
	kind := s.Str("langfuse.observation.type")
	switch {
	case kind == "" && !s.Has("langfuse.observation.input", "langfuse.trace.input"):
		return step.Unknown
	case kind == "evaluator", s.Str("langfuse.environment") == "langfuse-llm-as-a-judge":
		return step.Evaluation
	case kind == "generation":
		return step.Model
	case kind == "tool":
		return step.Tool
	case kind == "retriever":
		return step.Retriever
	case kind == "agent", kind == "chain":
		return step.Root
	case kind == "span", kind == "":
		isTop := s.ParentSpanID().IsEmpty() || s.Get("langfuse.internal.is_app_root").Text == "true"
		return function(isTop, message.Payload{Value: s.Get("langfuse.trace.input", "langfuse.observation.input")})
	}
	return step.Plain
}

func readLangfuse(s step.Span, kind step.Kind) step.Content {
	input, output := s.Get("langfuse.observation.input"), s.Get("langfuse.observation.output")
	if kind <= step.Function { // what an application sets on the trace is what its user saw
		input, output = s.Get("langfuse.trace.input", "langfuse.observation.input"), s.Get("langfuse.trace.output", "langfuse.observation.output")
	}
	c := readValues(kind, s.Name(), message.Payload{Value: input}, message.Payload{Value: output})
	c.Request.Instructions = cmp.Or(c.Request.Instructions, s.Str("langfuse.observation.metadata.instructions"))
	return c
}
