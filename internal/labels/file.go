package labels

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/collector-evaluator/collector-evaluator/internal/input"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	maxLineBytes = 1 << 20
	// headBytes is how far into a file its header may be.
	headBytes = 16 << 10
)

var (
	// headerLine finds the first line that names an address. A spreadsheet may have a title above it.
	headerLine   = regexp.MustCompile(`(?i)(?:^|[\r\n])((?:[^\r\n]*[,;\t|])?[" ]*(?:conversation|trace)[ _-]?id[" ]*(?:[,;\t|][^\r\n]*)?)(?:[\r\n]|$)`)
	jsonArray    = regexp.MustCompile(`^\s*\[\s*\{`)
	decimalComma = regexp.MustCompile(`^\s*-?\d+,\d+\s*$`)

	errNotUTF8 = errors.New("the text is not UTF-8: save the file as UTF-8")
)

// Read yields the labels of a CSV or JSON Lines file, and an error in place of each broken line.
func Read(name string, r io.Reader) iter.Seq2[storage.Label, error] {
	return func(yield func(storage.Label, error) bool) {
		text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), headBytes)
		emit := func(line int, labels []storage.Label, err error) bool {
			for _, label := range labels {
				if !yield(label, nil) {
					return false
				}
			}
			return err == nil || yield(storage.Label{}, &input.Error{File: name, Line: line, Err: err})
		}
		head, err := text.Peek(headBytes)
		if bytes.Contains(head, []byte("\r")) && !bytes.Contains(head, []byte("\n")) {
			text = bufio.NewReaderSize(macintoshLines{text}, headBytes)
			head, err = text.Peek(headBytes)
		}
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			yield(storage.Label{}, fmt.Errorf("%s: %w", name, err))
		case bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")):
			readLines(text, emit)
		case jsonArray.Match(head):
			emit(1, nil, errors.New("this is a JSON array: write one object a line, as jq -c '.[]' does"))
		default:
			readTable(text, head, emit)
		}
	}
}

// macintoshLines reads what Excel saves as "CSV (Macintosh)", whose lines end in a carriage return.
type macintoshLines struct{ io.Reader }

func (r macintoshLines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// emitter takes what one line held, and says whether to read on.
type emitter func(line int, labels []storage.Label, err error) bool

func one(label storage.Label, err error) ([]storage.Label, error) {
	if err != nil {
		return nil, err
	}
	return []storage.Label{label}, nil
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
			labels, err = nil, errNotUTF8
		}
		if !emit(n, labels, err) {
			return
		}
	}
	emit(n, nil, lines.Err())
}

func readTable(text *bufio.Reader, head []byte, emit emitter) {
	at := headerLine.FindSubmatchIndex(head)
	if at == nil {
		emit(1, nil, errors.New("expected JSON Lines, or CSV whose header names conversation_id or trace_id"))
		return
	}
	header, above := string(head[at[2]:at[3]]), bytes.Count(head[:at[2]], []byte("\n"))
	_, _ = text.Discard(at[2]) // it is buffered
	rows := csv.NewReader(text)
	rows.Comma = slices.MaxFunc([]rune(",;\t|"), func(a, b rune) int { return strings.Count(header, string(a)) - strings.Count(header, string(b)) })
	rows.FieldsPerRecord, rows.TrimLeadingSpace = -1, rows.Comma != '\t'
	names, err := rows.Read()
	if err == nil {
		names, err = columnsOf(names)
	}
	if err != nil {
		emit(above+1, nil, err)
		return
	}
	for {
		cells, err := rows.Read()
		var labels []storage.Label
		var line int
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			line, err = fault.StartLine, fault.Err
		} else if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			emit(above+1, nil, err)
			return
		} else {
			line, _ = rows.FieldPos(0)
			labels, err = labelsOfRow(names, cells, rows.Comma)
		}
		if !emit(above+line, labels, err) {
			return
		}
	}
}

// columnsOf spells the known columns our way, and leaves the others as they are.
func columnsOf(header []string) ([]string, error) {
	squeeze := strings.NewReplacer(" ", "", "_", "", "-", "").Replace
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
func labelsOfRow(columns, cells []string, separator rune) ([]storage.Label, error) {
	if strings.TrimSpace(strings.Join(cells[min(len(cells), len(columns)):], "")) != "" {
		return nil, fmt.Errorf("it has %d cells for %d columns: put quotes around text that holds %q", len(cells), len(columns), separator)
	}
	fields, others := Fields{}, map[string]string{}
	for i, cell := range cells[:min(len(cells), len(columns))] {
		if !utf8.ValidString(cell + columns[i]) {
			return nil, errNotUTF8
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
