package deploy

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// chats returns 40 chats that have just ended. Every other one calls a tool, and gets no answer.
func chats(app string) ptrace.Traces {
	var spans []apptest.Span
	for i := range 40 {
		chat := apptest.Chat(fmt.Sprint(app, i), 1)
		chat[0] = chat[0].With("input.value", "Hello, could you please tell me where my order from last week is?").
			With("output.value", "Your order left our warehouse on Monday and will arrive tomorrow.")
		for j := range chat {
			chat[j].Start += time.Since(apptest.Epoch) - time.Minute
		}
		if i%2 == 0 {
			chat = append(chat, chat[0].Tool("refund"))
			chat[0] = chat[0].With("output.value", "I'm sorry, I can't help with that.")
		}
		spans = append(spans, chat...)
	}
	traces := apptest.Traces(spans...)
	traces.ResourceSpans().At(0).Resource().Attributes().PutStr("service.name", app)
	return traces
}

// busyServer has scored chats in the projects default and sales, and fired an alert in the first.
func busyServer(t *testing.T) *apptest.Server {
	config := judgetest.Start(t, judgetest.Agreeable).Config("metrics: [{type: non_answer}, {type: answer_relevance}]\n")
	s := apptest.Serve(t, apptest.Options{Config: config})
	if status, body := s.Export(chats("bob's shop")); status != http.StatusOK {
		t.Fatalf("export: %d %s", status, body)
	}
	file, _ := new(ptrace.JSONMarshaler).MarshalTraces(chats("secret-plan"))
	if out := s.Run("import", "--project=sales", "--settle=50ms", apptest.File(t, "spans.json", string(file))); out.Status != 0 {
		t.Fatalf("%+v", out)
	}
	s.Await(`SELECT project, count(*) FROM eval.scores WHERE project = 'default' OR metric = 'non_answer' GROUP BY 1 ORDER BY 1`, "default|80", "sales|40")

	// A rule is looked at when a server starts, which spares the wait for its next look.
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(hook.Close)
	s.Stop()
	s.Configure(config + fmt.Sprintf("alerts: [{name: refusals, metric: non_answer, limit: 0.02, webhook: %q}]", hook.URL))
	s.Start()
	s.Await(`SELECT status FROM eval.alerts`, "firing")
	return s
}

// signIn runs the SQL on a page of the manual that creates the role, and connects as it.
func signIn(t *testing.T, s *apptest.Server, page, role string, replace ...string) *apptest.DB {
	t.Helper()
	sql := regexp.MustCompile("(?s)```sql\n(create role " + role + " .*?)```").FindStringSubmatch(read(t, page))
	if sql == nil {
		t.Fatalf("%s does not create %s", page, role)
	}
	// Roles outlive a test's database.
	name := "reader_" + strings.ToLower(rand.Text())
	s.Rows(strings.NewReplacer(append(replace, role, name)...).Replace(sql[1]))
	db := apptest.Connect(t, s.URL+"&user="+name)
	db.Expect(`SELECT session_user`, name)
	return db
}

var (
	variable   = regexp.MustCompile(`\$\{(\w+):sqlstring\}`)
	timeFilter = regexp.MustCompile(`\$__timeFilter\((\w+)\)`)
	timeGroup  = regexp.MustCompile(`\$__timeGroupAlias\((\w+), \$__interval\)`)
)

// interpolate does to a query what Grafana does, for the last week.
func interpolate(sql string, values map[string][]string) string {
	now := time.Now().UTC()
	sql = timeFilter.ReplaceAllString(sql, fmt.Sprintf("$1 BETWEEN '%s' AND '%s'", now.AddDate(0, 0, -7).Format(time.RFC3339Nano), now.Format(time.RFC3339Nano)))
	sql = timeGroup.ReplaceAllString(sql, `floor(extract(epoch from $1)/3600)*3600 AS "time"`)
	return variable.ReplaceAllStringFunc(sql, func(match string) string {
		var quoted []string
		for _, value := range values[variable.FindStringSubmatch(match)[1]] {
			quoted = append(quoted, "'"+strings.ReplaceAll(value, "'", "''")+"'")
		}
		return strings.Join(quoted, ",")
	})
}

// show returns the rows of each menu and panel, by name, and fails if one has none.
// A menu is at the value chosen for it, or else at its first or at All.
func show(t *testing.T, db *apptest.DB, dashboard string, chosen map[string][]string) map[string][]string {
	t.Helper()
	shown := map[string][]string{}
	run := func(name, sql string) {
		if shown[name] = db.Rows(interpolate(sql, chosen)); len(shown[name]) == 0 {
			t.Fatalf("%s has no rows", name)
		}
	}
	for _, menu := range gjson.Get(dashboard, `templating.list.#(type=="query")#`).Array() {
		name := menu.Get("name").Str
		if run(name, menu.Get("query").Str); menu.Get("includeAll").Bool() {
			chosen[name] = shown[name]
		} else if chosen[name] == nil {
			chosen[name] = shown[name][:1]
		}
	}
	for _, panel := range gjson.Get(dashboard, "panels").Array() {
		for _, target := range panel.Get("targets").Array() {
			run(panel.Get("title").Str, target.Get("rawSql").Str)
		}
	}
	return shown
}

func TestDashboard(t *testing.T) {
	t.Parallel()
	s, dashboard := busyServer(t), read(t, "deploy/grafana/dashboard.json")
	if !gjson.Valid(dashboard) {
		t.Fatal("the dashboard is not JSON")
	}
	expectFigures := func(t *testing.T, db *apptest.DB, dashboard string, projects ...string) {
		shown := show(t, db, dashboard, map[string][]string{"dimension": {"tool"}})
		if !slices.Equal(shown["project"], projects) || strings.Contains(fmt.Sprint(shown), "secret-plan") {
			t.Errorf("want the projects %q, and only the first one's rows, in %q", projects, shown)
		}
		for name, want := range map[string]string{
			"metric": `^non_answer\nanswer_relevance$`, "dimension": `(?m)^language$`,
			"Conversations": `^40$`, "Results": `^80$`, "Evaluation errors": `^0$`, "Alerts firing now": `^1$`,
			"Failure rate of each metric": `\|non_answer\|0.5$`,
			"$metric by release":          `^bob's shop\|1.0\|non_answer\|\w+\|0.5\|[\d.]+\|\w+\|40\|0\|0$`,
			"$metric by $dimension":       `^refund\|\w+\|1\|20\|20\n\(none\)\|\w+\|0\|0\|20$`,
			"Time to reply":               `\|1\|1$`,
			"Judge use":                   `^answer_relevance\|test-judge\|[1-9]`,
			"Alerts":                      `\|refusals\|bob's shop\|firing\|`,
		} {
			if got := strings.Join(shown[name], "\n"); !regexp.MustCompile(want).MatchString(got) {
				t.Errorf("%s shows\n%s\nwant %s", name, got, want)
			}
		}
		failures := shown["Latest failures of $metric"]
		id := failures[0][strings.LastIndex(failures[0], "|")+1:]
		if status, _ := s.Get("/scores/" + id); len(failures) != 20 || status != http.StatusOK {
			t.Errorf("%d failures, of which the first links to a %d", len(failures), status)
		}
	}

	t.Run("for every project", func(t *testing.T) {
		expectFigures(t, signIn(t, s, "docs/guides/security.md", "evaluator_reader"), dashboard, "default", "sales")
	})
	t.Run("for one project", func(t *testing.T) {
		db := signIn(t, s, "docs/guides/grafana.md", "support_reader", "'support'", "'default'")
		expectFigures(t, db, strings.ReplaceAll(dashboard, " eval.", " eval_support."), "default")

		conn, err := pgx.Connect(t.Context(), db.URL)
		check(t, err)
		defer conn.Close(context.Background())
		for _, view := range s.Rows(`SELECT viewname FROM pg_views WHERE schemaname = 'eval_support'`) {
			db.Expect(`SELECT count(*) FROM eval_support.`+view+` WHERE project <> 'default'`, "0")
			if _, err := conn.Exec(t.Context(), `SELECT FROM eval.`+view); err == nil || !strings.Contains(err.Error(), "permission denied") {
				t.Errorf("reading eval.%s: %v", view, err)
			}
		}
	})
}
