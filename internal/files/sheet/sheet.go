// Package sheet reads a table however a spreadsheet saved it: with any usual
// separator and line ending, a byte order mark, titles above it and blank rows.
package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Table is a header and the rows that follow it.
type Table struct {
	Header []string
	// Line is the header's, counted from 1.
	Line      int
	Separator rune
	// MaxBytes, if set, ends the rows with [ErrTooLarge].
	MaxBytes int64

	// text starts at the start of the file, offset bytes before the header.
	text   io.Reader
	offset int64
}

// Row has a cell for each column. Those of a broken row may be empty or out of place.
type Row struct {
	Line  int
	Cells []string
}

// ErrTooLarge says that a table is past its MaxBytes.
var ErrTooLarge = errors.New("the table is too large")

// Find returns the table under the first row in head that isHeader accepts, or
// nil. Head is the start of text, of which nothing is consumed until rows are read.
func Find(text *bufio.Reader, head []byte, isHeader func(names []string) bool) *Table {
	lines, _ := io.ReadAll(Lines(bufio.NewReader(bytes.NewReader(head)), head)) // from memory
	offset, number, buffer := 0, 0, bufio.NewReader(nil)
	for line := range bytes.Lines(lines) {
		table := &Table{Line: number + 1, text: Lines(text, head), offset: int64(offset)}
		for _, separator := range ",;\t|" {
			if len(bytes.TrimSpace(line)) == 0 {
				break
			}
			buffer.Reset(bytes.NewReader(lines[offset:]))
			if names, err := newReader(buffer, separator).Read(); err == nil && len(names) > len(table.Header) && isHeader(names) {
				table.Header, table.Separator = names, separator
			}
		}
		if table.Header != nil {
			return table
		}
		offset, number = offset+len(line), number+1
	}
	return nil
}

func newReader(r io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
	return rows
}

// Rows yields each row that is not blank, with its fault if it has one. A
// fault that comes without cells is the file's, and the last.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		_, _ = io.CopyN(io.Discard, t.text, t.offset) // it is buffered
		text := t.text
		if t.MaxBytes > 0 {
			text = io.LimitReader(text, t.MaxBytes+1)
		}
		rows := newReader(text, t.Separator)
		for {
			cells, err := rows.Read()
			row := Row{Line: t.Line, Cells: make([]string, len(t.Header))}
			fault, broken := errors.AsType[*csv.ParseError](err)
			switch {
			case t.MaxBytes > 0 && rows.InputOffset() > t.MaxBytes:
				yield(Row{Line: t.Line}, ErrTooLarge)
				return
			case errors.Is(err, io.EOF):
				return
			case broken:
				row.Line, err = row.Line+fault.StartLine-1, t.misquoted(fault)
			case err != nil:
				yield(Row{Line: t.Line}, err)
				return
			case blank(cells), t.isHeader(cells):
				continue
			default:
				line, _ := rows.FieldPos(0)
				row.Line, err = row.Line+line-1, t.check(cells)
			}
			if copy(row.Cells, cells); !yield(row, err) {
				return
			}
		}
	}
}

// isHeader is also true of the header's repeats, where files were joined.
func (t *Table) isHeader(cells []string) bool {
	return slices.Equal(cells[1:], t.Header[1:]) && strings.TrimPrefix(cells[0], "\uFEFF") == t.Header[0]
}

func (t *Table) misquoted(fault *csv.ParseError) error {
	reach := ""
	if fault.Line > fault.StartLine {
		reach = fmt.Sprintf(", which takes in all up to line %d", t.Line+fault.Line-1)
	}
	return fmt.Errorf("%w%s: put quotes around the cell, and double those inside it", fault.Err, reach)
}

func (t *Table) check(cells []string) error {
	if len(cells) > len(t.Header) && !blank(cells[len(t.Header):]) {
		return fmt.Errorf("it has %d cells for %d columns: put quotes around text that holds %q", len(cells), len(t.Header), t.Separator)
	}
	if slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) }) {
		return ErrNotUTF8
	}
	return nil
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
