// Package pgtest gives each test its own database on a real Postgres, which
// all the tests of one binary share.
package pgtest

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/postgres"
)

var (
	databases atomic.Int64
	started   atomic.Pointer[postgres.Server]

	// The server starts on first use, so tests without a database do not wait for it.
	server = sync.OnceValues(func() (*postgres.Server, error) {
		s, err := postgres.OpenTemporary(context.Background(), nil)
		started.Store(s)
		return s, err
	})
)

// Main runs the tests, stops the server and exits. Call it from TestMain.
func Main(m *testing.M) {
	setParallel()
	code := m.Run()
	if s := started.Load(); s != nil {
		if err := s.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// setParallel gives -parallel a default. These tests mostly wait, so a small machine
// can run more of them than it has cores, while a large one would run out of connections.
func setParallel() {
	flag.Parse()
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == "test.parallel" })
	if !given {
		_ = flag.Set("test.parallel", "6") // the flag exists and takes a number
	}
}

// URL creates an empty database, which is dropped when the test ends. The URL
// already has a query string, so add parameters with "&".
func URL(t testing.TB) string {
	t.Helper()
	return copyForTest(t, "template0")
}

// Template is a database that is filled once and copied for each test, which
// costs far less than migrating each. Keep it in a package variable.
type Template struct {
	// Fill prepares the database. It must close its connections, or Postgres refuses to copy.
	Fill func(t testing.TB, url string)

	mu   sync.Mutex
	name string
}

// URL is like the function URL, but the database is a copy of the template.
func (tp *Template) URL(t testing.TB) string {
	t.Helper()
	return copyForTest(t, tp.filled(t))
}

func (tp *Template) filled(t testing.TB) string {
	t.Helper()
	tp.mu.Lock()
	defer tp.mu.Unlock()
	if tp.name == "" {
		name, databaseURL := create(t, "template0")
		tp.Fill(t, databaseURL)
		tp.name = name
	}
	return tp.name
}

func copyForTest(t testing.TB, template string) string {
	t.Helper()
	name, databaseURL := create(t, template)
	t.Cleanup(func() {
		if err := execute(started.Load().URL(), "drop database if exists "+name+" with (force)"); err != nil {
			t.Errorf("drop the test database: %v", err)
		}
	})
	return databaseURL
}

func create(t testing.TB, template string) (name, databaseURL string) {
	t.Helper()
	s, err := server()
	if err != nil {
		t.Fatal(err)
	}
	name = fmt.Sprintf("test_%d", databases.Add(1))
	if err := execute(s.URL(), "create database "+name+" template "+template); err != nil {
		t.Fatalf("create a test database: %v", err)
	}
	u, err := url.Parse(s.URL())
	if err != nil {
		t.Fatal(err)
	}
	u.Path = "/" + name
	return name, u.String()
}

func execute(databaseURL, statement string) error {
	ctx := context.Background() // the test's own has ended by cleanup time
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
