package pages_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

func TestBatchesAndRevisions(t *testing.T) {
	t.Parallel()
	s := serve(t, "metrics: [{type: turn_count}]")
	s.send(apptest.Turn("c", 1), apptest.Turn("c", 3), apptest.End("c", 3))
	s.db.Await(`SELECT revision FROM eval.conversations`, "1")
	s.send(apptest.Turn("c", 2), apptest.Turn("c", 4))
	s.db.Await(`SELECT revision, state FROM eval.conversations ORDER BY started_at`, "2|closed", "0|open")

	latest := s.get("/conversations/c").says("Question 4?", "These come when the batch closes", "All 2 batches Turns 4 Latency 4.0 s").omits("Question 1?")
	first := s.get(latest.find(`Batch</span><a href="([^"]+)`)[0]).says("Question 2?", "turn_count 3.00", "Turns 3 Latency 3.0 s").omits("Question 4?", "It has changed")
	earlier := s.get(first.find(`Revision</span><a href="([^"]+)`)[0]).says("Question 3?", "turn_count 2.00", "It has changed").omits("Question 2?")
	s.get(earlier.find(`href="(/scores/[^"]+)`)[0]).says("This result is history", "Question 3?", "Current · revision 2").omits("Question 2?")

	// A turn's link finds its batch.
	s.get("/conversations/c?turn=" + s.one(`SELECT id FROM eval.turns WHERE input = 'Question 2?'`)).says("Question 2?")
}

func TestARevisedTurnKeepsWhatWasJudged(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	turn := apptest.Turn("c", 1)
	s.send(turn)
	s.send(turn.Tool("late_lookup"))
	id := s.one(`SELECT id FROM eval.turns WHERE revision = 2`)
	s.get("/turns/" + id).says("late_lookup")
	s.get("/turns/" + id + "?revision=1").says("have changed or replaced").omits("late_lookup")
	s.get("/scores/" + s.one(`SELECT id FROM eval.score_history WHERE revision = 1`)).says("Answer 1.").omits("late_lookup")
}

func TestFlagsOfDoubtAreExplained(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.send(apptest.Turn("c", 1))
	s.db.Rows(`UPDATE evaluator.turns SET flags = '{guessed_reply,no_reply}'`)
	s.get("/conversations/c").says("guessed_reply The reply may not be what the user saw", "no_reply The turn did not fail")
}

func TestAnyIDHasAnAddress(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	ids := []string{"..", "a/../b", `a\b`, "a b+c", "50%25?x=1#y", "日本語", `"><b>`, "javascript:alert(1)"}
	for _, id := range ids {
		s.send(reply(id, 1, "reply in "+id))
	}
	for _, id := range ids {
		link := s.get("/conversations?id=" + url.QueryEscape(id)).find(`class="opening" href="([^"]+)`)
		s.get(link[0]).says("reply in " + id)
	}
}

func TestPagesOutliveWhatWasRemoved(t *testing.T) {
	t.Parallel()
	s := serve(t, "trace_url: https://traces.example/{trace_id}#{span_id}")
	chat := apptest.Chat("c", 3)
	chat[2] = chat[2].With("input.value", "This is useless.")
	s.send(chat...)
	s.db.Await(`SELECT state FROM eval.conversations`, "closed")
	score := "/scores/" + s.one(`SELECT id FROM eval.scores WHERE metric = 'user_frustration'`)
	span := s.get(score).find(`href="(/traces/[^"]+)`)[0]

	s.db.Rows(`DELETE FROM evaluator.bodies`)
	gone := s.getStatus(span, http.StatusNotFound).says("No spans of this trace are stored")
	if got, want := gone.find(`href="(https:[^"]+)`), "https://traces.example/"+chat[0].TraceID().String()+"#"+chat[0].SpanID().String(); !slices.Equal(got, []string{want}) {
		t.Errorf("the viewer is at %v, want %s", got, want)
	}

	s.db.Rows(`DELETE FROM evaluator.turns WHERE position = 1`)
	if marks := s.get(score).says("No longer stored: 1 turn").find(`<mark[^>]*>([^<]*)`); !slices.Equal(marks, []string{"This is useless"}) {
		t.Errorf("highlighted %q", marks)
	}
	s.db.Rows(`UPDATE evaluator.turns SET input = '', output = ''`)
	s.db.Rows(`UPDATE evaluator.scores SET reason = NULL, details = NULL, links = NULL`)
	s.get("/conversations/c").says("No text is stored")
	for _, table := range []string{"turns", "batch_revisions", "batches"} {
		s.db.Rows(`DELETE FROM evaluator.` + table)
		s.get(score).says("The transcript is no longer stored").omits("useless")
		s.get("/conversations?sort=worst").says("user_frustration").omits("useless")
		s.get("/").says("user_frustration")
		s.get("/status")
	}
	s.getStatus("/conversations/c", http.StatusNotFound).says("is no longer stored")
}

func TestJudgesSpendAndErrors(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if strings.Contains(call.Prompt, "Question 2?") {
			return judgetest.Error(http.StatusBadRequest, "refused", "<i>not this one</i>")
		}
		answer := judgetest.Agreeable(call)
		answer.InputTokens, answer.OutputTokens = 1000, 500
		return answer
	})
	s := serve(t, "metrics: [{type: answer_relevance}]\njudges: {default: {model: test-judge, prices: {input: 1, output: 2}, base_url: '"+judge.URL+"'}}")
	s.send(apptest.Chat("c", 2)...)
	s.db.Await(`SELECT status FROM eval.scores ORDER BY 1`, "error", "ok")

	s.get("/").says("Judge spend $0.0020 1,500 tokens", "support 1.0 0% 0% to 79.3% 1.00 1 0 1")
	s.get("/conversations?show=error").says("answer_relevance error")
	s.get("/scores/"+s.one(`SELECT id FROM eval.scores WHERE status = 'ok'`)).says("Judge test-judge", "1,000 in, 500 out")
	status := s.get("/status").says("evaluation_failed answer_relevance", "<i>not this one</i>")
	s.get(status.find(`href="(/scores/[^"]+)`)[0]).says("error", "<i>not this one</i>", "Question 2?")
}

func TestSpansInACycleAreShown(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	first := apptest.Span{Trace: "t", Name: "hen", Parent: "egg"}
	s.send(first, apptest.Span{Trace: "t", Name: "egg", Parent: "hen"}, apptest.Span{Trace: "t", Name: "orphan", Parent: "lost"})
	s.get("/traces/"+first.TraceID().String()).says("hen 1.0 s", "egg 1.0 s", "orphan 1.0 s")
	s.get("/traces/"+first.TraceID().String()+"?span=00ff").says("Span 00ff is not stored", "orphan")
}
