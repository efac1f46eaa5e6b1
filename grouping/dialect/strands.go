package dialect

import (
	"cmp"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

var strands = step.Dialect{
	Name:            "strands",
	ContentAdvice:   "Content travels in span events; make sure that nothing on the way drops them.",
	IDAdvice:        "Give the agent trace_attributes with session.id.",
	ContentPrefixes: []string{"system_prompt"},
	Kind: func(s step.Span) step.Kind {
		switch {
		case !strings.HasPrefix(s.Scope.Name(), "strands") && s.Str("gen_ai.system", "gen_ai.provider.name") != "strands-agents":
			return step.Unknown
		case s.Has("event_loop.cycle_id"):
			return step.Plain
		case s.Str("gen_ai.operation.name") == "invoke_graph", s.Str("gen_ai.operation.name") == "invoke_swarm":
			return step.Root
		}
		return genAIKind(s)
	},
	Read: readStrands,
}

func readStrands(s step.Span, kind step.Kind) step.Content {
	c := readGenAI(s, kind)
	switch kind {
	case step.Tool:
		run := &c.Runs[0]
		for event := range s.Named("gen_ai.") {
			switch event.Name {
			case "gen_ai.tool.message":
				run.Arguments = step.Lookup(event.Attributes, "content")
			case "gen_ai.choice":
				run.Result = message.ResultOf(message.OpenParts(step.Lookup(event.Attributes, "message")))
			}
		}
		if s.Str("gen_ai.tool.status") == "error" {
			run.Error = cmp.Or(run.Result.String(), "error")
		}
	case step.Root:
		c.Request.Instructions = cmp.Or(c.Request.Instructions, s.Str("system_prompt"))
		for event := range s.Named("gen_ai.choice") { // the printed result, which ends in a newline
			text := strings.TrimSuffix(step.Lookup(event.Attributes, "message").Str(), "\n")
			c.Output, c.Response = message.Payload{Value: literal.Of(text), Form: message.Plain}, message.List{}
		}
	}
	return c
}
