package table_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func render(t *testing.T, format string, columns []string, rows ...[]any) string {
	t.Helper()
	var out strings.Builder
	w := table.New(&out, format, columns)
	for _, row := range rows {
		if err := w.Row(row...); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantValue(t *testing.T, value any, wantJSON, wantCSV string) {
	t.Helper()
	if got, want := render(t, "json", []string{"v"}, []any{value}), `{"v":`+wantJSON+"}\n"; got != want {
		t.Errorf("%#v as JSON is %q, want %q", value, got, want)
	}
	if got, want := render(t, "csv", []string{"v"}, []any{value}), "v\n"+wantCSV+"\n"; got != want {
		t.Errorf("%#v as CSV is %q, want %q", value, got, want)
	}
}

func TestValuesFromPostgres(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	const id = "0a000000-0000-4000-8000-0000000000ff"
	for _, c := range []struct{ expression, json, csv string }{
		{"null::int", "null", `""`},
		{"true", "true", "true"},
		{"-9223372036854775807", "-9223372036854775807", "-9223372036854775807"},
		{"0.1::float4", "0.1", "0.1"},
		{"-12345678901234567890.120", "-12345678901234567890.120", "-12345678901234567890.120"},
		{"1000000::numeric", "1000000", "1000000"},
		{"0::numeric", "0", "0"},
		{"'NaN'::numeric", `"NaN"`, "NaN"},
		{"'-Infinity'::float8", `"-Infinity"`, "'-Infinity"},
		{"'" + id + "'::uuid", `"` + id + `"`, id},
		{"array['" + id + "'::uuid]", `["` + id + `"]`, `"[""` + id + `""]"`},
		{"'2026-01-02 03:04:05.5+01'::timestamptz", `"2026-01-02T02:04:05.5Z"`, "2026-01-02T02:04:05.5Z"},
		{"'infinity'::timestamptz", `"infinity"`, "infinity"},
		{"interval '90 minutes'", `"01:30:00"`, "01:30:00"},
		{"array[1.5, null, 'NaN']::float8[]", `[1.5,null,"NaN"]`, `"[1.5,null,""NaN""]"`},
		{"'{}'::text[]", "[]", "[]"},
		{`'{"a": ["<b>", 1]}'::jsonb`, `{"a":["<b>",1]}`, `"{""a"":[""<b>"",1]}"`},
		{`'\x00ff'::bytea`, `"\\x00ff"`, `\x00ff`},
		{"'10.0.0.0/8'::cidr", `"10.0.0.0/8"`, "10.0.0.0/8"},
		{"int4range(1, 5)", `"[1,5)"`, `"[1,5)"`},
		{"row(1, 'a')", `[1,"a"]`, `"[1,""a""]"`},
	} {
		rows, _ := conn.Query(t.Context(), "select "+c.expression)
		values, err := pgx.CollectOneRow(rows, pgx.CollectableRow.Values)
		if err != nil {
			t.Fatalf("%s: %v", c.expression, err)
		}
		wantValue(t, values[0], c.json, c.csv)
	}
}

func TestValuesFromGo(t *testing.T) {
	type status string
	wantValue(t, new(-0.5), "-0.5", "-0.5")
	wantValue(t, (*float64)(nil), "null", `""`)
	wantValue(t, status("=ok"), `"=ok"`, "'=ok")
	wantValue(t, 1500*time.Millisecond, `"1.5s"`, "1.5s")
	wantValue(t, json.RawMessage("{\n \"z\": 1, \"a\": 2}"), `{"z":1,"a":2}`, `"{""z"":1,""a"":2}"`)
	wantValue(t, json.RawMessage(`"=1"`), `"=1"`, "'=1")
	wantValue(t, json.RawMessage{}, "null", `""`)
	wantValue(t, map[string]any{"p": math.NaN()}, `{"p":"NaN"}`, `"{""p"":""NaN""}"`)
}

func TestJSONKeepsEveryColumnInOrder(t *testing.T) {
	got := render(t, "json", []string{"z", "id", "id", "id_2"}, []any{"<a> & \xff", 1, 2, 3})
	var row map[string]any
	if err := json.Unmarshal([]byte(got), &row); err != nil || row["z"] != "<a> & \uFFFD" {
		t.Errorf("%s parses as %v, %v", got, row, err)
	}
	if !strings.HasPrefix(got, `{"z":"<a> & `) || !strings.HasSuffix(got, `","id":1,"id_3":2,"id_2":3}`+"\n") {
		t.Errorf("got %s", got)
	}
}

func TestCSVTextIsNeverAFormula(t *testing.T) {
	for _, text := range []string{"=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "  =1", "\uFEFF=1", "＝1"} {
		if got, want := render(t, "csv", []string{text}, []any{text}), strings.Repeat("'"+text+"\n", 2); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	wantValue(t, "a = b", `"a = b"`, "a = b")
}

func TestTerminalTable(t *testing.T) {
	got := render(t, "table", []string{"input", "score", "ok"},
		[]any{"你好 👩‍💻", 0.25, true},
		[]any{"e\u0301", nil, nil},
		[]any{"\x1b[2J\n\u202e", -10, false})
	want := "input            score  ok\n" +
		"---------------  -----  -----\n" +
		"你好 👩‍💻           0.25  true\n" +
		"e\u0301\n" +
		`\x1b[2J\n\u202e    -10  false` + "\n"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestErrors(t *testing.T) {
	closed, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil || closed.Close() != nil {
		t.Fatal(err)
	}
	if err := table.New(closed, "xml", nil).Flush(); err == nil || !strings.Contains(err.Error(), "table, json or csv") {
		t.Errorf("an unknown format gave %v", err)
	}
	for _, format := range []string{"table", "json", "csv"} {
		w := table.New(closed, format, []string{"a"})
		if w.Row(1, 2) == nil {
			t.Errorf("%s took a row of the wrong length", format)
		}
		if w.Row(1) == nil && w.Flush() == nil {
			t.Errorf("%s hid a failed write", format)
		}
	}
}
