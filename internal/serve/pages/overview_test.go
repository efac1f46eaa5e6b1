package pages_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// length scores a reply by its length.
const length = `metrics: [{type: expression, name: length, scope: turn, expr: "len(output)", direction: lower_is_better, threshold: 5}]`

func reply(conversationID string, n int, text string) apptest.Span {
	return apptest.Turn(conversationID, n).With("output.value", text)
}

func TestFirstPageShowsHowToSend(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.get("/").says("No conversations yet", "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:", "content capture", "silent for 15 min").omits("127.0.0.1:0")
	s.get("/conversations").says("No conversations match")
	s.get("/status").says("Last arrival never")
	s.send(apptest.Turn("c", 1))
	s.get("/").says("Conversations 1", "Turns 1").omits("No conversations yet", "Sample data")
}

func TestOverviewUndoesSampling(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	s.send(reply("a", 1, "12"), reply("b", 1, "12345678"), reply("c", 1, "x"), reply("d", 1, "x"))
	s.db.Rows(`UPDATE evaluator.scores SET score = NULL, passed = NULL, status = CASE conversation_id WHEN 'c' THEN 'skipped' ELSE 'error' END
		WHERE conversation_id IN ('c', 'd')`)
	s.get("/").says("threshold 5", "5.00 mean 50% fail", "support 1.0 50% 5.5% to 94.5% 5.00 2 1 1").omits("Estimated")

	// The long reply now stands for three: (2 + 3 * 8) / 4.
	s.db.Rows(`UPDATE evaluator.scores SET sample_probability = 1.0 / 3 WHERE conversation_id = 'b'`)
	s.get("/").says("6.50 mean 75% fail", "6.50 2 1 1", "Estimated from a sample")
}

func TestOverviewKeepsMetricVersionsApart(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	s.send(reply("old", 1, "12"), reply("new", 1, "12345678"))
	s.db.Rows(`UPDATE evaluator.scores SET metric_version = 'former' WHERE conversation_id = 'old'`)
	overview := s.get("/").says("Version former, one of 2", "2.00 mean", "8.00 mean").omits("5.00 mean")

	points := overview.find(`<a href="([^"]+)"><title>[^<]*mean 2.00`)
	if len(points) != 1 {
		t.Fatalf("the former version has points %v", points)
	}
	if got := threadsOf(s.get(points[0])); !slices.Equal(got, []string{"old"}) {
		t.Errorf("its point leads to %v", got)
	}
}

// release sends a turn with each reply, from a version that began some time ago.
func (s *server) release(version, environment string, ago time.Duration, replies ...string) {
	var spans []apptest.Span
	for i, text := range replies {
		span := reply(fmt.Sprint(version, environment, ago, i), 1, text)
		span.Start -= ago
		spans = append(spans, span.With("deployment.environment.name", environment))
	}
	traces := apptest.Traces(spans...)
	traces.ResourceSpans().At(0).Resource().Attributes().PutStr("service.version", version)
	s.export(traces)
}

func replies(good, bad int) []string {
	return append(slices.Repeat([]string{"ok"}, good), slices.Repeat([]string{"far too long"}, bad)...)
}

const changeClass = `class="change (\w*)" href`

func TestChangeIsColouredByDirection(t *testing.T) {
	t.Parallel()
	s := serve(t, `metrics:
  - {type: expression, name: a_lower, scope: turn, expr: "len(output)", direction: lower_is_better}
  - {type: expression, name: b_higher, scope: turn, expr: "len(output)", direction: higher_is_better}`)
	s.release("1.0", "", 3*time.Hour, replies(20, 2)...)
	s.release("0.9", "", 0, replies(2, 20)...) // a roll-back is a change too
	if got := s.get("/").find(changeClass); !slices.Equal(got, []string{"worse", "better"}) {
		t.Errorf("a rise is %v", got)
	}
}

func TestARegressionThatStandsLeadsOneThatWasMended(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	s.release("1.0", "production", 5*time.Hour, replies(30, 0)...)
	s.release("1.1", "production", 4*time.Hour, replies(0, 30)...)
	s.get("/").says("length is worse in support production 1.1").omits("better again")
	s.release("1.2", "production", 3*time.Hour, replies(30, 0)...)
	s.get("/").says("length is worse in support production 1.1", "It got better again in 1.2.")
	s.release("1.0", "staging", 2*time.Hour, replies(30, 0)...)
	s.release("1.3", "staging", time.Hour, replies(12, 18)...)
	s.get("/").says("length is worse in support staging 1.3").omits("better again")
}

func TestTheOverviewNamesTheAlertsThatAreFiring(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	s.release("1.0", "", 0, "ok")
	s.db.Rows(`
		INSERT INTO evaluator.alerts (project, rule, subject, number, kind, since, resolved_at) VALUES
			('default', 'too_long', 'support', 0, 'rise', now(), NULL),
			('default', 'is_over', 'support', 0, 'rise', now(), now()),
			('other', 'is_theirs', 'support', 0, 'rise', now(), NULL)`)
	s.get("/").says("1 alert still firing: too_long.").omits("is_over", "is_theirs")
}

func TestOnlyMoreThanNoiseIsColouredAndOnlyWithinAnEnvironment(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	s.release("1.9.0", "production", 72*time.Hour, "ok")
	s.release("1.10.0", "production", 5*time.Hour, replies(37, 3)...)
	s.release("1.9.0", "production", 2*time.Hour, replies(38, 2)...)
	s.release("1.11.0", "staging", time.Hour, replies(0, 30)...)
	if got := s.get("/?range=24h").says("No metric has changed", "Show only production staging").find(changeClass); !slices.Equal(got, []string{"unclear"}) {
		t.Errorf("noise is %v", got)
	}
	s.release("1.10.0", "production", time.Hour, replies(0, 30)...)
	overview := s.get("/?range=24h").says("length is worse in support production 1.10.0: 47.1% fail, against 5% in 1.9.0.")
	s.get(overview.find(`href="([^"]+)">See the comparison`)[0]).says("The whole 5% of 40 47.1% of 70")
}

func TestEveryVersionIsCountedAndTheBusiestListed(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	s.release("busiest", "", 100*time.Hour, replies(9, 0)...)
	for i := range 18 {
		s.release(fmt.Sprint("v", i), "", time.Duration(90-4*i)*time.Hour, "ok")
	}
	overview := s.get("/").says("support busiest", "support v17", "3 more, as other")
	if lines := overview.find(`class="series-(\d)" d="M`); len(lines) != 17 {
		t.Errorf("the chart has lines %v", lines)
	}
	if versions := s.get("/?app=other").find(`<option value="(v\d+)"`); versions != nil {
		t.Errorf("another app is offered %v", versions)
	}
}

func TestARangeIsExactAndInTheReadersZone(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	for _, clock := range []string{"09:29", "09:30", "12:09", "12:10"} {
		at, _ := time.Parse(time.RFC3339, "2025-03-14T"+clock+":00+05:30")
		span := reply(clock, 0, "ok")
		span.Start = at.Sub(apptest.Epoch)
		s.send(span)
	}
	const query = "?from=2025-03-14T09:30&to=2025-03-14T12:10&tz=Asia/Kolkata"
	s.get("/"+query).says("Turns 2", "14 Mar 2025 09:30–12:10 IST", "14 Mar 2025 10:00 11:00 12:00")
	if got := threadsOf(s.get("/conversations" + query)); !slices.Equal(got, []string{"12:09", "09:30"}) {
		t.Errorf("the list has %v", got)
	}
	s.get("/?from=2025-03-12&to=2025-03-15").says("13 Mar 2025 14 Mar")
	s.getStatus("/?tz=Mars", http.StatusBadRequest)
}

func TestOverviewSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	s.send(reply("", 1, "ok"), reply("a", 1, "ok"))
	s.db.Rows(`UPDATE evaluator.scores SET score = NULL, passed = NULL, status = 'error' WHERE conversation_id = 'a'`)
	s.get("/").says("1 turn came without a conversation id", "1 evaluation ended in an error").omits("up to date")
}

func TestOverviewSaysThatSpansWereRefused(t *testing.T) {
	t.Parallel()
	const notice = "was refused or set aside"
	s := serve(t, length)
	s.send(reply("a", 1, "ok"))
	s.get("/").says("up to date").omits(notice)
	traces := apptest.Traces(reply("b", 1, "ok"), reply("c", 1, "ok"))
	traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).SetTraceID([16]byte{})
	s.export(traces)
	s.db.Await(`SELECT count(*) > 0 FROM evaluator.incidents`, "t")
	s.get("/").says(notice).omits("up to date")
}

func TestOverviewSaysThatAJudgeIsDownAndWhatItsSpendIsOf(t *testing.T) {
	t.Parallel()
	const notice = "A judge is failing"
	var down atomic.Bool
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if down.Load() {
			return judgetest.Error(http.StatusServiceUnavailable, "server_error", "down")
		}
		return judgetest.Agreeable(call)
	})
	s := serve(t, judge.Config("metrics: [{type: answer_relevance}]"))
	s.release("1.0", "production", 0, "It has shipped.")
	s.db.Await(`SELECT status FROM eval.scores`, "ok")
	s.get("/?app=support").omits(notice, "tokens, whatever")
	s.get("/?environment=production").says("tokens, whatever the environment")

	down.Store(true)
	s.release("1.0", "staging", 0, "It is on its way.")
	apptest.Eventually(t, func() error {
		if text := s.get("/").text(); !strings.Contains(text, notice) || strings.Contains(text, "up to date") {
			return fmt.Errorf("the overview says %s", text)
		}
		return nil
	})
}

func TestTooMuchTrafficIsShownFromTheTallies(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	s.release("1.0", "", 0, replies(3, 1)...)
	s.db.Await(`SELECT count(*) FROM evaluator.stale_periods`, "0")
	s.db.Rows(`UPDATE evaluator.rollups SET subjects = 4000000`)
	s.get("/").says("have no intervals", "Turns 4", "support 1.0 25% 4.50 4 0 0")
}

func TestTheDemosRegressionIsTwoClicksAway(t *testing.T) {
	t.Parallel()
	s := serveDemo(t, "")
	const segment = "language German (de) with tool refund"
	overview := s.get("/").says("user_frustration is worse in sample-support-bot production 1.5.0", segment)
	comparison := s.get(overview.find(`href="([^"]+)">See the comparison`)[0]).says(segment)
	s.get(comparison.find(`href="([^"]+)">Conversations</a>\s+</table`)[0]).says("möchte bitte eine Erstattung").omits("Hi, where")
	s.get("/?by=tool").says("Tool errors", "refund", "those of the whole turns that called a tool")
	s.get("/compare?metric=tool_errors").says("tool_errors is worse", segment)
}

func TestTalliesFollowEveryChange(t *testing.T) {
	t.Parallel()
	s := serveDemo(t, "")
	agree := func(after string) {
		t.Helper()
		for tallied, counted := range map[string]string{
			`SELECT metric, app_version, sum(scored), sum(failed), sum(skipped), round(sum(weighted_score), 6) FROM evaluator.score_tallies
			 GROUP BY 1, 2 HAVING sum(scored + skipped) > 0 ORDER BY 1, 2`: `
			 SELECT metric, app_version, count(score), count(*) FILTER (WHERE NOT passed), count(*) FILTER (WHERE status = 'skipped'),
			        round(sum(score::numeric), 6) FROM eval.scores GROUP BY 1, 2 ORDER BY 1, 2`,
			`SELECT app_version, sum(turns), sum(errors) FROM evaluator.turn_tallies GROUP BY 1 HAVING sum(turns) > 0 ORDER BY 1`: `
			 SELECT app_version, count(*), count(error) FROM eval.turns GROUP BY 1 ORDER BY 1`,
		} {
			if got, want := s.db.Rows(tallied), s.db.Rows(counted); !slices.Equal(got, want) {
				t.Errorf("after %s, got\n%v\nwant\n%v", after, got, want)
			}
		}
	}
	for _, change := range []string{
		`SELECT`,
		`UPDATE evaluator.scores SET is_current = false WHERE conversation_id < 'chat-4'`,
		`UPDATE evaluator.turns SET input = '', output = '', error = NULL WHERE conversation_id < 'chat-8'`,
		`DELETE FROM evaluator.scores WHERE conversation_id > 'chat-c'`,
		`DELETE FROM evaluator.turns WHERE conversation_id > 'chat-c'`,
		`DELETE FROM evaluator.scores`, `DELETE FROM evaluator.turns`,
	} {
		s.db.Rows(change)
		agree(change)
		if err := s.Store.CompactTallies(t.Context()); err != nil {
			t.Fatal(err)
		}
		agree("compaction")
	}
	apptest.Eventually(t, func() error {
		err := s.Store.CompactTallies(t.Context())
		if left := s.db.Rows(`SELECT app FROM evaluator.score_tallies UNION ALL SELECT app FROM evaluator.turn_tallies`); len(left) > 0 {
			return fmt.Errorf("%d tallies outlive what they counted", len(left))
		}
		return err
	})
}

func TestAnyAppNameIsTallied(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	var long strings.Builder
	for i := range 1500 {
		long.WriteRune(rune(0x20000 + i*7919%40000))
	}
	for id, name := range map[string]string{"long": long.String(), "nameless": ""} {
		traces := apptest.Traces(reply(id, 1, "x"))
		traces.ResourceSpans().At(0).Resource().Attributes().PutStr("service.name", name)
		traces.ResourceSpans().At(0).Resource().Attributes().PutStr("service.version", name)
		s.export(traces)
	}
	var listed []string
	for _, link := range s.get("/").says("Turns 2").find(`class="release"><a href="([^"]+metric=[^"]+)`) {
		listed = append(listed, threadsOf(s.get(link))...)
	}
	if slices.Sort(listed); !slices.Equal(listed, []string{"long", "nameless"}) {
		t.Errorf("the versions lead to %v", listed)
	}
}

func TestOverviewTakesAnyRange(t *testing.T) {
	t.Parallel()
	s := serve(t, length)
	ancient := reply("ancient", 1, strings.Repeat("x", 3000))
	ancient.Start = time.Unix(1, 0).Sub(apptest.Epoch)
	s.send(ancient, reply("recent", 1, "x"))
	for query, turns := range map[string]string{
		"range=24h": "1", "range=90d": "1", "range=all": "2", "to=1990-01-01": "1", "from=1990-01-01": "1", "to=1960-01-01": "0",
		"from=0001-01-01&to=9999-01-01": "2", "from=2500-01-01": "0", "from=2000-01-01T00:10:00+01:00&to=2000-01-01T00:20": "0", "app=other": "0",
	} {
		page := s.get("/?" + query).says("Turns " + turns)
		if strings.Contains(page.html, "NaN") || strings.Contains(page.html, ">-0<") {
			t.Errorf("%s draws a broken chart", query)
		}
	}
}

func TestAMetricThatScoredNothingComesLastAndLeadsToItsReason(t *testing.T) {
	t.Parallel()
	s := serve(t, "metrics: [{type: goal_completion, mode: heuristic}, {type: non_answer}]")
	s.send(apptest.Chat("c", 1)...)
	s.db.Await(`SELECT count(*) FROM eval.scores`, "2")
	overview := s.get("/")
	if got := overview.find(`<h2><a href="/conversations[^"]*">(\w+)</a>`); !slices.Equal(got, []string{"non_answer", "goal_completion"}) {
		t.Errorf("the cards are %v", got)
	}
	list := s.get(overview.find(`href="([^"]+)">Open a result`)[0])
	results := list.find(`href="(/scores/[^"]+)"[^>]*>goal_completion`)
	if len(results) != 1 {
		t.Fatalf("%s lists %v", list.path, results)
	}
	s.get(results[0]).says("there is no goal")
}
