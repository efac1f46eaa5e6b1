package files

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

const importedTranscripts = `{"conversation_id": "refund", "goal": "get a refund", "messages": [
	{"role": "system", "content": "Be kind."},
	{"role": "user", "content": "Refund order 7."},
	{"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "refund", "arguments": "{\"order\": 7}"}}]},
	{"role": "tool", "tool_call_id": "a", "content": "done"},
	{"role": "assistant", "content": "It is refunded.", "context": ["Refunds take a day."]},
	{"role": "user", "content": "Than\u0000ks"}, {"role": "assistant", "content": "Welcome."}]}
{"conversation_id": "refund", "messages": [{"role": "user", "content": "Another sitting"}, {"role": "assistant", "content": "Hello."}]}
{"messages": [{"role": "user", "content": "No id"}, {"role": "assistant", "content": "Fine."}]}
`

func TestImportScoresTranscriptsOnceWithNoServer(t *testing.T) {
	t.Parallel()
	db, judge := apptest.WithoutServer(t), judgetest.Start(t, judgetest.Agreeable)
	config := judge.Config("metrics: [{type: answer_relevance}, {type: turn_count}]")
	args := []string{"import", "--project=shop", "--app=support", apptest.File(t, "chats.jsonl", importedTranscripts)}
	apptest.ExpectCSV(t, db.Run(config, args...), "3,0,0,0")

	db.Expect(`SELECT position, input, output, system_prompt, tool_calls->0->'arguments', tool_calls->0->>'result', context, flags
		FROM eval.turns JOIN (SELECT batch_id FROM eval.conversations WHERE goal = 'get a refund') c USING (batch_id) ORDER BY position`,
		`1|Refund order 7.|It is refunded.|Be kind.|{"order": 7}|done|["Refunds take a day."]|{}`,
		"2|Than\uFFFDks|Welcome.|Be kind.|||[]|{repaired}")
	db.Expect(`SELECT project, app, left(conversation_id, 7), score FROM eval.scores WHERE metric = 'turn_count' ORDER BY started_at`,
		"shop|support|refund|2", "shop|support|refund|1", "shop|support|import-|1")
	db.Expect(`SELECT count(*) FROM eval.scores WHERE metric = 'answer_relevance' AND status = 'ok'`, "4")
	// Releases must agree on this id, or a file imported by both would be stored twice.
	db.Expect(`SELECT conversation_id FROM eval.conversations WHERE conversation_id <> 'refund'`, "import-ea849c741f749646")

	before := db.Rows(apptest.EverythingStored)
	apptest.ExpectCSV(t, db.Run(config, args...), "3,0,0,0")
	if db.Expect(apptest.EverythingStored, before...); len(judge.Calls()) != 4 {
		t.Errorf("the judge was called %d times for 4 turns", len(judge.Calls()))
	}
}

func TestAnImportedUserCanBeErased(t *testing.T) {
	t.Parallel()
	const chat = `{"conversation_id": "of-%s", "user_id": "%[1]s", "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]}` + "\n"
	db := apptest.WithoutServer(t)
	apptest.ExpectCSV(t, db.Run("", "import", apptest.File(t, "chats.jsonl", fmt.Sprintf(chat, "ada")+fmt.Sprintf(chat, "bo"))), "2,0,0,0")
	if out := apptest.Run(t, "erase", "--user=ada", "--database-url", db.URL); out.Status != 0 {
		t.Fatalf("got %+v", out)
	}
	db.Expect(`SELECT conversation_id, user_id FROM eval.turns`, "of-bo|bo")
}

func TestImportClosesOldRecordingsAndSaysWhatIsOpen(t *testing.T) {
	t.Parallel()
	db, old := apptest.WithoutServer(t), apptest.Turn("old", 1)
	old.Start -= 48 * time.Hour
	_, logs := apptest.EveryKindOfValue()
	logsJSON, _ := logs.MarshalJSON()
	args := []string{"import", apptest.OTLPFile(t, old, apptest.Turn("recent", 1), apptest.Turn("ended", 1), apptest.End("ended", 1)),
		apptest.File(t, "logs.json", string(logsJSON))}
	out := db.Run("", args...)
	if apptest.ExpectCSV(t, out, "0,4,1,0"); !strings.Contains(out.Stderr, "pending for 1 batch") {
		t.Errorf("want to hear of the open conversation, got %q", out.Stderr)
	}
	db.Expect(`SELECT conversation_id, closed_by FROM eval.conversations ORDER BY 1`, "ended|end", "old|api", "recent|")

	before := db.Rows(apptest.EverythingStored)
	apptest.ExpectCSV(t, db.Run("", args...), "0,4,1,0")
	db.Expect(apptest.EverythingStored, before...)

	apptest.ExpectCSV(t, db.Run("", append(args, "--close")...), "0,4,1,0")
	db.Expect(`SELECT count(DISTINCT conversation_id) FROM eval.scores WHERE scope = 'conversation'`, "3")
}

func TestImportLeavesGroupingToARunningServer(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "metrics: [{type: turn_count, name: of_the_server}]"})
	s.Await(`SELECT count(*) FROM evaluator_jobs.river_leader`, "1")
	var file strings.Builder
	for n := range 300 {
		fmt.Fprintf(&file, `{"messages": [{"role": "user", "content": "Question %d"}]}`+"\n", n)
	}
	apptest.ExpectCSV(t, apptest.Serverless{DB: s.DB}.Run("", "import", apptest.File(t, "chats.jsonl", file.String())), "300,0,0,0")
	s.Expect(`SELECT metric, count(*) FROM eval.scores GROUP BY 1`, "of_the_server|300")
}

func TestImportGoesOnPastBadRecordsAndFails(t *testing.T) {
	t.Parallel()
	db := apptest.WithoutServer(t)
	out := db.Run("", "import", "missing.jsonl", apptest.File(t, "empty.jsonl", ""),
		apptest.File(t, "chats.jsonl", "{\"messages\": [{\"role\": \"pirate\"}]}\n{\"messages\": []}\n"+importedTranscripts))
	for _, phrase := range []string{"missing.jsonl", "empty.jsonl is empty", "chats.jsonl:1: message 1", "chats.jsonl:2:", "4 parts"} {
		if out.Status != 1 || !strings.Contains(out.Stderr, phrase) {
			t.Errorf("want status 1 and %q, got %+v", phrase, out)
		}
	}
	db.Expect(`SELECT count(*) FROM eval.conversations WHERE state = 'closed'`, "3")
}

func TestImportSaysWhatADeadJudgeLeavesPending(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(judgetest.Call) judgetest.Answer {
		return judgetest.Error(http.StatusServiceUnavailable, "overloaded", "try later")
	})
	db, config := apptest.WithoutServer(t), judge.Config("metrics: [{type: answer_relevance}]")
	file := apptest.File(t, "chats.jsonl", importedTranscripts)
	// On a slow machine, patience may first run out for grouping.
	apptest.Eventually(t, func() error {
		if out := db.Run(config, "import", "--patience=2s", file); out.Status != 1 || !strings.Contains(out.Stderr, "evaluations pending (4)") {
			return fmt.Errorf("got %+v", out)
		}
		return nil
	})
}

func TestImportRedactsEveryCopyOfATranscript(t *testing.T) {
	t.Parallel()
	db := apptest.WithoutServer(t)
	file := apptest.File(t, "chats.jsonl", strings.ReplaceAll(`{"goal": "TEXT", "messages": [
		{"role": "system", "content": "TEXT"}, {"role": "user", "content": "TEXT", "metadata": {"note": "TEXT"}},
		{"role": "assistant", "tool_calls": [{"id": "a", "name": "mail", "arguments": {"to": "TEXT"}}]},
		{"role": "tool", "tool_call_id": "a", "content": "TEXT"},
		{"role": "assistant", "content": "TEXT", "context": ["TEXT"]}]}`, "TEXT", `Ann <ann@example.org> &\n4111 1111 1111 1111`))
	apptest.ExpectCSV(t, db.Run("redact: true", "import", file), "1,0,0,0")
	db.Expect(`SELECT t::text ~ 'example.org|4111 1111', flags, input ~ '^Ann <\[EMAIL_\w+\]> &\n\[CARD',
		input = ALL(ARRAY[output, goal, system_prompt, messages->1->>'content', tool_calls->0->>'result', context[1]])
		FROM evaluator.turns t`, "f|{}|t|t")
}
