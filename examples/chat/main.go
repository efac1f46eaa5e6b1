// Chat is a small support bot that is instrumented with the stock OpenTelemetry
// SDK and nothing else. With collector-evaluator serving:
//
//	export OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318
//	go run ./examples/chat                             # a scripted chat
//	echo 'Where is order 4711?' | go run ./examples/chat   # your own, a message a line
//	cat | go run ./examples/chat                       # type it; Ctrl-D ends the chat
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"go.opentelemetry.io/contrib/processors/baggagecopy"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const script = `Hello, where is my order 4711?
Can I return the order if it doesn't fit?
Do you sell gift cards?
Thanks, bye.`

func main() {
	var input io.Reader = os.Stdin
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		input = strings.NewReader("") // nothing was piped in
	}
	if err := run(context.Background(), input, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, input io.Reader, output io.Writer) error {
	exporter, err := otlptracehttp.New(ctx) // reads OTEL_EXPORTER_OTLP_ENDPOINT
	if err != nil {
		return err
	}
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", "example-chat"))),
		// OTLP does not carry baggage, so this processor copies the id onto each span.
		sdktrace.WithSpanProcessor(baggagecopy.NewSpanProcessor(func(m baggage.Member) bool {
			return m.Key() == "conversation_id"
		})),
		sdktrace.WithBatcher(exporter),
	)
	err = converse(ctx, provider.Tracer("example-chat"), input, output)
	// Shutdown flushes too, but only ForceFlush returns a failed export's error.
	return errors.Join(err, provider.ForceFlush(ctx), provider.Shutdown(ctx))
}

func converse(ctx context.Context, tracer trace.Tracer, input io.Reader, output io.Writer) error {
	id := "chat-" + strings.ToLower(rand.Text()[:10])
	bag, err := baggage.Parse("conversation_id=" + id)
	if err != nil {
		return err
	}
	ctx = baggage.ContextWithBaggage(ctx, bag)

	buffered := bufio.NewReader(input)
	lines := bufio.NewScanner(buffered)
	if _, err := buffered.Peek(1); err != nil {
		lines = bufio.NewScanner(strings.NewReader(script))
	}
	turns := 0
	for lines.Scan() {
		message := strings.TrimSpace(lines.Text())
		if message == "" {
			continue
		}
		// One span for each turn, holding what the user said and saw.
		_, span := tracer.Start(ctx, "turn", trace.WithAttributes(attribute.String("input.value", message)))
		reply := answer(message)
		span.SetAttributes(attribute.String("output.value", reply))
		span.End()
		turns++
		fmt.Fprintf(output, "you: %s\nbot: %s\n", message, reply)
	}

	// The end signal has the conversation scored now, not after --idle of silence.
	outcome := "ok"
	if lines.Err() != nil {
		outcome = "error"
	}
	_, end := tracer.Start(ctx, "end conversation", trace.WithAttributes(
		attribute.String("conversation_end", outcome),
		attribute.Int("conversation_turn_count", turns)))
	end.End()
	fmt.Fprintln(output, "conversation_id:", id)
	return lines.Err()
}
