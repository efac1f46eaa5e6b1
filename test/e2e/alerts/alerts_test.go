package alerts

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

const frustration = `
public_url: https://evals.example.com/
metrics: [{type: user_frustration, mode: heuristic}]
alerts:
  - {name: frustration, metric: user_frustration, webhook: %q}
`

func expectSegment(t *testing.T, s *apptest.Server, m alerts.Message) {
	t.Helper()
	t.Log(m.Text)
	if !maps.Equal(m.Segment, map[string]string{"language": "de", "tool": "refund"}) || !strings.Contains(m.Text, "language=de and tool=refund") || len(m.Examples) != 3 {
		t.Fatalf("want the segment and three examples, got %+v", m)
	}
	for _, e := range append(m.Examples, alerts.Example{URL: m.URL}) {
		path, ok := strings.CutPrefix(e.URL, "https://evals.example.com")
		if status, page := s.Get(path); !ok || status != http.StatusOK || !strings.Contains(page, "refund") || e.Input != "" {
			t.Errorf("%+v gives status %d", e, status)
		}
	}
}

func TestAWeekWithABrokenReleaseGivesOneAlertThatNamesTheSegment(t *testing.T) {
	t.Parallel()
	hook, shop := newReceiver(t, 2), newShop()
	config := fmt.Sprintf(frustration, hook.URL)
	// The replica that leads has no rules.
	leader := apptest.Serve(t, apptest.Options{Config: "metrics: [{type: user_frustration, mode: heuristic}]"})
	s := apptest.Serve(t, apptest.Options{Config: config, DatabaseURL: leader.URL})
	other := apptest.Serve(t, apptest.Options{Config: config, DatabaseURL: leader.URL})
	shop.send(t, s, 2000, "2.3", false, 7*day, 7*day/2)
	shop.send(t, s, 2000, "2.4", true, 7*day/2, 0)

	m := hook.await("frustration firing")[0]
	if m.Kind != alerts.NewVersion || m.BaseVersion != "2.3" || m.CandidateVersion != "2.4" {
		t.Errorf("want 2.4 against 2.3, got %+v", m)
	}
	s.Await(`SELECT state, attempts FROM evaluator.alert_messages`, "sent|3")
	_, page := s.Get("/alerts")
	for name, text := range map[string]string{"the page": page, "the API": s.GetAPI("/alerts").Body, "the command": s.Run("alerts", "--format=json").Stdout} {
		if !strings.Contains(text, "language=de and tool=refund") || strings.Contains(text, "s3cr3t") {
			t.Errorf("%s should name the segment, and not the address:\n%s", name, text)
		}
	}
	if strings.Contains(fmt.Sprint(s.Dump(), s.Log(), other.Log()), "s3cr3t") {
		t.Error("the address is stored or logged")
	}

	other.Kill()
	s.Stop()
	s.Start()
	awaitLook(s, "frustration")
	hook.await("frustration firing")

	shop.send(t, s, 500, "2.3", false, 0, 0)
	if m := hook.await("frustration firing", "frustration resolved")[1]; m.Outcome != "withdrawn" {
		t.Errorf("a rollback gave %+v", m)
	}
	s.Expect(`SELECT app, status, candidate_version, segment->>'tool' FROM eval.alerts`, "support|resolved|2.4|refund")
	expectSegment(t, s, m)
}

func TestOldDataFiresNothingButIsTheBaseline(t *testing.T) {
	t.Parallel()
	hook, shop := newReceiver(t, 0), newShop()
	s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf(frustration, hook.URL)})
	shop.send(t, s, 2000, "2.3", false, 7*day, 3*day)
	shop.send(t, s, 500, "2.2", true, 9*day, 8*day)
	// An import is history even if it reaches the present.
	traces := shop.traces(1000, "2.3.1", true, 2*time.Hour, 0)
	encoded, _ := new(ptrace.JSONMarshaler).MarshalTraces(traces)
	if out := s.Run("import", "--settle=50ms", apptest.File(t, "spans.json", string(encoded))); out.Status != 0 {
		t.Fatalf("%+v", out)
	}
	awaitLook(s, "frustration")
	s.Expect(`SELECT count(*) FROM eval.alerts`, "0")

	shop.send(t, s, 3000, "2.3", true, 0, 0)
	m := hook.await("frustration firing")[0]
	if m.Kind != alerts.Rise {
		t.Errorf("want a rise over the past, got %+v", m)
	}
	expectSegment(t, s, m)
}

func TestBuiltInRules(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	down.Store(true)
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if down.Load() {
			return judgetest.Error(http.StatusServiceUnavailable, "server_error", "down")
		}
		return judgetest.Agreeable(call)
	})
	outage, quiet, general := newReceiver(t, 0), newReceiver(t, 0), newReceiver(t, 0)
	config := func(budget int) string {
		return fmt.Sprintf(`
judges:
  default: {model: fake, base_url: %q}
  frugal: {model: fake, base_url: %[1]q, budget: {daily_tokens: %d}}
metrics: [{type: coherence}, {type: answer_relevance}, {type: helpfulness, judge: frugal}]
alerts:
  - {name: outage, builtin: judge_down, after: 1s, webhook: %q}
  - {name: quiet, builtin: traffic_stopped, after: 25s, webhook: %q}
  - {name: a, metric: coherence, webhook: %q}
  - {name: b, metric: answer_relevance, webhook: %[5]q}
`, judge.URL, budget, outage.URL, quiet.URL, general.URL)
	}
	s, shop := apptest.Serve(t, apptest.Options{Config: config(1)}), newShop()
	s.Export(shop.traces(2, "1", false, 0, 0))
	outage.await("outage firing")
	general.await("budget_spent firing")
	_, page := s.Get("/status")
	if strings.Count(page, "will be tried again") != 1 || !strings.Contains(page, "Evaluations of answer_relevance, coherence are delayed") {
		t.Errorf("want one banner for the outage:\n%s", page)
	}

	down.Store(false)
	s.Stop()
	s.Configure(config(1e7))
	s.Start()
	outage.await("outage firing", "outage resolved")
	general.await("budget_spent firing", "budget_spent resolved")
	apptest.Eventually(t, func() error {
		if _, page := s.Get("/status"); !strings.Contains(page, "Nothing needs changing") {
			return fmt.Errorf("all is mended, yet:\n%s", page)
		}
		return nil
	})

	quiet.await("quiet firing")
	s.Export(shop.traces(1, "1", false, 0, 0))
	quiet.await("quiet firing", "quiet resolved")
}

func TestATestMessage(t *testing.T) {
	t.Parallel()
	const admin, sender = "admin-0123456789abcdef", "sender-0123456789abcdef"
	hook := newReceiver(t, 1)
	s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf(frustration+"tokens: [{token: %s, rights: [admin]}, {token: %s, rights: [ingest, read]}]", hook.URL, admin, sender)})
	apptest.ExpectFailure(t, s.Run("alerts", "test", "other"), "there are frustration")
	apptest.ExpectFailure(t, s.Run("alerts", "test"), "HTTP 503")
	apptest.ExpectCSV(t, s.Run("alerts", "test", "frustration", "--format=csv"), "frustration,webhook,true,")
	for _, path := range []string{"/api/v1/alerts/test?rule=frustration", "/alerts/test?rule=frustration"} {
		for token, want := range map[string]int{admin: http.StatusOK, sender: http.StatusForbidden} {
			response, err := http.Post("http://any:"+token+"@"+s.Web+path, "", nil)
			if err != nil {
				t.Fatal(err)
			}
			if response.Body.Close(); response.StatusCode != want {
				t.Errorf("%s with %s: status %d", path, token, response.StatusCode)
			}
		}
	}
	hook.await("frustration test", "frustration test", "frustration test")
	s.Expect(`SELECT count(*) FROM eval.alerts`, "0")
}
