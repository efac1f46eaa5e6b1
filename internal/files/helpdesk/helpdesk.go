// Package helpdesk reads conversations from a table with a row for each
// message, under the headings and words that helpdesks export.
//
// The whole table is read first: any row may belong to any conversation, and
// what a word or a date means can depend on the others.
package helpdesk

import (
	"errors"
	"fmt"
	"iter"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/files/sheet"
)

// maxMessages bounds memory where rows are short. It is about twice what a spreadsheet holds.
const maxMessages = 2_000_000

// Chat is one conversation. With an error, only its Line is set: that of the fault.
type Chat struct {
	ID       string
	Line     int
	Messages []conversation.Message
}

// thread is the rows of one conversation.
type thread struct {
	id   string
	line int
	rows []message
	// broken is set once a row has had an error. A transcript with a hole would be scored wrongly.
	broken bool
}

// lineError is a fault of one row.
type lineError struct {
	line int
	error
}

func faultAt(line int, format string, args ...any) *lineError {
	return &lineError{line, fmt.Errorf(format, args...)}
}

// Read yields the conversations in the order of their first rows, and an error
// in place of each that has a row which cannot be understood.
func Read(table *sheet.Table) iter.Seq2[Chat, error] {
	return func(yield func(Chat, error) bool) {
		columns := layoutOf(table.Header)
		if err := columns.check(table.Header); err != nil {
			yield(Chat{Line: table.Line}, err)
			return
		}
		threads, ok := gather(table, &columns, yield)
		if !ok {
			return
		}
		words, times, html := vocabularyOf(threads), calendarOf(threads), allHTML(threads)
		for _, t := range threads {
			if t.broken || len(t.rows) == 0 {
				continue
			}
			fault := words.assign(t.rows)
			if fault == nil {
				fault = times.sort(t.rows)
			}
			if fault != nil {
				if !yield(Chat{Line: fault.line}, t.leftOut(fault.error)) {
					return
				}
			} else if !yield(t.chat(html), nil) {
				return
			}
		}
	}
}

// gather sorts the rows into conversations, and says whether to go on.
func gather(table *sheet.Table, columns *layout, yield func(Chat, error) bool) (threads []*thread, ok bool) {
	byID, count := map[string]*thread{}, 0
	for row, err := range table.Rows() {
		if count++; count > maxMessages || errors.Is(err, sheet.ErrTooLarge) {
			row.Cells, err = nil, fmt.Errorf("the table has more than %d rows or %d MiB: divide its conversations among several files", maxMessages, table.MaxBytes>>20)
		}
		if row.Cells == nil {
			yield(Chat{Line: row.Line}, err)
			return nil, false
		}
		id, idErr := conversationID(columns.cell(row, conversationColumn))
		if idErr != nil {
			if err == nil {
				err = idErr
			}
			if !yield(Chat{Line: row.Line}, err) {
				return nil, false
			}
			continue
		}
		t := byID[id]
		if t == nil {
			t = &thread{id: id, line: row.Line}
			byID[id], threads = t, append(threads, t)
		}
		if err == nil {
			err = t.add(columns, row)
		}
		if err != nil && !t.broken {
			if t.broken = true; !yield(Chat{Line: row.Line}, t.leftOut(err)) {
				return nil, false
			}
		}
	}
	return threads, true
}

func (t *thread) leftOut(cause error) error {
	return fmt.Errorf("conversation %.60q is left out: %w", t.id, cause)
}

func (t *thread) chat(html bool) Chat {
	chat := Chat{ID: t.id, Line: t.line}
	for _, m := range t.rows {
		if html {
			m.text = withoutMarkup(m.text)
		}
		if m.role != "" {
			chat.Messages = append(chat.Messages, conversation.Message{Role: m.role, Text: m.text})
		}
	}
	return chat
}
