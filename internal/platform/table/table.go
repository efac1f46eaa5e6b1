// Package table prints rows for a terminal, as JSON lines or as CSV.
package table

import (
	"bufio"
	"fmt"
	"io"
)

// Writer prints rows in one format. JSON and CSV stream; a terminal table is
// held until Flush, which is when its widths are known.
type Writer struct {
	out     *bufio.Writer
	columns int
	format  encoder
	err     error
}

// An encoder leaves write errors to the bufio.Writer, which remembers them.
type encoder interface {
	row(cells []cell) error
	flush()
}

// New returns a Writer for the format "table", "json" or "csv". Any other is an
// error from Row and Flush.
func New(w io.Writer, format string, columns []string) *Writer {
	t := &Writer{out: bufio.NewWriter(w), columns: len(columns)}
	switch format {
	case "table":
		t.format = newTerminal(t.out, columns)
	case "json":
		t.format = newJSONLines(t.out, columns)
	case "csv":
		t.format = newCSV(t.out, columns)
	default:
		t.err = fmt.Errorf("unknown format %q: use table, json or csv", format)
	}
	return t
}

// Row adds one value for each column. A value is anything that pgx returns or
// that marshals as JSON, or a pointer to such a thing.
func (t *Writer) Row(values ...any) error {
	if t.err != nil {
		return t.err
	}
	if len(values) != t.columns {
		return fmt.Errorf("a row has %d values for %d columns", len(values), t.columns)
	}
	cells := make([]cell, len(values))
	for i, value := range values {
		var err error
		if cells[i], err = newCell(value); err != nil {
			return fmt.Errorf("column %d: %w", i+1, err)
		}
	}
	return t.format.row(cells)
}

// Flush writes whatever is outstanding. Call it after the last row.
func (t *Writer) Flush() error {
	if t.err != nil {
		return t.err
	}
	t.format.flush()
	return t.out.Flush()
}
