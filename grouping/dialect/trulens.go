package dialect

import (
	"cmp"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

var truLens = step.Dialect{
	Name:          "trulens",
	ContentAdvice: "Record the app's main method, whose argument and result become the record's input and output.",
	IDAdvice:      "Pass conversation_id to the recording context.",
	AppKeys:       []string{"ai.observability.app_name"},
	VersionKeys:   []string{"ai.observability.app_version"},
	ContentPrefixes: []string{
		"ai.observability.record_root.input", "ai.observability.record_root.output", "ai.observability.call.kwargs.",
		"ai.observability.call.return", "ai.observability.graph_node.", "ai.observability.retrieval.", "ai.observability.mcp.",
	},
	Kind: truLensKind,
	Read: readTruLens,
	Usage: func(s step.Span) conversation.Usage {
		return step.UsageOf(s.Get("ai.observability.cost.num_prompt_tokens"), s.Get("ai.observability.cost.num_completion_tokens"),
			literal.Value{}, s.Get("ai.observability.cost.cost"))
	},
	UsageOnAnySpan: true,
	Error: func(s step.Span) string {
		return s.Str("ai.observability.record_root.error", "ai.observability.call.error")
	},
}

func truLensKind(s step.Span) step.Kind {
	switch s.Str("ai.observability.span_type") {
	case "":
		return step.Unknown
	case "record_root":
		return recordKind(s)
	case "nested_record_root", "agent":
		return step.Function
	case "eval_root", "eval":
		return step.Evaluation
	case "generation":
		return step.Model
	case "tool", "MCP", "mcp":
		return step.Tool
	case "retrieval":
		return step.Retriever
	}
	// TruLens stamps other libraries' spans as unknown.
	if s.Has("openinference.span.kind", "gen_ai.operation.name") {
		return step.Unknown
	}
	return step.Plain
}

// recordKind sees through a streamed graph, each of whose nodes is recorded as
// a root. A node that returns an assistant's message stands for its model call.
func recordKind(s step.Span) step.Kind {
	switch function := s.Str("ai.observability.call.function"); {
	case !strings.HasPrefix(function, "langgraph."):
		return step.Root
	case strings.Contains(function, ".ToolNode."):
		return step.Tool
	case !strings.Contains(function, ".RunnableCallable."):
		return step.Root
	case strings.Contains(s.Str("ai.observability.call.return"), "AIMessage"), s.Has("ai.observability.record_root.error"):
		return step.Model
	}
	return step.Plain
}

func readTruLens(s step.Span, kind step.Kind) step.Content {
	returned := s.Get("ai.observability.call.return")
	switch kind {
	case step.Retriever:
		found := s.Get("ai.observability.retrieval.retrieved_contexts", "ai.observability.call.return")
		return step.Content{Query: s.Str("ai.observability.retrieval.query_text"), Documents: message.Documents(found)}
	case step.Tool:
		return step.Content{Runs: truLensRuns(s, returned)}
	case step.Model:
		arguments := s.Under("ai.observability.call.kwargs.")
		prompt := arguments.Get("messages", "input", "prompt", "question", "query", "message")
		return step.Content{Request: message.ReadPrompt(prompt), Response: message.ReadReply(returned)}
	}
	return step.Content{Input: recorded(s.Get("ai.observability.record_root.input")), Output: recorded(s.Get("ai.observability.record_root.output"))}
}

// recorded types a record's input or output, which TruLens has already reduced
// to text unless it is a list of parts or messages.
func recorded(v literal.Value) message.Payload {
	if v.Kind == literal.String && !strings.HasPrefix(v.Text, "[{") {
		return message.Payload{Value: v, Form: message.Plain}
	}
	return message.Payload{Value: v}
}

func truLensRuns(s step.Span, returned literal.Value) []message.Call {
	if !strings.Contains(s.Str("ai.observability.call.function"), ".ToolNode.") {
		name := cmp.Or(s.Str("ai.observability.mcp.tool_name", "gen_ai.tool.name"), s.Name())
		if name == s.Str("ai.observability.call.function") { // a Python path
			name = name[strings.LastIndexByte(name, '.')+1:]
		}
		return []message.Call{message.Ran(name, "", s.Under("ai.observability.call.kwargs."), returned)}
	}
	// A graph's tool node is one span for all the calls of a round. The calls
	// are in the state that it took, and the results in the state it returned.
	var runs []message.Call
	for _, m := range message.ReadResponse(returned.Opened()).Messages {
		runs = append(runs, m.Results...)
	}
	if len(runs) == 0 {
		for name := range strings.SplitSeq(cmp.Or(s.Str("ai.observability.mcp.tool_name"), s.Name()), " + ") {
			runs = append(runs, message.Call{Name: name})
		}
	}
	arguments := map[string]literal.Value{}
	for _, m := range message.ReadRequest(s.Get("ai.observability.call.kwargs.input").Opened()).Messages {
		for _, call := range m.Calls {
			arguments[call.ID] = call.Arguments
		}
	}
	for i := range runs {
		runs[i].Arguments = arguments[runs[i].ID]
	}
	return runs
}
