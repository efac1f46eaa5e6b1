package privacy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// private stands in all the text that a test expects to be removed, and in its ids.
const private = "zanzibar"

// quoting answers as a judge that repeats the private text it was shown.
func quoting(call judgetest.Call) judgetest.Answer {
	answer := judgetest.Agreeable(call)
	var fields map[string]any
	if json.Unmarshal([]byte(answer.Content), &fields) != nil || !strings.Contains(call.Prompt, private) {
		return answer
	}
	fields["reason"] = "They spoke of " + private
	return judgetest.JSON(fields)
}

const judgedBoth = "metrics: [{type: turn_count}, {type: answer_relevance}, {type: coherence}]\n"

func privateTurn(id string, n int) apptest.Span {
	return apptest.Turn(id, n).With("input.value", "Flights to "+private+"?").With("conversation_goal", "reach "+private)
}

func privateTool(turn apptest.Span, name string) apptest.Span {
	return turn.Tool(name).With("gen_ai.tool.call.result", private)
}

// toolRound returns a turn of two bare model calls, each in a trace of its own.
func toolRound(id string, start time.Duration) []apptest.Span {
	const (
		question = `{"role":"user","parts":[{"type":"text","content":"Weather in ` + private + `?"}]}`
		call     = `{"role":"assistant","parts":[{"type":"tool_call","id":"call_1","name":"weather","arguments":{}}]}`
		result   = `{"role":"tool","parts":[{"type":"tool_call_response","id":"call_1","response":"31"}]}`
		reply    = `{"role":"assistant","parts":[{"type":"text","content":"Hot."}]}`
	)
	chat := func(n int, input, output string) apptest.Span {
		return apptest.Span{Trace: fmt.Sprint(id, "/call/", n), Name: "chat", Start: start + time.Duration(2*n)*time.Second, Attributes: map[string]any{
			"conversation_id": id, "gen_ai.operation.name": "chat", "gen_ai.input.messages": "[" + input + "]", "gen_ai.output.messages": "[" + output + "]",
		}}
	}
	return []apptest.Span{chat(0, question, call), chat(1, question+","+call+","+result, reply)}
}

// labelPrivately stores a label by each kind of address, two hours ago.
func labelPrivately(s *apptest.Server, id string, turn apptest.Span) {
	s.Rows(fmt.Sprintf(`INSERT INTO evaluator.labels (id, created_at, value, project, name, comment, conversation_id, trace_id, span_id)
		SELECT gen_random_uuid(), now() - interval '2 hours', 1, 'default', 'thumb', '%s', *
		FROM (VALUES ('%s', NULL, NULL), (NULL, '%s', NULL), (NULL, '%[3]s', '%s')) address`, private, id, turn.TraceID(), turn.SpanID()))
}

func onSocket(turn apptest.Span) apptest.Span {
	turn.Name, turn.Trace, turn.Parent = turn.Trace, "socket", "connection"
	return turn
}

func TestEraseLeavesNothingAndRetriesBringNothingBack(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, quoting)
	s := apptest.Serve(t, apptest.Options{Config: judge.Config(judgedBoth)})
	const id = private + "/1"

	first, shared, neighbour := privateTurn(id, 1), onSocket(privateTurn(id, 2)), onSocket(apptest.Turn("kept", 3))
	first.Parent = "request"
	request := apptest.Span{Trace: first.Trace, Name: "request", Start: first.Start, Attributes: map[string]any{"http.request.body": private}}
	stray := privateTool(apptest.Turn(id, 9), "stray").With("conversation_id", id)
	spans := slices.Concat(toolRound(id, 40*time.Second), []apptest.Span{
		request, first, privateTool(first, "search"), shared, privateTool(shared, "book"), stray,
		{Trace: "socket", Name: "connection", Duration: time.Minute}, neighbour, neighbour.Tool("look"),
		apptest.End(id, 5).With("conversation_goal", "see "+private), apptest.End("kept", 3),
	})
	send := func() {
		sendLog(t, s, first.Tool("search"), private)
		sendLog(t, s, shared.Tool("book"), private)
		s.Send(spans...)
	}
	send()
	s.Await(`SELECT conversation_id, count(*) FROM eval.scores GROUP BY 1 ORDER BY 1`, "kept|3", id+"|5")
	s.Send(privateTool(first, "late"))
	s.Await(`SELECT count(*) FROM eval.scores WHERE revision = 2`, "3")
	labelPrivately(s, id, first)
	inTables(t, s, private, "evaluator.labels", "evaluator.bodies", "evaluator.logs", "evaluator.turns", "evaluator.batches", "evaluator.batch_revisions",
		"evaluator.boundaries", "evaluator.scores", "evaluator_jobs.river_job")

	s.CallAPI(http.MethodDelete, "/conversations/"+private+"%2F1", "").Has("[spans,turns,scores]", "[10,3,8]")
	const kept = `SELECT (SELECT count(*) FROM eval.spans), (SELECT string_agg(conversation_id || revision, '') FROM eval.turns),
		(SELECT count(*) FROM eval.score_history), (SELECT count(*) FROM evaluator.links)`
	inNoTable(t, s, private)
	s.Expect(kept, "4|kept1|3|0")
	s.GetAPI("/conversations/"+private+"%2F1").Refused(http.StatusNotFound, "")

	send()
	inNoTable(t, s, private)

	// What was still on its way, and what follows under the same id, goes when it is grouped.
	next := privateTurn(id, 7)
	s.Send(privateTool(first, "later"), privateTool(shared, "later"), next, privateTool(next, "search"),
		privateTool(first, "agent").With("session.id", "inner").With("gen_ai.operation.name", "invoke_agent").With("input.value", private))
	s.AwaitGrouped()
	inNoTable(t, s, private)
	s.Expect(kept, "4|kept1|3|0")

	s.Send(onSocket(apptest.Turn("kept", 8)))
	s.Await(`SELECT count(*) FROM eval.turns`, "2")
	s.CallAPI(http.MethodDelete, "/conversations/"+private+"%2F1", "").Has("[spans,turns,scores]", "[0,0,0]")
}

func TestEraseFindsWhatIsNotGroupedYet(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Args: []string{"--settle=1h"}})
	mine, loose, other := privateTurn("c", 1), privateTurn("", 1).With("user.id", "ann"), apptest.Turn("d", 1).With("user.id", "bob")
	named := privateTurn("e", 1)
	s.Send(mine, privateTool(mine, "search"), loose, privateTool(loose, "search"), other,
		named, privateTool(named, "search").With("user.id", "ann"), privateTurn("e", 2))

	if out := s.Run("erase", "--conversation=c", "--user=ann", "--project=another"); out.Status != 0 || strings.Count(out.Stderr, "nothing was stored") != 2 {
		t.Errorf("%+v", out)
	}
	s.Expect(`SELECT count(*) FROM eval.spans`, "8")
	out := s.Run("erase", "--conversation=c", "--user=ann", "--format=csv")
	if want := "kind,id,conversations,spans,turns,scores\nconversation,c,1,2,0,0\nuser,ann,1,5,0,0\n"; out.Stdout != want {
		t.Errorf("%+v", out)
	}
	inNoTable(t, s, private)
	s.Expect(`SELECT trace_id FROM evaluator.queue UNION ALL SELECT trace_id FROM eval.spans`, other.TraceID().String(), other.TraceID().String())
	if out := s.Run("erase", "--user", " "); out.Status == 0 {
		t.Errorf("a blank id: %+v", out)
	}
}

func TestEraseTakesAnInferredIDAndANestedAgent(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "redact: true"})
	const id = "ann@example.org"
	outer := toolRound("", 0)
	for i, span := range outer {
		for _, key := range []string{"gen_ai.input.messages", "gen_ai.output.messages"} {
			span = span.With(key, strings.ReplaceAll(span.Attributes[key].(string), `"arguments":{}`, `"arguments":{"task":"Look at `+private+`"}`))
		}
		outer[i] = span.With("mail.thread_id", id)
	}
	nested := apptest.Span{Trace: "nested", Name: "chat", Start: 1100 * time.Millisecond, Duration: time.Millisecond, Attributes: map[string]any{
		"session.id": "its own", "gen_ai.operation.name": "chat", "gen_ai.completion": "31",
		"gen_ai.input.messages": `[{"role":"user","content":"{\"task\":\"Look at ` + private + `\"}"}]`,
	}}
	s.Send(append(outer, nested)...)
	s.Await(`SELECT concat_ws(' ', output, conversation_id LIKE '%@%') FROM eval.turns`, "Hot. f")
	if out := s.Run("erase", "--conversation", id); out.Status != 0 {
		t.Fatalf("%+v", out)
	}
	s.Expect(`SELECT count(*) FROM eval.spans`, "0")
	inNoTable(t, s, private)
}

func TestErasedUserMayComeBack(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{})
	s.Send(privateTurn("", 1).With("user.id", "ann"), privateTurn("c", 1).With("user.id", "ann"))
	s.Await(`SELECT count(*) FROM eval.turns`, "2")
	if out := s.Run("erase", "--user=ann"); out.Status != 0 {
		t.Fatalf("%+v", out)
	}
	inNoTable(t, s, private)

	anew := apptest.Turn("new", 1).With("user.id", "ann")
	anew.Start = time.Since(apptest.Epoch) + time.Minute
	s.Send(privateTurn("delayed", 1).With("user.id", "ann"), anew)
	s.AwaitGrouped()
	inNoTable(t, s, private)
	s.Expect(`SELECT DISTINCT conversation_id FROM eval.turns UNION SELECT conversation_id FROM eval.score_history`, "new")
}

func TestEraseFindsRevisionsFromBeforeTheIDCame(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Args: []string{"--idle=200ms"}})
	loose, framed, beside := privateTurn("", 1), privateTurn("", 2).With("session.id", "made-up"), privateTurn("", 3).With("session.id", "busy")
	s.Send(loose, framed, beside, apptest.Turn("busy", 4))
	s.Await(`SELECT count(*) FROM eval.conversations WHERE state = 'closed'`, "2")
	for _, turn := range []apptest.Span{loose, framed, beside} {
		s.Send(turn.Tool("late").With("conversation_id", "c"))
	}
	s.Await(`SELECT conversation_id, turn_count, state FROM eval.conversations ORDER BY 1`, "busy|1|closed", "c|3|closed")

	s.CallAPI(http.MethodDelete, "/conversations/c", "")
	inNoTable(t, s, private, "made-up")
	s.Expect(`SELECT conversation_id, input FROM eval.turns`, "busy|Question 4?")
}

func TestEraseHoldsAgainstAJudgeAtWork(t *testing.T) {
	t.Parallel()
	asked, release := make(chan struct{}, 16), make(chan struct{})
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		asked <- struct{}{}
		select {
		case <-release:
		case <-call.Context.Done():
		}
		return quoting(call)
	})
	s := apptest.Serve(t, apptest.Options{Config: judge.Config(judgedBoth)})
	s.Send(privateTurn(private, 1), apptest.End(private, 1))
	<-asked
	<-asked
	s.CallAPI(http.MethodDelete, "/conversations/"+private, "").Has("turns", "1")
	close(release)
	s.Send(apptest.Chat("next", 1)...)
	s.Await(`SELECT count(*) FROM eval.scores`, "3")
	s.Stop() // waits for the jobs in flight
	inNoTable(t, s, private)
}

func TestEraseHoldsAgainstIngestAndWorkers(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: judgetest.Start(t, quoting).Config(judgedBoth), Args: []string{"--settle=0s", "--idle=30ms"}})
	var senders sync.WaitGroup
	for c := range 8 {
		id := fmt.Sprint(private, c)
		senders.Go(func() {
			for n := range 12 {
				turn := privateTurn(id, n)
				if status, body := s.Export(apptest.Traces(turn, privateTool(turn, "search"), apptest.Turn(fmt.Sprint("kept", c), n))); status != http.StatusOK {
					t.Error(status, body)
				}
				if n == c+2 {
					senders.Go(func() { s.CallAPI(http.MethodDelete, "/conversations/"+id, "").Has("conversation_id", id) })
				}
			}
		})
	}
	senders.Wait()
	s.AwaitGrouped()
	s.Await(`SELECT count(*), sum(turn_count) FROM eval.conversations WHERE state = 'closed'`, "8|96")
	s.Stop()
	inNoTable(t, s, private)
}
