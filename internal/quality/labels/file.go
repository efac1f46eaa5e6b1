package labels

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
	"github.com/collector-evaluator/collector-evaluator/internal/files/sheet"
)

const maxLineBytes = 1 << 20

var jsonArray = regexp.MustCompile(`^\s*\[\s*\{`)

// PassedOver names a column or a field of a file that holds no label. It is no fault.
type PassedOver string

func (p PassedOver) Error() string { return fmt.Sprintf("passed over %.60q", string(p)) }

// Read yields the labels of a CSV or JSON Lines file, an error in place of each
// broken line, and a [PassedOver] for each column that it leaves out.
func (d Declared) Read(name string, r io.Reader) iter.Seq2[record.Label, error] {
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
			d.readLines(sheet.Lines(text, head), emit)
		case jsonArray.Match(head):
			emit(1, nil, errors.New("this is a JSON array: write one object a line, as jq -c '.[]' does"))
		default:
			d.readTable(sheet.Find(text, head, namesAnAddress), emit)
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

func (d Declared) readLines(r io.Reader, emit emitter) {
	lines, n := bufio.NewScanner(r), 1
	lines.Buffer(nil, maxLineBytes)
	told := map[string]bool{}
	for ; lines.Scan(); n++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var others []string
		labels, err := one(d.fromJSON(lines.Bytes(), func(name string) error { others = append(others, name); return nil }))
		if err != nil && others != nil {
			_, err = d.FromJSON(lines.Bytes()) // a misspelt field is the likelier cause
		}
		for _, name := range others {
			if err == nil && !told[name] {
				if told[name] = true; !emit(n, nil, PassedOver(name)) {
					return
				}
			}
		}
		if !utf8.Valid(lines.Bytes()) {
			labels, err = nil, sheet.ErrNotUTF8
		}
		if !emit(n, labels, err) {
			return
		}
	}
	emit(n, nil, lines.Err())
}
