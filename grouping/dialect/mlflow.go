package dialect

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// mlflow encodes every attribute as JSON, ids and span types included.
var mlflow = step.Dialect{
	Name:             "mlflow",
	ContentAdvice:    "Trace the function that handles a turn with mlflow.trace, which records its arguments and result.",
	IDAdvice:         "Set the attribute session.id on the root span; the trace's session metadata is not exported over OTLP.",
	ConversationKeys: []string{"mlflow.trace.session"},
	UserKeys:         []string{"mlflow.trace.user"},
	ContentPrefixes:  []string{"mlflow.spanInputs", "mlflow.spanOutputs", "mlflow.chat.tools", "mlflow.chat.messages"},
	EncodedIf:        mlflowMarks,
	Kind:             mlflowKind,
	Read: func(s step.Span, kind step.Kind) step.Content {
		c := readValues(kind, s.Name(), mlflowInputs(s), message.Payload{Value: s.Get("mlflow.spanOutputs"), Form: message.Encoded})
		if len(c.Request.Tools) == 0 {
			c.Request.Tools = message.ReadTools(s.Get("mlflow.chat.tools"))
		}
		if kind == step.Model && !c.Response.AsksForTool() {
			if calls := streamedCalls(s); len(calls) > 0 {
				c.Response.Messages = []message.Message{{Role: conversation.RoleAssistant, Calls: calls}}
			}
		}
		return c
	},
	Usage: func(s step.Span) conversation.Usage {
		usage := s.Get("mlflow.chat.tokenUsage").Opened()
		return step.UsageOf(usage.Get("input_tokens"), usage.Get("output_tokens"), usage.Get("cache_read_input_tokens"),
			s.Get("mlflow.llm.cost").Opened().Get("total_cost"))
	},
}

var mlflowMarks = []string{"mlflow.spanType", "mlflow.traceRequestId"}

func mlflowInputs(s step.Span) message.Payload {
	return message.Payload{Value: s.Get("mlflow.spanInputs"), Form: message.Arguments}
}

// streamedCalls finds the tool calls of a streamed response, which only its
// chunks show. Their arguments come in pieces, and are left to other spans.
func streamedCalls(s step.Span) []message.Call {
	var calls []message.Call
	for event := range s.Named("mlflow.chunk.item.") {
		chunk := step.Lookup(event.Attributes, "mlflow.chunk.value")
		if !strings.Contains(chunk.Str(), `"tool_calls": [`) {
			continue
		}
		for _, piece := range chunk.Opened().Get("choices").First().Get("delta").Get("tool_calls").Items {
			if name := piece.Get("function").Get("name").Str(); name != "" {
				calls = append(calls, message.Call{ID: piece.Get("id").Str(), Name: name})
			}
		}
	}
	return calls
}

func mlflowKind(s step.Span) step.Kind {
	if !s.Has(mlflowMarks...) {
		return step.Unknown
	}
	switch strings.Trim(s.Str("mlflow.spanType"), `"`) {
	case "CHAT_MODEL", "LLM":
		return step.Model
	case "TOOL":
		return step.Tool
	case "RETRIEVER":
		return step.Retriever
	case "EVALUATOR":
		return step.Evaluation
	case "AGENT", "CHAIN", "WORKFLOW":
		return step.Root
	case "RERANKER":
		return step.Reranker
	case "EMBEDDING", "PARSER", "MEMORY", "GUARDRAIL":
		return step.Plain
	}
	return function(s.ParentSpanID().IsEmpty(), mlflowInputs(s))
}
