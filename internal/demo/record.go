package demo

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// recorder plays one chat as OpenInference spans, on a clock of its own.
type recorder struct {
	chat
	tracer   trace.Tracer
	random   *rand.Rand
	slowness float64
	now      time.Time
	prompt   int // tokens that the next model call reads
}

func (r *recorder) record(ctx context.Context) error {
	bag, err := baggage.Parse(conversationKey + "=" + r.ID)
	if err != nil {
		return err
	}
	ctx = baggage.ContextWithBaggage(ctx, bag)

	const toolDefinitionTokens = 350
	r.now, r.prompt = r.start, toolDefinitionTokens+tokens(samples.SystemPrompt)
	for _, t := range r.Turns {
		r.turn(ctx, t)
		r.wait(20 * time.Second) // the user reads and types
	}
	_, end := r.tracer.Start(ctx, "end conversation", trace.WithNewRoot(), trace.WithTimestamp(r.now), trace.WithAttributes(
		attribute.String("conversation_end", "ok"),
		attribute.Int("conversation_turn_count", len(r.Turns))))
	if r.Goal != "" {
		end.SetAttributes(attribute.String("conversation_goal", r.Goal))
	}
	r.end(end, "")
	return nil
}

func (r *recorder) turn(ctx context.Context, t turn) {
	question, reply := r.fill(t.User), r.fill(t.Reply)
	ctx, root := r.begin(ctx, "answer", "AGENT", attribute.String("input.value", question), attribute.String("user.id", r.user))
	r.prompt += tokens(question)
	if len(t.Context) > 0 {
		r.retrieve(ctx, question, t.Context)
	}
	toolFailed := false
	for _, call := range t.Tools {
		r.callTool(ctx, question, call)
		toolFailed = toolFailed || call.Error != ""
	}
	switch {
	case t.Error == "":
		r.callModel(ctx, question, "", tokens(reply), attribute.String(modelOutput+"content", reply))
		root.SetAttributes(attribute.String("output.value", reply))
	case !toolFailed:
		r.callModel(ctx, question, t.Error, 0)
	}
	r.end(root, t.Error)
}

func (r *recorder) retrieve(ctx context.Context, question string, articles []string) {
	_, span := r.begin(ctx, "search help articles", "RETRIEVER", attribute.String("input.value", question))
	for i, article := range articles {
		span.SetAttributes(attribute.String(fmt.Sprintf("retrieval.documents.%d.document.content", i), article))
		r.prompt += tokens(article)
	}
	r.wait(70 * time.Millisecond)
	r.end(span, "")
}

func (r *recorder) callTool(ctx context.Context, question string, call tool) {
	arguments, result := r.fill(call.Arguments), r.fill(call.Result)
	r.callModel(ctx, question, "", tokens(call.Name+arguments),
		attribute.String(modelOutput+"tool_calls.0.tool_call.function.name", call.Name),
		attribute.String(modelOutput+"tool_calls.0.tool_call.function.arguments", arguments))

	_, span := r.begin(ctx, call.Name, "TOOL", attribute.String("tool.name", call.Name),
		attribute.String("input.value", arguments), attribute.String("input.mime_type", "application/json"))
	if call.Error == "" {
		span.SetAttributes(attribute.String("output.value", result), attribute.String("output.mime_type", "application/json"))
		r.prompt += tokens(result)
		r.wait(150 * time.Millisecond)
	} else {
		r.wait(5 * time.Second)
	}
	r.end(span, call.Error)
}

const (
	modelOutput = "llm.output_messages.0.message."
	// The sample model's prices, in dollars a token.
	inputPrice, outputPrice = 2e-6, 8e-6
)

func (r *recorder) callModel(ctx context.Context, question, failure string, written int, output ...attribute.KeyValue) {
	_, span := r.begin(ctx, "chat", "LLM",
		attribute.String("llm.model_name", "sample-model"),
		attribute.String("llm.input_messages.0.message.role", "system"),
		attribute.String("llm.input_messages.0.message.content", samples.SystemPrompt),
		attribute.String("llm.input_messages.1.message.role", "user"),
		attribute.String("llm.input_messages.1.message.content", question))
	if failure == "" {
		span.SetAttributes(output...)
		span.SetAttributes(attribute.String(modelOutput+"role", "assistant"),
			attribute.Int("llm.token_count.prompt", r.prompt), attribute.Int("llm.token_count.completion", written),
			attribute.Float64("llm.cost.total", float64(r.prompt)*inputPrice+float64(written)*outputPrice))
	}
	r.prompt += written
	r.wait(time.Duration(r.slowness*float64(400+15*written)) * time.Millisecond)
	r.end(span, failure)
}

func (r *recorder) begin(ctx context.Context, name, kind string, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	r.wait(2 * time.Millisecond)
	options := []trace.SpanStartOption{
		trace.WithTimestamp(r.now),
		trace.WithAttributes(attribute.String("openinference.span.kind", kind)),
		trace.WithAttributes(attributes...),
	}
	if kind == "AGENT" {
		options = append(options, trace.WithNewRoot())
	}
	return r.tracer.Start(ctx, name, options...)
}

func (r *recorder) end(span trace.Span, failure string) {
	if failure != "" {
		span.SetStatus(codes.Error, failure)
	}
	span.End(trace.WithTimestamp(r.now))
}

// wait moves the clock by about d, with the long tail that real latencies have.
func (r *recorder) wait(d time.Duration) {
	r.now = r.now.Add(time.Duration(float64(d) * math.Exp(0.35*r.random.NormFloat64())))
}

func tokens(text string) int { return (len(text) + 3) / 4 }
