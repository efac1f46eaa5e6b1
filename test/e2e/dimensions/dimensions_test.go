package dimensions

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

const (
	english = "Where is my order, and when will it be here?"
	german  = "Wo ist meine Bestellung, und wann ist sie bei mir?"
	tenants = "dimensions: {tenant: app.tenant}\n"
)

func says(t *testing.T, s *apptest.Server, path string, phrases ...string) {
	t.Helper()
	status, page := s.Get(path)
	for _, phrase := range phrases {
		if status != http.StatusOK || !strings.Contains(page, phrase) {
			t.Errorf("%s: got %d without %q:\n%.4000s", path, status, phrase, page)
		}
	}
}

// chat has its tenant on a tool's span, and a second turn too short to have a language.
func chat(id, question, tenant string) []apptest.Span {
	spans := apptest.Chat(id, 2)
	spans[0] = spans[0].With("input.value", question).With("user.id", "user-"+id)
	spans[1] = spans[1].With("input.value", "Ok.")
	return append(spans, spans[0].Tool("refund").With("app.tenant", tenant).With("gen_ai.request.model", "small"))
}

func TestDimensionsReachViewsRulesAndFilters(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: tenants + `redact: true
metrics:
  - {type: non_answer}
  - {type: turn_count, when: 'language == "de" && "refund" in tools && dimensions.tenant == "acme" && environment == "staging"'}`})
	traces := apptest.Traces(chat("a", german, "acme")...)
	traces.ResourceSpans().At(0).Resource().Attributes().PutStr("deployment.environment.name", "staging")
	s.Export(traces)
	s.Send(chat("b", english, "ann@example.com")...)
	s.Await(`SELECT conversation_id, status FROM eval.scores WHERE metric = 'turn_count' ORDER BY 1`, "a|ok", "b|skipped")

	const shared = `"model": "small", "tenant": "acme", "language": "de", "environment": "staging"}`
	const whole = `{"tool": ["refund"], ` + shared
	s.Expect(`SELECT dimensions::text FROM eval.turns WHERE conversation_id = 'a' ORDER BY position`, whole, `{`+shared)
	s.Expect(`SELECT dimensions::text FROM eval.conversations WHERE conversation_id = 'a'
		UNION SELECT dimensions::text FROM eval.scores WHERE conversation_id = 'a' AND scope = 'conversation'`, whole)
	s.Expect(`SELECT value FROM evaluator.dimension_values WHERE value LIKE '%example.com%'`)

	for query, want := range map[string]string{"tenant=acme": "a", "language=en&tool=refund": "b", "environment=(none)": "b", "user=user-a": "a"} {
		s.GetAPI("/conversations?"+query).Has("conversations.#", "1").Has("conversations.0.conversation_id", want)
		says(t, s, "/conversations?"+query, "<code>"+want+"</code>")
	}
	s.GetAPI("/conversations?tenent=acme").Refused(http.StatusBadRequest, "tenent")
	if out := s.Run("transcripts", "--dimension=tenant=acme", "--language=de"); strings.Count(out.Stdout, "\n") != 1 || !strings.Contains(out.Stdout, `"acme"`) {
		t.Errorf("got %+v", out)
	}
	says(t, s, "/users/user-a", "<code>a</code>")
	says(t, s, "/conversations/a", `href="/users/user-a"`, `href="/conversations?tenant=acme"`)
	says(t, s, "/?by=tenant&environment=staging", ">acme</b>")
}

func TestValuesPastTheCapAreOther(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: tenants})
	var spans []apptest.Span
	for i := range 250 {
		spans = append(spans, apptest.Turn(fmt.Sprint(i), 1).With("app.tenant", fmt.Sprintf(`t "%d" \ %s`, i, strings.Repeat("é", 300))))
	}
	s.Send(spans...)
	s.AwaitGrouped()
	s.Expect(`SELECT count(DISTINCT dimensions->>'tenant'), count(*) FILTER (WHERE dimensions->>'tenant' = 'other') FROM eval.turns`, "201|50")
	says(t, s, "/?by=tenant", "185 more")
}

func TestABackfillFillsThemInAndJudgesNothing(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	config := fmt.Sprintf("judges: {default: {model: fake, base_url: %q}}\nmetrics: [{type: answer_relevance}]\n", judge.URL)
	s := apptest.Serve(t, apptest.Options{Config: config})
	s.Send(chat("a", german, "acme")...)
	s.Await(`SELECT count(*) FROM eval.scores WHERE status = 'ok'`, "2")
	s.Stop()
	s.Configure(tenants + config)
	calls := len(judge.Calls())
	for _, args := range [][]string{{"backfill"}, {"backfill", "--dimensions"}, {"backfill", "--regroup"}} {
		s.Rows(`UPDATE evaluator.turns SET dimension_set = NULL`)
		s.Run(args...)
		s.Expect(`SELECT DISTINCT revision, dimensions->>'tenant', (SELECT count(*) FROM eval.score_history) FROM eval.turns`, "1|acme|2")
	}
	if len(judge.Calls()) != calls {
		t.Errorf("the judge got %d more calls", len(judge.Calls())-calls)
	}
}

func TestTrendsByDimensionOutliveTheScoresButNotAnErasure(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: tenants + "retention: {scores: 1s}\nmetrics: [{type: non_answer}]"})
	counts := func(want string) {
		t.Helper()
		s.Await(`SELECT count(*) FROM evaluator.scores`, "0")
		row := apptest.JSONRows[compare.Line](t, s.Run("compare", "--base=tenant=acme", "--candidate=tenant=globex", "--format=json"))[0]
		if got := fmt.Sprint(row.BaseN, row.CandidateN); got != want {
			t.Errorf("got %s results, want %s", got, want)
		}
	}
	for _, spans := range [][]apptest.Span{chat("a", german, "acme"), chat("b", english, "globex"), chat("c", english, "secret")} {
		s.Send(spans...)
	}
	s.AwaitGrouped()
	counts("2 2")
	// The period is rebuilt for the newcomer, and must keep the others.
	late := chat("d", english, "acme")
	for i := range late {
		late[i].Start += time.Second
	}
	s.Send(late...)
	s.AwaitGrouped()
	counts("4 2")

	s.Run("erase", "--user=user-c", "--conversation=a")
	s.Expect(`SELECT 1 FROM evaluator.rollups WHERE position('secret' IN data) > 0
		UNION SELECT 2 FROM evaluator.dimension_sets WHERE 'tenant=secret' = ANY(pairs) UNION SELECT 3 FROM evaluator.dimension_values WHERE value = 'secret'`)
	counts("2 2")
}
