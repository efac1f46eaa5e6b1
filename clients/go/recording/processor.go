package recording

import (
	"context"
	"sync"
	"weak"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// NewSpanProcessor returns a processor that copies the conversation's ids from
// baggage onto each span. New and Resume add it to their provider; a downstream
// service adds it itself.
func NewSpanProcessor() sdktrace.SpanProcessor { return processor{} }

type processor struct{}

func (processor) OnStart(ctx context.Context, span sdktrace.ReadWriteSpan) {
	bag := baggage.FromContext(ctx)
	for _, key := range [...]string{keyConversation, keyBatch} {
		if value := bag.Member(key).Value(); value != "" {
			span.SetAttributes(attribute.String(key, value))
		}
	}
}

func (processor) OnEnd(sdktrace.ReadOnlySpan)      {}
func (processor) Shutdown(context.Context) error   { return nil }
func (processor) ForceFlush(context.Context) error { return nil }

var (
	installing sync.Mutex
	installed  = map[weak.Pointer[sdktrace.TracerProvider]]bool{}
)

// install gives a provider of the SDK the processor, once.
func install(provider trace.TracerProvider) {
	sdk, ok := provider.(*sdktrace.TracerProvider)
	if !ok {
		return
	}
	installing.Lock()
	defer installing.Unlock()
	if key := weak.Make(sdk); !installed[key] {
		installed[key] = true
		sdk.RegisterSpanProcessor(processor{})
	}
}
