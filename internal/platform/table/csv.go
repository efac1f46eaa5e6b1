package table

import (
	"bufio"
	"encoding/csv"
	"regexp"
)

// Spreadsheets run a cell that starts like this, some after trimming it.
var formula = regexp.MustCompile(`^(?:[\t\r\n]|[\s\pZ\pC]*[=+\-@＝＋－＠])`)

type csvRows struct {
	out *bufio.Writer
	csv *csv.Writer
}

func newCSV(out *bufio.Writer, columns []string) *csvRows {
	c := &csvRows{out, csv.NewWriter(out)}
	_ = c.row(headings(columns)) // Flush reports it
	return c
}

func (c *csvRows) row(cells []cell) error {
	record := make([]string, len(cells))
	for i, cell := range cells {
		record[i] = cell.text
		if cell.kind == text && formula.MatchString(cell.text) {
			record[i] = "'" + cell.text
		}
	}
	if len(record) == 1 && record[0] == "" {
		// Readers skip a blank line, which would lose the row.
		c.csv.Flush()
		_, err := c.out.WriteString("\"\"\n")
		return err
	}
	return c.csv.Write(record)
}

func (c *csvRows) flush() { c.csv.Flush() }

func headings(columns []string) []cell {
	cells := make([]cell, len(columns))
	for i, column := range columns {
		cells[i] = cell{text, column}
	}
	return cells
}
