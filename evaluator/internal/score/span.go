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
	ctx, span := start(ctx, request, subject)
	return run(ctx, span, metric, request, subject)
}

// EvaluateAll is Evaluate for metrics that may share a call. That call belongs to the first one's span.
func EvaluateAll(ctx context.Context, suite []metrics.Metric, requests []record.Request, subject *record.Subject) ([]record.Evaluation, []error) {
	contexts, spans := make([]context.Context, len(suite)), make([]trace.Span, len(suite))
	for i, request := range requests {
		contexts[i], spans[i] = start(ctx, request, subject)
	}
	evaluations, errs := make([]record.Evaluation, len(suite)), make([]error, len(suite))
	for i, metric := range metrics.Bundle(contexts[0], suite, subject.Batch) {
		evaluations[i], errs[i] = run(contexts[i], spans[i], metric, requests[i], subject)
	}
	return evaluations, errs
}

func start(ctx context.Context, request record.Request, subject *record.Subject) (context.Context, trace.Span) {
	links := make([]trace.Link, len(subject.Batch.Turns))
	for i := range links {
		links[i].SpanContext = spanContext(subject.Batch.Turns[i].Root)
	}
	return tracer.Start(ctx, "evaluate "+request.Metric, trace.WithNewRoot(), trace.WithLinks(links...))
}

func run(ctx context.Context, span trace.Span, metric metrics.Metric, request record.Request, subject *record.Subject) (record.Evaluation, error) {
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
