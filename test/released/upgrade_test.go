package released

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

// In every recorded database, oldUser speaks in each turn, and each conversation's id begins with "old-".
var oldUser = person{"ann@example.org", "Zanzibar"}

const openID, erasedID = "old-open", "old-erased"

// resultQueries leave out what depends on the clock, or on how often a job was tried.
var resultQueries = []string{
	`SELECT project, conversation_id, batch_id, position, id, revision, user_id, input, output, tool_calls, context, system_prompt, flags FROM eval.turns`,
	`SELECT project, conversation_id, batch_id, state, closed_by, revision, turn_count, goal, flags FROM eval.conversations`,
	`SELECT project, conversation_id, metric, id, revision, status, score, sample_probability, is_current FROM eval.score_history`,
	`SELECT id, conversation_id, batch_id, turn_id, is_matched FROM eval.labels`,
}

func TestUpgradeKeepsEveryViewsRows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, dir string, o apptest.Options, _ *judgetest.Server) {
		o.Args = []string{"--roles=web"} // migrates, and leaves the pending work alone
		readAnswers(t, dir+"/views.txt").expect(t, apptest.Serve(t, o).DB)
	})
}

func TestADryRunDoesNotUpgrade(t *testing.T) {
	eachDatabase(t, func(t *testing.T, _ string, o apptest.Options, _ *judgetest.Server) {
		for _, args := range [][]string{{"backfill"}, {"erase", "--user", "ann"}, {"train", "--label", "solved"}} {
			apptest.ExpectFailure(t, apptest.Run(t, append(args, "--dry-run", "--database-url", o.DatabaseURL)...), "a dry run does not upgrade")
		}
	})
}

func TestUpgradeCarriesOn(t *testing.T) {
	eachDatabase(t, func(t *testing.T, dir string, o apptest.Options, judge *judgetest.Server) {
		o.Args = []string{"--idle=200ms"}
		s := apptest.Serve(t, o)
		awaitIdle(s.DB)
		finished, calls := readAnswers(t, dir+"/finished.txt"), len(judge.Calls())
		finished.expect(t, s.DB)

		t.Log("a re-send stores nothing")
		stored := ask(s.DB, append(viewQueries(s.DB), `SELECT count(*) FROM evaluator.logs`)...)
		resend(t, s, dir, false)
		stored.expect(t, s.DB)

		t.Log("the old spans, read again, give the same turns")
		succeeded(t, s.Run("backfill", "--regroup"))
		finished.expect(t, s.DB)

		t.Log("spans that had expired, and a new turn of an erased conversation, change no turn or score")
		// Batches are not compared: a re-sent end signal gives one back its expired goal.
		results := ask(s.DB, `SELECT * FROM eval.turns`, `SELECT * FROM eval.score_history WHERE status = 'ok'`)
		resend(t, s, dir, true)
		spans(oldUser.turn(erasedID, 3)).send(t, s)
		awaitIdle(s.DB)
		results.expect(t, s.DB)
		if more := len(judge.Calls()) - calls; more != 0 {
			t.Errorf("the judge was called %d more times", more)
		}

		t.Log("a new turn joins the old batch, and its user gets the old placeholder")
		spans(oldUser.turn(openID, 3)).send(t, s)
		awaitIdle(s.DB)
		const ofOpen = " WHERE conversation_id = '" + openID + "'"
		s.Expect(`SELECT turn_count, revision FROM eval.conversations`+ofOpen, "3|2")
		s.Expect(`SELECT count(DISTINCT user_id), max(position) FROM eval.turns`+ofOpen, "1|3")
		s.Expect(`SELECT revision, status FROM eval.scores`+ofOpen+` AND metric = 'g_eval'`, "2|ok")
	})
}

func TestUpgradeLetsErasureReachOldRows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, _ string, o apptest.Options, _ *judgetest.Server) {
		o.Args = []string{"--roles=web"}
		s := apptest.Serve(t, o)
		const projects = `SELECT project FROM eval.spans UNION SELECT project FROM eval.turns UNION SELECT project FROM eval.conversations
			UNION SELECT project FROM eval.score_history UNION SELECT project FROM eval.labels`
		succeeded(t, s.Run("erase", "--user", oldUser.id))
		s.Expect(projects, "shop")
		succeeded(t, s.Run("erase", "--conversation=old-full", "--project=shop"))
		s.Expect(projects)
		expectNowhere(t, tablesOf(s.DB), oldUser.word, "old-")
	})
}

// eachDatabase runs the test on a copy of each release's database, with the options to serve it.
func eachDatabase(t *testing.T, test func(t *testing.T, dir string, o apptest.Options, judge *judgetest.Server)) {
	t.Parallel()
	releases, err := os.ReadDir(filepath.Join(*testdata, "databases"))
	must(t, err)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			dir, judge, database := "databases/"+release.Name(), judgetest.Start(t, judgetest.Agreeable), emptyDatabase(t)
			conn, err := pgx.Connect(t.Context(), database)
			must(t, err)
			_, err = conn.Exec(t.Context(), read(t, dir+"/database.sql"))
			must(t, err)
			must(t, conn.Close(t.Context()))
			test(t, dir, apptest.Options{Config: withJudge(t, dir+"/config.yaml", judge), DatabaseURL: database}, judge)
		})
	}
}

// emptyDatabase writes times in UTC, wherever the test runs.
func emptyDatabase(t *testing.T) string {
	apptest.Binary(t) // skips under -short, before Postgres starts
	return pgtest.URL(t) + "&options=-ctimezone%3DUTC"
}

// viewQueries name each column of each view, so that later columns do not change their answers.
func viewQueries(db *apptest.DB) []string {
	return db.Rows(`
		SELECT format('SELECT %s FROM eval.%I', string_agg(quote_ident(column_name), ', ' ORDER BY ordinal_position), table_name)
		FROM information_schema.columns WHERE table_schema = 'eval' GROUP BY table_name ORDER BY table_name`)
}

// awaitIdle waits until no trace, batch or evaluation is pending.
func awaitIdle(db *apptest.DB) {
	db.Await(`SELECT (SELECT count(*) FROM evaluator.queue), (SELECT count(*) FROM eval.conversations WHERE state = 'open'),
		(SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND finalized_at IS NULL)`, "0|0|0")
}

// resend repeats the requests whose spans have expired, or else the others.
func resend(t *testing.T, s *apptest.Server, dir string, expired bool) {
	for _, line := range lines(read(t, dir+"/requests.jsonl")) {
		var request export
		must(t, json.Unmarshal([]byte(line), &request))
		if request.Expired == expired {
			request.send(t, s)
		}
	}
	awaitIdle(s.DB)
}
