package pages_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// labelAll calls every conversation helpful or not, by its number of turns.
func (s *server) labelAll() {
	s.db.Rows(`INSERT INTO evaluator.labels (id, project, conversation_id, batch_id, name, value)
		SELECT gen_random_uuid(), project, conversation_id, batch_id, 'helpful', (turn_count < 4)::int FROM eval.conversations`)
}

func TestBrowserLabelsAConversation(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serve(t, "metrics: [{type: non_answer}]")
	s.send(append(apptest.Chat("a/good", 2), reply("bad", 1, "I'm sorry, I can't help with that."), apptest.End("bad", 1))...)
	s.db.Await(`SELECT count(*) FROM eval.scores`, "3")
	b.do(chromedp.Navigate(s.url("/agreement")))
	b.shows("main", "No labels yet")

	b.do(chromedp.Navigate(s.url("/conversations/bad")), chromedp.SendKeys(chromedp.CSS("[name=comment]"), "<b>rude</b>"))
	b.do(chromedp.SendKeys(chromedp.CSS("[name=author]"), "Ada"+kb.Enter))
	b.expect(`document.activeElement.name == 'rating'`)
	b.click(`[name=value][value="0"]`)
	b.shows("#labels .results", "<b>rude</b>")
	b.do(chromedp.Navigate(s.url("/conversations/?id=a/good")))
	b.click(`[name=value][value="1"]`)
	b.shows("#labels .results", "Ada")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=root]"), "Turn 2"), chromedp.SendKeys(chromedp.CSS("[name=name]"), kb.End+"ness"))
	b.follow(chromedp.SendKeys(chromedp.CSS("[name=rating]"), "4.5"+kb.Enter))
	b.shows("#labels .results", "turn 2")
	const stored = `SELECT l.conversation_id, position, name, value FROM eval.labels l LEFT JOIN eval.turns t ON t.id = turn_id ORDER BY 1, 3`
	s.db.Expect(stored, "a/good||helpful|1", "a/good|2|helpfulness|4.5", "bad||helpful|0")
	b.click(`[aria-label="Remove helpfulness"]`)
	s.db.Expect(stored, "a/good||helpful|1", "bad||helpful|0")

	b.do(chromedp.Navigate(s.url("/")))
	b.shows("#agreement", "1.00 (1.00 to 1.00) AUC")
}

func TestBrowserLabelsATurnWithoutAConversation(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serve(t, "metrics: [{type: non_answer}]")
	s.send(apptest.Turn("", 1))
	s.db.Await(`SELECT count(*) FROM eval.scores`, "1")
	id := s.one(`SELECT id FROM eval.turns WHERE conversation_id IS NULL`)

	b.do(chromedp.Navigate(s.url("/turns/" + id)))
	b.click(`[name=value][value="0"]`)
	b.shows("#labels .results", "this turn")
	s.db.Expect(`SELECT turn_id, name, value FROM eval.labels`, id+"|helpful|0")
	b.click(`[aria-label="Remove helpful"]`)
	b.shows("h1", "A turn without a conversation")
	s.db.Expect(`SELECT count(*) FROM eval.labels`, "0")
}

func TestAgreementFollowsTheLabelsDirection(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{"": "worse than chance", "labels: {helpful: {direction: lower_is_better}}": "1.00 (1.00 to 1.00)"} {
		s := serve(t, "metrics: [{type: non_answer}]\n"+config)
		s.send(append(apptest.Chat("long", 4), reply("short", 1, "I'm sorry, I can't help with that."))...)
		s.db.Await(`SELECT count(*) FROM eval.scores`, "5")
		s.labelAll()
		// The label last given is about nothing that is stored.
		s.db.Rows(`INSERT INTO evaluator.labels (id, project, conversation_id, name, value) VALUES (gen_random_uuid(), 'default', 'unknown', 'early', 1)`)
		s.get("/agreement").says(want, "Good label 0.5 or")
		s.get("/").says("latest “helpful” labels")
		s.getStatus("/agreement?label=other", 404)
	}
}
