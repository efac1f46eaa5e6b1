package labels

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// label posts a label named csat, unless the fields name another.
func label(s *apptest.Server, fields string, args ...any) {
	s.CallAPI(http.MethodPost, "/labels", `{"name": "csat", `+fmt.Sprintf(fields, args...)+`}`).Has("error", "")
}

// ago returns a turn that ended so long ago.
func ago(id string, n int, d time.Duration) apptest.Span {
	turn := apptest.Turn(id, n)
	turn.Start = time.Since(apptest.Epoch) - d - time.Second
	return turn
}

const (
	yesterday = 24 * time.Hour
	// bySitting lists labels with the first question of their batch, or that of their turn.
	bySitting = `SELECT t.input, value, comment FROM eval.labels l LEFT JOIN eval.turns t
		ON coalesce(t.id = l.turn_id, (t.conversation_id, t.batch_id, t.position) = (l.conversation_id, l.batch_id, 1)) ORDER BY 1, 2`
)

func TestAThumbOnANewSittingLeavesTheOldOnesLabel(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"the span is queued", "the span comes after", "the span's clock is ahead"} {
		t.Run(order, func(t *testing.T) {
			t.Parallel()
			s := apptest.Serve(t, apptest.Options{Args: []string{"--settle=500ms"}})
			s.Send(ago("r", 1, yesterday))
			s.AwaitGrouped()
			label(s, `"conversation_id": "r", "value": 5, "comment": "kind"`)
			id := s.Rows(`SELECT id FROM eval.labels`)[0]
			today := ago("r", 2, 0)
			if order == "the span's clock is ahead" {
				today.Start += 20 * time.Second
			}
			if order == "the span comes after" {
				label(s, `"conversation_id": "r", "value": 1`)
				s.Send(today)
			} else {
				s.Send(today)
				label(s, `"conversation_id": "r", "value": 1`)
				defer s.Expect(`SELECT value FROM eval.labels WHERE id = '`+id+`'`, "5")
			}
			s.AwaitGrouped()
			s.Await(bySitting, "Question 1?|5|kind", "Question 2?|1|")
			third := apptest.Turn("r", 3)
			third.Start = today.Start + time.Second
			s.Send(third)
			label(s, `"conversation_id": "r", "value": 2`)
			s.AwaitGrouped()
			s.Await(bySitting, "Question 1?|5|kind", "Question 2?|2|")
		})
	}
}

func TestAddressesMeetWhenTheSpansCome(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{})
	for n, second := range map[int]string{1: "2", 2: "null"} {
		label(s, `"conversation_id": "c", "turn": %d, "value": 1`, n)
		label(s, `"trace_id": "%s", "value": %s`, apptest.Turn("c", n).TraceID(), second)
	}
	s.Send(apptest.Chat("c", 2)...)
	s.AwaitGrouped()
	s.Await(bySitting, "Question 1?|2|")

	before := s.Rows(`SELECT * FROM eval.labels`)
	label(s, `"conversation_id": "c", "turn": 1, "value": 2`)
	s.Expect(`SELECT * FROM eval.labels`, before...)
	s.Rows(`UPDATE evaluator.labels SET created_at = now() - interval '2 hours', due_at = now()`)
	s.Await(`SELECT count(*) FROM evaluator.labels`, "1")
}

func TestLateSpansMoveNoLabel(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Args: []string{"--idle=200ms"}})
	const labels = `SELECT name, is_matched, t.input FROM eval.labels l LEFT JOIN eval.turns t ON t.id = turn_id WHERE l.conversation_id = `

	t.Log("an earlier turn")
	s.Send(apptest.Turn("shifted", 2), apptest.Turn("shifted", 3))
	s.AwaitGrouped()
	label(s, `"conversation_id": "shifted", "turn": 2, "value": 1`)
	s.Send(apptest.Turn("shifted", 1))
	s.AwaitGrouped()
	s.Expect(labels+`'shifted'`, "csat|t|Question 3?")

	t.Log("a turn that joins two sittings")
	s.Send(ago("joined", 1, 4*time.Hour), ago("joined", 3, time.Hour))
	s.AwaitGrouped()
	batches := s.Rows(`SELECT batch_id FROM eval.conversations WHERE conversation_id = 'joined' ORDER BY started_at`)
	for i, batch := range batches {
		label(s, `"conversation_id": "joined", "batch_id": %q, "value": %d`, batch, i)
	}
	label(s, `"conversation_id": "joined", "batch_id": %q, "turn": 1, "name": "thumb", "value": 1`, batches[1])
	s.Send(ago("joined", 2, 150*time.Minute))
	s.AwaitGrouped()
	label(s, `"conversation_id": "joined", "batch_id": %q, "name": "from an open page", "value": 1`, batches[1])
	s.Expect(`SELECT turn_count FROM eval.conversations WHERE conversation_id = 'joined'`, "3")
	s.Expect(labels+`'joined' ORDER BY 1`, "csat|t|", "csat|t|", "from an open page|t|", "thumb|t|Question 3?")

	t.Log("a late root")
	root := apptest.Turn("rooted", 1).With("input.value", "The root's question")
	child := apptest.Span{Trace: root.Trace, Name: "chat", Parent: root.Name, Start: root.Start + time.Millisecond, Duration: time.Millisecond, Attributes: map[string]any{
		"conversation_id": "rooted", "gen_ai.operation.name": "chat",
		"gen_ai.input.messages":  `[{"role":"user","parts":[{"type":"text","content":"Hello?"}]}]`,
		"gen_ai.output.messages": `[{"role":"assistant","parts":[{"type":"text","content":"Hello."}]}]`,
	}}
	s.Send(child)
	s.Await(`SELECT span_id FROM eval.turns WHERE conversation_id = 'rooted'`, child.SpanID().String())
	label(s, `"trace_id": "%s", "span_id": "%s", "value": 1`, child.TraceID(), child.SpanID())
	label(s, `"conversation_id": "rooted", "name": "whole", "value": 1`)
	s.Send(root)
	s.Await(`SELECT span_id FROM eval.turns WHERE conversation_id = 'rooted'`, root.SpanID().String())
	s.Expect(labels+`'rooted' ORDER BY 1`, "csat|t|The root's question", "whole|t|")

	t.Log("a child span, among the turns of one trace")
	var turns []apptest.Span
	for n := range 2 {
		turn := apptest.Turn("socket", n+1)
		turn.Name, turn.Trace, turn.Parent = turn.Trace, "socket", "connection"
		turns = append(turns, turn, turn.Tool(fmt.Sprint("tool", n)))
	}
	label(s, `"trace_id": "%s", "span_id": "%s", "name": "early", "value": 1`, turns[3].TraceID(), turns[3].SpanID())
	s.Send(turns[:2]...)
	s.Await(`SELECT count(*) FROM eval.turns WHERE conversation_id = 'socket'`, "1")
	s.Send(turns[2:]...)
	s.Await(`SELECT count(*) FROM eval.turns WHERE conversation_id = 'socket'`, "2")
	label(s, `"trace_id": "%s", "span_id": "%s", "value": 1`, turns[1].TraceID(), turns[1].SpanID())
	s.Expect(labels+`'socket' ORDER BY 1`, "csat|t|Question 1?", "early|t|Question 2?")
}

func TestRetentionTakesLabelsAndMovesNone(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns + "retention: {spans: 2s, transcripts: 2s, scores: 2s}"})
	s.Send(apptest.Chat("c", 1)...)
	s.AwaitGrouped()
	label(s, `"conversation_id": "c", "value": 5, "author": "ada"`)
	s.Rows(`UPDATE evaluator.labels SET created_at = now() + interval '1 hour'`) // it outlasts its batch
	s.Await(`SELECT count(*) FROM eval.conversations`, "0")
	s.Send(apptest.Turn("c", 2))
	s.AwaitGrouped()
	s.Expect(`SELECT is_matched FROM eval.labels`, "f")
	s.Rows(`UPDATE evaluator.labels SET created_at = now()`)
	s.Await(`SELECT count(*) FROM evaluator.labels`, "0")
}
