package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/agreement"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func postLabel(t *testing.T, s *apptest.Server, want int, body string) {
	t.Helper()
	if got, answer := as(t, "").do(http.MethodPost, "http://"+s.Web+"/api/v1/labels", "application/json", []byte(body)); got != want {
		t.Errorf("%s: got %d, want %d: %s", body, got, want, answer)
	}
}

func TestLabelsFindTheirSubjectsAndOutlastRescoring(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "redact: true"})
	second := apptest.Turn("c", 2)
	postLabel(t, s, 200, `{"conversation_id": "c", "name": "csat", "value": 2}`)
	postLabel(t, s, 200, `{"conversation_id": "c", "name": "csat", "value": 4, "comment": "write to ada@example.com\u0000"}`)
	postLabel(t, s, 200, `{"conversation_id": "c", "turn": 1, "name": "thumb", "value": "down"}`)
	postLabel(t, s, 200, fmt.Sprintf(`{"trace_id": "%s", "name": "thumb", "value": true}`, second.TraceID()))
	postLabel(t, s, 200, `{"conversation_id": "c", "name": "slip", "value": 1}`)
	postLabel(t, s, 200, `{"conversation_id": "c", "name": "slip", "value": null}`)
	postLabel(t, s, 400, `{"conversation_id": "c", "name": "csat", "value": "great"}`)
	postLabel(t, s, 400, `[]`)
	s.Expect(`SELECT count(*), bool_or(is_matched), bool_or(comment LIKE '%ada@%') FROM eval.labels`, "3|f|f")

	const labels = `SELECT scope, l.conversation_id, position, name, value, is_matched FROM eval.labels l LEFT JOIN eval.turns t ON t.id = turn_id ORDER BY 1, 3`
	want := []string{"conversation|c||csat|4|t", "turn|c|1|thumb|0|t", "turn|c|2|thumb|1|t"}
	s.Send(apptest.Chat("c", 2)...)
	s.Await(labels, want...)
	s.Send(second.Tool("late"))
	s.Await(`SELECT max(revision) FROM eval.turns`, "2")
	s.Expect(labels, want...)

	s.Run("erase", "--conversation=c")
	postLabel(t, s, 200, `{"conversation_id": "c", "name": "csat", "value": 4}`)
	postLabel(t, s, 200, fmt.Sprintf(`{"trace_id": "%s", "name": "thumb", "value": true}`, second.TraceID()))
	s.Expect(labels)
}

func TestALabelReplacesThatOfItsSubjectAndNoOther(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{})
	s.Send(apptest.Chat("c", 2)...)
	s.Await(`SELECT state FROM eval.conversations`, "closed")
	batch, trace := s.Rows(`SELECT batch_id FROM eval.conversations`)[0], apptest.Turn("c", 2).TraceID()
	const labels = `SELECT scope, author, value FROM eval.labels l JOIN eval.conversations c USING (batch_id) ORDER BY c.started_at, 1, 2`

	postLabel(t, s, 200, fmt.Sprintf(`{"conversation_id": "c", "batch_id": %q, "name": "csat", "value": 1}`, batch))
	postLabel(t, s, 200, fmt.Sprintf(`{"trace_id": "%s", "name": "csat", "value": 1}`, trace))
	postLabel(t, s, 200, `{"conversation_id": "c", "name": "csat", "value": 5, "author": "ada"}`)
	postLabel(t, s, 200, `{"conversation_id": "c", "name": "csat", "value": 2}`)
	postLabel(t, s, 200, `{"conversation_id": "c", "turn": 2, "name": "csat", "value": 3}`)
	s.Expect(labels, "conversation|ada|5", "conversation||2", "turn||3")
	postLabel(t, s, 200, fmt.Sprintf(`{"trace_id": "%s", "name": "csat", "value": null}`, trace))
	s.Expect(labels, "conversation|ada|5", "conversation||2")

	// The user rated the first sitting when it ended, and comes back for a second.
	s.Rows(`UPDATE evaluator.labels SET created_at = (SELECT ended_at FROM eval.conversations)`)
	s.Send(apptest.Turn("c", 5))
	s.Await(`SELECT count(*) FROM eval.conversations`, "2")
	postLabel(t, s, 200, `{"conversation_id": "c", "name": "csat", "value": 2}`)
	postLabel(t, s, 200, `{"conversation_id": "c", "name": "csat", "value": 4}`)
	s.Expect(labels, "conversation|ada|5", "conversation||2", "conversation||4")
}

// labelledChats have these numbers of turns, and the first two of them are called solved.
// By turn_count, solved chats rank 3rd and 4th of 5 and unsolved ones 1st, 2nd and 5th: the AUC is 4/6.
func labelledChats() string {
	var file strings.Builder
	for i, turns := range []int{3, 4, 1, 2, 5} {
		exchange := `{"role": "user", "content": "Mail ada@example.com"}, {"role": "assistant", "content": "Done."}`
		fmt.Fprintf(&file, `{"conversation_id": "c%d", "labels": {"solved": %t}, "messages": [%s]}`+"\n",
			turns, i < 2, strings.Repeat(exchange+",", turns-1)+exchange)
	}
	return file.String()
}

func studied(t *testing.T, out apptest.Output) (s agreement.Study) {
	t.Helper()
	if err := json.Unmarshal([]byte(out.Stdout), &s); err != nil || out.Status != 0 {
		t.Fatalf("%v: %+v", err, out)
	}
	return s
}

func TestAgreementOnFilesAndOnStoredData(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		answer := judgetest.Agreeable(call)
		answer.InputTokens, answer.OutputTokens = 1000, 500
		return answer
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config(`
redact: true
metrics: [{type: expression, name: long, expr: "len(turns) / 10", threshold: 0.3}, {type: coherence}]`)})
	file := apptest.File(t, "chats.jsonl", labelledChats())
	if out := s.Run("import", file); out.Status != 0 {
		t.Fatalf("%+v", out)
	}
	for _, source := range [][]string{nil, {file}} {
		args := append([]string{"agreement", "--metric=long", "--metric=coherence", "--label=solved"}, source...)
		study := studied(t, s.Run(append(args, "--format=json")...))
		long, judged := study.Metrics[0], study.Metrics[1]
		got := fmt.Sprintf("%d %.3f %v %v %s | %.3f %d %.3f | %.3f %d", long.Count, long.Agreement.Value, *long.Confusion, long.Best.Value, long.Worst[0].ID,
			judged.Agreement.Value, judged.Tokens, *judged.Cost, study.Difference.Value, len(study.Flips))
		if want := "5 0.667 {2 1 0 2} 0.3 c5 | 0.500 7500 0.010 | -0.167 2"; got != want {
			t.Errorf("from %v:\n got %s\nwant %s", source, got, want)
		}
		if out := s.Run(args...); !strings.Contains(out.Stdout, "2 verdicts flipped, 0 of them for the better") {
			t.Errorf("%+v", out)
		}
	}
	for _, call := range judge.Calls() {
		if strings.Contains(call.Prompt, "ada@example.com") {
			t.Fatal("the judge was sent an address")
		}
	}

	out := s.Run("import", "--labels", apptest.File(t, "labels.csv", "conversation_id,effort\nc1,1\nc2,2\nc3,3\nc4,four\nc5,4\nc5,5\nTotal,11\n"))
	if out.Status == 0 || !strings.Contains(out.Stderr, "labels.csv:5") {
		t.Errorf("the broken line is not named: %+v", out)
	}
	for _, warning := range []string{`tell them apart" labels=1`, "labels=1 such_as=Total"} {
		if !strings.Contains(out.Stderr, warning) {
			t.Errorf("no %q in %+v", warning, out)
		}
	}
	graded := studied(t, s.Run("agreement", "--metric=long", "--label=effort", "--label-direction=lower_is_better", "--format=json")).Metrics[0]
	if got := fmt.Sprintf("%s %d %.3f", graded.Statistic, graded.Count, graded.Agreement.Value); got != "spearman 4 -1.000" {
		t.Errorf("got %s", got)
	}
	for flags, want := range map[string]string{
		"--metric=long --label=other":              "it has effort, solved",
		"--metric=other --label=solved":            "they have coherence, long",
		"--metric=long --label=effort":             `1 label for which no conversation or turn is stored, such as "Total"`,
		"--metric=long --label=solved --app=other": `nothing of the app "other"`,
	} {
		if out := s.Run(strings.Fields("agreement " + flags)...); !strings.Contains(out.Stderr, want) {
			t.Errorf("%s: %+v", flags, out)
		}
	}
}
