package recording_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/collector-evaluator/collector-evaluator/clients/go/recording"
)

type vector struct {
	Name      string
	Recording struct {
		ID, Goal, Error string
		BatchID         string `json:"batch_id"`
		Resume          bool
	}
	Steps  []step
	Spans  []wireSpan
	Stored map[string]any
}

type step struct {
	Turn, Span, Tool, End, Output, Error string
	Attributes                           map[string]string
	Metadata                             map[string]any
	Context                              []string
	Arguments, Result                    any
	TurnCount                            int `json:"turn_count"`
	Steps                                []step
}

type wireSpan struct {
	Name, Error string
	Parent      *int
	Attributes  map[string]any
}

func readVectors(t *testing.T) (file struct {
	IDs   []string
	Cases []vector
},
) {
	if err := json.Unmarshal(must(os.ReadFile("../../vectors.json")), &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return file
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure(message string) error {
	if message == "" {
		return nil
	}
	return errors.New(message)
}

func (v vector) play(t *testing.T, o recording.Options) *recording.Recording {
	o.Goal, o.BatchID = v.Recording.Goal, v.Recording.BatchID
	open := recording.New
	if v.Recording.Resume {
		open = recording.Resume
	}
	rec := must(open(v.Recording.ID, o))
	var play func(context.Context, *recording.Turn, []step)
	play = func(ctx context.Context, turn *recording.Turn, steps []step) {
		for _, s := range steps {
			switch {
			case s.Turn != "":
				want := failure(s.Error)
				reply, err := rec.Turn(ctx, s.Turn, func(ctx context.Context, turn *recording.Turn) (string, error) {
					turn.SetMetadata(s.Metadata)
					play(ctx, turn, s.Steps)
					return s.Output, want
				})
				if reply != s.Output || !errors.Is(err, want) {
					t.Errorf("Turn returned %q, %v", reply, err)
				}
			case s.Span != "":
				ctx, span := o.TracerProvider.Tracer("app").Start(ctx, s.Span)
				for key, value := range s.Attributes {
					span.SetAttributes(attribute.String(key, value))
				}
				play(ctx, turn, s.Steps)
				span.End()
			case s.Tool != "":
				turn.AddToolCall(recording.ToolCall{Name: s.Tool, Arguments: s.Arguments, Result: s.Result, Err: failure(s.Error)})
			case s.End != "":
				rec.End(ctx, recording.Ending{Failed: s.End == "error", TurnCount: s.TurnCount})
			default:
				turn.AddContext(s.Context...)
			}
		}
	}
	want := failure(v.Recording.Error)
	if err := rec.Run(t.Context(), func(ctx context.Context) error { play(ctx, nil, v.Steps); return want }); !errors.Is(err, want) {
		t.Errorf("Run returned %v", err)
	}
	return rec
}

// inMemory returns options for a new provider, and a function that lists its finished spans in order of start.
func inMemory(options ...sdktrace.TracerProviderOption) (recording.Options, func() []wireSpan) {
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(append(options, sdktrace.WithSpanProcessor(recorder))...)
	return recording.Options{TracerProvider: provider}, func() (spans []wireSpan) {
		started := slices.DeleteFunc(recorder.Started(), func(s sdktrace.ReadWriteSpan) bool { return s.EndTime().IsZero() })
		for _, s := range started {
			span := wireSpan{Name: s.Name(), Error: s.Status().Description, Attributes: map[string]any{}}
			if s.Parent().IsValid() {
				span.Parent = new(slices.IndexFunc(started, func(p sdktrace.ReadWriteSpan) bool { return p.SpanContext().Equal(s.Parent()) }))
			}
			for _, a := range s.Attributes() {
				if span.Attributes[string(a.Key)] = a.Value.AsInterface(); a.Value.Type() == attribute.INT64 {
					span.Attributes[string(a.Key)] = float64(a.Value.AsInt64())
				}
			}
			spans = append(spans, span)
		}
		return spans
	}
}

func expect(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestVectors(t *testing.T) {
	for _, v := range readVectors(t).Cases {
		t.Run(v.Name, func(t *testing.T) {
			o, spans := inMemory()
			rec := v.play(t, o)
			for _, span := range v.Spans {
				if span.Attributes["conversation_batch_id"] == "$batch" {
					span.Attributes["conversation_batch_id"] = rec.BatchID()
				}
			}
			expect(t, spans(), v.Spans)
		})
	}
}
