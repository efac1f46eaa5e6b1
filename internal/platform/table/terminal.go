package table

import (
	"bufio"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// A longer cell is printed whole, but does not widen its column for every row.
const maxColumnWidth = 100

type terminal struct {
	out    *bufio.Writer
	rows   [][]string // the headings come first
	widths []int
	prose  []bool // whether the column holds anything but numbers and nulls
}

func newTerminal(out *bufio.Writer, columns []string) *terminal {
	t := &terminal{out: out, widths: make([]int, len(columns)), prose: make([]bool, len(columns))}
	_ = t.row(headings(columns))
	clear(t.prose)
	return t
}

func (t *terminal) row(cells []cell) error {
	row := make([]string, len(cells))
	for i, c := range cells {
		row[i] = Printable(c.text)
		t.widths[i] = max(t.widths[i], min(uniseg.StringWidth(row[i]), maxColumnWidth))
		t.prose[i] = t.prose[i] || c.kind == text || c.kind == document
	}
	t.rows = append(t.rows, row)
	return nil
}

func (t *terminal) flush() {
	for i, row := range t.rows {
		t.print(row)
		if i == 0 {
			rule := make([]string, len(row))
			for column, width := range t.widths {
				rule[column] = strings.Repeat("-", width)
			}
			t.print(rule)
		}
	}
	t.rows = nil
}

func (t *terminal) print(row []string) {
	padded := make([]string, len(row))
	for i, s := range row {
		padding := strings.Repeat(" ", max(0, t.widths[i]-uniseg.StringWidth(s)))
		if t.prose[i] {
			padded[i] = s + padding
		} else {
			padded[i] = padding + s
		}
	}
	_, _ = t.out.WriteString(strings.TrimRight(strings.Join(padded, "  "), " ") + "\n")
}

// Printable spells out, as Go escapes, the characters with which text could
// command a terminal, break its line or reorder its neighbours.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
