package telemetry

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"
)

// A stored body is an OTLP export request in protobuf, compressed with zstd.
// Each span in it has its own copy of its resource and scope.
// The constructors fail only on invalid options.
var (
	compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
)

func compress(encoded []byte) []byte {
	return compressor.EncodeAll(encoded, make([]byte, 0, len(encoded)/2))
}

// A body that several spans share stops growing at this size, so that reading one of them stays cheap.
const maxSharedBytes = 64 << 10

// EncodeSpans calls fn with each body to store for a request, and the spans it
// holds. Spans of one trace share a body, since they repeat each other's text.
// The slice is valid only during the call.
func EncodeSpans(traces ptrace.Traces, fn func(spans []Span, body []byte)) error {
	type placed struct {
		span     ptrace.Span
		resource ptrace.ResourceSpans
		scope    ptrace.ScopeSpans
	}
	all := make([]placed, 0, traces.SpanCount())
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				all = append(all, placed{span, resource, scope})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int {
		x, y := a.span.TraceID(), b.span.TraceID()
		return bytes.Compare(x[:], y[:])
	})

	single := ptrace.NewTraces()
	resource := single.ResourceSpans().AppendEmpty()
	scope := resource.ScopeSpans().AppendEmpty()
	slot := scope.Spans().AppendEmpty()
	var sharing []Span
	var joined []byte
	for i, p := range all {
		if i == 0 || p.resource != all[i-1].resource {
			p.resource.Resource().CopyTo(resource.Resource())
			resource.SetSchemaUrl(p.resource.SchemaUrl())
		}
		if i == 0 || p.scope != all[i-1].scope {
			p.scope.Scope().CopyTo(scope.Scope())
			scope.SetSchemaUrl(p.scope.SchemaUrl())
		}
		// Lending the span is far cheaper than copying it.
		p.span.MoveTo(slot)
		encoded, err := new(ptrace.ProtoMarshaler).MarshalTraces(single)
		slot.MoveTo(p.span)
		if err != nil {
			return fmt.Errorf("encode span %s: %w", p.span.SpanID(), err)
		}
		if len(encoded) >= maxSharedBytes {
			fn([]Span{{Span: p.span, Resource: p.resource.Resource(), Scope: p.scope.Scope()}}, compress(encoded))
		} else {
			// Protobuf messages laid end to end are one message.
			joined = append(joined, encoded...)
			sharing = append(sharing, Span{Span: p.span, Resource: p.resource.Resource(), Scope: p.scope.Scope()})
		}
		if len(sharing) > 0 && (i+1 == len(all) || all[i+1].span.TraceID() != p.span.TraceID() || len(joined) >= maxSharedBytes) {
			fn(sharing, compress(joined))
			sharing, joined = sharing[:0], joined[:0]
		}
	}
	return nil
}

// SplitBody returns a body of its own for each span of a body, in their order.
func SplitBody(body []byte) ([][]byte, error) {
	encoded, err := decompressor.DecodeAll(body, nil)
	if err != nil {
		return nil, fmt.Errorf("decompress stored spans: %w", err)
	}
	var bodies [][]byte
	for len(encoded) > 0 {
		_, _, size := protowire.ConsumeField(encoded)
		if size < 0 {
			return nil, fmt.Errorf("split stored spans: %w", protowire.ParseError(size))
		}
		bodies, encoded = append(bodies, compress(encoded[:size])), encoded[size:]
	}
	return bodies, nil
}

// EncodeLogs returns the body to store for the records, which keeps their order.
func EncodeLogs(records []Log) ([]byte, error) {
	logs := plog.NewLogs()
	var slots plog.LogRecordSlice
	for i, record := range records {
		if i == 0 || record.Resource != records[i-1].Resource || record.Scope != records[i-1].Scope {
			resource := logs.ResourceLogs().AppendEmpty()
			record.Resource.CopyTo(resource.Resource())
			scope := resource.ScopeLogs().AppendEmpty()
			record.Scope.CopyTo(scope.Scope())
			slots = scope.LogRecords()
		}
		record.CopyTo(slots.AppendEmpty())
	}
	encoded, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
	if err != nil {
		return nil, fmt.Errorf("encode log records: %w", err)
	}
	return compress(encoded), nil
}

// AddSpans decodes a stored body into the trace, and returns its decoded size.
func (t *Trace) AddSpans(body []byte, receivedAt time.Time) (int, error) {
	encoded, err := decompressor.DecodeAll(body, nil)
	if err != nil {
		return 0, fmt.Errorf("decompress stored spans: %w", err)
	}
	traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(encoded)
	if err != nil {
		return 0, fmt.Errorf("decode stored spans: %w", err)
	}
	for span := range Spans(traces, receivedAt) {
		t.Spans = append(t.Spans, span)
	}
	return len(encoded), nil
}

// AddLogs decodes stored log records into the trace, and returns their decoded size.
func (t *Trace) AddLogs(body []byte, receivedAt time.Time) (int, error) {
	encoded, err := decompressor.DecodeAll(body, nil)
	if err != nil {
		return 0, fmt.Errorf("decompress stored log records: %w", err)
	}
	logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(encoded)
	if err != nil {
		return 0, fmt.Errorf("decode stored log records: %w", err)
	}
	for record := range Logs(logs, receivedAt) {
		t.Logs = append(t.Logs, record)
	}
	return len(encoded), nil
}
