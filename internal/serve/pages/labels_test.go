package pages_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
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
	b.shows("#agreement", "1.00 (no interval) AUC, from too few labels")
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
	for config, want := range map[string]string{"": "worse than chance", "labels: {helpful: {direction: lower_is_better}}": "1.00 (no interval)"} {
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

func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("(document.querySelector(%q).value = %q, true)", selector, text))
}

func (b *browser) holds(selector, value string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("document.querySelector(%q).value == %q", selector, value))
}

func (s *server) label(labels ...record.Label) {
	s.t.Helper()
	if err := s.Writer.Labels(s.t.Context(), "default", labels...); err != nil {
		s.t.Fatal(err)
	}
}

func TestBrowserLabelFormLosesNoWork(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serve(t, "labels: {csat: {min: 1, max: 5}, intent: {choices: [billing, bug], guidance: Why they wrote}}")
	s.send(apptest.Chat("c", 2)...)
	for i := range 120 {
		s.label(record.Label{ConversationID: "c", Name: "user_annoyed", Value: new(1.0), Author: fmt.Sprint("user ", i)})
	}
	const own = `SELECT name, scope, value, category, comment FROM eval.labels WHERE author LIKE 'guest-%' ORDER BY 1, 2, 3`
	open := chromedp.Navigate(s.url("/conversations/c"))
	b.do(open)
	b.holds("[name=name]", "")
	b.expect(`document.querySelectorAll('#labels li').length == 120 && !document.querySelector('[name=withdraw]')`)

	t.Log("a correction stays with its turn, and keeps its comment")
	b.fill("[name=name]", "solved")
	b.click(`[name=value][value="1"]`)
	b.do(chromedp.SendKeys(chromedp.CSS("[name=root]"), "Turn 2"))
	b.fill("[name=comment]", "wrong order")
	b.click(`[name=value][value="1"]`)
	b.click(`[name=value][value="0"]`)
	s.db.Expect(own, "solved|conversation|1||", "solved|turn|0||wrong order")
	b.shows(".turn:last-child .given", "solved 0")
	b.click(`#labels li:first-child a`)
	b.holds("[name=comment]", "wrong order")
	b.fill("[name=comment]", "")
	b.click(`[name=value][value="0"]`)
	s.db.Expect(own, "solved|conversation|1||", "solved|turn|0||")

	t.Log("a removal can be undone")
	b.click(`#labels li:first-child [name=withdraw]`)
	s.db.Expect(own, "solved|conversation|1||")
	b.click(`[name=restore]`)
	s.db.Expect(own, "solved|conversation|1||", "solved|turn|0||")

	t.Log("a refusal keeps what was typed")
	b.fill("[name=name]", "csat")
	b.fill("[name=comment]", "a long thought")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=rating]"), "9"+kb.Enter))
	b.shows("#labels [role=alert]", "must be from 1 to 5")
	b.shows(".transcript", "Question 1?")
	b.holds("[name=comment]", "a long thought")
	b.click(`[name=answer][value="intent=bug"]`)
	s.db.Expect(own, "intent|conversation||bug|a long thought", "solved|conversation|1||", "solved|turn|0||")

	t.Log("another browser is another reviewer")
	theirs := s.one(`SELECT id FROM eval.labels WHERE name = 'intent'`)
	for form, status := range map[string]int{"withdraw=" + theirs: 403, "name=solved&value=0": 200} {
		response, err := http.Post(s.url("/labels"), "application/x-www-form-urlencoded", strings.NewReader("conversation_id=c&"+form))
		if err != nil || response.Body.Close() != nil || response.StatusCode != status {
			t.Fatalf("%s: got %v, %v", form, response, err)
		}
	}
	s.db.Expect(own, "intent|conversation||bug|a long thought", "solved|conversation|0||", "solved|conversation|1||", "solved|turn|0||")
	s.get("/conversations").says("intent bug", "solved mixed ×2", "user_annoyed 1 ×120")
}

func TestAgreementLooksPastUnmatchedLabels(t *testing.T) {
	t.Parallel()
	s := serve(t, "metrics: [{type: turn_count}]")
	s.send(append(apptest.Chat("a", 1), apptest.Chat("b", 2)...)...)
	s.db.Await(`SELECT count(*) FROM eval.scores`, "2")
	given := []record.Label{{ConversationID: "a", Value: new(0.0)}, {ConversationID: "a", Turn: 1, Value: new(1.0)}, {ConversationID: "b", Value: new(1.0)}}
	for i := range 500 {
		given = append(given, record.Label{ConversationID: fmt.Sprint("unknown", i), Value: new(1.0)})
	}
	for i := range given {
		given[i].Name = "solved"
	}
	s.label(given...)
	s.get("/agreement").says("Left out: 500 labels", "Too few labels to rely on: 1 good and 1 bad", "AUC").omits("has a score yet")
}
