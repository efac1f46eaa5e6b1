package receiver

import (
	"context"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	logspb "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	metricspb "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/collector-evaluator/collector-evaluator/internal/intake/otlp"
)

// signal is what differs between traces, logs and metrics.
type signal struct {
	path     string
	service  string
	schema   *otlp.Signal // nil if the signal is discarded
	decode   func(otlp.Request, Limits) (decoded, error)
	response func(rejected int64, why string) proto.Message
}

var signals = []*signal{
	{"/v1/traces", tracepb.TraceService_ServiceDesc.ServiceName, otlp.Traces, decodeTraces, tracesResponse},
	{"/v1/logs", logspb.LogsService_ServiceDesc.ServiceName, otlp.Logs, decodeLogs, logsResponse},
	// Accepted so that one endpoint setting for all signals causes no errors.
	{"/v1/metrics", metricspb.MetricsService_ServiceDesc.ServiceName, nil, nil, metricsResponse},
}

// decoded is a request that is ready for the Sink.
type decoded struct {
	store  func(ctx context.Context, sink Sink, project string) error // nil if nothing is left
	losses losses
}

// loss is a number of records dropped for one cause.
type loss struct {
	cause string
	items int
	why   string
}

type losses []loss

func (l losses) summary() (rejected int64, why string) {
	var reasons []string
	for _, loss := range l {
		rejected += int64(loss.items)
		reasons = append(reasons, fmt.Sprintf("%d %s", loss.items, loss.why))
	}
	return rejected, strings.Join(reasons, "; ")
}

func decodeTraces(request otlp.Request, limits Limits) (data decoded, err error) {
	traces, err := request.Traces()
	if err != nil {
		return data, err
	}
	if n := otlp.RemoveSpans(traces, otlp.Unidentified); n > 0 {
		data.losses = append(data.losses, loss{causeInvalidID, n, "had an empty or all-zero trace id or span id"})
	}
	if n := capTraces(traces, limits.MaxSpansPerTrace); n > 0 {
		why := fmt.Sprintf("were past max_spans_per_trace (%d)", limits.MaxSpansPerTrace)
		data.losses = append(data.losses, loss{causeTraceTooLarge, n, why})
	}
	if traces.SpanCount() > 0 {
		data.store = func(ctx context.Context, sink Sink, project string) error { return sink.Traces(ctx, project, traces) }
	}
	return data, nil
}

// capTraces keeps the first spans of each trace, and counts the rest. It also
// keeps the trace's root, which ends last and matters most.
func capTraces(traces ptrace.Traces, limit int) int {
	if traces.SpanCount() <= limit {
		return 0
	}
	counts, rooted := map[pcommon.TraceID]int{}, map[pcommon.TraceID]bool{}
	return otlp.RemoveSpans(traces, func(span ptrace.Span) bool {
		id := span.TraceID()
		counts[id]++
		if span.ParentSpanID().IsEmpty() && !rooted[id] {
			rooted[id] = true
			return false
		}
		return counts[id] > limit
	})
}

func decodeLogs(request otlp.Request, _ Limits) (data decoded, err error) {
	logs, err := request.Logs()
	if err == nil && logs.LogRecordCount() > 0 {
		data.store = func(ctx context.Context, sink Sink, project string) error { return sink.Logs(ctx, project, logs) }
	}
	return data, err
}

func tracesResponse(rejected int64, why string) proto.Message {
	response := &tracepb.ExportTraceServiceResponse{}
	if rejected > 0 {
		response.PartialSuccess = &tracepb.ExportTracePartialSuccess{RejectedSpans: rejected, ErrorMessage: why}
	}
	return response
}

func logsResponse(rejected int64, why string) proto.Message {
	response := &logspb.ExportLogsServiceResponse{}
	if rejected > 0 {
		response.PartialSuccess = &logspb.ExportLogsPartialSuccess{RejectedLogRecords: rejected, ErrorMessage: why}
	}
	return response
}

func metricsResponse(int64, string) proto.Message { return &metricspb.ExportMetricsServiceResponse{} }
