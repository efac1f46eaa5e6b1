package pages_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// length scores a reply by its length.
const length = `metrics: [{type: expression, name: length, scope: turn, expr: "len(output)", direction: lower_is_better, threshold: 5}]`

func reply(conversationID string, n int, text string) apptest.Span {
	return apptest.Turn(conversationID, n).With("output.value", text)
}

func TestFirstPageShowsHowToSend(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.get("/").says("No conversations yet", "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:").omits("127.0.0.1:0")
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
	s.get("/").says("5.00 mean 50% pass", "support 1.0 5.00 50% 2 1 1").omits("Estimated")

	// The long reply now stands for three: (2 + 3 * 8) / 4.
	s.db.Rows(`UPDATE evaluator.scores SET sample_probability = 1.0 / 3 WHERE conversation_id = 'b'`)
	s.get("/").says("6.50 mean 25% pass", "support 1.0 6.50 25% 2 1 1", "Estimated from a sample")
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

func TestChangeIsColouredByDirection(t *testing.T) {
	t.Parallel()
	s := serve(t, `metrics:
  - {type: expression, name: a_lower, scope: turn, expr: "len(output)", direction: lower_is_better}
  - {type: expression, name: b_higher, scope: turn, expr: "len(output)", direction: higher_is_better}`)
	before := reply("before", 1, "12")
	before.Start -= 3 * time.Hour
	s.send(before)
	traces := apptest.Traces(reply("after", 1, "12345"))
	traces.ResourceSpans().At(0).Resource().Attributes().PutStr("service.version", "0.9") // a roll-back is a change too
	s.export(traces)
	if got := s.get("/").find(`class="change (\w*)"[^>]*>&#43;3.00`); !slices.Equal(got, []string{"worse", "better"}) {
		t.Errorf("a rise is %v", got)
	}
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
	for _, link := range s.get("/").says("Turns 2").find(`class="release"><a href="([^"]+)`) {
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
