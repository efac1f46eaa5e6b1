package apptest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// Serverless is a database that only commands use.
type Serverless struct{ *DB }

// WithoutServer returns a new database that has the schema.
func WithoutServer(t testing.TB) Serverless {
	return Serverless{Connect(t, Database(t))}
}

// Run runs a command on the database, with CSV as its output.
func (db Serverless) Run(config string, args ...string) Output {
	db.t.Helper()
	return Run(db.t, slices.Concat(args,
		[]string{"--format=csv", "--settle=50ms", "--database-url", db.URL, "--config", File(db.t, "config.yaml", config)})...)
}

// ExpectCSV checks that a command succeeded and printed these rows below its header.
func ExpectCSV(t testing.TB, out Output, want ...string) {
	t.Helper()
	if rows := strings.Fields(out.Stdout); out.Status != 0 || len(rows) == 0 || !slices.Equal(rows[1:], want) {
		t.Fatalf("want %q, got status %d and\n%s%s", want, out.Status, out.Stdout, out.Stderr)
	}
}

// ExpectFailure checks for a failure told in one line that holds every phrase.
func ExpectFailure(t testing.TB, out Output, phrases ...string) {
	t.Helper()
	if out.Status == 0 || strings.Count(out.Stderr, "\n") != 1 {
		t.Errorf("want a failure in one line, got %+v", out)
	}
	for _, phrase := range phrases {
		if !strings.Contains(out.Stderr, phrase) {
			t.Errorf("%q lacks %q", out.Stderr, phrase)
		}
	}
}

// JSONRows decodes the output of --format json.
func JSONRows[T any](t testing.TB, out Output) []T {
	t.Helper()
	var rows []T
	for line := range strings.Lines(out.Stdout) {
		var row T
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatalf("%v in %+v", err, out)
		}
		rows = append(rows, row)
	}
	return rows
}
