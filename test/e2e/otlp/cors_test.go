package otlp

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/browsertest"
)

// ask sends a request as a page of origin would, and returns the status and headers of the answer.
func ask(t *testing.T, method, url, origin string) (int, http.Header) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Origin", origin)
	if method == http.MethodOptions {
		request.Header.Set("Access-Control-Request-Method", http.MethodPost)
		request.Header.Set("Access-Control-Request-Headers", "authorization,content-type")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header
}

func TestOnlyListedOriginsAreAllowed(t *testing.T) {
	t.Parallel()
	for config, origins := range map[string]map[string]bool{
		``:                       {"https://shop.example.com": false},
		`allowed_origins: ["*"]`: {"https://shop.example.com": true},
		`allowed_origins: ["https://Shop.example.com", "https://*.example.org", "http://localhost:*"]`: {
			"https://shop.example.com": true, "https://a.example.org": true, "http://localhost:5173": true,
			"http://shop.example.com": false, "https://shop.example.com.example.net": false, "https://notexample.org": false, "null": false,
		},
	} {
		s := apptest.Serve(t, apptest.Options{Config: "tokens: [{token: a-token-of-the-page, rights: [ingest]}]\n" + config})
		for origin, allowed := range origins {
			status, preflight := ask(t, http.MethodOptions, "http://"+s.HTTP+"/v1/traces", origin)
			if got := preflight.Get("Access-Control-Allow-Origin"); allowed && (got != origin || status != http.StatusNoContent) || !allowed && got != "" {
				t.Errorf("with %s, the preflight of %s gets %d %v", config, origin, status, preflight)
			}
			// A listed origin still needs a token, and may read that it does.
			status, refusal := ask(t, http.MethodPost, "http://"+s.HTTP+"/v1/logs", origin)
			if status != http.StatusUnauthorized || (refusal.Get("Access-Control-Expose-Headers") == "Retry-After") != allowed {
				t.Errorf("with %s, a POST from %s gets %d %v", config, origin, status, refusal)
			}
			if _, web := ask(t, http.MethodOptions, "http://"+s.Web+"/api/v1/labels", origin); web.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("with %s, the web port allows %s", config, origin)
			}
		}
	}
}

func TestBrowserExportsFromAListedSiteOnly(t *testing.T) {
	t.Parallel()
	browser := browsertest.Open(t)
	site := func() string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<p>A shop") }))
		t.Cleanup(server.Close)
		return server.URL
	}
	listed, other := site(), site()
	s := apptest.Serve(t, apptest.Options{Args: []string{"--allowed-origins", listed}})

	const byFetch = `fetch(url, {method: "POST", body, headers: {Authorization: "Bearer any"}}).then(r => r.status, e => e.name)`
	for _, c := range []struct{ site, conversation, send, want string }{
		{other, "stranger", byFetch, "TypeError"},
		{listed, "fetch", byFetch, "200"},
		{listed, "beacon", `navigator.sendBeacon(url, body)`, "true"},
	} {
		body, _ := new(ptrace.JSONMarshaler).MarshalTraces(apptest.Traces(apptest.Turn(c.conversation, 1)))
		err := chromedp.Do(browser, chromedp.Navigate(c.site))
		if err == nil {
			_, err = chromedp.Run(browser, chromedp.Evaluate[bool](fmt.Sprintf(`
				const url = "http://%s/v1/traces", body = new Blob([%q], {type: "application/json"});
				Promise.resolve(%s).then(outcome => document.title = outcome); true`, s.HTTP, body, c.send)))
		}
		if err != nil {
			t.Fatal(err)
		}
		apptest.Eventually(t, func() error {
			if got, _ := chromedp.Run(browser, chromedp.Title()); got != c.want {
				return fmt.Errorf("%s: got %q, want %q", c.conversation, got, c.want)
			}
			return nil
		})
	}
	s.Await(`SELECT conversation_id FROM eval.turns ORDER BY 1`, "beacon", "fetch")
}
