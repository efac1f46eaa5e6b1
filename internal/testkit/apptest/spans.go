package apptest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
)

// Epoch is when test conversations begin: an hour ago, so that they are recent and yet past.
var Epoch = time.Now().Add(-time.Hour).Truncate(time.Second)

// Span describes a span. Its ids derive from names, so equal names mean equal ids.
type Span struct {
	Trace, Name, Parent string
	// Scope names the instrumentation library.
	Scope string
	// Start counts from Epoch. Duration defaults to a second.
	Start, Duration time.Duration
	Attributes      map[string]any
}

// Turn returns turn n of a conversation, alone in its trace: "Question n?"
// and "Answer n.", starting 10n seconds after Epoch.
func Turn(conversationID string, n int) Span {
	return Span{
		Trace: fmt.Sprint(conversationID, "/", n), Name: "turn", Start: time.Duration(n) * 10 * time.Second,
		Attributes: map[string]any{
			"conversation_id": conversationID,
			"input.value":     fmt.Sprintf("Question %d?", n),
			"output.value":    fmt.Sprintf("Answer %d.", n),
		},
	}
}

// End returns an ok end signal that comes between turn n and the next.
func End(conversationID string, n int) Span {
	return Span{
		Trace: fmt.Sprint(conversationID, "/end/", n), Name: "end", Start: Turn(conversationID, n).Start + 5*time.Second,
		Attributes: map[string]any{"conversation_id": conversationID, "conversation_end": "ok"},
	}
}

// Chat returns a conversation's turns and the end signal that counts them.
func Chat(conversationID string, turns int) []Span {
	var spans []Span
	for n := 1; n <= turns; n++ {
		spans = append(spans, Turn(conversationID, n))
	}
	return append(spans, End(conversationID, turns).With("conversation_turn_count", turns))
}

// Tool returns a tool call under s.
func (s Span) Tool(name string) Span {
	return Span{
		Trace: s.Trace, Name: name, Parent: s.Name, Start: s.Start + time.Millisecond, Duration: time.Millisecond,
		Attributes: map[string]any{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name},
	}
}

// With returns a copy of s with an attribute set.
func (s Span) With(key string, value any) Span {
	attributes := map[string]any{}
	maps.Copy(attributes, s.Attributes)
	attributes[key], s.Attributes = value, attributes
	return s
}

// TraceID returns the id of the span's trace.
func (s Span) TraceID() pcommon.TraceID {
	sum := sha256.Sum256([]byte(s.Trace))
	return pcommon.TraceID(sum[:16])
}

// SpanID returns the span's id.
func (s Span) SpanID() pcommon.SpanID {
	sum := sha256.Sum256([]byte(s.Trace + "\x00" + s.Name))
	return pcommon.SpanID(sum[:8])
}

// Traces returns a request from version 1.0 of the service "support".
func Traces(spans ...Span) ptrace.Traces {
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "support")
	resource.Resource().Attributes().PutStr("service.version", "1.0")
	scope := resource.ScopeSpans().AppendEmpty()
	for _, s := range spans {
		if s.Scope != scope.Scope().Name() {
			scope = resource.ScopeSpans().AppendEmpty()
			scope.Scope().SetName(s.Scope)
		}
		span := scope.Spans().AppendEmpty()
		span.SetTraceID(s.TraceID())
		span.SetSpanID(s.SpanID())
		span.SetName(s.Name)
		if s.Parent != "" {
			span.SetParentSpanID(Span{Trace: s.Trace, Name: s.Parent}.SpanID())
		}
		if s.Duration == 0 {
			s.Duration = time.Second
		}
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(Epoch.Add(s.Start)))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(Epoch.Add(s.Start + s.Duration)))
		for _, key := range slices.Sorted(maps.Keys(s.Attributes)) {
			if err := span.Attributes().PutEmpty(key).FromRaw(s.Attributes[key]); err != nil {
				panic(err)
			}
		}
	}
	return traces
}

// InRecording puts the spans in the batch with this id.
func InRecording(id string, spans ...Span) []Span {
	for i := range spans {
		spans[i] = spans[i].With("conversation_batch_id", id)
	}
	return spans
}

// OTLPFile writes the spans as OTLP JSON, and returns the path.
func OTLPFile(t testing.TB, spans ...Span) string {
	t.Helper()
	encoded, err := new(ptrace.JSONMarshaler).MarshalTraces(Traces(spans...))
	if err != nil {
		t.Fatal(err)
	}
	return File(t, "spans.json", string(encoded))
}

// EveryKindOfValue is a conversation that an encoding could get wrong. A log record holds its last reply.
func EveryKindOfValue() (ptraceotlp.ExportRequest, plogotlp.ExportRequest) {
	const id = "café/7 ☕"
	first := Turn(id, 1).With("input.value", "Wo ist \"meine\"\nBestellung? 注文 \\ 🙂").
		With("big", int64(math.MaxInt64)).With("fraction", 0.1).With("flag", true).With("bytes", []byte{0, 255}).
		With("nested", map[string]any{"list": []any{1, "two"}})
	first.Start += 123456789 * time.Nanosecond
	second := Span{Trace: "second", Name: "chat", Start: 20 * time.Second, Attributes: map[string]any{
		"conversation_id": id, "gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 12,
		"gen_ai.input.messages": `[{"role":"user","parts":[{"type":"text","content":"And now?"}]}]`,
	}}
	traces := Traces(first, first.Tool("find").With("gen_ai.tool.call.arguments", `{"order":7}`), second,
		End(id, 2).With("conversation_turn_count", 2))

	logs := plogotlp.NewExportRequest()
	record := logs.Logs().ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetTraceID(second.TraceID())
	record.SetSpanID(second.SpanID())
	record.SetEventName("gen_ai.choice")
	record.Body().SetEmptyMap().PutEmptyMap("message").PutStr("content", "Unterwegs.")
	return ptraceotlp.NewExportRequestFromTraces(traces), logs
}
