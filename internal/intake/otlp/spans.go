package otlp

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Unidentified reports whether a span lacks an id, and so cannot be stored.
func Unidentified(span ptrace.Span) bool {
	return span.TraceID().IsEmpty() || span.SpanID().IsEmpty()
}

// RemoveSpans removes the spans that unwanted reports, and counts them.
func RemoveSpans(traces ptrace.Traces, unwanted func(ptrace.Span) bool) int {
	before := traces.SpanCount()
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			scope.Spans().RemoveIf(unwanted)
		}
	}
	return before - traces.SpanCount()
}

// sdkAttributeLimit is how many attributes the SDKs keep on a span by default.
const sdkAttributeLimit = 128

// Restore puts back what Jaeger and Grafana leave out of a span: the names of
// its events, and that attributes were dropped, without which part of a long
// history would be taken for all of it.
func Restore(traces ptrace.Traces) {
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if span.Attributes().Len() == sdkAttributeLimit {
					span.SetDroppedAttributesCount(max(span.DroppedAttributesCount(), 1))
				}
				for _, event := range span.Events().All() {
					nameEvent(event)
				}
			}
		}
	}
}

// nameEvent takes the name of a nameless event from among its attributes.
func nameEvent(event ptrace.SpanEvent) {
	for _, key := range []string{"event", "message"} {
		// The name comes first, and an attribute of the same key may follow.
		event.Attributes().RemoveIf(func(k string, value pcommon.Value) bool {
			isName := k == key && event.Name() == "" && value.Str() != ""
			if isName {
				event.SetName(value.Str())
			}
			return isName
		})
	}
}
