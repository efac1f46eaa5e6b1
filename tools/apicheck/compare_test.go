package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	releasedPublic = `import "m/internal/lane"
		const Limit, Share = 3, 0.5
		type Row struct{ ID string; Key lane.Key }
		func (Row) Text() string { return "" }
		type Store struct{}
		func (*Store) Get(id string) Row { return Row{} }
		type Sink interface{ Put(Row) }
		type List[T any] struct{ Items []T }
		func First[T any](l List[T]) T { return l.Items[0] }`
	releasedInternal = `type Key struct{ Project string }
		func (Key) Hash() int { return 0 }`

	// The same API, with Row behind an alias, Get promoted, and Key moved and renamed.
	movedPublic = `import "m/internal/rows"
		const Limit, Share = 3, 0.5
		type Row = rows.Record
		type reader = rows.Reader
		type Store struct{ reader }
		type Sink interface{ Put(Row) }
		type List[T any] struct{ Items []T }
		func First[T any](l List[T]) T { return l.Items[0] }
		func Extra() {}`
	movedInternal = `type Record struct{ ID string; Key Place }
		func (Record) Text() string { return "" }
		type Reader struct{}
		func (*Reader) Get(id string) Record { return Record{} }
		type Place struct{ Project string }
		func (Place) Hash() int { return 0 }
		type Base struct{ ID string }`
)

func printModule(t *testing.T, public, internalName, internal string) []byte {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "m")
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":                             {Data: []byte("module m\ngo 1.26")},
		"store/a.go":                         {Data: []byte("package store\n" + public)},
		"internal/" + internalName + "/a.go": {Data: []byte("package " + internalName + "\n" + internal)},
	}); err != nil {
		t.Fatal(err)
	}
	api, err := printAPI(dir)
	if err != nil {
		t.Fatal(err)
	}
	return api
}

func TestMovesPassAndBreaksBehindThemFail(t *testing.T) {
	released := printModule(t, releasedPublic, "lane", releasedInternal)
	for _, c := range []struct{ name, from, to, want string }{
		{"only moved", "", "", ""},
		{"lost field", "ID string; Key", "Key", "Store_Row.ID: removed"},
		{"lost method", "Text()", "text()", "Store_Row.Text: removed"},
		{"pointer receiver", "(Record) Text", "(*Record) Text", "Store_Row.Text: removed"},
		{"lost field of an internal type", "Project string", "project string", "Key.Project: removed"},
		{"lost method of an internal type", "Hash()", "hash()", "Key.Hash: removed"},
		{"promoted signature", "Get(id string)", "Get(id int)", "Get: changed"},
		{"constant", "3, 0.5", "3, 0.25", "Store_Share: value changed"},
		{"field that a literal cannot name", "ID string; Key", "Base; Key", "Store_Row.ID: removed"},
		{"comparability", "Key Place", "Key Place; cache []int", "old is comparable, new is not"},
		{"wider interface", "Put(Row)", "Put(Row); Close()", "Store_Sink.Close: added"},
		{"sealed interface", "Put(Row)", "Put(Row); seal()", "added unexported method"},
		{"constraint", "First[T any]", "First[T comparable]", "Store_First: changed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			change := strings.NewReplacer(c.from, c.to).Replace
			added, broken, err := compare(".", released, printModule(t, change(movedPublic), "rows", change(movedInternal)))
			if err != nil {
				t.Fatal(err)
			}
			if got := strings.Join(broken, "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if !strings.Contains(strings.Join(added, "\n"), "Store_Extra: added") {
				t.Errorf("the new name is not among %q", added)
			}
		})
	}
}
