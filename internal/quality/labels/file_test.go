package labels

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func read(text string) []string { return readAs(Declared{}, text) }

func readAs(d Declared, text string) []string {
	var lines []string
	for l, err := range d.Read("f", strings.NewReader(text)) {
		switch {
		case err != nil:
			lines = append(lines, err.Error())
		case l.Withdraws():
			lines = append(lines, l.Name+" withdrawn")
		case l.Category != "":
			lines = append(lines, fmt.Sprintf("%s %s is %s, scored %t", l.ConversationID, l.Name, l.Category, l.Value != nil))
		default:
			lines = append(lines, fmt.Sprintf("%s%s/%d %s=%v %s", l.ConversationID, l.TraceID, l.Turn, l.Name, *l.Value, l.Comment))
		}
	}
	return lines
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "conversation_id,turn,name,value,comment\n17,,csat,4.5,\"Slow, \"\"très\"\" slow\"\nc 2,3,thumb,0,\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := []string{`17/0 csat=4.5 Slow, "très" slow`, "c 2/3 thumb=0 "}
	for name, text := range map[string]string{
		"clean":         clean,
		"Windows":       "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n,,,,\r\n",
		"Macintosh":     strings.ReplaceAll(clean, "\n", "\r"),
		"eval.turns":    strings.Replace(clean, "turn", "position", 1),
		"UTF-16":        utf16,
		"semicolons":    "sep=;\nconversation_id;turn;name;value;comment\n17;;csat;4,5;\"Slow, \"\"très\"\" slow\"\nc 2;3;thumb;no;\n",
		"tabs":          "conversation_id\tturn\tname\tvalue\tcomment\n17\t\tcsat\t4.5\t\"Slow, \"\"très\"\" slow\"\nc 2\t3\tthumb\tFALSE\n",
		"a spreadsheet": "Reviews, by conversation id and turn\n\n,\"Conversation ID\", Turn ,Name,Value,Comment,Notes\n0,17,,csat, 4.5 ,\"Slow, \"\"très\"\" slow\",x\n1,c 2,3.0,thumb,👎,,y",
		"a column each": "conversation_id,turn,csat,thumb,comment\n17,,4.5,,\"Slow, \"\"très\"\" slow\"\nc 2,3,,Down,\n",
		"JSON Lines": `{"conversation_id": 17.0, "name": "csat", "value": "4.5", "comment": "Slow, \"très\" slow"}` + "\r\n\r\n" +
			`{"conversation_id": "c 2", "turn": 3, "name": "thumb", "value": false, "comment": null}`,
	} {
		got := slices.DeleteFunc(read(text), func(line string) bool { return strings.HasSuffix(line, `passed over "Notes"`) })
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestABrokenLineIsNamedAndTheRestAreRead(t *testing.T) {
	for text, want := range map[string][]string{
		"":                              {"f:1: expected JSON Lines, or CSV"},
		"id,rating\na,1":                {"f:1: expected JSON Lines, or CSV"},
		"title\nconversation_id,name\n": {"f:2: give both a name and a value column"},
		"[\n {}]":                       {"f:1: this is a JSON array"},
		`{"messages": []}`:              {"f:1: this is a transcript"},
		"conversation_id,turn_id,name,value\na,,ok,1\na,9f,ok,0": {"a/0 ok=1", "f:3: turn_id is no address"},
		"conversation_id,turn,ok\na,2.0E+00,1\na,1.5,1":          {"a/2 ok=1", `f:3: turn "1.5" must be a position`},
		`{"conversation_id": "a", "name": "x", "value": ""}`:     {"f:1: the label has no value"},
		`{"conversation_id": ["a"], "name": "x", "value": 1}`:    {"f:1: conversation_id must be a single value"},
		"trace_id,ok,ok\n": {`f:1: two columns are named "ok"`},
		"title\nconversation_id,ok\na,maybe\nb,NaN\nc,4,5\n,1\nd\xe9,1\ne\"e,1\nf,1": {
			`f:3: ok has the value "maybe"`, `f:4: ok has the value "NaN"`, "f:5: it has 3 cells for 2 columns", "f:6: say what the label is about",
			"f:7: the text is not UTF-8", `f:8: bare "`, "f/0 ok=1",
		},
		"trace_id,ok\nabc,1\n" + strings.Repeat("AB", 16) + ",1": {"f:2: trace_id must be 32 hex digits", strings.Repeat("ab", 16) + "/0 ok=1"},
		`{"conversation_id": "a", "name": "x", "vaule": 1}
		 {"conversation_id": "a", "name": "x"}
		 {"conversation_id": "a", "name": "x", "value": 1, "turn": 0}
		 {"conversation_id": "a",
		 {"conversation_id": "a", "name": "x", "value": null}`: {
			`f:1: unknown field "vaule"`, "f:2: the label has no value", `f:3: turn "0" must be a position`, "f:4: a label must be one JSON object", "x withdrawn",
		},
	} {
		got := read(text)
		for i := range min(len(got), len(want)) {
			if strings.HasPrefix(got[i], want[i]) {
				got[i] = want[i]
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"conversation_id;a\nb;1,5", "x\r\"trace id\"\r", `{"conversation_id":1e9,"name":"n","value":1e999}`, "\xff\xfec\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for l, err := range (Declared{}).Read("f", strings.NewReader(text)) {
			if err == nil && (l.Name == "" || (l.ConversationID == "") == (l.TraceID == "") || l.Value != nil && math.IsNaN(*l.Value-*l.Value)) {
				t.Errorf("accepted %+v", l)
			}
		}
	})
}

func TestAColumnOfOtherTextIsPassedOver(t *testing.T) {
	for text, want := range map[string][]string{
		"conversation_id,Name,date,ok\na,Ada,2026-01-31,1\nb,No,31/01/2026,0\nc,Bo,,maybe": {
			`f:1: passed over "Name"`, `f:1: passed over "date"`, "a/0 ok=1 ", "b/0 ok=0 ", `f:4: ok has the value "maybe": ` + errNoValue.Error(),
		},
		"conversation_id,name,value,date\na,ok,1,May":                                          {`f:1: passed over "date"`, "a/0 ok=1 "},
		strings.Repeat(`{"conversation_id": "a", "name": "ok", "value": 1, "at": {}}`+"\n", 2): {`f:1: passed over "at"`, "a/0 ok=1 ", "a/0 ok=1 "},
	} {
		if diff := cmp.Diff(want, read(text)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
	late := read("conversation_id,ok,notes\n" + strings.Repeat("a,1,\n", rowsAhead) + "b,0,slow")
	if diff := cmp.Diff([]string{`f:1: passed over "notes"`, "b/0 ok=0 "}, late[rowsAhead:]); diff != "" {
		t.Error(diff)
	}
}

func TestDeclaredLabelsAreChecked(t *testing.T) {
	d := Declared{Categories: []string{"Refund"}, Labels: map[string]Definition{
		"solved": {Type: YesNo}, "csat": {Max: new(7)}, "intent": {Choices: []string{"billing", "bug"}, Scores: map[string]float64{"bug": 0}},
	}}
	want := []string{
		"a/0 solved=1 ", `f:3: solved has the value "2", and must be yes or no`, "a/0 csat=7 ", `f:5: csat has the value "8", and must be from 1 to 7`,
		"a intent is billing, scored false", "a intent is bug, scored true", `f:8: intent has the value "other", and must be one of: billing, bug`,
		"a topic is Refund, scored false", "a topic is any, scored false", "f:11: csat is declared as scale, so it has no category",
	}
	got := readAs(d, "conversation_id,name,value,category\na,solved,yes\na,solved,2\na,csat,7\na,csat,8\na,intent,BILLING\na,intent,,bug\na,intent,other\n"+
		"a,topic,refund\na,topic,,any\na,csat,,any")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for key, definition := range map[string]Definition{
		"type": {Type: "stars"}, "max": {Min: new(5)}, "choices": {Choices: []string{"a", "A"}}, "scores": {Scores: map[string]float64{"a": 1}},
	} {
		if got, err := definition.Check(); got != key || err == nil {
			t.Errorf("%+v: got %q, %v", definition, got, err)
		}
	}
}
