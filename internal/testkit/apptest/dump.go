package apptest

import (
	"encoding/hex"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/collector-evaluator/collector-evaluator/internal/spans/pack"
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
		if table == "evaluator.bodies" {
			tables[table] = db.unpackedBodies()
			continue
		}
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

// unpackedBodies fails the test if a body cannot be put together from what the table holds.
func (db *DB) unpackedBodies() string {
	db.t.Helper()
	shelf, columns := pack.NewShelf(new(pack.Memory)), map[pack.ID]string{}
	for _, row := range db.Rows(`SELECT (to_jsonb(t) || jsonb_build_object('body', encode(body, 'base64')))::text FROM evaluator.bodies t`) {
		var body struct {
			ID   pack.ID
			Uses []pack.ID
			Body []byte
		}
		if err := json.Unmarshal([]byte(row), &body); err != nil {
			db.t.Fatal(err)
		}
		shelf.Put(body.ID, body.Uses, body.Body)
		columns[body.ID] = row
	}
	var rows []string
	for _, id := range slices.Sorted(maps.Keys(columns)) {
		content, err := shelf.Content(id)
		if err != nil {
			db.t.Fatalf("body %d: %v", id, err)
		}
		rows = append(rows, columns[id]+string(content))
	}
	return strings.Join(rows, "\n")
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
