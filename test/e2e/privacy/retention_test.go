package privacy

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// age makes all that is stored two hours older, and restarts the server, which applies the retention at once.
func age(s *apptest.Server) {
	s.AwaitGrouped()
	s.Stop()
	for table, column := range map[string]string{
		"bodies": "received_at", "logs": "received_at", "turns": "arrived_at", "batches": "arrived_at", "boundaries": "arrived_at", "scores": "created_at",
	} {
		s.Rows(fmt.Sprintf(`UPDATE evaluator.%s SET %s = %[2]s - interval '2 hours'`, table, column))
	}
	s.Rows(`UPDATE evaluator.turns SET first_arrived_at = first_arrived_at - interval '2 hours'`)
	s.Rows(`UPDATE evaluator.texts SET period = period - interval '2 hours'`)
	s.Rows(`UPDATE evaluator.retention_marks SET until = until - interval '2 hours'`)
	s.Start()
}

const allTurns = `SELECT revision, is_current, input, jsonb_array_length(tool_calls) FROM evaluator.turns ORDER BY started_at`

func TestExpiredSpansFreezeTheirTurns(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "retention: {spans: 3h}\nmetrics: [{type: turn_count}]", Args: []string{"--idle=300ms"}})
	turn, round, end := privateTurn("c", 1), toolRound("c", 20*time.Second), apptest.End("c", 3)
	growing := onSocket(apptest.Turn("d", 4))
	sendLog(t, s, turn.Tool("search"), private)
	s.Send(turn, turn.Tool("search"), round[0], round[1], end, growing)
	s.Await(`SELECT closed_by FROM eval.conversations ORDER BY conversation_id`, "end", "idle")
	age(s)
	s.Await(`SELECT count(*) FROM evaluator.parts`, "2")
	s.Send(growing.Tool("late"))
	s.Await(`SELECT max(revision) FROM eval.turns`, "2")
	turns := s.Rows(allTurns)
	age(s)
	s.Await(`SELECT DISTINCT trace_id, count(*) OVER (), (SELECT count(*) FROM evaluator.logs) FROM eval.spans`, growing.TraceID().String()+"|1|0")

	orphan := round[1]
	orphan.Trace, orphan.Parent, orphan.Start = turn.Trace, turn.Name, time.Minute
	for _, remains := range []apptest.Span{orphan, turn.Tool("late"), turn, round[1], round[0], end.Tool("late")} {
		s.Send(remains)
		s.AwaitGrouped()
		s.Expect(allTurns, turns...)
	}
	s.Expect(`SELECT closed_by, revision, turn_count FROM eval.conversations WHERE conversation_id = 'c'`, "end|1|2")

	// A connection that has been quiet for so long may still get a new turn.
	age(s)
	s.Await(`SELECT count(*) FROM eval.spans WHERE name = 'd/4'`, "0")
	s.Send(onSocket(apptest.Turn("d", 5)))
	s.Await(`SELECT input FROM eval.turns WHERE conversation_id = 'd' ORDER BY position`, "Question 4?", "Question 5?")

	age(s)
	s.Await(`SELECT count(*) FROM eval.spans`, "1")
	s.CallAPI(http.MethodDelete, "/conversations/c", "").Has("turns", "2")
	s.Send(privateTool(turn, "later"))
	s.AwaitGrouped()
	inNoTable(t, s, private)
}

func TestTextExpiresThenScores(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: judgetest.Start(t, quoting).Config(judgedBoth + "retention: {spans: 1h, transcripts: 1h, scores: 3h}")})
	turn, round := privateTurn("c", 1), toolRound("c", 20*time.Second)
	goal := func(id string) apptest.Span { return apptest.End(id, 3).With("conversation_goal", "see "+private) }
	s.Send(turn, privateTool(turn, "search"), round[0], round[1], goal("c"), goal("empty"), privateTurn("", 1))
	s.Await(`SELECT count(*), count(*) FILTER (WHERE reason LIKE '%`+private+`%') FROM eval.scores`, "5|4")
	const numbers = `SELECT id, score, passed, trace_id, span_id FROM eval.scores JOIN eval.score_links ON score_id = id ORDER BY 1, position`
	before := s.Rows(numbers)
	labelPrivately(s, "c", turn)

	age(s)
	apptest.Eventually(t, func() error {
		if tables := s.Holding(private); len(tables) > 0 {
			return fmt.Errorf("the text is still in %v", tables)
		}
		return nil
	})
	s.Expect(numbers, before...)
	s.GetAPI("/conversations/c").Has("batches.0.turns.0.[input,flags,tool_calls,scores.0.score,scores.0.reason]", `["",["expired"],[],1,null]`)
	s.GetAPI("/conversations/c/scores").Has("scores.#", "4")

	// The conversation goes on, and its old batch is neither revised nor judged from blanks.
	s.Send(apptest.Turn("c", 4), apptest.End("c", 4))
	s.Await(`SELECT count(*) FROM eval.score_history`, "8")
	s.Expect(`SELECT turn_count, revision FROM eval.conversations ORDER BY started_at`, "2|1", "1|1")

	age(s)
	const left = `SELECT (SELECT count(*) FROM evaluator.scores), (SELECT count(*) FROM evaluator.turns), (SELECT count(*) FROM evaluator.batches),
		(SELECT count(*) FROM evaluator.batch_revisions), (SELECT count(*) FROM evaluator.boundaries), (SELECT count(*) FROM evaluator.links)`
	s.Await(left, "3|1|1|1|1|0")
	age(s)
	s.Await(left, "0|0|0|0|0|0")
}

func TestEvaluationOfExpiredTextIsSkipped(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(judgetest.Call) judgetest.Answer { return judgetest.Answer{Status: http.StatusServiceUnavailable} })
	s := apptest.Serve(t, apptest.Options{Config: judge.Config("retention: {spans: 1s, transcripts: 1s}\nmetrics: [{type: answer_relevance}, {type: coherence}]")})
	s.Send(privateTurn("c", 1), apptest.End("c", 1))
	s.Await(`SELECT status, reason, count(*) FROM eval.scores GROUP BY 1, 2`, "skipped|its transcript expired before it was evaluated|2")
}

func TestAnswerThatOutlivesItsTextKeepsOnlyTheNumber(t *testing.T) {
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
	config := judge.Config("metrics: [{type: answer_relevance}]\n")
	s := apptest.Serve(t, apptest.Options{Config: config})
	s.Send(privateTurn("", 1))
	<-asked
	apptest.Serve(t, apptest.Options{Config: config + "retention: {spans: 1s, transcripts: 1s}", DatabaseURL: s.URL})
	s.Await(`SELECT flags, (SELECT count(*) FROM eval.spans) FROM eval.turns`, "{expired}|0")
	close(release)
	s.Await(`SELECT status, count(*) FROM eval.scores JOIN eval.score_links ON score_id = id GROUP BY 1`, "ok|1")
	inNoTable(t, s, private)
}

func TestRegroupingLeavesFrozenTurns(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "retention: {spans: 1h}"})
	own := func(id string) apptest.Span { return apptest.Turn(id, 1).With("my.reply", "What the user saw") }
	resent, straggled := own("resent"), own("straggled")
	s.Send(resent, resent.Tool("search"), straggled, straggled.Tool("search"))
	age(s)
	s.Await(`SELECT count(*) FROM eval.spans`, "0")
	s.Send(resent, straggled.Tool("late"), own("whole"))
	s.AwaitGrouped()
	s.Stop()

	config := apptest.File(t, "regroup.yaml", "attributes: {output: [my.reply]}\nmetrics: [{type: non_answer}]")
	if out := apptest.Run(t, "backfill", "--regroup", "--settle=0s", "--config", config, "--database-url", s.URL); out.Status != 0 {
		t.Fatalf("%+v", out)
	}
	s.Expect(`SELECT conversation_id, revision, output, jsonb_array_length(tool_calls) FROM eval.turns ORDER BY 1`,
		"resent|1|Answer 1.|1", "straggled|1|Answer 1.|1", "whole|2|What the user saw|0")
}

func TestRetentionKeepsUpOnTwoReplicas(t *testing.T) {
	t.Parallel()
	options := apptest.Options{Config: "retention: {spans: 500ms, transcripts: 500ms}\nmetrics: [{type: turn_count}]"}
	s := apptest.Serve(t, options)
	options.DatabaseURL = s.URL
	other := apptest.Serve(t, options)
	for round := range 4 {
		var spans []apptest.Span
		for c := range 100 {
			spans = append(spans, apptest.Chat(fmt.Sprint(round, "-", c), 2)...)
		}
		[]*apptest.Server{s, other}[round%2].Send(spans...)
	}
	s.Await(`SELECT count(*), (SELECT count(*) FROM eval.spans) FROM eval.turns WHERE 'expired' = ANY(flags)`, "800|0")
	s.Expect(`SELECT count(*), sum(score) FROM eval.score_history`, "400|800")
}
