package receiver

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/intake/otlp"
)

type forgetful struct{ Sink }

func (forgetful) Traces(context.Context, string, ptrace.Traces) error { return nil }

// BenchmarkReceive covers all but the network and the Sink, for the batch size of the SDKs.
func BenchmarkReceive(b *testing.B) {
	const spans = 512
	traces := makeTraces(spans, func(i int, span ptrace.Span) {
		for k := range 20 {
			span.Attributes().PutStr(fmt.Sprintf("llm.input_messages.%d.content", k), strings.Repeat(fmt.Sprintf("%05d ", i*k), 8))
		}
	})
	for _, name := range []string{"protobuf", "protobuf gzip", "protobuf zstd", "json"} {
		b.Run(name, func(b *testing.B) {
			via, r := transports[name], New(Config{Sink: forgetful{}})
			body := compress(via.compression, via.encode(traces))
			e := export{signal: route("/v1/traces"), compression: via.compression, length: int64(len(body))}
			if via.json {
				e.encoding = otlp.JSON
			}
			b.ReportAllocs()
			for b.Loop() {
				e.body = bytes.NewReader(body)
				if _, refused := r.receive(b.Context(), e); refused != nil {
					b.Fatal(refused.message)
				}
			}
			b.ReportMetric(float64(b.N*spans)/b.Elapsed().Seconds(), "spans/s")
		})
	}
}
