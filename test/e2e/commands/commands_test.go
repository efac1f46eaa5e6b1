package commands

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestSQLOnlyReads(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	out := apptest.Run(t, "sql", "--database-url", url, "--format=json", `SELECT 1.5 AS n, NULL AS nothing, '{"id": 9007199254740993}'::jsonb AS j`)
	if want := `{"n":1.5,"nothing":null,"j":{"id":9007199254740993}}` + "\n"; out.Stdout != want {
		t.Errorf("got %+v, want %s", out, want)
	}
	apptest.ExpectFailure(t, apptest.Run(t, "sql", "--database-url", url, "CREATE TABLE t ()"), "read-only")
	apptest.ExpectFailure(t, apptest.Run(t, "sql", "--database-url", url, "COMMIT; CREATE TABLE t ()"), "multiple commands")
}

func TestCheckTriesEachJudge(t *testing.T) {
	t.Parallel()
	good := judgetest.Start(t, judgetest.Agreeable)
	bad := judgetest.Start(t, func(judgetest.Call) judgetest.Answer {
		return judgetest.Error(http.StatusUnauthorized, "invalid_api_key", "no")
	})
	check := func(judge *judgetest.Server) apptest.Output {
		return apptest.Run(t, "check", "--format=csv", "--database-url", pgtest.URL(t), "--judge-model=m", "--judge-url", judge.URL)
	}
	if out := check(good); out.Status != 0 || !strings.Contains(out.Stdout, "database,ok") || !strings.Contains(out.Stdout, "judge default,ok") {
		t.Errorf("got %+v", out)
	}
	apptest.ExpectFailure(t, check(bad), "judge default", "credentials")
}

func TestMetricsListsParametersWithDefaults(t *testing.T) {
	t.Parallel()
	if out := apptest.Run(t, "metrics", "--format=csv"); !strings.Contains(out.Stdout, "ngram_size=3") {
		t.Errorf("got %+v", out)
	}
	if out := apptest.Run(t, "metrics", "degeneration", "--format=csv"); !strings.Contains(out.Stdout, "ngram_size,integer,3,") {
		t.Errorf("got %+v", out)
	}
	apptest.ExpectFailure(t, apptest.Run(t, "metrics", "nonsense"), `no metric "nonsense"`)
}

func TestDemoTellsGoodChatsFromBad(t *testing.T) {
	t.Parallel()
	out := apptest.Run(t, "demo", "--exit", "--format=json")
	failed, passed := map[string]bool{}, map[string]bool{}
	for _, row := range apptest.JSONRows[struct {
		Metric string
		Passed *bool
	}](t, out) {
		if row.Passed != nil {
			passed[row.Metric], failed[row.Metric] = passed[row.Metric] || *row.Passed, failed[row.Metric] || !*row.Passed
		}
	}
	for _, metric := range []string{"user_frustration", "coherence", "non_answer", "goal_completion", "went_well_estimate"} {
		if out.Status != 0 || !passed[metric] || !failed[metric] {
			t.Fatalf("%s should pass some chats and fail others: %+v", metric, out)
		}
	}
}

func TestDocumentedQueriesFindRows(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{})
	chat := apptest.Chat("c-17", 2)
	chat[1] = chat[1].With("output.value", "Sorry, I cannot help with that.")
	s.Send(append(chat, chat[0].Tool("lookup"))...)
	s.Await(`SELECT state FROM eval.conversations`, "closed")

	page, err := os.ReadFile(apptest.Path("docs/reference/sql.md"))
	if err != nil {
		t.Fatal(err)
	}
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(page, -1)
	if len(queries) == 0 {
		t.Fatal("the page has no queries")
	}
	for _, query := range queries {
		if len(s.Rows(string(query[1]))) == 0 {
			t.Errorf("no rows from\n%s", query[1])
		}
	}
	for _, name := range s.Rows(`SELECT DISTINCT unnest(ARRAY['eval.' || table_name, column_name]) FROM information_schema.columns WHERE table_schema = 'eval'`) {
		if !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("the page does not mention %s", name)
		}
	}
	s.Expect(`SELECT relname FROM pg_class WHERE relnamespace = 'eval'::regnamespace AND (relkind <> 'v' OR obj_description(oid) IS NULL)`)
}

func TestEnvironmentYieldsToFlags(t *testing.T) {
	t.Parallel()
	cmd := apptest.Command(t, "sql", "--format=csv", "select 1 as one", "--data-dir", t.TempDir())
	cmd.Env = append(cmd.Env, "EVALUATOR_DATABASE_URL=postgres://127.0.0.1:1/elsewhere", "EVALUATOR_LOG_LEVEL=", "EVALUATOR_LOG_FORMAT=")
	if out := apptest.Finish(t, cmd); out.Status != 0 || !strings.HasPrefix(out.Stdout, "one") {
		t.Errorf("%+v", out)
	}
}

func TestCheckRefusesWhatServeWould(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		"http: 4318":                           "is not an address",
		"web: 0.0.0.0:4380":                    "no token guards it",
		"tls: {cert_file: a.pem, key_file: b}": "a.pem: no such file",
	} {
		if out := apptest.Run(t, "check", "--offline", "--config", apptest.File(t, "config.yaml", config)); out.Status == 0 || !strings.Contains(out.Stderr, want) {
			t.Errorf("%s: %+v", config, out)
		}
	}
}

func TestVersion(t *testing.T) {
	t.Parallel()
	out := apptest.Run(t, "--version")
	if name, number, _ := strings.Cut(strings.TrimSpace(out.Stdout), " "); out.Status != 0 || name != "collector-evaluator" || number == "" {
		t.Errorf("got %+v", out)
	}
}

func TestEveryCommandRefusesAProjectThatCannotExist(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		"agreement --metric=m --label=l", "alerts", "backfill", "compare --base=app=a --candidate=app=b", "erase --user=u",
		"import chats.jsonl", "inspect", "topics", "train --label=l", "transcripts",
	} {
		args := append(strings.Fields(command), "--project=a/b", "--data-dir="+t.TempDir())
		apptest.ExpectFailure(t, apptest.Run(t, args...), "--project: must be 1 to 64")
	}
}
