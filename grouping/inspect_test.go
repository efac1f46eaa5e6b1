package grouping_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/grouping"
)

func TestInspectSaysWhyATraceGaveNoTurn(t *testing.T) {
	for word, span := range map[string]fakeSpan{
		"":              plainRoot(1, "Hi", "Hello."),
		"evaluation":    spanAt(1).with("ai.observability.span_type", "eval_root"),
		"end":           spanAt(1).with("conversation_id", "c", "conversation_end", "ok"),
		"title":         modelSpan(1, titlePrompt, "user: Hi", "assistant: Greeting"),
		"retrieval":     retrieverSpan(1, "q", "d"),
		"no input":      agentSpan(1),
		"no span holds": postRequest(1),
	} {
		got := grouping.Inspect(fakeTraces(span), spanOptions)[0].NoTurn
		if !strings.Contains(got, word) || (got == "") != (word == "") {
			t.Errorf("got %q, want a reason with %q", got, word)
		}
	}
}

func TestInspectDescribesSpans(t *testing.T) {
	traces := fakeTraces(childrenOf(postRequest(1), spanAt(2).with("gen_ai.operation.name", "chat", "session.id", "s"))...)
	want := []grouping.SpanFacts{
		{SpanID: spanIDOf(1), Name: "POST /chat", Service: "shop", HasID: true},
		{SpanID: spanIDOf(2), Name: "span 2", Service: "shop", Producer: "otel-genai", HasID: true, NeedsContent: true},
	}
	if got := grouping.Inspect(traces, spanOptions)[0].Spans; !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if content, id := grouping.Advice("otel-genai"); !strings.Contains(content, "CAPTURE_MESSAGE_CONTENT") || !strings.Contains(id, "baggage") {
		t.Errorf("got advice %q and %q", content, id)
	}
}
