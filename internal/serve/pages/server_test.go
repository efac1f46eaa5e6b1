package pages_test

import (
	"context"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var migrated = pgtest.Template{Fill: func(t testing.TB, url string) {
	db, err := app.Open(t.Context(), &config.Config{DatabaseURL: url}, nil)
	if err == nil {
		err = db.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
}}

// server is a whole replica in the test's process, on a database of its own.
type server struct {
	*app.Server
	db *apptest.DB
	t  testing.TB
}

func serve(t testing.TB, yaml string) *server {
	t.Helper()
	return serveFrom(t, migrated.URL(t), yaml)
}

func serveFrom(t testing.TB, databaseURL, yaml string) *server {
	t.Helper()
	c, err := config.Load(apptest.File(t, "config.yaml", "settle: 50ms\n"+yaml))
	if err != nil {
		t.Fatal(err)
	}
	const anyFreePort = "127.0.0.1:0"
	c.GRPC, c.HTTP, c.Web, c.DatabaseURL = anyFreePort, anyFreePort, anyFreePort, databaseURL
	started, err := app.Start(context.Background(), c, slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = started.Stop() })
	return &server{started, apptest.Connect(t, c.DatabaseURL), t}
}

func serveDemo(t testing.TB, yaml string) *server {
	t.Helper()
	s := serve(t, yaml)
	if _, _, err := s.Demonstrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *server) url(path string) string { return "http://" + s.Addresses.Web + path }

func (s *server) send(spans ...apptest.Span) {
	s.t.Helper()
	s.export(apptest.Traces(spans...))
}

// export returns once the spans are grouped.
func (s *server) export(traces ptrace.Traces) {
	s.t.Helper()
	body, _ := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	response, err := http.Post("http://"+s.Addresses.HTTP+"/v1/traces", "application/x-protobuf", strings.NewReader(string(body)))
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		s.t.Fatal(response.Status)
	}
	s.db.AwaitGrouped()
}

// one returns the first row of a query.
func (s *server) one(sql string) string {
	s.t.Helper()
	rows := s.db.Rows(sql)
	if len(rows) == 0 {
		s.t.Fatalf("no rows from %s", sql)
	}
	return rows[0]
}

// document is a page as it was served.
type document struct {
	t      testing.TB
	path   string
	header http.Header
	html   string
}

func (s *server) get(path string) document {
	s.t.Helper()
	return s.getStatus(path, http.StatusOK)
}

func (s *server) getStatus(path string, status int) document {
	s.t.Helper()
	response, err := http.Get(s.url(path))
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	d := document{s.t, path, response.Header, string(body)}
	if response.StatusCode != status {
		s.t.Fatalf("%s: got %s, want %d: %s", path, response.Status, status, d.text())
	}
	return d
}

var tag = regexp.MustCompile(`<[^>]*>`)

// text has one space for each run of tags and white space.
func (d document) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(d.html, " "))), " ")
}

func (d document) says(phrases ...string) document {
	d.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(d.text(), phrase) {
			d.t.Errorf("%s does not say %q:\n%.3000s", d.path, phrase, d.text())
		}
	}
	return d
}

func (d document) omits(phrases ...string) document {
	d.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(d.text(), phrase) {
			d.t.Errorf("%s says %q:\n%.3000s", d.path, phrase, d.text())
		}
	}
	return d
}

// find returns the first group of each match in the markup.
func (d document) find(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(d.html, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// multiply adds copies of all that is stored, each shifted further into the
// past and with ids of its own. They are spread over three apps and nine versions.
func (s *server) multiply(copies int, over string) {
	s.t.Helper()
	id := func(column string) string { return fmt.Sprintf("md5(%s::text || n)::uuid", column) }
	earlier := func(column string) string { return fmt.Sprintf("%s - interval '%s' * n / %d", column, over, copies) }
	earlierNS := func(column string) string {
		return fmt.Sprintf("%s - (1e9 * extract(epoch FROM interval '%s' * n / %d))::bigint", column, over, copies)
	}
	changed := map[string]string{
		"id": id("id"), "subject_id": id("subject_id"), "turn_id": id("turn_id"), "batch": id("batch"),
		"turn_ids":      "ARRAY(SELECT " + id("turn") + " FROM unnest(turn_ids) turn)",
		"dimension_set": "dimension_set + 1 + abs(hashtext(conversation_id || n) % 60)", "user_id": "user_id || '-' || n",
		"first_ns": earlierNS("first_ns"), "last_ns": earlierNS("last_ns"),
		"conversation_id": "conversation_id || '-' || n", "trace_id": "md5(trace_id || n)",
		"app": "app || '-' || n % 3", "app_version": fmt.Sprintf("'0.' || 9 - n * 9 / %d", copies+1),
		"started_at": earlier("started_at"), "ended_at": earlier("ended_at"), "received_at": earlier("ended_at"),
	}
	for table, order := range map[string]string{
		"spans": "started_at", "turns": "started_at", "batches": "started_at", "batch_revisions": "closed_at", "scores": "started_at",
	} {
		columns := s.db.Rows(`SELECT column_name FROM information_schema.columns
			WHERE table_schema = 'evaluator' AND is_generated = 'NEVER' AND table_name = '` + table + `' ORDER BY ordinal_position`)
		values := make([]string, len(columns))
		for i, column := range columns {
			if values[i] = column; changed[column] != "" {
				values[i] = changed[column] + " AS " + column
			}
		}
		s.db.Rows(fmt.Sprintf(`INSERT INTO evaluator.%[1]s (%s) SELECT %s FROM evaluator.%[1]s, generate_series(1, %[4]d) n ORDER BY %s`,
			table, strings.Join(columns, ", "), strings.Join(values, ", "), copies, order))
	}
}
