package literal

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

var literals = []struct {
	text, want string // want is empty for text that is no literal
	cut        bool
}{
	{` {"a": [1, -2.5e3, true, null], "b": {}} `, `{"a":[1,-2.5e3,true,null],"b":{}}`, false},
	{`"tab\t quote\" slash\\ \u00e9 \ud83d\udeb2"`, `tab	 quote" slash\ é 🚲`, false},
	{`9007199254740993`, `9007199254740993`, false},
	{`{'a': None, 'b': (True, 'it\'s'), 'c': b'\x41', 1: nan}`, `{"a":null,"b":[true,"it's"],"c":"A","1":"nan"}`, false},
	{`[AIMessage(content='Hi', to=<Role.A: 'a'>)]`, `[{"content":"Hi","to":"<Role.A: 'a'>"}]`, false},
	{`{"a": "whole", "b": ["cut he`, `{"a":"whole","b":["cut he"]}`, true},
	{`{"a": 1, "b`, `{"a":1}`, true},
	{`["x\u00`, `["x"]`, true},
	{`[1, 23`, `[1]`, true},
	{`Hello`, ``, false},
	{`'tis so'`, ``, false},
	{`[1] says so`, ``, false},
	{`[see below]`, ``, false},
	{`{"a" 1}`, ``, false},
	{`007`, ``, false},
	{``, ``, false},
}

func TestParse(t *testing.T) {
	for _, test := range literals {
		v, ok := Parse(test.text)
		if ok != (test.want != "") || v.String() != test.want || v.Cut != test.cut {
			t.Errorf("Parse(%q) = %s, cut %v, ok %v; want %s, cut %v", test.text, v, v.Cut, ok, test.want, test.cut)
		}
	}
}

func TestEveryPrefixIsCutAndNotInvalid(t *testing.T) {
	const text = `{"a": [1.5, true, null, {"b": "x\n\u00e9"}], "c": "d"}`
	for end := 1; end < len(text); end++ {
		if v, ok := Parse(text[:end]); !ok || !v.Cut {
			t.Errorf("Parse(%q): cut %v, ok %v", text[:end], v.Cut, ok)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("[", maxDepth+2) + strings.Repeat("]", maxDepth+2),
		"[" + strings.Repeat("0,", maxValues) + "0]",
	} {
		if v, ok := Parse(text); !ok || !v.Cut {
			t.Errorf("%.20s...: cut %v, ok %v", text, v.Cut, ok)
		}
	}
}

// FuzzParse checks that what we write is JSON, and that on JSON we agree with
// the standard library.
func FuzzParse(f *testing.F) {
	for _, test := range literals {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, ok := Parse(text)
		written := v.JSON(func(s string) string { return string([]rune(s)) })
		var got, want any
		if err := json.Unmarshal(written, &got); err != nil {
			t.Fatalf("wrote %q: %v", written, err)
		}
		if json.Unmarshal([]byte(text), &want) != nil || !utf8.ValidString(text) || len(text) > 400 || strings.Count(text, "[")+strings.Count(text, "{") > maxDepth {
			return
		}
		if !ok || v.Cut || !reflect.DeepEqual(got, want) {
			t.Fatalf("read %q as %q, cut %v, ok %v", text, written, v.Cut, ok)
		}
	})
}
