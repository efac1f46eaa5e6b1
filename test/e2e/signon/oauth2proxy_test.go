package signon

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// documented returns the last block of a language in the guide.
func documented(t *testing.T, language string) string {
	page, err := os.ReadFile(apptest.Path("docs/guides/sign-on.md"))
	must(t, err)
	blocks := regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(page, -1)
	return string(blocks[len(blocks)-1][1])
}

func start(t *testing.T, cmd *exec.Cmd) {
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
}

// startProxy runs the guide's config and commands, with only the addresses changed. It returns the load balancer.
func startProxy(t *testing.T, s *apptest.Server) *httptest.Server {
	provider := exec.CommandContext(t.Context(), os.Getenv("IDP"))
	printed, err := provider.StdoutPipe()
	must(t, err)
	start(t, provider)
	var issuer, id, secret string
	_, err = fmt.Fscan(printed, &issuer, &id, &secret)
	must(t, err)

	address := apptest.UnusedAddress(t)
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}))
	t.Cleanup(front.Close)
	config := documented(t, "toml")
	for theirs, ours := range map[string]string{
		"https://login.example.com": issuer, "https://evals.example.com": front.URL, "127.0.0.1:4180": address, "http://127.0.0.1:4380": "http://" + s.Web,
	} {
		if !strings.Contains(config, theirs) {
			t.Fatalf("the guide no longer has %s", theirs)
		}
		config = strings.ReplaceAll(config, theirs, ours)
	}
	// With exec, the proxy is the process that ends with the test.
	proxy := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(documented(t, "sh"), "\noauth2-proxy ", "\nexec oauth2-proxy ", 1))
	proxy.Dir, proxy.Stdout = filepath.Dir(apptest.File(t, "oauth2-proxy.cfg", config)), t.Output()
	proxy.Env = append(os.Environ(), "PATH="+filepath.Dir(os.Getenv("OAUTH2_PROXY")), "CLIENT_ID="+id, "CLIENT_SECRET="+secret, "COOKIE_SECRET="+strings.Repeat("0f", 16))
	start(t, proxy)
	apptest.Eventually(t, func() error {
		response, err := http.Get("http://" + address + "/ping")
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
	return front
}

// signOn goes to the provider and back, as a browser would.
func signOn(t *testing.T, front *httptest.Server, status int, email string, groups ...string) client {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	typeName := func(r *http.Request, _ []*http.Request) error {
		if strings.HasSuffix(r.URL.Path, "/authorize") {
			r.URL.RawQuery += "&" + url.Values{"email": {email}, "group": groups}.Encode()
		}
		return nil
	}
	c := client{&http.Client{Transport: front.Client().Transport, Jar: jar, CheckRedirect: typeName}, t, front.URL, http.Header{}}.asBrowser()
	c.expect("GET /", 403, "Sign in with OpenID Connect")
	c.expect("GET /oauth2/start", status, email, `href="/oauth2/sign_out"`)
	return c
}

func TestOAuth2ProxyAsDocumented(t *testing.T) {
	if os.Getenv("OAUTH2_PROXY") == "" {
		t.Skip("needs oauth2-proxy: run make test-sign-on")
	}
	t.Setenv("PROXY_TOKEN", "proxy-0123456789")
	s := apptest.Serve(t, apptest.Options{Config: documented(t, "yaml")})
	fill(t, s, "support", "sales")
	front := startProxy(t, s)

	bo := signOn(t, front, 200, "bo@example.com", "staff", "support-team").with("Origin", front.URL)
	bo.expect("GET /conversations/c", 200, "Welcome to support")
	bo.expect("POST /labels conversation_id=c&name=page&value=1", 200, "Welcome to support")
	item := bo.expect("POST /review label=queued", 200, "Welcome to support").url
	bo.expect("POST "+strings.TrimPrefix(item, front.URL)+" value=1", 200, "The queue is done")
	bo.expect("POST /api/v1/labels "+label+`, "author": "ann@example.com"}`, 403, "cannot label under another name")
	// The proxy replaces what a browser says of itself.
	claiming := bo.with("X-Forwarded-User", "ann@example.com", "X-Forwarded-Groups", "sales-team", "Authorization", "Bearer other")
	claiming.expect("POST /api/v1/labels "+label+"}", 200)
	claiming.expect("GET /conversations/c?project=sales", 403)
	claiming.expect("DELETE /api/v1/conversations/c", 403, "admin right")
	s.Expect(stored, "support|ok|bo@example.com", "support|page|bo@example.com", "support|queued|bo@example.com")

	cy := signOn(t, front, 403, "cy@example.com")
	cy.with("X-Forwarded-Groups", "support-team").expect("GET /conversations/c", 403, "You need the read right", "The proxy sent none")

	ann := signOn(t, front, 200, "ann@example.com", "sales-team")
	ann.expect("GET /conversations/c?project=sales", 200, "Welcome to sales", "Labelling needs the")
	ann.expect("DELETE /api/v1/conversations/c?project=sales", 403)
	ann.with("Origin", "https://other.example").expect("DELETE /api/v1/conversations/c?project=support", 403, "another site")
	ann.expect("DELETE /api/v1/conversations/c?project=support", 200)
	s.Expect(`SELECT project FROM eval.turns`, "sales")

	ann.expect("GET /oauth2/sign_out", 403, "Sign in with OpenID Connect")
	// This is how an open page refreshes itself.
	ann.with("Accept", "application/json").expect("GET /?project=sales", 401)
	visit(t, s, "X-Forwarded-User", "ann@example.com").expect("GET /", 401)
}
