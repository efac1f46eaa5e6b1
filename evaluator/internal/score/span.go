package score

import (
	"context"
	"crypto/rand"

	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// tracer makes spans that spans are read back rather than exported:
// a span may leave only once the transaction that stores its score commits.
// No OTEL_* variable can make it sample or drop links.
var tracer = sdktrace.NewTracerProvider(
	sdktrace.WithResource(resource.Empty()),
	sdktrace.WithIDGenerator(ownIDs{}),
	sdktrace.WithSampler(sdktrace.AlwaysSample()),
	sdktrace.WithRawSpanLimits(sdktrace.SpanLimits{LinkCountLimit: -1}),
).Tracer(telemetry.OwnScope)

// ownIDs makes trace ids by which our judge calls are known if they come back to us.
type ownIDs struct{}

func (g ownIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	traceID := trace.TraceID(telemetry.NewOwnTraceID())
	return traceID, g.NewSpanID(ctx, traceID)
}

func (ownIDs) NewSpanID(context.Context, trace.TraceID) (id trace.SpanID) {
	_, _ = rand.Read(id[:]) // it never fails
	return id
}

// Evaluate runs a metric inside a span that links to the subject's roots. An
// error means that trying again may help; the evaluation then records it.
func Evaluate(ctx context.Context, metric metrics.Metric, request record.Request, subject *record.Subject) (record.Evaluation, error) {
	links := make([]trace.Link, len(subject.Batch.Turns))
	for i := range links {
		links[i].SpanContext = spanContext(subject.Batch.Turns[i].Root)
	}
	ctx, span := tracer.Start(ctx, "evaluate "+request.Metric, trace.WithNewRoot(), trace.WithLinks(links...))
	results, err := metrics.Evaluate(ctx, metric, subject.Batch)
	span.End()

	ended := span.(sdktrace.ReadOnlySpan)
	evaluation := record.Evaluation{
		Request: request, Origin: subject.Origin(), Results: results, Attempts: 1,
		Span: spanRef(ended.SpanContext()), StartedAt: ended.StartTime(), EndedAt: ended.EndTime(),
	}
	for _, link := range ended.Links() {
		evaluation.Links = append(evaluation.Links, spanRef(link.SpanContext))
	}
	return evaluation, err
}

// spanContext converts ids that the receiver has checked.
func spanContext(ref conversation.SpanRef) trace.SpanContext {
	traceID, _ := trace.TraceIDFromHex(ref.TraceID)
	spanID, _ := trace.SpanIDFromHex(ref.SpanID)
	return trace.NewSpanContext(trace.SpanContextConfig{TraceID: traceID, SpanID: spanID, Remote: true})
}

func spanRef(c trace.SpanContext) conversation.SpanRef {
	return conversation.SpanRef{TraceID: c.TraceID().String(), SpanID: c.SpanID().String()}
}
