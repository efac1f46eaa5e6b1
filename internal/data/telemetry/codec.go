package telemetry

import (
	"fmt"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"
)

// A re-sent log record is known by its compressed bytes, so these options can never change.
// The constructors fail only on invalid options.
var (
	compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
)

// Compress returns a zstd frame.
func Compress(encoded []byte) []byte {
	return compressor.EncodeAll(encoded, make([]byte, 0, len(encoded)/2))
}

// Decompress undoes Compress.
func Decompress(frame []byte) ([]byte, error) { return decompressor.DecodeAll(frame, nil) }

// EncodeSpans calls fn with each span of a request, and with a request in protobuf
// of that span alone. Laid end to end, such requests are one request.
func EncodeSpans(traces ptrace.Traces, fn func(span Span, encoded []byte)) error {
	single := ptrace.NewTraces()
	resource := single.ResourceSpans().AppendEmpty()
	scope := resource.ScopeSpans().AppendEmpty()
	slot := scope.Spans().AppendEmpty()
	for _, from := range traces.ResourceSpans().All() {
		from.Resource().CopyTo(resource.Resource())
		resource.SetSchemaUrl(from.SchemaUrl())
		for _, within := range from.ScopeSpans().All() {
			within.Scope().CopyTo(scope.Scope())
			scope.SetSchemaUrl(within.SchemaUrl())
			for _, span := range within.Spans().All() {
				// Lending the span is far cheaper than copying it.
				span.MoveTo(slot)
				encoded, err := new(ptrace.ProtoMarshaler).MarshalTraces(single)
				slot.MoveTo(span)
				if err != nil {
					return fmt.Errorf("encode span %s: %w", span.SpanID(), err)
				}
				fn(Span{Span: span, Resource: from.Resource(), Scope: within.Scope()}, encoded)
			}
		}
	}
	return nil
}

// SplitSpans returns the requests that were laid end to end.
func SplitSpans(encoded []byte) (single [][]byte, err error) {
	for len(encoded) > 0 {
		_, _, size := protowire.ConsumeField(encoded)
		if size < 0 {
			return nil, fmt.Errorf("split stored spans: %w", protowire.ParseError(size))
		}
		single, encoded = append(single, encoded[:size]), encoded[size:]
	}
	return single, nil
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
	return Compress(encoded), nil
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
