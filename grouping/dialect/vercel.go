package dialect

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// vercel is the Vercel AI SDK. Version 7 writes the GenAI conventions, and
// needs only its id keys here.
var vercel = step.Dialect{
	Name:             "vercel-ai",
	ContentAdvice:    "Enable telemetry on each call, and leave recordInputs and recordOutputs on.",
	IDAdvice:         "Pass sessionId in the telemetry metadata (versions 5 and 6) or in the runtime context (version 7).",
	ConversationKeys: vercelKeys("conversationId", "conversation_id", "sessionId", "session_id", "threadId", "thread_id", "chatId", "chat_id"),
	UserKeys:         vercelKeys("userId", "user_id"),
	ContentPrefixes:  []string{"ai.prompt", "ai.response.text", "ai.response.object", "ai.response.toolCalls", "ai.response.reasoning"},
	Kind:             vercelKind,
	Read:             readVercel,
	Usage: func(s step.Span) conversation.Usage {
		return step.UsageOf(s.Get("ai.usage.inputTokens", "ai.usage.promptTokens"), s.Get("ai.usage.outputTokens", "ai.usage.completionTokens"),
			s.Get("ai.usage.cachedInputTokens"), literal.Value{})
	},
}

func vercelKeys(names ...string) []string {
	var keys []string
	for _, name := range names {
		keys = append(keys, "ai.telemetry.metadata."+name, "ai.settings.context."+name)
	}
	return keys
}

func vercelKind(s step.Span) step.Kind {
	switch operation := s.Str("ai.operationId"); {
	case operation == "" && s.Scope.Name() == "gen_ai":
		return genAIKind(s)
	case operation == "":
		return step.Unknown
	case operation == "ai.toolCall":
		return step.Tool
	case strings.HasSuffix(operation, ".doGenerate"), strings.HasSuffix(operation, ".doStream"):
		return step.Model
	case strings.HasSuffix(operation, "Text"), strings.HasSuffix(operation, "Object"):
		return step.Root
	}
	return step.Plain
}

func readVercel(s step.Span, kind step.Kind) step.Content {
	if !s.Has("ai.operationId") {
		return readGenAI(s, kind)
	}
	if kind == step.Tool {
		return step.Content{Runs: []message.Call{{
			ID: s.Str("ai.toolCall.id"), Name: s.Str("ai.toolCall.name"),
			Arguments: s.Get("ai.toolCall.args", "ai.toolCall.input"), Result: s.Get("ai.toolCall.result", "ai.toolCall.output"),
		}}}
	}
	c := step.Content{Label: s.Str("ai.telemetry.functionId"), Request: message.ReadRequest(s.Get("ai.prompt.messages", "ai.prompt").Opened())}
	c.Request.Tools = message.ReadTools(s.Get("ai.prompt.tools"))
	reply := message.New(conversation.RoleAssistant, literal.Of(s.Str("ai.response.text", "ai.response.object")))
	calls := s.Get("ai.response.toolCalls").Opened()
	for _, call := range calls.Items {
		reply.Ask(message.CallOf(call))
	}
	if reply.Text != "" || len(reply.Calls) > 0 {
		c.Response = message.List{Messages: []message.Message{reply}, Cut: calls.Cut}
	}
	return c
}
