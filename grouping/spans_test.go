package grouping_test

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// fakeSpan describes a span for a test. Times are in seconds.
type fakeSpan struct {
	trace, id, parent int
	name, scope       string
	from, to          float64
	server, remote    bool
	failure           string
	dropped           uint32
	attrs             attrs
	events, logs      []fakeEvent
}

type attrs = map[string]any

type fakeEvent struct {
	name  string
	attrs attrs
	body  attrs
}

var (
	spanEpoch   = time.Date(2026, 3, 1, 12, 1, 0, 0, time.UTC)
	spanArrival = time.Date(2026, 3, 1, 13, 0, 0, 0, time.UTC)
	spanOptions = grouping.Options{Settle: 5 * time.Second, Idle: 15 * time.Minute}
)

func (s fakeSpan) at(from, to float64) fakeSpan  { s.from, s.to = from, to; return s }
func (s fakeSpan) under(parent int) fakeSpan     { s.parent = parent; return s }
func (s fakeSpan) inTrace(trace int) fakeSpan    { s.trace = trace; return s }
func (s fakeSpan) named(name string) fakeSpan    { s.name = name; return s }
func (s fakeSpan) failed(reason string) fakeSpan { s.failure = reason; return s }

func (s fakeSpan) with(pairs ...any) fakeSpan {
	merged := attrs{}
	for key, value := range s.attrs {
		merged[key] = value
	}
	for pair := range slices.Chunk(pairs, 2) {
		merged[pair[0].(string)] = pair[1]
	}
	s.attrs = merged
	return s
}

// spanAt makes a span that runs for half a second from the second of its id.
func spanAt(id int) fakeSpan { return fakeSpan{id: id, from: float64(id), to: float64(id) + 0.5} }

func plainRoot(id int, input, output string) fakeSpan {
	return spanAt(id).with("input.value", input, "output.value", output)
}

func postRequest(id int) fakeSpan {
	s := spanAt(id).named("POST /chat").at(float64(id), 100).with("http.request.method", "POST")
	s.server = true
	return s
}

func socketRequest(id int) fakeSpan {
	s := spanAt(id).named("GET /socket").at(float64(id), 100)
	s.server = true
	return s
}

func agentSpan(id int) fakeSpan {
	return spanAt(id).at(float64(id), 99).with("gen_ai.operation.name", "invoke_agent")
}

// modelSpan takes lines such as "user: Hello". The last is the response, and
// may be empty. "call: name" asks for a tool, and "result: name" answers it.
func modelSpan(id int, lines ...string) fakeSpan {
	s := spanAt(id).with("gen_ai.operation.name", "chat", "gen_ai.input.messages", genAIMessages(lines[:len(lines)-1]...),
		"gen_ai.usage.input_tokens", 10, "gen_ai.usage.output_tokens", 1)
	if response := lines[len(lines)-1]; response != "" {
		return s.with("gen_ai.output.messages", genAIMessages(response))
	}
	return s
}

func genAIMessages(lines ...string) string {
	messages := []attrs{}
	for _, line := range lines {
		role, text, _ := strings.Cut(line, ": ")
		parts := []attrs{{"type": "text", "content": text}}
		switch role {
		case "call":
			role, parts = "assistant", []attrs{{"type": "text", "content": "Let me look."}}
			for name := range strings.SplitSeq(text, " ") {
				parts = append(parts, attrs{"type": "tool_call", "id": "id-" + name, "name": name, "arguments": attrs{"for": name}})
			}
		case "result":
			role, parts = "tool", []attrs{{"type": "tool_call_response", "id": "id-" + text, "response": "from " + text}}
		}
		messages = append(messages, attrs{"role": role, "parts": parts})
	}
	return asJSON(messages)
}

func toolSpan(id int, name, result string) fakeSpan {
	return spanAt(id).with("gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", name, "gen_ai.tool.call.result", result)
}

func retrieverSpan(id int, query string, documents ...string) fakeSpan {
	s := spanAt(id).with("openinference.span.kind", "RETRIEVER", "input.value", query)
	for i, document := range documents {
		s = s.with(fmt.Sprintf("retrieval.documents.%d.document.content", i), document)
	}
	return s
}

func asJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func spanIDOf(n int) (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], uint64(n))
	return id
}

func timestampAt(seconds float64) pcommon.Timestamp {
	return pcommon.NewTimestampFromTime(spanEpoch.Add(time.Duration(math.Round(seconds * float64(time.Second)))))
}

func putAttrs(to pcommon.Map, from attrs) {
	keys := make([]string, 0, len(from))
	for key := range from {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		if err := to.PutEmpty(key).FromRaw(from[key]); err != nil {
			panic(err)
		}
	}
}

func fakeTraces(spans ...fakeSpan) []telemetry.Trace {
	var traces []telemetry.Trace
	index := map[int]int{}
	resource := pcommon.NewResource()
	resource.Attributes().PutStr("service.name", "shop")
	for _, s := range spans {
		if _, known := index[s.trace]; !known {
			index[s.trace] = len(traces)
			id := pcommon.TraceID{1}
			binary.BigEndian.PutUint64(id[8:], uint64(s.trace))
			traces = append(traces, telemetry.Trace{ID: id})
		}
		trace := &traces[index[s.trace]]
		span := telemetry.Span{Span: s.build(trace.ID), Resource: resource, Scope: pcommon.NewInstrumentationScope(), ReceivedAt: spanArrival}
		span.Scope.SetName(s.scope)
		trace.Spans = append(trace.Spans, span)
		for _, event := range s.logs {
			log := event.record()
			log.SetTraceID(trace.ID)
			log.SetSpanID(span.SpanID())
			trace.Logs = append(trace.Logs, log)
		}
	}
	return traces
}

func (s fakeSpan) build(trace pcommon.TraceID) ptrace.Span {
	span := ptrace.NewSpan()
	span.SetTraceID(trace)
	span.SetSpanID(spanIDOf(s.id))
	span.SetParentSpanID(spanIDOf(s.parent))
	span.SetName(cmp.Or(s.name, fmt.Sprint("span ", s.id)))
	span.SetStartTimestamp(timestampAt(s.from))
	span.SetEndTimestamp(timestampAt(s.to))
	span.SetDroppedAttributesCount(s.dropped)
	if s.server {
		span.SetKind(ptrace.SpanKindServer)
	}
	if s.remote {
		span.SetFlags(0x300)
	}
	if s.failure != "" {
		span.Status().SetCode(ptrace.StatusCodeError)
		span.Status().SetMessage(s.failure)
	}
	putAttrs(span.Attributes(), s.attrs)
	for _, e := range s.events {
		event := span.Events().AppendEmpty()
		event.SetName(e.name)
		putAttrs(event.Attributes(), e.attrs)
	}
	return span
}

func (e fakeEvent) record() telemetry.Log {
	log := telemetry.Log{LogRecord: plog.NewLogRecord(), Resource: pcommon.NewResource(), Scope: pcommon.NewInstrumentationScope(), ReceivedAt: spanArrival}
	log.SetEventName(e.name)
	putAttrs(log.Attributes(), e.attrs)
	if e.body != nil {
		putAttrs(log.Body().SetEmptyMap(), e.body)
	}
	return log
}

// summarise writes a turn as "#root id: input > output", then what else it has.
func summarise(turns []grouping.Turn) []string {
	var lines []string
	for _, turn := range turns {
		root, _ := strconv.ParseUint(turn.Root.SpanID, 16, 64)
		line := strings.TrimSpace(fmt.Sprintf("#%d %s", root, turn.ConversationID)) + strings.TrimRight(fmt.Sprintf(": %s > %s", turn.Input, turn.Output), " ")
		for _, call := range turn.ToolCalls {
			line += fmt.Sprintf(" | %s=%s", call.Name, call.Result)
		}
		if len(turn.Context) > 0 {
			line += fmt.Sprint(" | context ", turn.Context)
		}
		if turn.Error != "" {
			line += " | error " + turn.Error
		}
		if len(turn.Flags) > 0 {
			line += fmt.Sprint(" | ", turn.Flags)
		}
		lines = append(lines, line)
	}
	return lines
}

func onlyTurn(t *testing.T, o grouping.Options, spans ...fakeSpan) grouping.Turn {
	t.Helper()
	turns := grouping.Turns(fakeTraces(spans...), o).Turns
	if len(turns) != 1 {
		t.Fatalf("got turns %q, want one", summarise(turns))
	}
	return turns[0]
}
