package released

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// call returns the status and body of a request, made with the token that the configs here give a project.
func call(t *testing.T, project, method, url, body string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	req.Header.Set("Authorization", "Bearer token-of-the-project-"+project)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if json.Valid([]byte(body)) {
		req.Header.Set("Content-Type", "application/json")
	}
	response, err := http.DefaultClient.Do(req)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(answer)
}

func post(t *testing.T, project, url, body string) {
	t.Helper()
	if status, answer := call(t, project, http.MethodPost, url, body); status >= http.StatusMultipleChoices {
		t.Fatalf("POST %s: %d %s", url, status, answer)
	}
}

// labelEveryWay labels a conversation and its first turn by each kind of address.
func labelEveryWay(t *testing.T, s *apptest.Server, id, batchID, comment string) {
	t.Helper()
	first := apptest.Turn(id, 1)
	for i, address := range []string{
		fmt.Sprintf(`"conversation_id": %q`, id),
		fmt.Sprintf(`"conversation_id": %q, "batch_id": %q`, id, batchID),
		fmt.Sprintf(`"conversation_id": %q, "turn": 1`, id),
		fmt.Sprintf(`"conversation_id": %q, "batch_id": %q, "turn": 1`, id, batchID),
		fmt.Sprintf(`"trace_id": %q`, first.TraceID()),
		fmt.Sprintf(`"trace_id": %q, "span_id": %q`, first.TraceID(), first.SpanID()),
	} {
		post(t, "default", "http://"+s.Web+"/api/v1/labels",
			fmt.Sprintf(`{%s, "name": "rating", "value": %d, "author": "%[3]s %[2]d", "comment": %[3]q}`, address, i, comment))
	}
}

// export is an OTLP request, in a form that can be kept in a file and sent again.
type export struct {
	Project, Path string
	// Expired says that retention has since removed its spans.
	Expired bool `json:",omitempty"`
	Body    json.RawMessage
}

func (e export) send(t *testing.T, s *apptest.Server) {
	t.Helper()
	post(t, e.Project, "http://"+s.HTTP+e.Path, string(e.Body))
}

func (e export) in(project string) export {
	e.Project = project
	return e
}

func spans(list ...apptest.Span) export { return traces(apptest.Traces(list...)) }

func traces(request ptrace.Traces) export {
	body, _ := new(ptrace.JSONMarshaler).MarshalTraces(request) // it writes to memory
	return export{Project: "default", Path: "/v1/traces", Body: body}
}

// remark is a trace of its own that quotes a turn, and has only a span link to say so.
func remark(turn apptest.Span, quote string) export {
	request := apptest.Traces(apptest.Span{Trace: turn.Trace + "/remark", Name: "remark", Start: turn.Start}.With("quote", quote))
	link := request.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Links().AppendEmpty()
	link.SetTraceID(turn.TraceID())
	link.SetSpanID(turn.SpanID())
	return traces(request)
}

// userMessage is a log record that gives a model call its question.
func userMessage(span apptest.Span, content string) export {
	logs := plog.NewLogs()
	record := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetEventName("gen_ai.user.message")
	record.SetTraceID(span.TraceID())
	record.SetSpanID(span.SpanID())
	record.Body().SetEmptyMap().PutStr("content", content)
	body, _ := new(plog.JSONMarshaler).MarshalLogs(logs) // it writes to memory
	return export{Project: "default", Path: "/v1/logs", Body: body}
}
