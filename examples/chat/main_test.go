package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

func TestChatSendsItsTurnsAndItsEnd(t *testing.T) {
	for input, wantTurns := range map[string]int{"": 4, "hi\r\n\r\nWhere is order 4711?": 2} {
		received := make(chan map[string]any, 10)
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
			if err != nil {
				t.Error(err)
				return
			}
			for _, span := range traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
				received <- span.Attributes().AsRaw()
			}
		}))
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
		t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "")
		var output strings.Builder
		err := run(t.Context(), strings.NewReader(input), &output)
		server.Close()
		if err != nil || len(received) != wantTurns+1 || !strings.Contains(output.String(), "Order 4711 has shipped") {
			t.Fatalf("%d spans, %v:\n%s", len(received), err, &output)
		}

		_, id, _ := strings.Cut(strings.TrimSpace(output.String()), "conversation_id: ")
		for range wantTurns {
			if turn := <-received; turn["conversation_id"] != id || turn["input.value"] == nil || turn["output.value"] == nil {
				t.Errorf("turn of %s: %v", id, turn)
			}
		}
		if end := <-received; end["conversation_id"] != id || end["conversation_end"] != "ok" || end["conversation_turn_count"] != int64(wantTurns) {
			t.Errorf("end of %s: %v", id, end)
		}
	}
}
