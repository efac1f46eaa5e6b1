package pages_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/browsertest"
)

type browser struct {
	ctx context.Context
	t   *testing.T
}

func openBrowser(t *testing.T) *browser {
	t.Helper()
	return &browser{browsertest.Open(t), t}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// follow waits for the page that the steps lead to.
func (b *browser) follow(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if response, err := chromedp.RunResponse(b.ctx, steps...); err != nil || response.Status != 200 {
		b.t.Fatalf("got %+v, %v", response, err)
	}
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("document.querySelector(%q) != null", selector))
	b.follow(chromedp.Click(chromedp.CSS(selector)))
}

// expect waits until the expression is true.
func (b *browser) expect(expression string) {
	b.t.Helper()
	apptest.Eventually(b.t, func() error {
		if ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](expression, chromedp.EvalAwaitPromise)); !ok {
			at, _ := chromedp.Run(b.ctx, chromedp.Location())
			return fmt.Errorf("at %s, not true: %s (%w)", at, expression, err)
		}
		return nil
	})
}

// shows waits until the text is visible in the first element of the selector.
func (b *browser) shows(selector, text string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("document.querySelector(%q).innerText.includes(%q)", selector, text))
}

func TestBrowserWalksFromADropToItsSpan(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serveDemo(t, "trace_url: https://traces.example/{trace_id}")
	b.do(chromedp.Navigate(s.url("/")))
	b.shows("header", "Sample data")
	b.expect(`document.querySelector('tr:has(a[href*="metric=user_frustration"][href*="1.5.0"]) .change.worse') != null`)

	step := s.one(`SELECT to_char(date_bin('6 hours', started_at, 'epoch') AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24')
		FROM eval.conversations WHERE conversation_id = 'frustrated-user'`)
	b.click(`.chart a[href*="metric=user_frustration"][href*="from=` + step + `"] circle`)
	b.shows(".threads tbody tr", "I was charged twice")
	b.click(".opening")
	b.shows(".transcript", "YOU ARE NOT LISTENING")
	b.click("#conversation-scores li:last-child .pill.failed")
	b.shows("h1", "user_frustration")
	b.shows(".turn:last-child mark", "This is useless")
	b.click(".spans li:last-child a")
	b.shows("#attributes", "YOU ARE NOT LISTENING")
	b.expect(`document.querySelector('a[target]').href == 'https://traces.example/' + location.pathname.split('/')[2]`)
	b.click(".tree a:last-child")
	b.shows("#attributes", "sample-model")

	// The same start, by keyboard.
	b.do(chromedp.Navigate(s.url("/")), chromedp.Focus(chromedp.CSS(".metric h2 a")))
	b.follow(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.ArrowLeft + kb.Enter))
	b.expect(`location.search.includes('from=') && location.search.includes('metric=coherence')`)
	b.follow(chromedp.SendKeys(chromedp.CSS("[name=q]"), "order"+kb.Enter))
	b.expect(`location.search.includes('q=order') && location.search.includes('from=') && !location.search.includes('id=')`)
}

func TestBrowserShowsMarkupAsText(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	const markup = `"'></title><script>window.ran=1</script><img id=planted src=x onerror="window.ran=1">`
	s := serve(t, "")
	turn := apptest.Turn(markup, 1).With("input.value", markup).With("output.value", "I cannot help with that. "+markup).With(markup, markup)
	traces := apptest.Traces(turn, turn.Tool(markup), apptest.End(markup, 1).With("conversation_goal", markup))
	traces.ResourceSpans().At(0).Resource().Attributes().PutStr("service.name", markup)
	s.export(traces)
	s.db.Await(`SELECT state FROM eval.conversations`, "closed")

	inert := func(selector string) {
		t.Helper()
		b.shows(selector, markup)
		b.expect(`!window.ran && !document.getElementById('planted') && document.scripts.length == 1`)
	}
	b.do(chromedp.Navigate(s.url("/status")))
	inert("table")
	b.click(".brand")
	inert(".release")
	b.click(".tiles a")
	inert(".opening")
	b.click(".opening")
	inert("h1")
	inert(".bubble.user")
	b.click(".turn .pill")
	inert(".bubble.assistant")
	b.click(".spans a")
	inert("#attributes")

	// Were a script ever to get in, the policy would not run it.
	b.expect(`(document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'})), !window.ran)`)
}

func TestBrowserFoldsALongConversation(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serve(t, "")
	chat := apptest.Chat("c", 9)
	s.send(append(chat, chat[0].Tool("lookup").With("gen_ai.tool.call.result", "in stock"))...)
	const middleHidden = `!document.body.innerText.includes('Question 5?')`
	id := s.one(`SELECT id FROM eval.turns WHERE position = 5`)

	b.do(chromedp.Navigate(s.url("/conversations/c")))
	for _, text := range []string{"Question 1?", "See 5 more turns", "Question 9?"} {
		b.shows(".transcript", text)
	}
	b.expect(middleHidden + ` && !document.body.innerText.includes('in stock')`)
	b.do(chromedp.Click(chromedp.CSS(".extra summary")), chromedp.Click(chromedp.CSS(".fold > summary")))
	b.shows(".transcript", "in stock")
	b.shows(".transcript", "Question 5?")

	for _, link := range []string{"#turn-" + id, "?turn=" + id} {
		b.do(chromedp.Navigate(s.url("/status")), chromedp.Navigate(s.url("/conversations/c"+link)))
		b.shows(".transcript", "Question 5?")
	}
}

func TestBrowserShowsAGreetingFirst(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serve(t, "")
	s.send(apptest.Turn("c", 1).With("output.value", "Welcome.\n\nAnswer 1.").With("conversation_messages",
		`[{"role":"assistant","content":"Welcome."},{"role":"user","content":"Question 1?"},{"role":"assistant","content":"Answer 1."}]`))
	for _, path := range []string{"/conversations/c", "/turns/" + s.one(`SELECT id FROM eval.turns`), "/scores/" + s.one(`SELECT id FROM eval.scores`)} {
		b.do(chromedp.Navigate(s.url(path)))
		b.expect(`[...document.querySelectorAll('.bubble')].sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
			.map(e => e.textContent).join('|') == 'Assistant: Welcome.|User: Question 1?|Assistant: Answer 1.'`)
	}
}

func TestBrowserRefreshesTheFirstPage(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serve(t, "")
	b.do(chromedp.Navigate(s.url("/")))
	b.shows("h1", "No conversations yet")
	s.send(apptest.Turn("c", 1))
	b.expect(`refresh().then(() => document.querySelector('h1').innerText == 'Overview')`)

	// A menu that Escape has closed keeps the focus.
	b.do(chromedp.Focus(chromedp.CSS("[name=range]")), chromedp.KeyEvent(kb.Escape))
	s.send(apptest.Turn("c", 2))
	b.expect(`refresh().then(() => /Turns\s+2/.test(document.querySelector('.tiles').innerText) && document.activeElement.name == 'range')`)
	if err := s.Stop(); err != nil {
		t.Fatal(err)
	}
	b.expect(`refresh().then(() => document.body.innerText.includes('out of date'))`)
}

// With SCREENSHOTS set to a directory, this also leaves a picture of each page there.
func TestBrowserFitsEveryPage(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	hook := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(hook.Close)
	s := serveDemo(t, fmt.Sprintf("trace_url: https://traces.example/{trace_id}\nalerts: [{name: frustration, metric: user_frustration, webhook: %q}]", hook.URL))
	long := strings.Repeat("unbroken", 40)
	first := reply(long, 1, long)
	s.send(first, first.Tool(long), apptest.End(long, 1), apptest.Turn(long, 2))
	s.labelAll()
	queue := s.queue("label=helpful")
	s.db.Rows(`
		WITH fired AS (
			INSERT INTO evaluator.alerts (project, rule, subject, number, kind, since, change) VALUES ('default', 'frustration', '` + long + `', 0, 'rise', now(),
				'{"metric": "user_frustration", "base": 0.057, "candidate": 0.095, "candidate_n": 2000, "segment": {"tool": "` + long + `"}}') RETURNING id)
		INSERT INTO evaluator.alert_messages (alert, status, route, attempts, error)
		SELECT id, 'firing', 'frustration webhook', 3, 'the receiver answered HTTP 503 Service Unavailable' FROM fired`)
	for name, url := range map[string]string{
		"overview": s.url("/?app=sample-support-bot"), "conversations": s.url("/conversations"), "status": s.url("/status"),
		"conversation": s.url("/conversations/frustrated-user"), "problem": s.url("/conversations/unknown"),
		"long-words": s.url("/conversations/" + long + "?turn=" + s.one(`SELECT id FROM eval.turns WHERE output = '`+long+`'`)),
		"turn":       s.url("/turns/" + s.one(`SELECT id FROM eval.turns WHERE conversation_id = 'failed-turn' AND position = 1`)),
		"score":      s.url("/scores/" + s.one(`SELECT id FROM eval.scores WHERE conversation_id = 'frustrated-user' AND metric = 'user_frustration'`)),
		"trace":      s.url("/traces/" + s.one(`SELECT trace_id FROM eval.turns WHERE conversation_id = 'order-status' AND position = 1`)),
		"compare":    s.url("/compare"), "breakdown": s.url("/?by=language"),
		"welcome": serve(t, "").url("/"), "agreement": s.url("/agreement"),
		"queues": s.url("/review"), "review": s.url(queue), "alerts": s.url("/alerts"), "topics": s.url("/topics"),
	} {
		b.do(chromedp.Navigate(url))
		if name == "overview" {
			b.do(chromedp.EmulateViewport(1280, 900))
			b.expect(`[...document.querySelectorAll('.metric .context')].every(name => name.scrollWidth <= name.clientWidth)`)
		}
		for _, width := range []int64{1360, 375} {
			b.do(chromedp.EmulateViewport(width, 900))
			b.expect(fmt.Sprintf("innerWidth == %d && document.documentElement.scrollWidth <= innerWidth", width))
			b.expect(`[...document.querySelectorAll('.agreements, .comparison table, .rules')].every(t => t.scrollWidth <= t.parentNode.clientWidth)`)
			b.expect(`[...document.querySelectorAll('.topics [open] button')].every(b => b.getBoundingClientRect().right <= innerWidth)`)
			if directory := os.Getenv("SCREENSHOTS"); directory != "" {
				for _, scheme := range []string{"light", "dark"} {
					b.photograph(scheme, filepath.Join(directory, fmt.Sprintf("%s-%s-%d.png", name, scheme, width)))
				}
			}
		}
	}
}

func (b *browser) photograph(scheme, file string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	picture, shotErr := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err := cmp.Or(err, shotErr, os.WriteFile(file, picture, 0o644)); err != nil {
		b.t.Fatal(err)
	}
}
