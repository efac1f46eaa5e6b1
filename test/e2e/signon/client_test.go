package signon

import (
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// client sends the same headers with each request, and keeps cookies.
type client struct {
	*http.Client
	t      *testing.T
	base   string
	header http.Header
}

// visit returns a client that follows no redirect.
func visit(t *testing.T, s *apptest.Server, headers ...string) client {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client{&http.Client{Jar: jar, CheckRedirect: stay}, t, "http://" + s.Web, http.Header{}}.with(headers...)
}

// with takes names and values in turn.
func (c client) with(headers ...string) client {
	c.header = c.header.Clone()
	for i := 0; i < len(headers); i += 2 {
		c.header.Add(headers[i], headers[i+1])
	}
	return c
}

func (c client) asBrowser() client {
	return c.with("Accept", "text/html", "User-Agent", "Mozilla/5.0")
}

func (c client) at(s *apptest.Server) client {
	c.base = "http://" + s.Web
	return c
}

type answer struct {
	header    http.Header
	url, body string
}

// expect sends a request, written as "METHOD PATH BODY", and checks the status and that the answer has each phrase.
func (c client) expect(request string, status int, phrases ...string) answer {
	c.t.Helper()
	parts := append(strings.SplitN(request, " ", 3), "")
	r, err := http.NewRequestWithContext(c.t.Context(), parts[0], c.base+parts[1], strings.NewReader(parts[2]))
	must(c.t, err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	maps.Copy(r.Header, c.header)
	response, err := c.Do(r)
	must(c.t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		c.t.Fatalf("%s: got %d, want %d: %s", request, response.StatusCode, status, body)
	}
	for _, phrase := range phrases {
		if !strings.Contains(string(body), phrase) {
			c.t.Errorf("%s does not say %q: %s", request, phrase, body)
		}
	}
	return answer{response.Header, response.Request.URL.String(), string(body)}
}

func (c client) redirected(request string, status int, to string) {
	c.t.Helper()
	if got := c.expect(request, status).header.Get("Location"); got != to {
		c.t.Errorf("%s leads to %s, want %s", request, got, to)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fill gives each project a conversation "c", in which the bot names the project.
func fill(t *testing.T, s *apptest.Server, projects ...string) {
	t.Helper()
	for _, project := range projects {
		file := apptest.OTLPFile(t, apptest.Turn("c", 1).With("output.value", "Welcome to "+project), apptest.End("c", 1))
		if out := s.Run("import", "--project", project, file); out.Status != 0 {
			t.Fatalf("%+v", out)
		}
	}
}

const (
	label  = `{"conversation_id": "c", "name": "ok", "value": 1`
	stored = `SELECT project, name, author FROM eval.labels ORDER BY 1, 2, 3`
)
