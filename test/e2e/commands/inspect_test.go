package commands

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/collector-evaluator/collector-evaluator/internal/serve/inspect"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func inspected(t *testing.T, s *apptest.Server, args ...string) inspect.Report {
	t.Helper()
	out := s.Run(append([]string{"inspect", "--format=json"}, args...)...)
	var report inspect.Report
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil {
		t.Fatalf("%v: %+v", err, out)
	}
	return report
}

func TestInspectSaysWhyNothingIsScored(t *testing.T) {
	t.Parallel()
	modelCall := apptest.Span{Trace: "t", Name: "chat", Attributes: map[string]any{"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}}
	gateway := modelCall
	modelCall.Scope, gateway.Scope = "opentelemetry.instrumentation.openai_v2", "gateway"
	var strangers []apptest.Span
	for i := range 10 {
		strangers = append(strangers, apptest.Chat(fmt.Sprint("request-", i), 1)...)
	}
	judge := judgetest.Start(t, func(judgetest.Call) judgetest.Answer {
		return judgetest.Error(http.StatusUnauthorized, "invalid_api_key", "wrong key")
	})
	for name, c := range map[string]struct {
		options apptest.Options
		spans   []apptest.Span
		want    string
	}{
		"nothing sent":       {want: "No span has ever arrived"},
		"own attributes":     {spans: []apptest.Span{{Trace: "t", Name: "ask", Attributes: map[string]any{"my.question": "Hi?"}}}, want: "no span holds messages"},
		"no content":         {spans: []apptest.Span{modelCall.With("conversation_id", "c")}, want: "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"},
		"another library's":  {spans: []apptest.Span{gateway.With("conversation_id", "c")}, want: "They come from gateway; see whether it has a setting to record"},
		"no id":              {spans: []apptest.Span{apptest.Turn("", 1)}, want: "spans of support have no conversation id"},
		"not closed":         {spans: []apptest.Span{apptest.Turn("c", 1)}, want: "closes after --idle of silence"},
		"an id a request":    {spans: strangers, want: "Every conversation has one turn"},
		"not settled":        {apptest.Options{Args: []string{"--settle=1h"}}, apptest.Chat("c", 1), "No turn is ready yet"},
		"no metrics":         {apptest.Options{Config: "metrics: []"}, apptest.Chat("c", 1), "turns but no results"},
		"a judge that fails": {apptest.Options{Config: judge.Config("metrics: [{type: coherence}]")}, apptest.Chat("c", 2), "wrong key"},
		"no token": {
			apptest.Options{Config: "tokens: [{token: 0123456789abcdef, rights: [ingest]}]"}, apptest.Chat("c", 1), "refused as unauthorized",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := apptest.Serve(t, c.options)
			s.Export(apptest.Traces(c.spans...))
			apptest.Eventually(t, func() error {
				advice := inspected(t, s).Advice
				if !slices.ContainsFunc(advice, func(a string) bool { return strings.Contains(a, c.want) }) {
					return fmt.Errorf("want %q in the advice %q", c.want, advice)
				}
				return nil
			})
		})
	}
}

func TestInspectSuggestsAConfigThatWorks(t *testing.T) {
	t.Parallel()
	for name, attributes := range map[string]func(chat int, asked, said string) map[string]any{
		"names of its own": func(chat int, asked, said string) map[string]any {
			return map[string]any{"shop.x": asked, "shop.y": said, "shop.ticket": 7000 + chat, "shop.rules": "Be kind to all.", "shop.region": "eu"}
		},
		"dumps": func(chat int, asked, said string) map[string]any {
			return map[string]any{
				"input.value":  fmt.Sprintf(`{"event":{"case":"%d","nonce":"%d","lines":[{"t":"Old news."},{"t":%q}]}}`, 7000+chat, len(asked)*chat, asked),
				"output.value": fmt.Sprintf(`{"code":200,"cards":[{"t":%q}]}`, said),
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := apptest.Serve(t, apptest.Options{})
			var want []string
			for i := range 4 {
				turn := apptest.Turn("", i+1)
				asked, said := fmt.Sprintf("Is shelf %d full%s?", i, strings.Repeat("l", i)), fmt.Sprintf("Shelf %d has room for two more boxes.", i)
				turn.Attributes, want = attributes(1+i/2, asked, said), append(want, fmt.Sprintf("%d %s %s {}", 7001+i/2, asked, said))
				s.Send(turn)
			}
			s.Await(`SELECT count(*) FROM evaluator.queue`, "0")
			_, block, _ := strings.Cut(s.Run("inspect").Stdout, "\nattributes:")
			if _, page := s.Get("/status"); block == "" || !strings.Contains(page, "Suggested config") {
				t.Fatalf("no config is suggested: %+v", inspected(t, s))
			}
			s.Stop()
			s.Configure("attributes:" + block)
			if out := s.Run("backfill", "--regroup"); out.Status != 0 {
				t.Fatalf("%+v", out)
			}
			s.Expect(`SELECT concat_ws(' ', conversation_id, input, output, flags) FROM eval.turns ORDER BY started_at`, want...)
			if report := inspected(t, s); report.Config != "" {
				t.Errorf("it still suggests %s", report.Config)
			}
		})
	}
}

func TestInspectCounts(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "metrics: [{type: non_answer}, {type: turn_count}]"})
	s.Send(apptest.Chat("c", 3)...)
	s.Await(`SELECT count(*) FROM eval.scores`, "4")
	if out := s.Run("inspect"); !strings.HasSuffix(out.Stdout, "Nothing needs changing.\n") {
		t.Errorf("a healthy set-up got advice: %+v", out)
	}

	s.Send(apptest.Turn("", 1), apptest.Span{Trace: "health", Name: "GET /\x1b[2J"})
	s.AwaitGrouped()
	r := inspected(t, s)
	got := fmt.Sprintln(r.Spans, r.Traces, r.Examined, r.Turns, r.TurnsWithoutID, r.Batches, r.Results, len(r.NoTurn))
	if diff := cmp.Diff("6 6 6 4 1 map[closed:1] [{non_answer ok 4 } {turn_count ok 1 }] 2\n", got); diff != "" {
		t.Error(diff)
	}
	if r := inspected(t, s, "--traces=2"); r.Traces != 6 || r.Examined != 2 {
		t.Errorf("want 2 of 6 traces read, got %d of %d", r.Examined, r.Traces)
	}
	if r := inspected(t, s, "--last=1ms"); r.Traces != 0 || !strings.Contains(r.Advice[0], "Nothing has arrived since") {
		t.Errorf("an empty period gave %+v", r)
	}
	if r := inspected(t, s, "--project=other"); r.Spans != 0 || r.LastArrival != nil {
		t.Errorf("another project sees %+v", r)
	}
}
