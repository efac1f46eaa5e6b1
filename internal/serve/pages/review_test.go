package pages_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/files/history"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/review"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// importChats imports n chats, of which every fifth is refused.
func (s *server) importChats(n int) {
	s.t.Helper()
	var file strings.Builder
	for i := range n {
		answer := "It left our store today."
		if i%5 == 0 {
			answer = "I'm sorry, I can't help with that."
		}
		fmt.Fprintf(&file, `{"conversation_id": "c%02d", "messages": [{"role": "user", "content": "Where is order %[1]d?"}, {"role": "assistant", "content": %q}]}`+"\n", i, answer)
	}
	request := history.Import{Paths: []string{apptest.File(s.t, "chats.jsonl", file.String())}, App: "shop", Fault: func(err error) { s.t.Error(err) }}
	command, err := app.NewPipeline(s.Config, s.Store, s.Logger) // the server's own is running already
	if err == nil {
		runner := command.History("default")
		runner.Patience = apptest.Patience
		_, err = runner.Import(s.t.Context(), request)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// plan posts the form for a new queue, and returns the status and the path that it leads to.
func (s *server) plan(form string) (int, string) {
	s.t.Helper()
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Post(s.url("/review"), "application/x-www-form-urlencoded", strings.NewReader(form))
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header.Get("Location")
}

func (s *server) queue(form string) string {
	s.t.Helper()
	status, path := s.plan(form)
	if status != http.StatusSeeOther {
		s.t.Fatalf("%s: got %d", form, status)
	}
	return path
}

// press presses one key, and waits for the page that it leads to.
func (b *browser) press(key string) {
	b.t.Helper()
	b.follow(chromedp.KeyEvent(key))
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).innerText", selector)))
	if err != nil {
		b.t.Fatal(err)
	}
	return text
}

// rightKey answers whether the chat on the page was solved.
func (b *browser) rightKey() string {
	if strings.Contains(b.text(".transcript"), "can't help") {
		return "n"
	}
	return "y"
}

func TestBrowserTwoReviewersWorkThroughFiftyChats(t *testing.T) {
	t.Parallel()
	ada, bo := openBrowser(t), openBrowser(t)
	s := serve(t, judgetest.Start(t, judgetest.Agreeable).Config(`
metrics: [{type: non_answer}, {type: coherence}]
labels: {solved: {type: yes_no, guidance: Did they get what they came for?}, csat: {type: scale}}`))
	s.importChats(50)
	for name, b := range map[string]*browser{"Ada": ada, "Bo": bo} {
		b.do(chromedp.Navigate(s.url("/review")))
		b.follow(chromedp.SendKeys(chromedp.CSS("#who input"), name+kb.Enter))
	}
	ada.do(chromedp.Navigate(s.url("/conversations?app=shop")))
	ada.click(`a[href^="/review?"]`)
	ada.follow(chromedp.SendKeys(chromedp.CSS("[name=label]"), "solved"+kb.Enter))
	bo.do(chromedp.Navigate(s.url("/review")))
	bo.click(".queues a")
	ada.shows("#answer", "Did they get what they came for?")
	ada.expect(`!document.querySelector('.pill') && !document.body.innerHTML.includes('coherence')`)

	for range 25 {
		for _, b := range []*browser{ada, bo} {
			b.press(b.rightKey())
		}
	}
	bo.shows("main", "The queue is done")
	bo.shows("#previous", "coherence")
	s.db.Expect(`SELECT author, count(*), min(chance), min(chosen_by) FROM eval.labels GROUP BY 1 ORDER BY 1`, "Ada|25|1|random", "Bo|25|1|random")
	s.db.Expect(`SELECT count(DISTINCT conversation_id), sum(value) FROM eval.labels`, "50|40")
	s.get("/agreement").says("non_answer 1.00 (no interval) AUC 50", "coherence 0.50")

	t.Log("with overlap both get the same, and can comment, skip, go back and resume")
	queue := s.url(s.queue("label=csat&size=3&overlap=2"))
	ada.do(chromedp.Navigate(queue))
	first := ada.text(".transcript .user")
	ada.do(chromedp.KeyEvent("c"))
	ada.fill(":focus[name=comment]", "") // the driver types a key's character even where the page took the key
	ada.do(chromedp.KeyEvent("so so 1" + kb.Enter))
	ada.press("2")
	ada.press("s")
	third := ada.text(".transcript .user")
	ada.do(chromedp.Navigate(s.url("/")), chromedp.Navigate(queue))
	ada.shows(".transcript .user", third)
	ada.shows("#progress", "1 of 6 answers, 1 yours, 1 skipped")
	ada.press("b")
	ada.shows("#scores", "Hidden until you answer")
	ada.press(kb.ArrowLeft)
	ada.shows("#scores", "coherence")
	ada.press("1")
	ada.press("4")
	ada.click(".empty a")
	ada.press("5")
	bo.do(chromedp.Navigate(queue))
	bo.shows(".transcript .user", first)
	for _, key := range "354" {
		bo.press(string(key))
	}
	s.db.Expect(`SELECT position, author, value, comment, l.chance FROM eval.labels l JOIN eval.review_items i ON (label, i.conversation_id) = (name, l.conversation_id)
		WHERE name = 'csat' ORDER BY 1, 2`, "1|Ada|1|so so 1|0.06", "1|Bo|3||0.06", "2|Ada|5||0.06", "2|Bo|5||0.06", "3|Ada|4||0.06", "3|Bo|4||0.06")
	bo.click(`.empty a[href^="/agreement"]`)
	bo.shows("#reviewers", "on 2 of 3 that several")
	bo.shows("#reviewers", "Ada: 1, Bo: 3")
}

func TestWaysToChoose(t *testing.T) {
	t.Parallel()
	s := serve(t, `metrics: [{type: non_answer}, {type: turn_count},
  {type: expression, name: not_seven, expr: 'inputs[0] contains " 7?" ? 0.2 : 1', threshold: 0.5, direction: higher_is_better}]`)
	s.importChats(10)
	for form, want := range map[string]string{
		"chosen_by=worst&metric=non_answer&size=2":                 "c00 c05|10|1",
		"chosen_by=worst&metric=not_seven&size=1":                  "c07|10|1",
		"chosen_by=disagreement&first=non_answer&second=not_seven": "c00 c05 c07|3|1",
		"q=sorry": "c00 c05|2|1",
	} {
		s.db.Expect(`SELECT string_agg(conversation_id, ' ' ORDER BY conversation_id), min(population), min(chance) FROM eval.review_items
			WHERE '/review/' || queue_id = '`+s.queue("label=solved&"+form)+`'`, want)
	}
	for _, form := range []string{"size=0", "overlap=x", "app=none", "chosen_by=best", "chosen_by=disagreement&first=non_answer", "chosen_by=worst&metric=turn_count", "range=1y"} {
		if status, _ := s.plan("label=solved&" + form); status != http.StatusBadRequest {
			t.Errorf("%s: got %d", form, status)
		}
	}

	t.Log("reviewers who come at once get different items, and one that is left open is handed on")
	store, queue := review.Store{Pool: inner.Of(s.Store), Project: "default"}, strings.TrimPrefix(s.queue("label=solved&size=4"), "/review/")
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			if _, err := store.Next(t.Context(), queue, fmt.Sprint(i)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	s.db.Expect(`SELECT count(*), count(DISTINCT position) FROM evaluator.review_claims`, "4|4")
	s.db.Rows(`UPDATE evaluator.review_claims SET seen_at = now() - interval '1 hour' WHERE position = 3`)
	for project, want := range map[string]int{"default": 3, "other": 0} {
		if got, err := (review.Store{Pool: store.Pool, Project: project}).Next(t.Context(), queue, "late"); got != want || err != nil {
			t.Errorf("in %s: got %d, %v", project, got, err)
		}
	}
}
