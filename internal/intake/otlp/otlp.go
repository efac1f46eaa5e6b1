// Package otlp decodes OTLP requests that cannot be trusted.
//
// pdata's decoders allocate up to a hundred times their input, fail a whole
// request for one bad span, and, in JSON, recurse without limit and read on
// after an error. So [Screen] first walks the bytes without building anything.
// What it passes, pdata decodes, and can encode and decode again as protobuf.
package otlp

import (
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
)

// MaxDepth is the deepest nesting of messages that can be allowed. pdata reads
// 100 levels of protobuf, and writes out a level that the sender may omit.
const MaxDepth = 99

// Encoding is the form of a request's bytes.
type Encoding int

// The encodings of OTLP.
const (
	Protobuf Encoding = iota
	JSON
)

// ErrTooMany is wrapped by the error for a request past a count in [Limits].
var ErrTooMany = errors.New("too many")

// Limits bound what one request may hold.
type Limits struct {
	// Records counts spans or log records.
	Records int
	// Values counts attributes and array elements. A resource, scope, event or
	// link takes more memory, and counts as three.
	Values int
	// Depth is the nesting of messages, at most MaxDepth.
	Depth int
}

// Request is a request that has passed [Screen].
type Request struct {
	// Records counts spans or log records, the rejected ones too.
	Records int
	// Rejected counts the records that were cut out, and Fault explains the first.
	Rejected int
	Fault    error
	// RepeatedBytes is the size of a copy of its resource and scope for each record.
	RepeatedBytes int64

	body     []byte
	signal   *Signal
	encoding Encoding
	limits   Limits
	values   int
	// plainBytes is the size of the JSON scalars that must be spelled anew for pdata.
	plainBytes int
}

// Screen checks and measures a request. A record that cannot be decoded is cut
// out of body, in place, so that the others can be.
func Screen(body []byte, signal *Signal, encoding Encoding, limits Limits) (Request, error) {
	t := tally{Request{body: body, signal: signal, encoding: encoding, limits: limits}}
	var err error
	if encoding == JSON {
		err = t.screenJSON(signal.root)
	} else {
		err = t.protoMessage(body, signal.root, 1)
	}
	return t.Request, err
}

// DecodedBytes estimates the memory that the decoded request takes.
func (r Request) DecodedBytes() int64 {
	const recordBytes, valueBytes = 320, 72
	size := int64(len(r.body)) + int64(r.Records)*recordBytes + int64(r.values)*valueBytes
	if r.plainBytes > 0 {
		size += int64(len(r.body) + r.plainBytes)
	}
	return size
}

// Traces decodes a request screened as [Traces]. The result shares no memory
// with the body.
func (r Request) Traces() (ptrace.Traces, error) {
	request := ptraceotlp.NewExportRequest()
	err := r.decode(request)
	return request.Traces(), err
}

// Logs decodes a request screened as [Logs]. The result shares no memory with
// the body.
func (r Request) Logs() (plog.Logs, error) {
	request := plogotlp.NewExportRequest()
	err := r.decode(request)
	return request.Logs(), err
}

func (r Request) decode(into interface {
	UnmarshalJSON([]byte) error
	UnmarshalProto([]byte) error
},
) error {
	if r.encoding != JSON || len(r.body) == 0 {
		return into.UnmarshalProto(r.body)
	}
	body, err := r.plainJSON()
	if err != nil {
		return err
	}
	return into.UnmarshalJSON(body)
}

// tally is what the walks over both encodings keep count of.
type tally struct{ Request }

// count notes one element of a repeated field.
func (t *tally) count(f *field) error {
	if f.role == roleRecord {
		if t.Records++; t.Records > t.limits.Records {
			return fmt.Errorf("%w spans or log records: the limit is %d", ErrTooMany, t.limits.Records)
		}
	} else if t.values += f.weight; t.values > t.limits.Values {
		return fmt.Errorf("%w attributes, events and other values: the limit is %d", ErrTooMany, t.limits.Values)
	}
	return nil
}

// reject reports whether err can be laid on one element of f, and counts it if so.
func (t *tally) reject(f *field, err error) bool {
	if f.role != roleRecord || errors.Is(err, ErrTooMany) {
		return false
	}
	if t.Rejected++; t.Fault == nil {
		t.Fault = err
	}
	return true
}

func (t *tally) kept() int { return t.Records - t.Rejected }

func (t *tally) tooDeep() error {
	return fmt.Errorf("values are nested too deeply: the depth limit is %d messages", t.limits.Depth)
}
