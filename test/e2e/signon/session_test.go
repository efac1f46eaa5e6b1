package signon

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

const (
	otherTokens = `
tokens:
  - {token: ingest-0123456789, project: north, rights: [ingest]}
  - {token: south-0123456789, project: south, rights: [read]}
  - {token: monitor-0123456789, rights: [monitor]}
  - {token: proxy-0123456789, proxy: {grants: [{group: "*", rights: [admin]}]}}
`
	allTokens = otherTokens + "  - {token: north-0123456789, project: north, rights: [read, label]}\n"
	signIn    = "POST /sign-in token=north-0123456789"
)

func basic(token string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte("any:"+token))
}

func TestASessionLastsUntilItIsEnded(t *testing.T) {
	t.Parallel()
	first := apptest.Serve(t, apptest.Options{Config: allTokens})
	second := apptest.Serve(t, apptest.Options{Config: allTokens, DatabaseURL: first.URL})
	fill(t, first, "north")
	browser := visit(t, first).asBrowser()
	cookie, _, _ := strings.Cut(browser.expect(signIn, 303).header.Get("Set-Cookie"), ";")
	browser.at(second).expect("GET /conversations/c", 200, "Welcome to north", "Sign out")
	browser.expect("GET /api/v1/conversations/c", 200, "Welcome to north")
	browser.expect("DELETE /api/v1/conversations/c", 403, "admin right")
	browser.expect("GET /?project=south", 403, "another project")

	copied := visit(t, first, "Cookie", cookie)
	copied.expect("GET /", 200)
	browser.at(second).redirected("POST /sign-out", 303, "/sign-in?out")
	browser.expect("GET /", 401, "Sign in")
	copied.expect("GET /", 401)

	browser.expect(signIn, 303)
	first.Rows(`UPDATE evaluator.sessions SET expires_at = now()`)
	browser.expect("GET /", 401, "Sign in")

	browser, other := visit(t, first).asBrowser(), visit(t, first)
	browser.expect(signIn, 303)
	other.expect("POST /sign-in token=south-0123456789", 303)
	first.Expect(`SELECT count(*) FROM evaluator.sessions`, "2")
	second.Stop()
	second.Configure(otherTokens)
	second.Start()
	other.at(second).expect("GET /", 200, "Project south")
	browser.at(second).expect("GET /", 401, "Your token was removed")
	browser.at(second).expect("GET /api/v1/conversations", 401, "has been removed")
}

func TestSigningIn(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: allTokens})
	browser := visit(t, s).asBrowser()
	browser.expect("POST /sign-in token=wrong", 401, "does not know your token")
	browser.expect("POST /sign-in token=ingest-0123456789", 403, "You need the read right", "only <code>ingest</code>")
	browser.expect("POST /sign-in token=proxy-0123456789", 403, "no rights by itself")
	browser.with("Sec-Fetch-Site", "cross-site").expect(signIn, 403, "Another site")
	s.Expect(`SELECT count(*) FROM evaluator.sessions`, "0")

	for next, want := range map[string]string{
		"/conversations/a%20b?q=1": "/conversations/a%20b?q=1", "": "/", "https://other.example/status": "/status",
		"//other.example": "/", "///other.example": "/", `/\other.example`: "/%5Cother.example", "/\t/other.example": "/", "mailto:a": "/",
	} {
		browser.redirected("POST /sign-in token=+north-0123456789%0A&next="+url.QueryEscape(next), 303, want)
	}
	s.Expect(`SELECT count(*) FROM evaluator.sessions`, "1")
	for _, request := range []string{"POST /sign-out", "POST /labels conversation_id=c&name=ok&value=1", "POST /api/v1/labels " + label + "}"} {
		browser.with("Origin", "http://other.example").expect(request, 403)
	}

	// A session comes before a password that the browser remembers, but not before a Bearer token.
	browser.with("Authorization", basic("ingest-0123456789")).expect("GET /", 200, "Project north")
	browser.with("Authorization", basic("monitor-0123456789")).expect("GET /metrics", 200)
	browser.with("Authorization", "Bearer south-0123456789").expect("GET /", 200, "Project south")

	cookie := browser.with("Sec-Fetch-Site", "same-origin", "Origin", "https://evals.example.com").expect(signIn, 303).header.Get("Set-Cookie")
	if !strings.HasSuffix(cookie, "; HttpOnly; Secure; SameSite=Lax") || strings.Contains(cookie, "0123456789") {
		t.Error(cookie)
	}

	// A database that fails signs nobody out.
	s.Rows(`ALTER TABLE evaluator.sessions RENAME TO away`)
	visit(t, s, "Cookie", strings.Split(cookie, ";")[0]).asBrowser().expect("GET /", 503, "The database did not answer")
}

func TestHeadersStillWork(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: allTokens})
	for name, c := range map[string]client{
		"a browser":  visit(t, s).asBrowser(),
		"curl":       visit(t, s, "Accept", "*/*"),
		"Java":       visit(t, s, "Accept", "text/html, image/gif, image/jpeg, */*; q=0.2", "User-Agent", "Java/17"),
		"PowerShell": visit(t, s, "User-Agent", "Mozilla/5.0 PowerShell/7.4"),
	} {
		for _, path := range []string{"/", "/api/v1/conversations"} {
			c.with("Authorization", basic("north-0123456789")).expect("GET "+path, 200)
			c.with("Authorization", "Bearer north-0123456789").expect("GET "+path, 200)
			c.with("Authorization", basic("ingest-0123456789")).expect("GET "+path, 403, "read right")
			challenge := c.expect("GET "+path, 401).header.Get("WWW-Authenticate")
			if strings.HasPrefix(challenge, "Basic") == (path == "/" && name == "a browser") {
				t.Errorf("%s as %s: %s", path, name, challenge)
			}
		}
	}
}
