package deliver_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/deliver"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/export"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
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
