package api

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

const tokens = `
tokens:
  - {token: north-ingest-0123456789, project: north, rights: [ingest]}
  - {token: north-read-0123456789, project: north, rights: [read]}
  - {token: north-admin-0123456789, project: north, rights: [admin]}
  - {token: south-admin-0123456789, project: south, rights: [admin]}
  - {token: monitor-0123456789, rights: [monitor]}
`

func bearer(name string) string { return "Bearer " + name + "-0123456789" }

// visitor makes requests with the same headers.
type visitor struct {
	t       *testing.T
	client  *http.Client
	headers map[string]string
}

func as(t *testing.T, authorization string) visitor {
	return visitor{t, http.DefaultClient, map[string]string{"Authorization": authorization}}
}

func (v visitor) do(method, address, contentType string, body []byte) (int, string) {
	v.t.Helper()
	r, err := http.NewRequest(method, address, bytes.NewReader(body))
	if err != nil {
		v.t.Fatal(err)
	}
	r.Header.Set("Content-Type", contentType)
	for name, value := range v.headers {
		r.Header.Set(name, value)
	}
	r.Host = v.headers["Host"]
	response, err := v.client.Do(r)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (v visitor) export(base string, spans ...apptest.Span) int {
	body, _ := new(ptrace.ProtoMarshaler).MarshalTraces(apptest.Traces(spans...))
	code, _ := v.do(http.MethodPost, base+"/v1/traces", "application/x-protobuf", body)
	return code
}

func TestRights(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: tokens})
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("pk-any:north-ingest-0123456789"))
	for authorization, want := range map[string]int{
		"": 401, "Bearer ": 401, "Basic !": 401, bearer("unknown"): 401, bearer("north-read"): 401, bearer("monitor"): 401,
		bearer("north-ingest"): 200, bearer("north-admin"): 200, basic: 200,
	} {
		if got := as(t, authorization).export("http://"+s.HTTP, apptest.Turn("c", 1)); got != want {
			t.Errorf("export with %q: got %d, want %d", authorization, got, want)
		}
	}
	s.Await(`SELECT project FROM eval.turns`, "north")

	// Erasing comes last, and admin last of those who try it.
	for _, c := range [][2]string{
		{"GET /healthz", "200 200 200 200 200"},
		{"GET /readyz", "200 200 200 200 200"},
		{"GET /metrics", "401 403 403 200 403"},
		{"GET /", "401 403 200 403 200"},
		{"GET /api/v1/conversations/c", "401 403 200 403 200"},
		{"POST /api/v1/conversations/c/close", "401 200 403 403 200"},
		{"DELETE /api/v1/conversations/c", "401 403 403 403 200"},
	} {
		method, path, _ := strings.Cut(c[0], " ")
		var got []string
		for _, token := range []string{"unknown", "north-ingest", "north-read", "monitor", "north-admin"} {
			code, _ := as(t, bearer(token)).do(method, "http://"+s.Web+path, "", nil)
			got = append(got, fmt.Sprint(code))
		}
		if strings.Join(got, " ") != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

var link = regexp.MustCompile(`href="([/?][^"#]*)`)

// crawl returns the pages that can be reached from the first, at most three for each path.
func (v visitor) crawl(base string) map[string]string {
	pages, seen := map[string]string{}, map[string]int{}
	for queue := []string{base + "/"}; len(queue) > 0; queue = queue[1:] {
		page, _ := url.Parse(queue[0])
		if _, done := pages[queue[0]]; done || seen[page.Path] == 3 {
			continue
		}
		seen[page.Path]++
		_, pages[queue[0]] = v.do(http.MethodGet, queue[0], "", nil)
		for _, match := range link.FindAllStringSubmatch(pages[queue[0]], -1) {
			if next, err := page.Parse(html.UnescapeString(match[1])); err == nil && next.Host == page.Host {
				queue = append(queue, next.String())
			}
		}
	}
	return pages
}

func TestProjectsAreApart(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: tokens})
	north, south, web := as(t, bearer("north-admin")), as(t, bearer("south-admin")), "http://"+s.Web
	private := func(span apptest.Span) apptest.Span {
		return span.With("output.value", "I cannot help with polar bears.")
	}
	north.export("http://"+s.HTTP, private(apptest.Turn("own", 1)), private(apptest.Turn("own", 2)), apptest.End("own", 2),
		private(apptest.Turn("", 1)), private(apptest.Turn("shared", 1)))
	// The same conversation, trace and span ids, and an end signal.
	south.export("http://"+s.HTTP, apptest.Chat("shared", 1)...)
	const states = `SELECT project, conversation_id, state FROM eval.conversations ORDER BY 1, 2`
	s.Await(states, "north|own|closed", "north|shared|open", "south|shared|closed")

	pages := north.crawl(web)
	for _, path := range []string{"", "/own", "/own/scores", "/shared", "/shared/scores"} {
		address := web + "/api/v1/conversations" + path
		_, pages[address] = north.do(http.MethodGet, address, "", nil)
	}
	telling := 0
	for address, page := range pages {
		if strings.Contains(page, "polar bears") {
			telling++
		}
		_, seen := south.do(http.MethodGet, address, "", nil)
		if strings.Contains(seen, "polar bears") || !strings.Contains(address, "own") && regexp.MustCompile(`["/>=]own["<&?]`).MatchString(seen) {
			t.Errorf("%s shows north's data to south:\n%s", address, seen)
		}
	}
	if telling < 5 {
		t.Errorf("north found its own text on only %d of %d pages", telling, len(pages))
	}

	for _, id := range []string{"own", "shared"} {
		south.do(http.MethodPost, web+"/api/v1/conversations/"+id+"/close", "", nil)
		south.do(http.MethodDelete, web+"/api/v1/conversations/"+id, "", nil)
	}
	s.Expect(states, "north|own|closed", "north|shared|open")
	s.Expect(`SELECT project, count(*) FROM eval.spans GROUP BY 1`, "north|5")
}

func TestBrowsersCannotBeTurnedAgainstIt(t *testing.T) {
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "allowed_hosts: [evals.example.com]"})
	s.Send(apptest.Turn("c", 1))
	s.AwaitGrouped()
	for _, c := range []struct {
		header, value string
		want          int
	}{
		{"Host", "localhost:1", 200}, {"Host", "[::1]:1", 200}, {"Host", "EVALS.example.com.", 200},
		{"Host", "other.example.com", 421}, {"Host", "localhost.example.com", 421},
		{"Sec-Fetch-Site", "same-origin", 200}, {"Sec-Fetch-Site", "cross-site", 403}, {"Origin", "http://other.example.com", 403},
	} {
		v := visitor{t, http.DefaultClient, map[string]string{c.header: c.value}}
		if got, body := v.do(http.MethodPost, "http://"+s.Web+"/api/v1/conversations/c/close", "", nil); got != c.want {
			t.Errorf("%s: %s gave %d, want %d: %s", c.header, c.value, got, c.want, body)
		}
	}
}

func TestExposureNeedsTokens(t *testing.T) {
	t.Parallel()
	const free = "127.0.0.1:0"
	for _, flag := range []string{"--grpc", "--http", "--web"} {
		// An address for documentation, which no machine has, so nothing is ever exposed.
		args := []string{"serve", "--grpc", free, "--http", free, "--web", free, flag, "192.0.2.1:0"}
		if out := apptest.Run(t, args...); out.Status == 0 || !strings.Contains(out.Stderr, "add tokens to the config, or pass --insecure") {
			t.Errorf("%s: %+v", flag, out)
		}
		for _, permit := range []string{"--insecure", "--config=" + apptest.File(t, "config.yaml", tokens)} {
			if out := apptest.Run(t, append(args, permit)...); !strings.Contains(out.Stderr, "bind:") {
				t.Errorf("%s with %s did not try to listen: %+v", flag, permit, out)
			}
		}
	}
}

func TestTLSOnEveryListener(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewTLSServer(nil)
	defer issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := func(kind string, der []byte) string {
		return apptest.File(t, kind+".pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	s := apptest.Serve(t, apptest.Options{Config: tokens +
		fmt.Sprintf("tls: {cert_file: %q, key_file: %q}", file("CERTIFICATE", issuer.Certificate().Raw), file("PRIVATE KEY", key))})

	v := as(t, bearer("north-admin"))
	if code, _ := v.do(http.MethodGet, "http://"+s.Web+"/healthz", "", nil); code != http.StatusBadRequest {
		t.Errorf("plain HTTP to the web port gave %d", code)
	}
	v.client = issuer.Client()
	if code, _ := v.do(http.MethodGet, "https://"+s.Web+"/healthz", "", nil); code != http.StatusOK {
		t.Errorf("the web port gave %d", code)
	}
	v.export("https://"+s.HTTP, apptest.Turn("c", 1))

	roots := x509.NewCertPool()
	roots.AddCert(issuer.Certificate())
	conn, err := grpc.NewClient(s.GRPC, grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: roots})))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for token, want := range map[string]codes.Code{"north-read": codes.Unauthenticated, "south-admin": codes.OK} {
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", bearer(token))
		_, err := ptraceotlp.NewGRPCClient(conn).Export(ctx, ptraceotlp.NewExportRequestFromTraces(apptest.Traces(apptest.Turn("c", 1))))
		if status.Code(err) != want {
			t.Errorf("gRPC with %s: %v", token, err)
		}
	}
	s.Await(`SELECT project FROM eval.turns ORDER BY 1`, "north", "south")
}

func TestSecretsAreNeverShown(t *testing.T) {
	t.Parallel()
	// A refused request is stored as a score's reason, and a refused key as the judge's state.
	var wrongKey atomic.Bool
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		message := "refused " + call.Header.Get("Authorization")
		if wrongKey.Load() {
			return judgetest.Error(http.StatusUnauthorized, "invalid_api_key", message)
		}
		return judgetest.Error(http.StatusBadRequest, "invalid_request", message)
	})
	s := apptest.Serve(t, apptest.Options{Args: []string{"--log-level=debug"}, Config: tokens +
		fmt.Sprintf("judges: {default: {base_url: %q, model: m, api_key: key-0123456789}}", judge.URL)})
	as(t, bearer("wrong")).export("http://"+s.HTTP, apptest.Chat("c", 2)...)
	north := as(t, bearer("north-admin"))
	north.export("http://"+s.HTTP, apptest.Chat("c", 2)...)
	s.Await(`SELECT count(*) > 0 FROM eval.scores WHERE reason LIKE '%refused%'`, "t")
	wrongKey.Store(true)
	north.export("http://"+s.HTTP, apptest.Chat("d", 3)...)
	apptest.Eventually(t, func() error {
		if !strings.Contains(s.Log(), "refused the credentials") {
			return errors.New("the refused key is not in the log")
		}
		return nil
	})

	shown := north.crawl("http://" + s.Web)
	shown["the log"] = s.Log()
	shown["check"], shown["inspect"] = fmt.Sprint(s.Run("check")), fmt.Sprint(s.Run("inspect"))
	_, shown["/metrics"] = as(t, bearer("monitor")).do(http.MethodGet, "http://"+s.Web+"/metrics", "", nil)
	for _, table := range s.Rows(`SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname LIKE 'eval%'`) {
		shown[table] = fmt.Sprint(s.Rows(`SELECT t::text FROM ` + table + ` t`))
	}
	for name, config := range map[string]string{
		"a short token":     "tokens: [{token: x0123456789, rights: [read]}]",
		"a misplaced token": "tokens: [{rights: [secret-0123456789]}, secret-0123456789]",
		"a database URL":    "database_url: postgres://u:pw-0123456789@127.0.0.1:1/x",
		"a broken URL":      "database_url: 'postgres://u:pw-0123456789%zz@127.0.0.1:1/x'",
	} {
		out := apptest.Run(t, "check", "--config", apptest.File(t, "config.yaml", config))
		if shown[name] = fmt.Sprint(out); out.Status == 0 {
			t.Errorf("%s was accepted", name)
		}
	}
	for where, text := range shown {
		if strings.Contains(text, "0123456789") {
			t.Errorf("%s holds a secret:\n%s", where, text)
		}
	}
}

func TestDocumentedReadOnlyRole(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(apptest.Path("docs/guides/security.md"))
	if err != nil {
		t.Fatal(err)
	}
	database, role := pgtest.URL(t), "reader_"+strings.ToLower(rand.Text())
	s := apptest.Serve(t, apptest.Options{DatabaseURL: database})
	s.Send(apptest.Chat("c", 2)...)
	s.Await(`SELECT state FROM eval.conversations`, "closed")

	conn, err := pgx.Connect(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(context.Background())
	run := func(sql string) error {
		_, err := conn.Exec(context.Background(), strings.ReplaceAll(sql, "evaluator_reader", role))
		return err
	}
	grants := regexp.MustCompile("(?s)```sql\n(.*?)```").FindSubmatch(page)[1]
	if err := run(string(grants) + `CREATE VIEW eval.of_a_later_release AS SELECT 1; SET ROLE evaluator_reader`); err != nil {
		t.Fatal(err)
	}
	defer run(`RESET ROLE; DROP OWNED BY evaluator_reader; DROP ROLE evaluator_reader`) //nolint:errcheck // only tidying up

	for _, view := range s.Rows(`SELECT 'eval.' || viewname FROM pg_views WHERE schemaname = 'eval'`) {
		if err := run(`SELECT * FROM ` + view); err != nil {
			t.Errorf("%s: %v", view, err)
		}
	}
	s.Expect(`SELECT count(*) FROM pg_views WHERE schemaname = 'eval' AND has_table_privilege('`+role+`', schemaname || '.' || viewname, 'INSERT, UPDATE, DELETE')`, "0")
	denied := append(s.Rows(`SELECT format('SELECT FROM %I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname LIKE 'eval%'`),
		`CREATE TABLE eval.mine ()`)
	for _, sql := range denied {
		if err := run(sql); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Errorf("%s: %v", sql, err)
		}
	}
}
