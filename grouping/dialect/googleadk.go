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

var googleADK = step.Dialect{
	Name:             "google-adk",
	ContentAdvice:    "Content is on by default; unset ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS or set it to true.",
	IDAdvice:         "Run every turn of a conversation with the same session_id.",
	ConversationKeys: []string{"gcp.vertex.agent.session_id"},
	ContentPrefixes:  []string{"gcp.vertex.agent.llm_", "gcp.vertex.agent.tool_"},
	Kind:             googleADKKind,
	Read:             readGoogleADK,
	Usage: func(s step.Span) conversation.Usage {
		usage := s.Get("gcp.vertex.agent.llm_response").Opened().Get("usage_metadata")
		return step.UsageOf(usage.Get("prompt_token_count"), usage.Get("candidates_token_count"), usage.Get("cached_content_token_count"), literal.Value{})
	},
}

func googleADKKind(s step.Span) step.Kind {
	switch name := s.Name(); {
	case s.Scope.Name() != "gcp.vertex.agent" && !s.Has("gcp.vertex.agent.llm_request"), s.Has("openinference.span.kind"):
		return step.Unknown
	case strings.HasPrefix(s.Str("gen_ai.tool.name"), "(merged"): // a summary of parallel calls
		return step.Plain
	case strings.HasPrefix(name, "execute_tool"):
		return step.Tool
	case name == "call_llm":
		return step.Model
	case strings.HasPrefix(name, "invocation"), strings.HasPrefix(name, "agent_run"):
		return step.Root
	}
	return cmp.Or(genAIKind(s), step.Plain)
}

func readGoogleADK(s step.Span, kind step.Kind) step.Content {
	c := readGenAI(s, kind)
	switch {
	case kind == step.Tool:
		run := &c.Runs[0]
		run.Arguments, run.Result = s.Get("gcp.vertex.agent.tool_call_args"), s.Get("gcp.vertex.agent.tool_response")
		if wrapper := run.Result.Opened(); len(wrapper.Items) == 1 && wrapper.Has("result") {
			run.Result = wrapper.Get("result")
		}
	case kind == step.Model && s.Has("gcp.vertex.agent.llm_request"):
		c.Request = message.ReadRequest(s.Get("gcp.vertex.agent.llm_request").Opened())
		c.Response = message.ReadResponse(s.Get("gcp.vertex.agent.llm_response").Opened())
		// After a transfer, what other agents did is retold in the user's role, with
		// the agent's name in a second part. People write "For context:" too.
		c.Request.Messages = slices.DeleteFunc(c.Request.Messages, func(m message.Message) bool {
			return m.Role == conversation.RoleUser && strings.HasPrefix(m.Text, "For context:\n[")
		})
	}
	return c
}
