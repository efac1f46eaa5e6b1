// Package telemetry holds spans and log records in the form in which they are
// stored and grouped: each with its resource, scope and time of arrival.
package telemetry

import (
	"iter"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// OwnScope is the instrumentation scope of our evaluation spans. Spans that
// bear it are never scored if they come back to us.
const OwnScope = "collector-evaluator"

// Span is a span with its origin.
type Span struct {
	ptrace.Span
	Resource   pcommon.Resource
	Scope      pcommon.InstrumentationScope
	ReceivedAt time.Time
}

// Log is a log record with its origin.
type Log struct {
	plog.LogRecord
	Resource   pcommon.Resource
	Scope      pcommon.InstrumentationScope
	ReceivedAt time.Time
}

// Trace is all that has arrived for one trace id. Spans are unique by id and
// in no particular order. Logs are in order of arrival, because some producers
// give the messages of a call one timestamp and no other order.
type Trace struct {
	ID    pcommon.TraceID
	Spans []Span
	Logs  []Log
}

// Spans yields the spans of a request. They share its memory.
func Spans(traces ptrace.Traces, receivedAt time.Time) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for _, resource := range traces.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					if !yield(Span{span, resource.Resource(), scope.Scope(), receivedAt}) {
						return
					}
				}
			}
		}
	}
}

// Logs yields the records of a request. They share its memory.
func Logs(logs plog.Logs, receivedAt time.Time) iter.Seq[Log] {
	return func(yield func(Log) bool) {
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					if !yield(Log{record, resource.Resource(), scope.Scope(), receivedAt}) {
						return
					}
				}
			}
		}
	}
}
