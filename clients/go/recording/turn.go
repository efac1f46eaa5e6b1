package recording

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// A Turn takes the details of one turn while it runs. It is safe for concurrent use.
type Turn struct {
	recording *Recording
	span      trace.Span
}

type insideTurn struct{}

// Turn records input and the reply that answer gives to it, and returns what
// answer returns. An error or a panic marks the turn as failed. With an empty
// reply, the server takes that of an instrumented model call inside the turn.
func (r *Recording) Turn(ctx context.Context, input string, answer func(context.Context, *Turn) (string, error)) (string, error) {
	var options []trace.SpanStartOption
	if ctx.Value(insideTurn{}) != nil {
		// The server takes whatever is below a turn for part of it.
		options = append(options, trace.WithNewRoot(), trace.WithLinks(trace.LinkFromContext(ctx)))
	}
	attributes := append(r.goal(), text("input.value", input), attribute.String("input.mime_type", "text/plain"))
	ctx, span := r.start(ctx, "conversation.turn", attributes, options...)
	if span.SpanContext().IsSampled() {
		r.turns.Add(1)
	}

	err := errors.New("the turn panicked") // unless answer returns
	defer func() { finish(span, err) }()
	reply, err := answer(context.WithValue(ctx, insideTurn{}, true), &Turn{r, span})
	if reply != "" {
		span.SetAttributes(text("output.value", reply), attribute.String("output.mime_type", "text/plain"))
	}
	return reply, err
}

// SetMetadata sets what judges see beside the turn, replacing any earlier metadata.
func (t *Turn) SetMetadata(metadata map[string]any) {
	if len(metadata) > 0 {
		t.span.SetAttributes(data("conversation_metadata", metadata)...)
	}
}

// AddContext records retrieved passages that the reply should rest on.
func (t *Turn) AddContext(passages ...string) {
	if len(passages) == 0 {
		return
	}
	documents := make([]map[string]string, len(passages))
	for i, passage := range passages {
		documents[i] = map[string]string{"content": passage}
	}
	t.step("retrieval", "retrieval", data("gen_ai.retrieval.documents", documents), nil)
}

// A ToolCall is a finished call. Arguments and Result are strings, or values that encode as JSON.
type ToolCall struct {
	Name              string
	Arguments, Result any
	Err               error
}

// AddToolCall records a tool call that no instrumentation records.
func (t *Turn) AddToolCall(call ToolCall) {
	attributes := append(data("gen_ai.tool.call.arguments", call.Arguments), data("gen_ai.tool.call.result", call.Result)...)
	t.step("execute_tool "+valid(call.Name), "execute_tool", append(attributes, text("gen_ai.tool.name", call.Name)), call.Err)
}

func (t *Turn) step(name, operation string, attributes []attribute.KeyValue, err error) {
	below := trace.ContextWithSpan(context.Background(), t.span)
	_, span := t.recording.start(below, name, append(attributes, attribute.String("gen_ai.operation.name", operation)))
	finish(span, err)
}

func finish(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, valid(err.Error()))
	}
	span.End(tick())
}
