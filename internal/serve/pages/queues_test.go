package pages_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestBrowserMakesAQueueOfWhatTheListShowed(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serve(t, "dimensions: {tenant: app.tenant}\n"+length)
	for i, tenant := range []string{"acme", "acme", "acme", "globex"} {
		span := reply(fmt.Sprint("c", i), 1, "ok").With("app.tenant", tenant)
		if i == 0 {
			span.Start -= 72 * time.Hour
		}
		s.send(span)
	}
	since := apptest.Epoch.Add(-3 * time.Hour).UTC().Format(time.RFC3339)
	for _, when := range []string{"range=24h", "from=" + since} {
		b.do(chromedp.Navigate(s.url("/conversations?tenant=acme&" + when)))
		b.click(`a[href^="/review?"]`)
		b.do(chromedp.SendKeys(chromedp.CSS(`input[name=label]`), "helpful"))
		b.click(".plan button")
	}
	s.db.Expect(`SELECT population FROM evaluator.review_queues`, "2", "2")
	// A queue outlives an erasure, so it keeps no value that may be a person's.
	s.db.Expect(`SELECT count(*) FROM evaluator.review_queues q WHERE q::text LIKE '%acme%'`, "0")
}

func (s *server) answerAll(queue string, items int) {
	s.t.Helper()
	for i := range items {
		response, err := http.PostForm(s.url(fmt.Sprint(queue, "/", i+1)), url.Values{"author": {"model-labelled"}, "value": {fmt.Sprint(i%3 > 0)}})
		if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
			s.t.Fatal(response, err)
		}
	}
}

func TestAQueueOfOneTenantCorrectsNoRateOfAll(t *testing.T) {
	t.Parallel()
	s := serve(t, "dimensions: {tenant: app.tenant}\n"+length)
	var spans []apptest.Span
	for i := range 60 {
		spans = append(spans, apptest.Chat(fmt.Sprint("c", i), 1)...)
		spans[2*i] = spans[2*i].With("app.tenant", fmt.Sprint("t", i%2))
	}
	s.send(spans...)
	s.db.Await(`SELECT count(*) FROM eval.conversations WHERE state = 'closed'`, "60")
	s.answerAll(s.queue("label=helpful&size=30&tenant=t0"), 30)
	s.get("/").omits("Corrected")
	s.answerAll(s.queue("label=solved&size=30"), 30)
	s.get("/").says("Corrected")
}

func TestANewQueueAsksForTheOnlyLabel(t *testing.T) {
	t.Parallel()
	for declared, want := range map[string]string{"{solved: {}}": "solved", "{solved: {}, polite: {}}": ""} {
		if got := serve(t, "labels: "+declared).get("/review").find(`name="label" value="([^"]*)"`); len(got) != 1 || got[0] != want {
			t.Errorf("%s: the form asks for %q", declared, got)
		}
	}
}
