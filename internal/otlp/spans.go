package otlp

import "go.opentelemetry.io/collector/pdata/ptrace"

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
