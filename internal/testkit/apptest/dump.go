package apptest

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// compressed matches a zstd frame in a bytea, as Postgres writes that out.
var compressed = regexp.MustCompile(`\\x(28b52ffd[0-9a-f]*)`)

// Dump returns the rows of every table there is, by table, with span and log bodies decompressed.
func (db *DB) Dump() map[string]string {
	db.t.Helper()
	decoder, err := zstd.NewReader(nil)
	if err != nil {
		db.t.Fatal(err)
	}
	defer decoder.Close()
	tables := map[string]string{}
	for _, table := range db.Rows(`
		SELECT c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p', 'm') AND NOT relispartition AND nspname NOT IN ('pg_catalog', 'information_schema')`) {
		rows := strings.Join(db.Rows(`SELECT to_jsonb(t) FROM `+table+` t`), "\n")
		tables[table] = compressed.ReplaceAllStringFunc(rows, func(value string) string {
			frame, _ := hex.DecodeString(value[2:])
			body, err := decoder.DecodeAll(frame, nil)
			if err != nil {
				db.t.Fatalf("%s: %v", table, err)
			}
			return string(body)
		})
	}
	return tables
}

// Holding returns the tables in which the text occurs, in any case.
func (db *DB) Holding(text string) []string {
	db.t.Helper()
	var holding []string
	for table, rows := range db.Dump() {
		if strings.Contains(strings.ToLower(rows), strings.ToLower(text)) {
			holding = append(holding, table)
		}
	}
	slices.Sort(holding)
	return holding
}
