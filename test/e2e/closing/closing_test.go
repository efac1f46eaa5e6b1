package closing

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestScoresLinkToTheirRoots(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	// More turns than the 128 links that the SDK keeps by default.
	chat := apptest.Chat("c", 130)
	s.Send(chat...)

	s.Await(apptest.CountRows, "1|ok|130|t")
	var roots []string
	for _, turn := range chat[:130] {
		roots = append(roots, fmt.Sprintf("%s|%s", turn.TraceID(), turn.SpanID()))
	}
	s.Expect(`SELECT l.trace_id, l.span_id FROM eval.scores s JOIN eval.score_links l ON l.score_id = s.id
		WHERE metric = 'turn_count' ORDER BY l.position`, roots...)
	s.Expect(`SELECT t.position, s.app, s.app_version, length(eval_trace_id), length(eval_span_id)
		FROM eval.scores s JOIN eval.turns t ON t.id = s.turn_id WHERE metric = 'turn_count'`, "130|support|1.0|32|16")
	s.Expect(`SELECT count(*) FROM eval.scores s JOIN eval.score_links l ON l.score_id = s.id
		JOIN eval.turns t ON (t.id, t.batch_id, t.trace_id, t.span_id) = (s.turn_id, s.batch_id, l.trace_id, l.span_id)
		WHERE metric = 'non_answer'`, "130")
}

func TestIdleCloseReopens(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns, Args: []string{"--idle=300ms"}})
	s.Send(apptest.Turn("c", 1), apptest.Turn("c", 2))
	s.Await(apptest.BatchRows, "closed|idle|1|2|{}")

	s.Send(apptest.Turn("c", 3))
	s.Await(apptest.BatchRows, "closed|idle|2|3|{}")
	s.Expect(apptest.CountRows, "1|ok|2|f", "2|ok|3|t")

	s.Send(apptest.End("c", 3))
	s.Await(apptest.BatchRows, "closed|end|2|3|{}")
	s.Expect(apptest.CountRows, "1|ok|2|f", "2|ok|3|t")
}

func TestResentSpansChangeNothing(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	chat := apptest.Chat("c", 2)
	s.Send(slices.Concat(chat, chat)...)
	s.Await(apptest.BatchRows, "closed|end|1|2|{}")
	s.AwaitGrouped()

	s.Send(chat...)
	s.Expect(`SELECT (SELECT count(*) FROM eval.spans), (SELECT count(*) FROM evaluator.queue), count(*) FROM eval.score_history`, "3|0|3")
}

func TestLateSpanRevisesOnlyWhatItChanges(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	chat := apptest.Chat("c", 2)
	s.Send(chat...)
	s.Await(apptest.BatchRows, "closed|end|1|2|{}")

	s.Send(apptest.Span{Trace: chat[0].Trace, Name: "SELECT orders", Parent: "turn", Start: chat[0].Start})
	s.AwaitGrouped()
	s.Expect(`SELECT count(*) FROM eval.score_history`, "3")

	s.Send(chat[0].Tool("lookup"))
	s.Await(apptest.BatchRows, "closed|end|2|2|{}")
	s.Expect(`SELECT position, revision, tool_calls->0->>'name' FROM eval.turns ORDER BY position`, "1|2|lookup", "2|1|")
	s.Expect(`SELECT revision, is_current FROM eval.score_history WHERE metric = 'non_answer' ORDER BY started_at, revision`, "1|f", "2|t", "1|t")
}

func TestLateRootRetiresItsStandIn(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns, Args: []string{"--idle=300ms"}})
	root := apptest.Turn("c", 1)
	s.Send(modelCall(root.Trace, root.Name, root.Start+time.Millisecond, `[`+asked+`]`, answered))
	s.Await(apptest.BatchRows, "closed|idle|1|1|{root_missing}")
	batchID := s.Rows(`SELECT batch_id FROM eval.conversations`)[0]

	s.Send(root)
	s.Await(apptest.BatchRows, "closed|idle|2|1|{}")
	s.Expect(`SELECT span_id, batch_id FROM eval.turns`, root.SpanID().String()+"|"+batchID)
	s.Expect(`SELECT is_current FROM eval.score_history WHERE metric = 'non_answer' ORDER BY created_at`, "f", "t")
}

const (
	asked    = `{"role":"user","parts":[{"type":"text","content":"Where is my order?"}]}`
	called   = `{"role":"assistant","parts":[{"type":"tool_call","id":"call_1","name":"lookup","arguments":{}}]}`
	returned = `{"role":"tool","parts":[{"type":"tool_call_response","id":"call_1","response":"in transit"}]}`
	answered = `{"role":"assistant","parts":[{"type":"text","content":"It is on its way."}]}`
)

func modelCall(trace, parent string, start time.Duration, input, output string) apptest.Span {
	return apptest.Span{Trace: trace, Name: "chat", Parent: parent, Start: start, Duration: 500 * time.Millisecond, Attributes: map[string]any{
		"conversation_id": "c", "gen_ai.operation.name": "chat", "gen_ai.input.messages": input, "gen_ai.output.messages": "[" + output + "]",
	}}
}

func TestOneTurnOverSeveralTraces(t *testing.T) {
	t.Parallel()
	first := modelCall("a", "", 0, "["+asked+"]", called)
	second := modelCall("b", "", time.Second, "["+asked+","+called+","+returned+"]", answered)
	for name, calls := range map[string][]apptest.Span{"in order": {first, second}, "reversed": {second, first}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns, Args: []string{"--idle=300ms"}})
			for _, call := range calls {
				s.Send(call)
				s.AwaitGrouped()
			}
			s.Expect(`SELECT trace_id, input, output, jsonb_array_length(tool_calls) FROM eval.turns`,
				first.TraceID().String()+"|Where is my order?|It is on its way.|1")
			s.Await(`SELECT metric, score FROM eval.scores ORDER BY metric`, "non_answer|0", "turn_count|1")
		})
	}
}

func TestLateEndSignalSplitsABatch(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	s.Send(apptest.Turn("c", 1), apptest.Turn("c", 2), apptest.Turn("c", 3), apptest.End("c", 3))
	s.Await(apptest.BatchRows, "closed|end|1|3|{}")

	s.Send(apptest.End("c", 1).With("conversation_end", "error"))
	s.Await(apptest.BatchRows, "aborted|end|2|1|{}", "closed|end|1|2|{}")
	s.Expect(apptest.CountRows, "1|ok|3|f", "2|skipped||t", "1|ok|2|t")
	s.Expect(`SELECT t.position, t.revision, s.batch_id = t.batch_id FROM eval.turns t
		JOIN eval.scores s ON s.turn_id = t.id AND scope = 'turn' ORDER BY t.started_at`, "1|1|t", "1|1|t", "2|1|t")
}

func TestLimitCutsStay(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns + "limits: {max_batch_turns: 2}"})
	const rows = `SELECT batch_id, closed_by, turn_count, flags FROM eval.conversations ORDER BY batch_id`
	turn := func(n int) apptest.Span { return apptest.Turn("c", n).With("conversation_batch_id", "b") }
	s.Send(turn(1), turn(3), turn(4))
	s.Await(rows, "b|limit|2|{}", "b~2||1|{}")

	s.Send(turn(2), apptest.End("c", 4).With("conversation_batch_id", "b").With("conversation_turn_count", 4))
	s.Await(rows, "b|limit|3|{}", "b~2|end|1|{}")
}

func TestTimersUseArrivalTimeAndSurviveAKill(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns, Args: []string{"--idle=2s"}})
	old, future := apptest.Turn("old", 1), apptest.Turn("future", 1)
	old.Start, future.Start = -2*time.Hour, 25*time.Hour
	s.Send(old)
	s.AwaitGrouped()
	s.Send(future)
	s.Kill()
	s.Start()
	s.Await(apptest.BatchRows, "closed|idle|1|1|{}", "closed|idle|1|1|{}")
	s.Expect(apptest.CountRows, "1|ok|1|t", "1|ok|1|t")
}

func TestSessionEndLogClosesTheBatch(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	s.Send(apptest.Turn("c", 1))
	record := fmt.Sprintf(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"eventName":"session.end","timeUnixNano":"%d",
		"attributes":[{"key":"session.id","value":{"stringValue":"c"}}]}]}]}]}`, time.Now().UnixNano())
	if status, body := s.Post("/v1/logs", "application/json", []byte(record)); status != 200 {
		t.Fatalf("status %d: %s", status, body)
	}
	s.Await(apptest.BatchRows, "closed|end|1|1|{}")
}

// The same spans are sent at once to one server, and shuffled, split and
// repeated to another, which groups each piece before it gets the next.
func TestArrivalOrderChangesNoTurnOrBatch(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var spans []apptest.Span
	for c := range 40 {
		id, pause := fmt.Sprint("c", c), time.Duration(0)
		for n := 1; n <= 8; n++ {
			if random.IntN(8) == 0 {
				pause += 3 * time.Hour
			}
			context := []string{"", "", "", "a", "b"}[random.IntN(5)]
			turn, end := apptest.Turn(id, n).With("conversation_batch_id", context), apptest.End(id, n).With("conversation_batch_id", context)
			turn.Start, end.Start = turn.Start+pause, end.Start+pause
			spans = append(spans, turn)
			switch random.IntN(10) {
			case 0:
				spans = append(spans, end)
			case 1:
				spans = append(spans, end.With("conversation_end", "error"))
			case 2:
				spans = append(spans, end.With("conversation_turn_count", 1+random.IntN(4)))
			case 3, 4:
				spans = append(spans, turn.Tool("lookup"))
			}
		}
	}
	options := apptest.Options{Config: apptest.CountTurns, Args: []string{"--idle=200ms"}}
	whole, pieces := apptest.Serve(t, options), apptest.Serve(t, options)
	whole.Send(spans...)
	shuffled := slices.Concat(spans, spans[:len(spans)/3])
	random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for piece := range slices.Chunk(shuffled, 40) {
		pieces.Send(piece...)
		pieces.AwaitGrouped()
	}
	for _, s := range []*apptest.Server{whole, pieces} {
		s.AwaitGrouped()
		s.Await(`SELECT count(*) FROM evaluator.batches WHERE due_at IS NOT NULL`, "0")
	}

	const rows = `
		SELECT t.id, t.position, t.tool_calls, c.started_at, c.state, c.closed_by, c.turn_count, c.flags, s.status, s.score, s.turn_id
		FROM eval.turns t JOIN eval.conversations c USING (conversation_id, batch_id)
		JOIN eval.scores s USING (conversation_id, batch_id) WHERE s.metric = 'turn_count' ORDER BY t.id`
	want := whole.Rows(rows)
	if len(want) != 40*8 {
		t.Fatalf("%d turns have a scored batch, want %d", len(want), 40*8)
	}
	pieces.Expect(rows, want...)
	pieces.Expect(`SELECT count(*) FROM eval.scores`, whole.Rows(`SELECT count(*) FROM eval.scores`)...)
}

func TestOneBadConversationBlocksNoOther(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: apptest.CountTurns})
	s.Rows(`ALTER TABLE evaluator.turns ADD CHECK (conversation_id <> 'bad-turn')`)
	s.Rows(`ALTER TABLE evaluator.batches ADD CHECK (conversation_id <> 'bad-close' OR state = 'open')`)
	spans := []apptest.Span{apptest.Turn("bad-turn", 1), apptest.Turn("bad-close", 1)}
	for c := range 20 {
		spans = append(spans, apptest.Turn(fmt.Sprint("good", c), 1))
	}
	s.Send(spans...)
	s.AwaitGrouped()
	s.Rows(`UPDATE evaluator.batches SET arrived_at = now() - interval '1 day', due_at = now()`)

	s.Await(`SELECT count(*) FROM eval.scores WHERE metric = 'turn_count'`, "20")
	s.Await(`SELECT DISTINCT kind, subject FROM evaluator.incidents ORDER BY 1`,
		"conversation_set_aside|bad-close", "trace_set_aside|"+spans[0].TraceID().String())
	s.Expect(`SELECT count(*) FROM eval.spans`, "22")
}

func TestAnEndlessChainOfLinkedTracesKeepsEveryTurn(t *testing.T) {
	t.Parallel()
	const probes = 120
	probe := func(n int) apptest.Span {
		return apptest.Span{Trace: fmt.Sprint("probe", n), Name: "chat", Start: time.Duration(n-probes) * 4 * time.Minute, Attributes: map[string]any{
			"conversation_id": "probe", "gen_ai.operation.name": "chat", "error.type": "timeout",
			"gen_ai.input.messages": `[{"role": "user", "parts": [{"type": "text", "content": "Are you there?"}]}]`,
		}}
	}
	var all []apptest.Span
	for n := range probes {
		all = append(all, probe(n))
	}
	quick := apptest.Options{Args: []string{"--idle=100ms"}}
	whole, piecemeal := apptest.Serve(t, quick), apptest.Serve(t, quick)
	whole.Send(all...)
	for part := range slices.Chunk(all, 30) {
		piecemeal.Send(part...)
		piecemeal.AwaitGrouped()
	}
	whole.AwaitGrouped()
	const turns = `SELECT trace_id, revision, position FROM eval.turns ORDER BY started_at`
	if rows := whole.Rows(turns); len(rows) != probes {
		t.Errorf("%d probes gave %d turns", probes, len(rows))
	} else {
		piecemeal.Expect(turns, rows...)
	}
}
