package pages_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestMistakesGetAHelpfulPage(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.send(apptest.Turn("c", 1))
	for status, cases := range map[int]map[string]string{
		http.StatusNotFound: {
			"/nowhere":                    "no page at /nowhere",
			"/conversations/other":        `no conversation "other"`,
			"/conversations/c?batch=x":    `no batch "x"`,
			"/conversations/c?revision=3": "no revision 3",
			"/turns/x":                    `no turn "x"`,
			"/scores/x":                   `no score "x"`,
			"/scores/00000000-0000-0000-0000-000000000000": "no score",
			"/traces/x": "32 hexadecimal digits",
		},
		http.StatusBadRequest: {
			"/?range=week":                    "must be one of: 24h, 7d",
			"/?from=yesterday":                "write 2026-01-31",
			"/?from=2026-02-02&to=2026-02-01": "from must come before to",
			"/conversations?metrik=x":         `"metrik" is not a filter`,
			"/conversations?sort=best":        "newest, worst",
			"/conversations?show=x":           "failed, error",
			"/conversations?after=1_2_3":      "first page",
			"/conversations?q=%00":            "NUL",
			"/conversations?q=%zz":            "cannot be read",
			"/conversations/%ff":              "not UTF-8",
			"/conversations/c?revision=1e99":  "whole number",
			"/status?last=1y":                 "15m, 1h",
		},
	} {
		for path, phrase := range cases {
			page := s.getStatus(path, status).says(phrase, "All conversations")
			if policy := page.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("%s has the policy %q", path, policy)
			}
		}
	}
}

func TestAProjectSeesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	chat := apptest.Chat("secret", 2)
	s.send(chat...)
	s.db.Await(`SELECT state FROM eval.conversations`, "closed")
	pages := pages.New(pages.Settings{Store: s.Store, Writer: s.Writer, Grouping: s.Config.Grouping(), Logger: s.Logger})
	trace := chat[0].TraceID().String()
	for _, path := range []string{
		"/", "/status", "/conversations", "/conversations?sort=worst", "/conversations?id=" + trace, "/conversations/secret", "/traces/" + trace,
		"/turns/" + s.one(`SELECT id FROM eval.turns`), "/scores/" + s.one(`SELECT id FROM eval.scores`),
	} {
		for project, sees := range map[string]bool{access.DefaultProject: true, "other": false} {
			response := httptest.NewRecorder()
			pages.ServeHTTP(response, httptest.NewRequestWithContext(access.WithProject(t.Context(), project), http.MethodGet, path, nil))
			if body := response.Body.String(); strings.Contains(body, "support") != sees || response.Code >= 500 || !sees && strings.Contains(body, "Question") {
				t.Errorf("%s for project %s: %d\n%s", path, project, response.Code, body)
			}
		}
	}
}

func TestTraceURLIsChecked(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"javascript:alert('{trace_id}')": "http or https", "https://traces.example/": "holds {trace_id}",
		"https://traces.example/{traceId}": "{traceId} is not a placeholder", "https://me:pw@traces.example/{trace_id}": "password",
	} {
		c, err := config.Load(apptest.File(t, "config.yaml", `trace_url: "`+url+`"`))
		if err == nil {
			err = c.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", url, err)
		}
	}
}
