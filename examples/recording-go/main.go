// This example records a chat with the Go client and prints its scores. With
// collector-evaluator serving:
//
//	OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 go run ./examples/recording-go
package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/collector-evaluator/collector-evaluator/clients/go/recording"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return err
	}
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter)))

	rec, err := recording.New("example-go", recording.Options{Goal: "get a refund"})
	if err != nil {
		return err
	}
	err = rec.Run(ctx, func(ctx context.Context) error {
		for _, message := range []string{"Where is my order 4711?", "Then I want a refund for the order."} {
			_, err := rec.Turn(ctx, message, func(_ context.Context, turn *recording.Turn) (string, error) {
				return reply(message, turn), nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	scores, err := rec.Results(ctx, time.Minute)
	for _, s := range scores {
		subject, value := s.Scope, s.Status
		if s.Turn > 0 {
			subject = fmt.Sprint("turn ", s.Turn)
		}
		if s.Score != nil {
			value = fmt.Sprintf("%.2f", *s.Score)
		}
		fmt.Printf("%-13s %-17s %s\n", subject, s.Name, value)
	}
	return err
}

func reply(message string, turn *recording.Turn) string {
	if strings.Contains(message, "refund") {
		turn.AddContext("Lost orders are refunded in full.")
		return "I have refunded your order in full."
	}
	turn.AddToolCall(recording.ToolCall{Name: "find_order", Arguments: map[string]int{"order": 4711}, Result: "lost"})
	return "Your order 4711 was lost on its way."
}
