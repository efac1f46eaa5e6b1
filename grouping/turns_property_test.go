package grouping_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// tangledSpans draws spans from all scenarios and gives them random places, so
// that the rules meet shapes that nobody designed.
func tangledSpans(random *rand.Rand, pool []fakeSpan) []fakeSpan {
	spans := make([]fakeSpan, 1+random.IntN(14))
	traces := 1 + random.IntN(len(spans))
	for i := range spans {
		s := pool[random.IntN(len(pool))]
		s.id, s.trace, s.parent = i+1, random.IntN(traces), random.IntN(2)*random.IntN(len(spans)+2)
		s.from = float64(230 + random.IntN(20))
		s.to = s.from + float64(random.IntN(4))
		if random.IntN(3) > 0 {
			s = s.with("session.id", "s")
		}
		spans[i] = s
	}
	return spans
}

// forManyTraces calls check with every scenario, then with tangles of them.
func forManyTraces(check func(traces []telemetry.Trace, random *rand.Rand)) {
	random := rand.New(rand.NewPCG(1, 2))
	scenarios := turnScenarios()
	slices.SortFunc(scenarios, func(a, b turnScenario) int { return cmp.Compare(a.name, b.name) })
	var pool []fakeSpan
	for _, scenario := range scenarios {
		check(fakeTraces(scenario.spans...), random)
		pool = append(pool, scenario.spans...)
	}
	for range 1000 {
		check(fakeTraces(tangledSpans(random, pool)...), random)
	}
}

func TestOrderOfSpansAndTracesChangesNothing(t *testing.T) {
	forManyTraces(func(traces []telemetry.Trace, random *rand.Rand) {
		o := spanOptions
		o.MaxSpans = 6 * random.IntN(2)
		want := grouping.Turns(traces, o)
		for range 2 {
			random.Shuffle(len(traces), func(i, j int) { traces[i], traces[j] = traces[j], traces[i] })
			for _, trace := range traces {
				random.Shuffle(len(trace.Spans), func(i, j int) { trace.Spans[i], trace.Spans[j] = trace.Spans[j], trace.Spans[i] })
			}
			if got := grouping.Turns(traces, o); !reflect.DeepEqual(got, want) {
				t.Fatalf("got  %q\nwant %q", summarise(got.Turns), summarise(want.Turns))
			}
		}
	})
}

func TestLinkedTracesCanBeGroupedWithoutTheRest(t *testing.T) {
	forManyTraces(func(traces []telemetry.Trace, _ *rand.Rand) {
		whole := grouping.Turns(traces, spanOptions)
		for _, trace := range traces {
			alone := grouping.Turns([]telemetry.Trace{trace}, spanOptions).Links[trace.ID]
			if !slices.Equal(alone, whole.Links[trace.ID]) {
				t.Fatalf("a trace has the keys %q alone and %q among others", alone, whole.Links[trace.ID])
			}
		}
		byRoot := map[conversation.SpanRef]grouping.Turn{}
		for _, turn := range whole.Turns {
			byRoot[turn.Root] = turn
		}
		pieces := turnsOfLinkedSets(traces, spanOptions)
		if len(pieces) != len(whole.Turns) || len(byRoot) != len(whole.Turns) ||
			slices.ContainsFunc(pieces, func(turn grouping.Turn) bool { return !reflect.DeepEqual(turn, byRoot[turn.Root]) }) {
			t.Fatalf("in pieces %q\nas a whole %q", summarise(pieces), summarise(whole.Turns))
		}
	})
}

func TestLinksChainNeitherAConversationNorStrangers(t *testing.T) {
	lines := []string{shopPrompt}
	var spans []fakeSpan
	for i := 1; i <= 30; i += 3 {
		lines = append(lines, fmt.Sprint("user: Question ", i), "assistant: Good.")
		spans = append(spans, modelSpan(i, lines...).with("session.id", "s"), modelSpan(i+1, "user: Hi there", "assistant: Hello.").at(1, 2),
			modelSpan(i+2, "user: Hi there", "assistant: Hello.").at(1, 2).with("session.id", i))
	}
	holders := map[string]int{}
	for _, keys := range grouping.Turns(fakeTraces(apart(spans...)...), spanOptions).Links {
		for _, key := range keys {
			if holders[key]++; holders[key] > 1 {
				t.Fatalf("two traces share the key %s", key)
			}
		}
	}
	marked := childrenOf(plainRoot(1, "Hi", "Hello.").at(1, 9).with("session.id", "s"), modelSpan(2, "user: Ho", "assistant: Yes?", "user: Hi", "assistant: Hello."))
	if links := grouping.Turns(fakeTraces(marked...), spanOptions).Links; len(links) > 0 {
		t.Errorf("a marked root in the middle of a chat has the keys %v", links)
	}
}

// FuzzParents arranges the scenarios' spans as it is told: four bytes choose a
// span, its parent, its trace and its time. Parents may form cycles.
func FuzzParents(f *testing.F) {
	scenarios := turnScenarios()
	slices.SortFunc(scenarios, func(a, b turnScenario) int { return cmp.Compare(a.name, b.name) })
	var pool []fakeSpan
	for _, scenario := range scenarios {
		pool = append(pool, scenario.spans...)
	}
	f.Add([]byte{0, 1, 0, 0})
	f.Add([]byte{1, 2, 0, 0, 9, 3, 0, 0, 40, 1, 0, 0, 77, 3, 0, 0})
	f.Add([]byte{1, 2, 0, 9, 9, 1, 0, 1, 40, 4, 1, 7, 77, 3, 1, 7, 200, 9, 2, 0})
	f.Fuzz(func(t *testing.T, plan []byte) {
		var spans []fakeSpan
		for b := range slices.Chunk(plan[:len(plan)/4*4], 4) {
			s := pool[(int(b[0])+int(b[2])/4*256)%len(pool)].under(int(b[1])).inTrace(int(b[2]%4)).at(float64(b[3]%16), float64(b[3]/16))
			s.id = len(spans) + 1
			spans = append(spans, s)
		}
		want := grouping.Turns(fakeTraces(spans...), spanOptions)
		slices.Reverse(spans)
		traces := fakeTraces(spans...)
		if got := grouping.Turns(traces, spanOptions); !reflect.DeepEqual(got, want) {
			t.Fatalf("reversed %q\nin order %q", summarise(got.Turns), summarise(want.Turns))
		}
		inspected := 0
		for _, inspection := range grouping.Inspect(traces, spanOptions) {
			inspected += len(inspection.Spans)
		}
		if inspected != len(spans) {
			t.Fatalf("%d of %d spans are accounted for", inspected, len(spans))
		}
	})
}

// FuzzTurns gives one text to every attribute that a dialect parses.
func FuzzTurns(f *testing.F) {
	f.Add(genAIMessages(shopPrompt, "user: Hi", "call: look", "result: look", "assistant: Hello."), "Hello.")
	f.Add(`{"args":["Hi \ud83c`, `{"messages":[{"type":"ai","content":"\u0000","tool_calls":[{"name":"a","args":{"n":1e999}}]}]}`)
	f.Add(`{'messages': [HumanMessage(content='Hi')]}`, `{'messages': [ToolMessage(content='x', name='a', tool_call_id='1')]}`)
	f.Add(`{"contents":[{"role":"user","parts":[{"text":"Hi"}]}]}`, `{"choices":[{"message":{"content":null}}]}`)
	f.Add(strings.Repeat(`{"messages":[`, 100), strings.Repeat(`{"output":`, 100)+"1"+strings.Repeat("}", 100))
	nested := "Hi"
	for range 6 {
		nested = asJSON(attrs{"args": []string{nested}})
	}
	f.Add(nested, nested)
	f.Fuzz(func(t *testing.T, in, out string) {
		var spans []fakeSpan
		for _, producer := range []struct {
			kindKey, inKey, outKey string
			kinds                  []string
		}{
			{"openinference.span.kind", "input.value", "output.value", []string{"AGENT", "LLM", "TOOL", "RETRIEVER"}},
			{"gen_ai.operation.name", "gen_ai.input.messages", "gen_ai.output.messages", []string{"invoke_agent", "chat"}},
			{"gen_ai.operation.name", "pydantic_ai.all_messages", "conversation_messages", []string{"invoke_agent"}},
			{"gen_ai.operation.name", "conversation_metadata", "conversation_id", []string{"invoke_agent"}},
			{"traceloop.span.kind", "traceloop.entity.input", "traceloop.entity.output", []string{"workflow", "tool"}},
			{"langfuse.observation.type", "langfuse.observation.input", "langfuse.observation.output", []string{"span", "generation", "tool", "retriever"}},
			{"langsmith.span.kind", "gen_ai.prompt", "gen_ai.completion", []string{"chain", "llm", "tool"}},
			{"mlflow.spanType", "mlflow.spanInputs", "mlflow.spanOutputs", []string{"AGENT", "CHAT_MODEL", "TOOL"}},
			{"ai.operationId", "ai.prompt", "ai.response.toolCalls", []string{"ai.streamText", "ai.streamText.doStream"}},
			{"ai.observability.span_type", "ai.observability.call.kwargs.input", "ai.observability.call.return", []string{"record_root", "generation", "tool"}},
		} {
			root := len(spans) + 1
			for i, kind := range producer.kinds {
				spans = append(spans, spanAt(root+i).under(min(i, 1)*root).inTrace(root).with(producer.kindKey, kind, producer.inKey, in, producer.outKey, out))
			}
		}
		for _, turn := range grouping.Turns(fakeTraces(spans...), spanOptions).Turns {
			encoded, err := json.Marshal(turn)
			// The encoder writes invalid UTF-8, and only that, as \ufffd.
			escapes := strings.ReplaceAll(string(encoded), `\\`, "")
			if err != nil || !utf8.Valid(encoded) || strings.Contains(escapes, `\u0000`) || strings.Contains(escapes, `\ufffd`) {
				t.Fatalf("the turn cannot be stored: %s, %v", encoded, err)
			}
		}
	})
}
