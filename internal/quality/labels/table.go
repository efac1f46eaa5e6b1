package labels

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/files/sheet"
)

// rowsAhead are read before a column is taken for labels or for other text.
const rowsAhead = 1000

var (
	decimalComma = regexp.MustCompile(`^-?\d+,\d+$`)
	squeeze      = strings.NewReplacer(" ", "", "_", "", "-", "").Replace
)

func namesAnAddress(header []string) bool {
	return slices.ContainsFunc(header, func(name string) bool {
		name = squeeze(strings.TrimSpace(name))
		return strings.EqualFold(name, "conversationid") || strings.EqualFold(name, "traceid")
	})
}

// use is what a column holds.
type use int

const (
	undecided use = iota // it has been empty so far
	asField
	asLabel
	passedOver
)

type column struct {
	name string
	use  use
}

// layout reads the rows of one table. It has a label to a row, or else one to a cell.
type layout struct {
	Declared
	columns   []column
	labelARow bool
	separator rune
}

type row struct {
	sheet.Row
	err error
}

func (d Declared) readTable(table *sheet.Table, emit emitter) {
	if table == nil {
		emit(1, nil, errors.New("expected JSON Lines, or CSV whose header names conversation_id or trace_id"))
		return
	}
	l, err := d.layoutOf(table)
	if err != nil {
		emit(table.Line, nil, err)
		return
	}
	var held []row
	flush := func() bool {
		for _, name := range l.decide(held) {
			if !emit(table.Line, nil, PassedOver(name)) {
				return false
			}
		}
		for _, r := range held {
			var labels []record.Label
			if r.err == nil {
				labels, r.err = l.labelsOf(r.Cells)
			}
			if !emit(r.Line, labels, r.err) {
				return false
			}
		}
		held = held[:0]
		return true
	}
	for r, err := range table.Rows() {
		if held = append(held, row{r, err}); len(held) == rowsAhead && !flush() {
			return
		}
	}
	flush()
}

// layoutOf spells the known columns our way, and leaves the others as they are.
func (d Declared) layoutOf(table *sheet.Table) (*layout, error) {
	names := make([]string, len(table.Header))
	for i, name := range table.Header {
		if names[i] = strings.TrimSpace(name); strings.EqualFold(names[i], "position") {
			name = "turn" // as eval.turns calls it
		}
		if known := slices.IndexFunc(fieldNames, func(f string) bool { return strings.EqualFold(squeeze(f), squeeze(name)) }); known >= 0 {
			names[i] = fieldNames[known]
		}
		if !utf8.ValidString(name) {
			return nil, sheet.ErrNotUTF8
		} else if names[i] != "" && slices.Contains(names[:i], names[i]) {
			return nil, fmt.Errorf("two columns are named %.60q", names[i])
		}
	}
	has := func(name string) bool { return slices.Contains(names, name) }
	others := slices.ContainsFunc(names, func(name string) bool { return name != "" && name != "turn_id" && !slices.Contains(fieldNames, name) })
	l := &layout{Declared: d, separator: table.Separator, labelARow: has("name") && (has("value") || has("category") && !others)}
	if !l.labelARow && (has("value") || has("name") && !others) {
		return nil, errors.New("give both a name and a value column, or neither and a column for each label")
	}
	for i, name := range names {
		c := column{name: name}
		switch {
		case name == "":
			c.use = passedOver
		case !l.labelARow && (name == "name" || name == "category"):
			c.name = strings.TrimSpace(table.Header[i])
		case name == "turn_id", slices.Contains(fieldNames, name):
			c.use = asField
		}
		l.columns = append(l.columns, c)
	}
	return l, nil
}

// decide gives a use to the columns that these rows are the first to fill, and
// returns those that it passes over. A few bad cells do not make a column text.
func (l *layout) decide(rows []row) (passed []string) {
	var texts []*column
	for i := range l.columns {
		c := &l.columns[i]
		if c.use != undecided {
			continue
		}
		filled, values := 0, 0
		for _, r := range rows {
			if r.err == nil && l.cell(r.Cells, i) != "" {
				filled++
				if _, _, err := l.answer(c.name, l.cell(r.Cells, i), ""); err == nil {
					values++
				}
			}
		}
		switch _, declared := l.Labels[c.name]; {
		case filled == 0:
		case !l.labelARow && (declared || 2*values >= filled):
			c.use = asLabel
		default:
			texts = append(texts, c)
		}
	}
	// With no other label in the file, text is a fault to name line by line.
	spare := l.labelARow || slices.ContainsFunc(l.columns, func(c column) bool { return c.use == asLabel })
	for _, c := range texts {
		if c.use = asLabel; spare {
			c.use, passed = passedOver, append(passed, c.name)
		}
	}
	return passed
}

func (l *layout) cell(cells []string, i int) string {
	text, c := strings.TrimSpace(cells[i]), l.columns[i]
	// Spreadsheets separate with semicolons where the comma is the decimal mark.
	if l.separator == ';' && (c.name == "value" || c.use != asField) && decimalComma.MatchString(text) {
		return strings.Replace(text, ",", ".", 1)
	}
	return text
}

func (l *layout) labelsOf(cells []string) ([]record.Label, error) {
	fields, values := Fields{}, map[string]string{}
	for i, c := range l.columns {
		switch c.use {
		case asField:
			fields[c.name] = l.cell(cells, i)
		case asLabel:
			values[c.name] = l.cell(cells, i)
		default:
		}
	}
	if fields["turn_id"] != "" && fields["turn"]+fields["trace_id"] == "" {
		return nil, errors.New("turn_id is no address: add the turn's position or trace_id, from eval.turns")
	}
	if l.labelARow {
		values[fields["name"]] = fields["value"]
	}
	return l.each(fields, values)
}
