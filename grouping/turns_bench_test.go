package grouping_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// BenchmarkAgentTurn is the common trace: an agent with a retriever, a tool and
// a model call that re-sends ten messages of history.
func BenchmarkAgentTurn(b *testing.B) {
	const (
		sentence   = "The two-person tent weighs just under three kilos and packs down to the size of a loaf of bread. "
		definition = `{"type":"function","function":{"name":"look","parameters":{"type":"object","properties":{"for":{"type":"string"}}}}}`
	)
	lines := []string{shopPrompt + " " + sentence}
	for i := 1; i <= 11; i++ {
		lines = append(lines, []string{"assistant: ", "user: "}[i%2]+sentence+sentence)
	}
	flattened := spanAt(4).with("openinference.span.kind", "LLM", "llm.token_count.prompt", 400, "llm.token_count.completion", 30,
		"llm.output_messages.0.message.role", "assistant", "llm.output_messages.0.message.content", sentence, "llm.tools.0.tool.json_schema", definition)
	for i, line := range lines {
		role, text, _ := strings.Cut(line, ": ")
		prefix := fmt.Sprintf("llm.input_messages.%d.message.", i)
		flattened = flattened.with(prefix+"role", role, prefix+"content", text)
	}
	passage := strings.Repeat(sentence, 4)
	for name, model := range map[string]fakeSpan{
		"flattened": flattened,
		"JSON":      modelSpan(4, append(lines, "assistant: "+sentence)...),
	} {
		traces := fakeTraces(inSession("s", childrenOf(
			plainRoot(1, sentence, sentence).at(1, 9).with("openinference.span.kind", "AGENT", "input.mime_type", "text/plain", "output.mime_type", "text/plain", "user.id", "u"),
			retrieverSpan(2, sentence, passage, passage, passage),
			plainRoot(3, `{"for":"tent"}`, asJSON(attrs{"left": 2, "note": sentence})).with("openinference.span.kind", "TOOL", "tool.name", "look"),
			model)...)...)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if len(grouping.Turns(traces, spanOptions).Turns) != 1 {
					b.Fatal("no turn")
				}
			}
		})
	}
}

const hugeSize = 10_000

// hugeTraces are the shapes in which a careless rule would cost n².
var hugeTraces = map[string]struct {
	span func(id int) fakeSpan
	// A shape gives one turn, unless it says otherwise.
	turns, spansPerTurn int
}{
	"nested agents":     {span: func(id int) fakeSpan { return agentSpan(id).under(id-1).with("session.id", "s") }},
	"nested calls":      {span: func(id int) fakeSpan { return modelSpan(id, "user: Hi", "assistant: Hello.").under(id - 1) }},
	"nested retrievers": {span: func(id int) fakeSpan { return retrieverSpan(id, "q", "d").under(id - 1) }},
	"wide tools":        {span: func(id int) fakeSpan { return toolSpan(id, "look", "x").under(1) }},
	"wide calls":        {span: func(id int) fakeSpan { return modelSpan(id, "user: Hi", "call: look").under(1) }},
	"nested tools":      {span: func(id int) fakeSpan { return toolSpan(id, fmt.Sprint("tool", id), "x").under(id - 1) }},
	"nested roots":      {span: func(id int) fakeSpan { return plainRoot(id, "Hi", "Hello.").under(id - 1) }},
	"wide titles":       {span: func(id int) fakeSpan { return modelSpan(id, titlePrompt, "user: Hi", "assistant: Greeting").under(1) }},
	"a long cycle":      {span: func(id int) fakeSpan { return spanAt(id).under(id%hugeSize + 1) }},
	"a turn on every level": {span: func(id int) fakeSpan {
		if id%2 == 0 {
			return spanAt(id).under(id - 2).inTrace(1)
		}
		return plainRoot(id, "Hi", "Hello.").under(id - 1).inTrace(1)
	}, spansPerTurn: 2},
	"a call on every level": {span: func(id int) fakeSpan {
		if id%2 == 0 {
			return agentSpan(id).under(id - 2).inTrace(1)
		}
		return modelSpan(id, "user: Hi", "assistant: Hello.").under(id - 1).inTrace(1)
	}, turns: 2},
	"retries in bare traces": {span: func(id int) fakeSpan {
		return modelSpan(id, "user: Hi", "").failed("503").with("session.id", "s").inTrace(id)
	}, turns: 2},
	"orphans": {span: func(id int) fakeSpan { return modelSpan(id, "user: Hi", "assistant: Hello.").under(-id).inTrace(1) }, spansPerTurn: 1},
	"bare traces": {span: func(id int) fakeSpan {
		return modelSpan(id, "user: Hi", "assistant: Hello.").with("session.id", "s").inTrace(id)
	}, spansPerTurn: 1},
}

func hugeTrace(span func(id int) fakeSpan, size int) []telemetry.Trace {
	spans := []fakeSpan{plainRoot(1, "Hi", "Hello.")}
	for id := 2; id <= size; id++ {
		spans = append(spans, span(id))
	}
	return fakeTraces(spans...)
}

func TestHugeTraces(t *testing.T) {
	for name, shape := range hugeTraces {
		want := max(shape.turns, 1)
		if shape.spansPerTurn > 0 {
			want = hugeSize / shape.spansPerTurn
		}
		if got := len(grouping.Turns(hugeTrace(shape.span, hugeSize), spanOptions).Turns); got != want {
			t.Errorf("%s: got %d turns, want %d", name, got, want)
		}
	}
}

func BenchmarkHugeTraces(b *testing.B) {
	for name, shape := range hugeTraces {
		for _, size := range []int{hugeSize / 10, hugeSize} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				traces := hugeTrace(shape.span, size)
				for b.Loop() {
					grouping.Turns(traces, spanOptions)
				}
			})
		}
	}
}
