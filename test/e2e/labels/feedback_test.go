package labels

import (
	"maps"
	"net/http"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func feedback(name string, value any, more map[string]any) map[string]any {
	attributes := map[string]any{"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.value": value}
	if word, ok := value.(string); ok {
		attributes = map[string]any{"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.label": word}
	}
	maps.Copy(attributes, more)
	return attributes
}

// sendLog sends an event as a log record, within a span unless that has no trace.
func sendLog(t *testing.T, s *apptest.Server, in apptest.Span, at time.Duration, attributes map[string]any) {
	t.Helper()
	logs := plog.NewLogs()
	record := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetEventName("gen_ai.evaluation.result")
	record.SetTimestamp(pcommon.NewTimestampFromTime(apptest.Epoch.Add(at)))
	if in.Trace != "" {
		record.SetTraceID(in.TraceID())
		record.SetSpanID(in.SpanID())
	}
	_ = record.Attributes().FromRaw(attributes)
	body, _ := new(plog.ProtoMarshaler).MarshalLogs(logs)
	if status, answer := s.Post("/v1/logs", "application/x-protobuf", body); status != http.StatusOK {
		t.Fatal(status, answer)
	}
}

func TestFeedbackEventsBecomeLabels(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: `
redact: true
labels: {thumb: {type: yes_no}, on_span: {}, whole: {}, elsewhere: {}, by_response: {by_response_id: true}, intent: {choices: [billing, bug]}}`})
	first, second := apptest.Turn("c", 1), apptest.Turn("c", 2)
	call, request := second.Tool("call").With("gen_ai.response.id", "response-0123456789"), apptest.Span{Trace: "request", Name: "POST /feedback"}
	inC := map[string]any{"gen_ai.conversation.id": "c"}

	// The first of these is sent again after the user changed their mind.
	for _, at := range []time.Duration{time.Minute, 2 * time.Minute, time.Minute} {
		sendLog(t, s, call, at, feedback("thumb", map[bool]string{true: "up", false: "down"}[at == time.Minute],
			map[string]any{"gen_ai.evaluation.explanation": "ask ada@example.com", "user.id": "u1"}))
	}
	sendLog(t, s, apptest.Span{}, time.Minute, feedback("whole", 4.5, inC))
	sendLog(t, s, request, time.Minute, feedback("elsewhere", 3, inC))
	sendLog(t, s, apptest.Span{}, time.Minute, feedback("by_response", 2, map[string]any{"gen_ai.response.id": "response-0123456789"}))
	sendLog(t, s, first, time.Minute, feedback("intent", "Bug", map[string]any{"gen_ai.evaluation.score.value": 1}))
	sendLog(t, s, first, time.Minute, feedback("undeclared", 1, nil))
	sendLog(t, s, first, time.Minute, feedback("whole", 0, map[string]any{"error.type": "timeout"}))
	sendLog(t, s, first, time.Minute, feedback("thumb", 7, nil))
	traces := apptest.Traces(first, second, call, request)
	event := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Events().AppendEmpty()
	event.SetName("gen_ai.evaluation.result")
	_ = event.Attributes().FromRaw(feedback("on_span", 1, nil))
	s.Export(traces)

	s.Await(`SELECT name, value, category, position, is_matched, author, comment LIKE 'ask %' AND comment NOT LIKE '%ada@%'
		FROM eval.labels LEFT JOIN eval.turns t ON t.id = turn_id ORDER BY 1`,
		"by_response|2||2|t||", "elsewhere|3|||t||", "intent||bug|1|t||", "on_span|1||1|t||", "thumb|0||2|t|u1|t", "whole|4.5|||t||")
	s.Await(`SELECT count FROM evaluator.incidents WHERE subject LIKE '%thumb has a value%'`, "1")
}
