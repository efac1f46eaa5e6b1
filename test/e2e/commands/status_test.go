package commands

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func expectStatus(t *testing.T, s *apptest.Server, banners int, want string) {
	t.Helper()
	if _, page := s.Get("/status"); strings.Count(page, `<p class="notice">`) != banners || !strings.Contains(page, want) {
		t.Fatalf("want %d banners and %q in\n%s", banners, want, page)
	}
}

func TestStatusAsksOnceForARepairAndStopsWhenItIsDone(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if mended.Load() {
			return judgetest.Agreeable(call)
		}
		return judgetest.Error(http.StatusServiceUnavailable, "server_error", "down")
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("retry_for: 100ms\nmetrics: [{type: coherence}, {type: answer_relevance}]")})
	s.Send(apptest.Chat("c", 2)...)
	s.Await(`SELECT count(*) FROM eval.scores WHERE status = 'error'`, "3")
	s.Await(`SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND finalized_at IS NULL`, "0")
	expectStatus(t, s, 1, "backfill --metric answer_relevance --metric coherence")

	mended.Store(true)
	if out := s.Run("backfill", "--metric", "answer_relevance", "--metric", "coherence"); out.Status != 0 {
		t.Fatalf("%+v", out)
	}
	expectStatus(t, s, 0, "Nothing needs changing.")
}

func TestStatusSaysWhatIsOfASampleAndSeesAnAppMended(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "metrics: [{type: non_answer}]"})
	var spans []apptest.Span
	for n := range 250 {
		spans = append(spans, apptest.Turn("", n))
	}
	s.Send(spans...)
	s.AwaitGrouped()
	expectStatus(t, s, 1, "In a sample of 200 traces: 200 ")

	s.Send(apptest.Chat("c", 20)...)
	s.AwaitGrouped()
	expectStatus(t, s, 0, "Nothing needs changing, as far as a sample of 200 traces shows.")
}

func TestStatusKeepsRefusalsToTheirProject(t *testing.T) {
	t.Parallel()
	const ours, reader, theirs = "ours-0123456789abcdef", "reader-0123456789abcdef", "theirs-0123456789abcdef"
	s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf(
		"tokens: [{token: %s, project: a, rights: [admin]}, {token: %s, project: a, rights: [read]}, {token: %s, project: b, rights: [admin]}]", ours, reader, theirs)})
	ask := func(method, token, address, sent string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, "http://any:"+token+"@"+address, strings.NewReader(sent))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	for token, path := range map[string]string{ours: "/traces", reader: "/v1/traces", "unknown": "/v1/traces"} {
		ask(http.MethodPost, token, s.HTTP+path, "{}")
	}
	s.Await(`SELECT project, subject FROM evaluator.incidents ORDER BY 1, 2`, "|unauthorized", "a|unauthorized", "a|wrong_path")
	for token, want := range map[string]int{ours: 2, theirs: 0} {
		if page := ask(http.MethodGet, token, s.Web+"/status", ""); strings.Count(page, "Data was refused") != want {
			t.Errorf("want %d refusals in\n%s", want, page)
		}
	}
}
