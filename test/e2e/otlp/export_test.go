package otlp

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// storedEvaluations gives, from the views, the lines that evaluationLines gives from spans.
const storedEvaluations = `
	SELECT concat_ws(' ', id, eval_trace_id, eval_span_id, conversation_id, name, status, round(score::numeric, 3),
	                 CASE passed WHEN true THEN 'pass' WHEN false THEN 'fail' END, reason,
	                 (SELECT string_agg(trace_id || '/' || span_id, ' ' ORDER BY position) FROM eval.score_links WHERE score_id = id))
	FROM eval.score_history WHERE eval_span_id IS NOT NULL ORDER BY id`

func evaluationLines(traces ptrace.Traces) (lines []string) {
	for span := range telemetry.Spans(traces, time.Time{}) {
		for _, event := range span.Events().All() {
			if event.Name() != "gen_ai.evaluation.result" {
				continue
			}
			var fields []string
			add := func(from pcommon.Map, keys ...string) {
				for _, key := range keys {
					if value, ok := from.Get(key); ok && value.Type() == pcommon.ValueTypeDouble {
						fields = append(fields, fmt.Sprintf("%.3f", value.Double()))
					} else if ok {
						fields = append(fields, value.Str())
					}
				}
			}
			add(event.Attributes(), "evaluator.score.id")
			fields = append(fields, span.TraceID().String(), span.SpanID().String())
			add(span.Attributes(), "gen_ai.conversation.id")
			add(event.Attributes(), "gen_ai.evaluation.name", "evaluator.score.status",
				"gen_ai.evaluation.score.value", "gen_ai.evaluation.score.label", "gen_ai.evaluation.explanation")
			for _, link := range span.Links().All() {
				fields = append(fields, link.TraceID().String()+"/"+link.SpanID().String())
			}
			lines = append(lines, strings.Join(fields, " "))
		}
	}
	return lines
}

// awaitExported waits until the backend has each of n stored results at least once, and nothing else.
func awaitExported(t *testing.T, db *apptest.DB, n int, received func() []string) {
	t.Helper()
	db.Await(`SELECT count(*) FROM eval.score_history WHERE eval_span_id IS NOT NULL`, fmt.Sprint(n))
	want := db.Rows(storedEvaluations)
	apptest.Eventually(t, func() error {
		if got := slices.Compact(slices.Sorted(slices.Values(received()))); !slices.Equal(got, want) {
			return fmt.Errorf("exported: %q\nstored: %q", got, want)
		}
		return nil
	})
}

// otlpBackend keeps the spans of the requests that it answers with 200.
type otlpBackend struct {
	URL string

	mu       sync.Mutex
	lines    []string
	requests int
}

func startBackend(t *testing.T, status func(*http.Request, ptrace.Traces) int) *otlpBackend {
	b := &otlpBackend{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		unzipped, err := gzip.NewReader(r.Body)
		if err != nil {
			return // the sender was killed
		}
		body, _ := io.ReadAll(unzipped)
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		if err != nil {
			return
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.requests++
		if code := status(r, traces); code != http.StatusOK {
			http.Error(w, fmt.Sprint("cannot serve ", r.URL, r.Header), code)
			return
		}
		b.lines = append(b.lines, evaluationLines(traces)...)
	}))
	t.Cleanup(server.Close)
	b.URL = server.URL
	return b
}

func (b *otlpBackend) received() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.lines)
}

func TestExportSendsEveryResultWithItsLinksInFewRequests(t *testing.T) {
	t.Parallel()
	backend := startBackend(t, func(r *http.Request, _ ptrace.Traces) int {
		if r.URL.Path != "/otel/v1/traces" {
			return http.StatusNotFound
		}
		return http.StatusOK
	})
	judge := judgetest.Start(t, func(judgetest.Call) judgetest.Answer { return judgetest.Answer{Content: "no idea"} })
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("export: {endpoint: " + backend.URL + "/otel/}\n" +
		"metrics: [{type: non_answer}, {type: turn_count}, {type: coherence}]")})
	s.Send(apptest.Chat("c", 150)...) // more links than the SDK keeps by default

	awaitExported(t, s.DB, 152, backend.received)
	s.Expect(`SELECT status FROM eval.scores WHERE metric = 'coherence'`, "error")
	backend.mu.Lock()
	defer backend.mu.Unlock()
	if backend.requests > 10 {
		t.Errorf("152 spans took %d requests", backend.requests)
	}
}

func TestExportOutlastsAnOutageAWrongKeyAndAKill(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-secret"
	var status atomic.Int64
	backend := startBackend(t, func(r *http.Request, _ ptrace.Traces) int {
		if r.Header.Get("Authorization") != "Bearer "+secret || r.URL.Query().Get("key") != secret {
			t.Errorf("the request lacks its credentials: %v %v", r.URL, r.Header)
		}
		return int(status.Load())
	})
	status.Store(http.StatusServiceUnavailable)
	s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf(
		"export: {endpoint: '%s?key=%s', headers: {Authorization: Bearer %[2]s}}\nmetrics: [{type: non_answer}]", backend.URL, secret)})
	s.Send(apptest.Chat("c", 3)...)
	const delays = `SELECT DISTINCT subject, detail FROM evaluator.incidents WHERE kind = 'export_delayed' AND detail LIKE '%`
	s.Await(delays+`503%'`, backend.URL+"|HTTP 503 Service Unavailable")
	status.Store(http.StatusUnauthorized)
	s.Await(delays+`401%'`, backend.URL+"|HTTP 401 Unauthorized")
	s.Expect(`SELECT count(*) FROM evaluator_jobs.river_job j WHERE j::text LIKE '%hunter2%'`, "0")
	if log := s.Log(); strings.Contains(log, secret) || !strings.Contains(log, "the export is paused") {
		t.Errorf("want the outage logged without the secret, got %s", log)
	}

	s.Kill()
	s.Rows(`UPDATE evaluator_jobs.river_job SET attempted_at = now() - interval '1 minute'`) // its lease runs out
	status.Store(http.StatusOK)
	s.Start()
	awaitExported(t, s.DB, 3, backend.received)
}

func TestExportSplitsWhatIsTooLargeAndDropsOnlyWhatIsInvalid(t *testing.T) {
	t.Parallel()
	backend := startBackend(t, func(_ *http.Request, traces ptrace.Traces) int {
		switch {
		case traces.SpanCount() > 1:
			return http.StatusRequestEntityTooLarge
		case strings.Contains(evaluationLines(traces)[0], " unwelcome "):
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
	s := apptest.Serve(t, apptest.Options{Config: "export: {endpoint: " + backend.URL + "}\nmetrics: [{type: non_answer}]"})
	s.Send(append(apptest.Chat("c", 4), apptest.Turn("unwelcome", 2))...)

	s.Await(`SELECT detail FROM evaluator.incidents WHERE kind = 'export_dropped'`, "1 spans: HTTP 400 Bad Request")
	s.Await(`SELECT count(*) FROM evaluator_jobs.river_job WHERE finalized_at IS NULL`, "0")
	s.Rows(`DELETE FROM evaluator.scores WHERE conversation_id = 'unwelcome'`)
	awaitExported(t, s.DB, 4, backend.received)
}

// The second replica exports to the first, over gRPC, and a gateway reports each judge call there too.
func TestExportAndJudgeCallsThatComeBackAreNotScored(t *testing.T) {
	t.Parallel()
	front := apptest.Serve(t, apptest.Options{Args: []string{"--roles=receive"}})
	gateway := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		parent := trace.SpanContextFromContext(propagation.TraceContext{}.Extract(call.Context, propagation.HeaderCarrier(call.Header)))
		if !telemetry.IsOwnTrace(pcommon.TraceID(parent.TraceID())) {
			t.Errorf("the judge was called in trace %s, which is not marked as ours", parent.TraceID())
		}
		front.Send(apptest.Span{Trace: fmt.Sprint("gateway", call.N), Name: "chat", Attributes: map[string]any{
			"gen_ai.prompt.0.role": "system", "gen_ai.prompt.0.content": call.System,
			"gen_ai.prompt.1.role": "user", "gen_ai.prompt.1.content": call.Prompt,
			"gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.content": "{}",
		}})
		return judgetest.Agreeable(call)
	})
	s := apptest.Serve(t, apptest.Options{DatabaseURL: front.URL, Config: gateway.Config(
		"export: {endpoint: 'http://" + front.GRPC + "', protocol: grpc}\nmetrics: [{type: answer_relevance}, {type: turn_count}]")})
	s.Send(apptest.Chat("c", 2)...)

	s.Await(`SELECT count(*) FROM eval.scores e JOIN eval.spans s ON (s.trace_id, s.span_id) = (eval_trace_id, eval_span_id)`, "3")
	s.AwaitGrouped()
	s.Expect(`SELECT (SELECT count(*) FROM eval.spans WHERE name = 'chat'), (SELECT count(*) FROM eval.turns),
		(SELECT count(*) FROM eval.score_history)`, "2|2|3")
}

func TestExportMistakesNameTheKeyAndNoValue(t *testing.T) {
	t.Parallel()
	for section, want := range map[string]string{
		"endpoint: hunter2:4318":                                   "endpoint must be an http or https URL",
		"{endpoint: 'http://localhost', protocol: hunter2}":        "protocol must be",
		"{endpoint: 'http://localhost/hunter2', protocol: grpc}":   "only a host and port",
		`{endpoint: 'http://localhost', headers: {a: "hunter2é"}}`: "printable ASCII",
	} {
		out := apptest.Run(t, "check", "--offline", "--config", apptest.File(t, "c.yaml", "export:\n  "+section))
		if apptest.ExpectFailure(t, out, "line 2", want); strings.Contains(out.Stderr, "hunter2") {
			t.Errorf("the error quotes a value: %s", out.Stderr)
		}
	}
}
