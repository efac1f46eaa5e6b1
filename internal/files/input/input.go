// Package input reads files of transcripts and of traces, one record at a time.
// A file holds JSON objects (one a line, pretty-printed, or in an array), or a
// table with a row for each message.
package input

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
	"github.com/collector-evaluator/collector-evaluator/internal/files/sheet"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// A record may be larger than a request to the receiver, because a file is
// read one record at a time and its sender cannot be asked for smaller ones.
const maxRecordBytes = 256 << 20

// Record is one conversation of a file, or one request. Exactly one of its pointers is set.
type Record struct {
	File string
	// Line is where the record starts, counted from 1.
	Line int

	Transcript *Transcript
	Traces     *ptrace.Traces
	Logs       *plog.Logs
}

// Transcript is one conversation, as a list of messages.
type Transcript struct {
	// ConversationID is empty if the file gives none.
	ConversationID string
	Goal           string
	// UserID is whose conversation it is, for training and erasure.
	UserID   string `json:",omitempty"`
	Messages []conversation.Message
	// Tools are those that the assistant was offered.
	Tools  []conversation.Tool
	Labels map[string]json.RawMessage
	// GivenLabels are each author's own, in the words of a label file less its ids. They stand in place of Labels of the same name.
	GivenLabels []map[string]json.RawMessage `json:",omitempty"`

	// Turns stand in place of Messages and Tools in a batch that a server has already cut.
	Turns []conversation.Turn `json:",omitempty"`
	// Aborted marks such a batch that ended with an error.
	Aborted bool `json:",omitempty"`
}

// Batch cuts the transcript into turns, for scoring. The results of the tools
// that are named become context.
func (t *Transcript) Batch(contextTools ...string) conversation.Batch {
	if t.Turns != nil {
		return conversation.Batch{ConversationID: t.ConversationID, Goal: t.Goal, Turns: slices.Clone(t.Turns)}
	}
	turns := metrics.Turns(t.Messages)
	for i := range turns {
		turns[i].Tools = t.Tools
		message.AddContext(&turns[i], contextTools)
	}
	return conversation.Batch{ConversationID: t.ConversationID, Goal: t.Goal, Turns: turns}
}

// Error is a fault at one place in a file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Read yields each record of r, or an [*Error] in place of a broken one, and
// then reads on. Only a failure of r itself, or a table that cannot be
// understood, ends it early. A record with some bad spans is yielded without
// them, followed by an error. OTLP metrics are passed over.
func Read(name string, r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		emit := func(record Record, err error) bool {
			place := Record{File: name, Line: record.Line}
			if record.File = name; record != place && !yield(record, nil) {
				return false
			}
			return err == nil || yield(place, &Error{name, place.Line, err})
		}
		text := sheet.Decode(r)
		if table := findTable(text); table != nil {
			readTable(table, emit)
			return
		}
		for p := range split(text, maxRecordBytes) {
			if !p.decode(emit) {
				return
			}
		}
	}
}

// emitter takes a record, a fault at its line, or both, and says whether to read on.
type emitter func(Record, error) bool

func (p *piece) decode(emit emitter) bool {
	record, err := Record{Line: p.line}, p.err
	if err != nil {
		return emit(record, err)
	}
	switch k, list := kindOf(p.text); k {
	case kindTraces:
		err = record.decodeTraces(p)
	case kindLogs:
		err = record.decodeLogs(p)
	case kindMetrics:
		err = p.checkSyntax()
	case kindTempo, kindJaeger, kindJaegerTrace:
		err = record.decodeDownload(p, k, list)
	case kindStored:
		return readStored(p, emit)
	default:
		record.Transcript, err = readTranscript(p)
	}
	record.Line = p.line // of a fault in the syntax
	return emit(record, err)
}
