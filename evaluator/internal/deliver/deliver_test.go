package deliver_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/deliver"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/export"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestSpansAreSentAgainUntilTheBackendTakesThem(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer backend.Close()
	s := storetest.Open(t)
	defer storetest.Background(t, s.Evaluator(evaluator.Settings{Metrics: storetest.Metrics("non_answer"), Export: export.Config{Endpoint: backend.URL}}).Run)()
	s.Send(apptest.Turn("c", 1))
	s.Await(`SELECT state FROM evaluator_jobs.river_job WHERE kind = 'export'`, "completed")
	s.Expect(`SELECT kind FROM evaluator.incidents`, "export_delayed")
	if requests.Load() != 2 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestAJobHoldsLessThanARequestMay(t *testing.T) {
	long := record.Evaluation{Span: conversation.SpanRef{TraceID: "1"}, Results: []conversation.Result{{Reason: strings.Repeat("x", 300<<10)}}}
	notEvaluated := record.Evaluation{Results: long.Results}
	if jobs := deliver.Jobs([]record.Evaluation{long, long, notEvaluated, notEvaluated, long}); len(jobs) != 2 {
		t.Errorf("%d jobs", len(jobs))
	}
}

func TestAnEventNamesTheEvaluatedResponse(t *testing.T) {
	for _, parent := range []bool{false, true} {
		received := make(chan ptrace.Span, 10)
		backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body := storetest.Must(io.ReadAll(storetest.Must(gzip.NewReader(r.Body))))
			received <- storetest.Must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)).ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
		}))
		t.Cleanup(backend.Close)
		s := storetest.Open(t)
		kind := storetest.Must(metrics.New(map[string]any{"type": "expression", "scope": "turn", "expr": `"billing"`}, metrics.Env{}))
		root := apptest.Turn("c", 1)
		call := root.Tool("chat")
		call.Attributes = map[string]any{
			"gen_ai.operation.name": "chat", "gen_ai.response.id": "chatcmpl-1",
			"gen_ai.input.messages":  `[{"role":"user","parts":[{"type":"text","content":"Question 1?"}]}]`,
			"gen_ai.output.messages": `[{"role":"assistant","parts":[{"type":"text","content":"Answer 1."}]}]`,
		}
		s.Send(root, call)
		stop := storetest.Background(t, s.Evaluator(evaluator.Settings{Metrics: []metrics.Metric{kind}, Export: export.Config{Endpoint: backend.URL, Parent: parent}}).Run)
		s.Await(`SELECT state FROM evaluator_jobs.river_job WHERE kind = 'export'`, "completed")
		stop()

		span := <-received
		if event := span.Events().At(0).Attributes().AsRaw(); event["gen_ai.response.id"] != "chatcmpl-1" || event["gen_ai.evaluation.score.label"] != "billing" {
			t.Errorf("got %v", event)
		}
		if (span.TraceID() == root.TraceID()) != parent || (span.ParentSpanID() == root.SpanID()) != parent {
			t.Errorf("with parent: %v, the span is under %s/%s", parent, span.TraceID(), span.ParentSpanID())
		}
	}
}
