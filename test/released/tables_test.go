package released

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// tablesOf returns the rows of every table in the catalogue. Partitions and
// children count as their topmost parent, since some of them are always empty.
func tablesOf(db *apptest.DB) map[string]string {
	dump, tables := db.Dump(), map[string]string{}
	for _, row := range db.Rows(`
		WITH RECURSIVE family(root, member) AS (
			SELECT c.oid, c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
			WHERE relkind IN ('r', 'p', 'm') AND nspname NOT IN ('pg_catalog', 'information_schema')
			  AND c.oid NOT IN (SELECT inhrelid FROM pg_inherits)
			UNION SELECT root, inhrelid FROM family JOIN pg_inherits ON inhparent = member)
		SELECT root::regclass, member::regclass FROM family`) {
		root, member, _ := strings.Cut(row, "|")
		tables[root] += dump[member]
	}
	return tables
}

// holds finds a text in any case, or as the bytes of a bytea.
func holds(rows, text string) bool {
	return strings.Contains(strings.ToLower(rows), strings.ToLower(text)) || strings.Contains(rows, hex.EncodeToString([]byte(text)))
}

func expectNowhere(t *testing.T, tables map[string]string, texts ...string) {
	t.Helper()
	for table, rows := range tables {
		for _, text := range texts {
			if holds(rows, text) {
				t.Errorf("%s still holds %q", table, text)
			}
		}
	}
}
