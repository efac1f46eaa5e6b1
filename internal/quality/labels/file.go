package labels

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
	"github.com/collector-evaluator/collector-evaluator/internal/files/sheet"
)

const maxLineBytes = 1 << 20

var (
	jsonArray    = regexp.MustCompile(`^\s*\[\s*\{`)
	decimalComma = regexp.MustCompile(`^\s*-?\d+,\d+\s*$`)
)

// Read yields the labels of a CSV or JSON Lines file, and an error in place of each broken line.
func Read(name string, r io.Reader) iter.Seq2[record.Label, error] {
	return func(yield func(record.Label, error) bool) {
		text := sheet.Decode(r)
		emit := func(line int, labels []record.Label, err error) bool {
			for _, label := range labels {
				if !yield(label, nil) {
					return false
				}
			}
			return err == nil || yield(record.Label{}, &input.Error{File: name, Line: line, Err: err})
		}
		head, err := sheet.Head(text)
		switch {
		case err != nil:
			yield(record.Label{}, fmt.Errorf("%s: %w", name, err))
		case bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")):
			readLines(sheet.Lines(text, head), emit)
		case jsonArray.Match(head):
			emit(1, nil, errors.New("this is a JSON array: write one object a line, as jq -c '.[]' does"))
		default:
			readTable(sheet.Find(text, head, namesAnAddress), emit)
		}
	}
}

// emitter takes what one line held, and says whether to read on.
type emitter func(line int, labels []record.Label, err error) bool

func one(label record.Label, err error) ([]record.Label, error) {
	if err != nil {
		return nil, err
	}
	return []record.Label{label}, nil
}

func readLines(r io.Reader, emit emitter) {
	lines, n := bufio.NewScanner(r), 1
	lines.Buffer(nil, maxLineBytes)
	for ; lines.Scan(); n++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		labels, err := one(FromJSON(lines.Bytes()))
		if !utf8.Valid(lines.Bytes()) {
			labels, err = nil, sheet.ErrNotUTF8
		}
		if !emit(n, labels, err) {
			return
		}
	}
	emit(n, nil, lines.Err())
}

func namesAnAddress(header []string) bool {
	return slices.ContainsFunc(header, func(name string) bool {
		name = squeeze(strings.TrimSpace(name))
		return strings.EqualFold(name, "conversationid") || strings.EqualFold(name, "traceid")
	})
}

func readTable(table *sheet.Table, emit emitter) {
	if table == nil {
		emit(1, nil, errors.New("expected JSON Lines, or CSV whose header names conversation_id or trace_id"))
		return
	}
	names, err := columnsOf(table.Header)
	if err != nil {
		emit(table.Line, nil, err)
		return
	}
	for row, err := range table.Rows() {
		var labels []record.Label
		if err == nil {
			labels, err = labelsOfRow(names, row.Cells, table.Separator)
		}
		if !emit(row.Line, labels, err) {
			return
		}
	}
}

var squeeze = strings.NewReplacer(" ", "", "_", "", "-", "").Replace

// columnsOf spells the known columns our way, and leaves the others as they are.
func columnsOf(header []string) ([]string, error) {
	columns := make([]string, len(header))
	for i, name := range header {
		if columns[i] = strings.TrimSpace(name); strings.EqualFold(columns[i], "position") {
			name = "turn" // as eval.turns calls it
		}
		if known := slices.IndexFunc(fieldNames, func(f string) bool { return strings.EqualFold(squeeze(f), squeeze(name)) }); known >= 0 {
			columns[i] = fieldNames[known]
		}
		if columns[i] != "" && slices.Contains(columns[:i], columns[i]) {
			return nil, fmt.Errorf("two columns are named %.60q", columns[i])
		}
	}
	if slices.Contains(columns, "name") != slices.Contains(columns, "value") {
		return nil, errors.New("give both a name and a value column, or neither and a column for each label")
	}
	return columns, nil
}

// labelsOfRow reads one label from the name and value columns or, without
// those, one from each column that is not a known field.
func labelsOfRow(columns, cells []string, separator rune) ([]record.Label, error) {
	fields, others := Fields{}, map[string]string{}
	for i, cell := range cells {
		if !utf8.ValidString(columns[i]) {
			return nil, sheet.ErrNotUTF8
		}
		isField := slices.Contains(fieldNames, columns[i])
		// Spreadsheets separate with semicolons where the comma is the decimal mark.
		if separator == ';' && (columns[i] == "value" || !isField) && decimalComma.MatchString(cell) {
			cell = strings.Replace(cell, ",", ".", 1)
		}
		if isField {
			fields[columns[i]] = strings.TrimSpace(cell)
		} else if columns[i] != "" {
			others[columns[i]] = cell
		}
	}
	if strings.TrimSpace(others["turn_id"]) != "" && fields["turn"]+fields["trace_id"] == "" {
		return nil, errors.New("turn_id is no address: add the turn's position or trace_id, from eval.turns")
	}
	delete(others, "turn_id")
	if slices.Contains(columns, "name") {
		return fields.each(map[string]string{fields["name"]: fields["value"]})
	}
	labels, err := fields.each(others)
	if errors.Is(err, errNoValue) {
		err = fmt.Errorf("%w; if the column is no label, remove it or name it comment or author", err)
	}
	return labels, err
}
