package recording_test

import (
	"context"
	"go/build"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/collector-evaluator/collector-evaluator/clients/go/recording"
)

func say(ctx context.Context, rec *recording.Recording, input string) {
	must(rec.Turn(ctx, input, func(context.Context, *recording.Turn) (string, error) { return "Noted: " + input, nil }))
}

func TestImportsOnlyOpenTelemetry(t *testing.T) {
	for _, path := range must(build.ImportDir(".", 0)).Imports {
		if strings.Contains(path, ".") && !strings.HasPrefix(path, "go.opentelemetry.io/otel") {
			t.Errorf("the client imports %s", path)
		}
	}
}

func TestBlankID(t *testing.T) {
	if _, err := recording.New(" \n", recording.Options{}); err == nil || !strings.Contains(err.Error(), "blank") {
		t.Errorf("got %v", err)
	}
}

func TestPanicFailsTheTurnAndTheRecording(t *testing.T) {
	o, spans := inMemory()
	rec := must(recording.New("c", o))
	defer func() {
		expect(t, recover(), "boom")
		expect(t, spans()[0].Error, "the turn panicked")
		expect(t, spans()[1].Attributes["conversation_end"], "error")
	}()
	_ = rec.Run(t.Context(), func(ctx context.Context) error {
		_, err := rec.Turn(ctx, "Hi", func(context.Context, *recording.Turn) (string, error) { panic("boom") })
		return err
	})
}

func TestInnerRecordingTakesNoOuterBatch(t *testing.T) {
	o, spans := inMemory()
	_ = must(recording.New("outer", o)).Run(t.Context(), func(ctx context.Context) error {
		say(ctx, must(recording.Resume("inner", o)), "Hi")
		return nil
	})
	expect(t, spans()[0].Attributes["conversation_id"], "inner")
	expect(t, spans()[0].Attributes["conversation_batch_id"], nil)
}

func TestDownstreamService(t *testing.T) {
	upstream, _ := inMemory()
	upstream.Goal = "private"
	downstream, spans := inMemory(sdktrace.WithSpanProcessor(recording.NewSpanProcessor()))
	rec, headers := must(recording.New("顧客 1,a=b", upstream)), propagation.MapCarrier{}
	_ = rec.Run(t.Context(), func(ctx context.Context) error {
		propagation.Baggage{}.Inject(ctx, headers)
		return nil
	})
	headers["baggage"] += ",other=1"
	_, span := downstream.TracerProvider.Tracer("app").Start(propagation.Baggage{}.Extract(t.Context(), headers), "work")
	span.End()
	expect(t, spans()[0].Attributes, map[string]any{"conversation_id": "顧客 1,a=b", "conversation_batch_id": rec.BatchID()})
	expect(t, strings.Contains(headers["baggage"], "private"), false)
}

type dropSecond struct {
	sdktrace.Sampler
	seen int
}

func (s *dropSecond) ShouldSample(p sdktrace.SamplingParameters) sdktrace.SamplingResult {
	if s.seen++; s.seen == 2 {
		return sdktrace.NeverSample().ShouldSample(p)
	}
	return s.Sampler.ShouldSample(p)
}

func TestUnsampledTurnsAreNotCounted(t *testing.T) {
	o, spans := inMemory(sdktrace.WithSampler(&dropSecond{Sampler: sdktrace.AlwaysSample()}))
	rec := must(recording.New("c", o))
	say(t.Context(), rec, "kept")
	say(t.Context(), rec, "dropped")
	rec.End(t.Context(), recording.Ending{})
	expect(t, spans()[1].Attributes["conversation_turn_count"], 1.0)
}

func TestValueWithoutJSONIsLeftOut(t *testing.T) {
	o, spans := inMemory()
	must(must(recording.New("c", o)).Turn(t.Context(), "Hi", func(_ context.Context, turn *recording.Turn) (string, error) {
		turn.AddToolCall(recording.ToolCall{Name: "open", Arguments: 1, Result: make(chan int)})
		return "", nil
	}))
	expect(t, spans()[1].Attributes["gen_ai.tool.call.arguments"], "1")
	expect(t, spans()[1].Attributes["gen_ai.tool.call.result"], nil)
}
