// Package input reads files of transcripts and of OTLP JSON, one record at a
// time. A file holds JSON objects: one a line, pretty-printed, or in an array.
package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/otlp"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// A record may be larger than a request to the receiver, because a file is
// read one record at a time and its sender cannot be asked for smaller ones.
const maxRecordBytes = 256 << 20

var otlpLimits = otlp.Limits{Records: 1_000_000, Values: 10_000_000, Depth: otlp.MaxDepth}

// Record is one object of a file. Exactly one of its pointers is set.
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
	Messages       []conversation.Message
	// Tools are those that the assistant was offered.
	Tools  []conversation.Tool
	Labels map[string]json.RawMessage
}

// Batch cuts the transcript into turns, for scoring.
func (t *Transcript) Batch() conversation.Batch {
	turns := metrics.Turns(t.Messages)
	for i := range turns {
		turns[i].Tools = t.Tools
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
// then reads on. Only a failure of r itself ends it early. An OTLP record with
// some bad spans is yielded without them, followed by an error. OTLP metrics
// are passed over.
func Read(name string, r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for p := range split(r, maxRecordBytes) {
			record := Record{File: name, Line: p.line}
			place := record
			if p.err == nil {
				p.err = record.decode(&p)
			}
			if record != place && !yield(record, nil) {
				return
			}
			if p.err != nil && !yield(place, &Error{name, p.line, p.err}) {
				return
			}
		}
	}
}

type kind int

const (
	kindUnknown kind = iota
	kindTranscript
	kindTraces
	kindLogs
	kindMetrics
)

var kindByKey = map[string]kind{
	"messages":      kindTranscript,
	"resourceSpans": kindTraces, "resource_spans": kindTraces,
	"resourceLogs": kindLogs, "resource_logs": kindLogs,
	"resourceMetrics": kindMetrics, "resource_metrics": kindMetrics,
}

// kindOf tells records apart by their keys. The object need not be whole.
func kindOf(object []byte) (k kind) {
	gjson.ParseBytes(object).ForEach(func(key, _ gjson.Result) bool {
		k = kindByKey[key.Str]
		return k == kindUnknown
	})
	return k
}

func (r *Record) decode(p *piece) (err error) {
	switch kindOf(p.text) {
	case kindTraces:
		return r.decodeTraces(p)
	case kindLogs:
		return r.decodeLogs(p)
	case kindMetrics:
		return p.checkSyntax()
	default:
		r.Transcript, err = readTranscript(p)
		return err
	}
}

func (r *Record) decodeTraces(p *piece) error {
	request, err := screen(p, otlp.Traces)
	if err != nil {
		return err
	}
	traces, err := request.Traces()
	if err != nil {
		return err
	}
	if n := otlp.RemoveSpans(traces, otlp.Unidentified); n > 0 {
		request.Rejected += n
		if request.Fault == nil {
			request.Fault = errors.New("a trace id or span id is empty or all zero")
		}
	}
	r.Traces = &traces
	return rejections(request, "spans")
}

func (r *Record) decodeLogs(p *piece) error {
	request, err := screen(p, otlp.Logs)
	if err != nil {
		return err
	}
	logs, err := request.Logs()
	if err != nil {
		return err
	}
	r.Logs = &logs
	return rejections(request, "log records")
}

func screen(p *piece, signal *otlp.Signal) (otlp.Request, error) {
	request, err := otlp.Screen(p.text, signal, otlp.JSON, otlpLimits)
	if err != nil && p.depth <= otlp.MaxDepth {
		if syntax := p.checkSyntax(); syntax != nil {
			return request, syntax // It knows the line.
		}
	}
	return request, err
}

func rejections(request otlp.Request, what string) error {
	if request.Rejected == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d %s were left out: %w", request.Rejected, request.Records, what, request.Fault)
}
