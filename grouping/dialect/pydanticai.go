package dialect

import (
	"cmp"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

var pydanticAI = step.Dialect{
	Name:            "pydantic-ai",
	ContentAdvice:   "Leave include_content on in InstrumentationSettings.",
	IDAdvice:        "Pass conversation_id to each run of the agent.",
	ContentPrefixes: []string{"pydantic_ai.all_messages", "all_messages_events", "final_result", "logfire.json_schema"},
	Kind: func(s step.Span) step.Kind {
		switch {
		case s.Scope.Name() != "pydantic-ai" && !s.Has("pydantic_ai.all_messages"):
			return step.Unknown
		case s.Has("pydantic_ai.all_messages", "agent_name") && !s.Has("gen_ai.operation.name"):
			return step.Root
		}
		return cmp.Or(genAIKind(s), step.Plain)
	},
	Read: readPydanticAI,
}

func readPydanticAI(s step.Span, kind step.Kind) step.Content {
	c := readGenAI(s, kind)
	if kind == step.Model {
		c.Response = withoutOutputTool(c.Response)
	}
	if kind != step.Root {
		return c
	}
	c.Output = message.Payload{Value: s.Get("final_result"), Form: message.Plain}
	all := message.Read(s.Get("pydantic_ai.all_messages").Opened(), "")
	c.Request.List = message.List{Cut: all.Cut}

	// Requests to correct an answer are user messages too, so the question is
	// the first of the run's own.
	index, _ := step.Count(s.Get("pydantic_ai.new_message_index"))
	question := -1
	for i, m := range all.Messages {
		if int64(i) < index || m.Role != conversation.RoleUser {
			continue
		}
		// Without an index the history may still be there, ahead of the question.
		if question >= 0 && (index > 0 || isCorrection(m.Text)) {
			break
		}
		question = i
	}
	if question >= 0 {
		c.Request.List = message.List{Messages: all.Messages[:question+1], Cut: all.Cut && index == 0}
		c.Response = withoutOutputTool(message.List{Messages: all.Messages[question+1:], Cut: all.Cut})
	}
	return c
}

func isCorrection(text string) bool {
	return strings.HasSuffix(text, "\n\nFix the errors and try again.")
}

// withoutOutputTool reads a call of the tool by which pydantic-ai obtains
// structured output as the reply that it is.
func withoutOutputTool(list message.List) message.List {
	for i, m := range list.Messages {
		if len(m.Calls) == 1 && strings.HasPrefix(m.Calls[0].Name, "final_result") {
			list.Messages[i] = message.Message{Role: m.Role, Text: m.Calls[0].Arguments.String(), Final: true}
		}
	}
	return list
}
