package released

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(*testdata, name))
	must(t, err)
	return string(content)
}

func write(t *testing.T, name string, lines ...string) {
	t.Helper()
	path := filepath.Join(*testdata, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

// answers are the sorted rows of queries. In a file, each query heads its rows, and a blank line ends them.
type answers map[string][]string

func ask(db *apptest.DB, queries ...string) answers {
	a := answers{}
	for _, query := range queries {
		// As a record, a row tells NULL from empty text.
		rows := db.Rows("SELECT replace(q::text, E'\\n', '\\n') FROM (" + query + ") q")
		a[query] = slices.Sorted(slices.Values(rows))
	}
	return a
}

func writeAnswers(t *testing.T, db *apptest.DB, name string, queries ...string) {
	t.Helper()
	var blocks []string
	for _, query := range queries {
		blocks = append(blocks, strings.Join(append([]string{strings.Join(strings.Fields(query), " ")}, ask(db, query)[query]...), "\n"))
	}
	write(t, name, strings.Join(blocks, "\n\n"))
}

func readAnswers(t *testing.T, name string) answers {
	t.Helper()
	a := answers{}
	for block := range strings.SplitSeq(read(t, name), "\n\n") {
		a[lines(block)[0]] = lines(block)[1:]
	}
	return a
}

// expect fails the test unless the database gives the same answers.
func (a answers) expect(t *testing.T, db *apptest.DB) {
	t.Helper()
	for query, want := range a {
		if got := ask(db, query)[query]; !slices.Equal(got, want) {
			t.Errorf("%s\n(-want +got):\n%s", query, cmp.Diff(want, got))
		}
	}
}
