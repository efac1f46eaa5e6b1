package pages_test

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// front is a load balancer, which may change its replica or sign a person in.
type front struct {
	*httptest.Server
	replica atomic.Pointer[server]
	groups  atomic.Pointer[string]
}

func frontOf(t *testing.T, s *server) *front {
	f := &front{}
	f.replica.Store(s)
	f.Server = httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(proxied *httputil.ProxyRequest) {
		r := proxied.Out
		r.URL.Scheme, r.URL.Host = "http", f.replica.Load().Addresses.Web
		if groups := f.groups.Load(); groups != nil {
			r.SetBasicAuth("", "proxy-0123456789")
			r.Header.Set("X-Forwarded-User", "ann.lee@example.com")
			r.Header.Set("X-Forwarded-Groups", *groups)
		}
	}})
	t.Cleanup(f.Close)
	return f
}

// fill stores a conversation "c" in a project, whose bot names it.
func (s *server) fill(project string) {
	s.t.Helper()
	if err := s.Writer.Traces(s.t.Context(), project, apptest.Traces(apptest.Turn("c", 1).With("output.value", "Welcome to "+project))); err != nil {
		s.t.Fatal(err)
	}
	s.db.AwaitGrouped()
}

// leave waits for the page that the steps lead to, and checks its status.
func (b *browser) leave(status int64, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if response, err := chromedp.RunResponse(b.ctx, steps...); err != nil || response.Status != status {
		b.t.Fatalf("got %+v, %v", response, err)
	}
}

func (b *browser) signIn(status int64, token string) {
	b.t.Helper()
	b.leave(status, chromedp.SendKeys(chromedp.CSS("[name=token]"), token+kb.Enter))
}

// fits checks the page narrow and wide and, with SCREENSHOTS, pictures it.
func (b *browser) fits(name string) {
	b.t.Helper()
	for _, width := range []int64{375, 1360} {
		b.do(chromedp.EmulateViewport(width, 600))
		b.expect(fmt.Sprintf("innerWidth == %d && document.documentElement.scrollWidth <= innerWidth", width))
		if directory := os.Getenv("SCREENSHOTS"); directory != "" {
			for _, scheme := range []string{"light", "dark"} {
				b.photograph(scheme, filepath.Join(directory, fmt.Sprintf("%s-%s-%d.png", name, scheme, width)))
			}
		}
	}
}

func TestBrowserSignsInAndOut(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	const kept = "tokens:\n- {token: ingest-0123456789, project: shop, rights: [ingest]}\n- {token: admin-0123456789, project: shop, rights: [admin]}\n"
	s := serve(t, kept+"- {token: read-0123456789ab, project: shop, rights: [read]}")
	s.fill("shop")
	f := frontOf(t, s)

	b.leave(401, chromedp.Navigate(f.URL+"/conversations/c#labels"))
	b.shows("h1", "Sign in")
	b.fits("sign-in")
	b.signIn(401, "mistyped")
	b.signIn(403, "ingest-0123456789")
	b.shows("main", "Your token has only ingest. Sign in with one that has read or admin.")
	b.fits("missing-right")
	b.signIn(200, "read-0123456789ab")
	b.shows(".transcript", "Welcome to shop")
	b.expect(`location.hash == '#labels' && document.cookie == ''`)

	b.click(".brand")
	f.replica.Store(serveFrom(t, s.Config.DatabaseURL, kept))
	b.expect(`refresh().then(() => document.querySelector('.stale').innerText.startsWith('Your token was removed, so'))`)
	b.fits("token-removed")
	b.leave(401, chromedp.Click(chromedp.CSS(".stale a")))
	b.shows("h1", "Your token was removed")
	b.signIn(200, "admin-0123456789")
	b.shows("h1", "Overview")

	b.click(".account button")
	b.shows("h1", "You are signed out")
	b.leave(401, chromedp.Navigate(f.URL+"/status"))

	// A bookmark that holds the token.
	b.do(chromedp.Navigate(strings.Replace(f.URL, "//", "//any:admin-0123456789@", 1) + "/conversations/c"))
	b.shows(".transcript", "Welcome to shop")
	b.click(".account button")
	b.shows("h1", "You are signed out")
}

func TestBrowserKeepsAPersonInTheirProject(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serve(t, `tokens: [{token: proxy-0123456789, proxy: {sign_out_url: /oauth2/sign_out, grants: [
		{group: sales-team, project: sales, rights: [read]}, {group: support-team, project: support, rights: [read, label]}]}}]`)
	s.fill("sales")
	s.fill("support")
	f := frontOf(t, s)

	f.groups.Store(new("staff,interns"))
	b.leave(403, chromedp.Navigate(f.URL))
	b.shows(".facts", "staff, interns")
	b.expect(`!document.querySelector('form, nav')`)
	b.fits("no-grant")

	f.groups.Store(new("sales-team,support-team"))
	b.do(chromedp.Navigate(f.URL + "/conversations"))
	b.shows(".account", "Project sales")
	b.do(chromedp.Click(chromedp.CSS(".account summary")))
	b.click(".account li:last-child a")
	b.click(".opening")
	b.shows(".transcript", "Welcome to support")
	b.expect(`location.search.includes('project=support') && !document.querySelector('[name=author]')`)
	b.click(".labelling button[value='1']")
	s.db.Expect(`SELECT project, author FROM eval.labels`, "support|ann.lee@example.com")
	b.do(chromedp.Click(chromedp.CSS(".account summary")))
	b.fits("person")

	b.click(".brand")
	f.groups.Store(new("sales-team"))
	b.expect(`refresh().then(() => document.querySelector('.stale').innerText.startsWith("This is another project's page"))`)
}
