package recording

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

const (
	scope           = "collector-evaluator-client"
	keyConversation = "conversation_id"
	keyBatch        = "conversation_batch_id"
)

// valid replaces invalid UTF-8, one byte of which fails an exporter's whole request.
func valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func text(key, value string) attribute.KeyValue { return attribute.String(key, valid(value)) }

// data returns a string as it is and another value as JSON. A value that has no
// JSON is reported and left out, since recording must not fail the application.
func data(key string, value any) []attribute.KeyValue {
	switch value := value.(type) {
	case nil:
		return nil
	case string:
		return []attribute.KeyValue{text(key, value)}
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		otel.Handle(fmt.Errorf("recording: %s is left out: %w", key, err))
		return nil
	}
	return []attribute.KeyValue{text(key, strings.TrimSuffix(encoded.String(), "\n"))}
}

var lastTick atomic.Int64

// tick stamps a time later than any before it. Turns and tool calls are ordered
// by their start, and a coarse clock would tie them.
func tick() trace.SpanEventOption {
	for {
		last := lastTick.Load()
		if now := max(time.Now().UnixMicro(), last+1); lastTick.CompareAndSwap(last, now) {
			return trace.WithTimestamp(time.UnixMicro(now))
		}
	}
}
