package apptest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

// Database returns the URL of a new database that has the schema and no data.
// A test that is about migrating takes an empty one from pgtest.URL.
func Database(t testing.TB) string {
	t.Helper()
	Binary(t)
	return migrated.URL(t)
}

// The program migrates the template, so that storage's own tests can import this package.
var migrated = pgtest.Template{Fill: func(t testing.TB, url string) {
	if out := Run(t, "import", "--database-url", url, OTLPFile(t)); out.Status != 0 {
		t.Fatalf("migrate the template: %+v", out)
	}
}}

// DB reads a database as a user would. A row is written as psql -A does:
// its values joined by "|", with t and f for booleans and nothing for NULL.
type DB struct {
	URL  string
	t    testing.TB
	pool *pgxpool.Pool
}

// Connect opens a database until the test ends.
func Connect(t testing.TB, url string) *DB {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return &DB{url, t, pool}
}

// Rows runs a statement and returns its rows.
func (db *DB) Rows(sql string) []string {
	db.t.Helper()
	rows, err := db.query(sql)
	if err != nil {
		db.t.Fatalf("%s\n%v", sql, err)
	}
	return rows
}

// Expect fails the test unless the query gives exactly these rows now.
func (db *DB) Expect(sql string, want ...string) {
	db.t.Helper()
	if err := db.compare(sql, want); err != nil {
		db.t.Fatal(err)
	}
}

// Await waits until the query gives exactly these rows.
func (db *DB) Await(sql string, want ...string) {
	db.t.Helper()
	Eventually(db.t, func() error { return db.compare(sql, want) })
}

// AwaitGrouped waits until all that was acknowledged has been grouped, or set aside.
func (db *DB) AwaitGrouped() {
	db.t.Helper()
	db.Await(`SELECT count(*) FROM evaluator.queue WHERE failures < 2`, "0")
}

// Lock takes a table lock, written as after LOCK, and returns a function that gives it up.
func (db *DB) Lock(lock string) (release func()) {
	db.t.Helper()
	conn, err := pgx.Connect(db.t.Context(), db.URL)
	if err != nil {
		db.t.Fatal(err)
	}
	release = func() { _ = conn.Close(db.t.Context()) }
	db.t.Cleanup(release)
	if _, err := conn.Exec(db.t.Context(), "BEGIN; LOCK "+lock); err != nil {
		db.t.Fatal(err)
	}
	return release
}

func (db *DB) compare(sql string, want []string) error {
	got, err := db.query(sql)
	if err != nil {
		return fmt.Errorf("%s\n%w", sql, err)
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("%s\n got: %q\nwant: %q", sql, got, want)
	}
	return nil
}

func (db *DB) query(sql string) ([]string, error) {
	rows, err := db.pool.Query(db.t.Context(), sql, pgx.QueryExecModeSimpleProtocol)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		var values []string
		for _, raw := range row.RawValues() {
			values = append(values, string(raw))
		}
		return strings.Join(values, "|"), nil
	})
}
