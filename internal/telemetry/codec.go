package telemetry

import (
	"fmt"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// A stored body is an OTLP export request in protobuf, compressed with zstd.
// The constructors fail only on invalid options.
var (
	compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
)

func compress(encoded []byte) []byte {
	return compressor.EncodeAll(encoded, make([]byte, 0, len(encoded)*2/3))
}

// EncodeSpans calls fn with each span of a request and the body to store for
// it: that span alone, with its resource and scope.
func EncodeSpans(traces ptrace.Traces, fn func(span Span, body []byte)) error {
	single := ptrace.NewTraces()
	resource := single.ResourceSpans().AppendEmpty()
	scope := resource.ScopeSpans().AppendEmpty()
	slot := scope.Spans().AppendEmpty()
	var marshaler ptrace.ProtoMarshaler
	for _, r := range traces.ResourceSpans().All() {
		r.Resource().CopyTo(resource.Resource())
		resource.SetSchemaUrl(r.SchemaUrl())
		for _, s := range r.ScopeSpans().All() {
			s.Scope().CopyTo(scope.Scope())
			scope.SetSchemaUrl(s.SchemaUrl())
			for _, span := range s.Spans().All() {
				// Lending the span is far cheaper than copying it.
				span.MoveTo(slot)
				encoded, err := marshaler.MarshalTraces(single)
				slot.MoveTo(span)
				if err != nil {
					return fmt.Errorf("encode span %s: %w", span.SpanID(), err)
				}
				fn(Span{Span: span, Resource: r.Resource(), Scope: s.Scope()}, compress(encoded))
			}
		}
	}
	return nil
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

// AddSpan decodes a stored span into the trace, and returns its decoded size.
func (t *Trace) AddSpan(body []byte, receivedAt time.Time) (int, error) {
	encoded, err := decompressor.DecodeAll(body, nil)
	if err != nil {
		return 0, fmt.Errorf("decompress a stored span: %w", err)
	}
	traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(encoded)
	if err != nil {
		return 0, fmt.Errorf("decode a stored span: %w", err)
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
