package demo

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// received is what arrived for one conversation.
type received struct {
	version       string
	turns         int
	declaredTurns string
	failed        bool
}

func text(attributes pcommon.Map, key string) string {
	if value, ok := attributes.Get(key); ok {
		return value.AsString()
	}
	return ""
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

func (c *received) add(t *testing.T, span ptrace.Span) {
	attributes := span.Attributes()
	for key, value := range attributes.All() {
		if placeholder.MatchString(value.AsString()) {
			t.Errorf("%s is unfilled: %s", key, value.AsString())
		}
	}
	if age := time.Since(span.EndTimestamp().AsTime()); age < 0 || age > 8*day {
		t.Errorf("a span ended %s ago", age)
	}
	switch text(attributes, "openinference.span.kind") {
	case "AGENT":
		c.turns++
	case "TOOL":
		c.failed = c.failed || span.Name() == "refund" && span.Status().Code() == ptrace.StatusCodeError
		if arguments := text(attributes, "input.value"); !json.Valid([]byte(arguments)) {
			t.Errorf("tool arguments are not JSON: %s", arguments)
		}
	case "":
		c.declaredTurns = text(attributes, "conversation_turn_count")
	}
}

func TestSend(t *testing.T) {
	t.Setenv("OTEL_TRACES_SAMPLER", "always_off")
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=for-another-backend")
	var mu sync.Mutex
	chats := map[string]*received{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		if err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("Authorization") != "" {
			t.Errorf("request to %s with %v: %v", r.URL, r.Header, err)
			return
		}
		resource := traces.ResourceSpans().At(0)
		for _, span := range resource.ScopeSpans().At(0).Spans().All() {
			id := text(span.Attributes(), "conversation_id")
			if chats[id] == nil {
				chats[id] = &received{version: text(resource.Resource().Attributes(), "service.version")}
			}
			chats[id].add(t, span)
		}
	}))
	sent, err := Send(t.Context(), server.URL)
	server.Close()
	if err != nil || len(sent) != len(chats) || len(sent) < 200 {
		t.Fatalf("sent %d chats, of which %d arrived: %v", len(sent), len(chats), err)
	}

	failures := map[string]int{}
	for id, c := range chats {
		if id == "" || c.turns == 0 || c.declaredTurns != pcommon.NewValueInt(int64(c.turns)).AsString() {
			t.Errorf("chat %q: %+v", id, c)
		}
		if c.failed {
			failures[c.version]++
		}
	}
	if failures[releases[0].version] > 0 || failures[releases[1].version] < 20 {
		t.Errorf("failed refunds by version show no regression: %v", failures)
	}
	if len(Showcase()) < 3 {
		t.Errorf("the showcase is %v", Showcase())
	}
	for _, id := range Showcase() {
		if chats[id] == nil {
			t.Errorf("the showcase chat %s was not sent", id)
		}
	}
}

func TestSendReportsARefusal(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if sent, err := Send(t.Context(), server.URL); err == nil || len(sent) != 0 {
		t.Errorf("got %d, %v", len(sent), err)
	}
}
