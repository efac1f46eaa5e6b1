package sheet

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func rowsOf(file string, maxBytes int64) (rows []string) {
	text := Decode(strings.NewReader(file))
	head, _ := Head(text)
	table := Find(text, head, func(names []string) bool { return names[0] == "id" })
	if table == nil {
		return nil
	}
	table.MaxBytes = maxBytes
	for row, err := range table.Rows() {
		rows = append(rows, fmt.Sprintf("%d %q %v", row.Line, row.Cells, err))
	}
	return rows
}

func TestRowsKnowTheirLines(t *testing.T) {
	const file = "Title\n\nid;\"a, b, c\"\n1;\"x\ny\"\n;\n2\n"
	want := []string{`4 ["1" "x\ny"] <nil>`, `7 ["2" ""] <nil>`}
	for _, end := range []string{"\n", "\r\n", "\r"} {
		if got := rowsOf(strings.ReplaceAll(file, "\n", end), 0); !slices.Equal(got, want) {
			t.Errorf("with %q: got %q", end, got)
		}
	}
}

func TestLimits(t *testing.T) {
	if got, want := rowsOf("id\n1\n2345\n6\n", 7), []string{`2 ["1"] <nil>`, "1 [] " + ErrTooLarge.Error()}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := rowsOf(strings.Repeat("x\n", HeadBytes/2)+"id\n1\n", 0); got != nil {
		t.Errorf("a header past the head gave %q", got)
	}
}
