// Package workload makes seeded chat traffic for the benchmark and the fault tests.
//
// A turn is a trace of four OpenInference spans: a retriever with three
// 400-byte passages, a tool, a model call that re-sends the history, and the
// agent that is their root. The last root of a conversation bears its goal and its end signal.
package workload

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// SpansPerTurn is the size of a turn's trace.
const SpansPerTurn = 4

// Spec describes traffic. Equal specs give equal bytes.
type Spec struct {
	Seed uint64
	// Start is when the first turn begins.
	Start time.Time
	// First numbers the first conversation. Other numbers mean other ids and text.
	First, Conversations, Turns int
	// Interleaved is how many conversations are under way at once.
	Interleaved int
	// InStep has them take turns in rotation, rather than at random.
	InStep bool
	// History is the most earlier turns that a model call re-sends.
	History int
	// Unended leaves out the end signals.
	Unended bool
	// RootOnly makes each turn a single span.
	RootOnly bool
}

// Standard returns interleaved conversations of eight turns that began an hour ago.
func Standard(seed uint64, conversations int) Spec {
	return Spec{
		Seed: seed, Start: time.Now().Add(-time.Hour).Truncate(time.Second),
		Conversations: conversations, Turns: 8, Interleaved: 256, History: 10,
	}
}

// TurnCount is the number of turns in all conversations.
func (s Spec) TurnCount() int { return s.Conversations * s.Turns }

// SpanCount is the number of spans in all conversations.
func (s Spec) SpanCount() int {
	if s.RootOnly {
		return s.TurnCount()
	}
	return s.TurnCount() * SpansPerTurn
}

// Spans yields the spans in the order in which they end.
func (s Spec) Spans() iter.Seq[ptrace.Span] {
	return func(yield func(ptrace.Span) bool) {
		order := rand.New(rand.NewPCG(s.Seed, 0))
		var talking []*chat
		for begun, n := 0, 0; n < s.TurnCount(); n++ {
			for ; len(talking) < s.Interleaved && begun < s.Conversations; begun++ {
				talking = append(talking, newChat(s, s.First+begun, s.Start.Add(time.Duration(n)*time.Millisecond)))
			}
			i := 0
			if !s.InStep {
				i = order.IntN(len(talking))
			}
			c := talking[i]
			for _, span := range c.nextTurn().All() {
				if !yield(span) {
					return
				}
			}
			if talking = slices.Delete(talking, i, i+1); len(c.history) < s.Turns {
				talking = append(talking, c)
			}
		}
	}
}

// Request is an encoded OTLP export request.
type Request struct {
	Body  []byte
	Spans int
	// Ends lists the conversations whose end signals it carries.
	Ends []string
}

// Requests yields the spans in requests of the given size.
func (s Spec) Requests(size int) iter.Seq[Request] { return Pack(s.Spans(), size) }

// Pack encodes spans in requests of the given size.
func Pack(spans iter.Seq[ptrace.Span], size int) iter.Seq[Request] {
	return func(yield func(Request) bool) {
		var waiting []ptrace.Span
		for span := range spans {
			if waiting = append(waiting, span); len(waiting) == size {
				if !yield(encode(waiting)) {
					return
				}
				waiting = waiting[:0]
			}
		}
		if len(waiting) > 0 {
			yield(encode(waiting))
		}
	}
}

func encode(spans []ptrace.Span) Request {
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "support")
	resource.Resource().Attributes().PutStr("service.version", "1.0")
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName("support.agent")

	request := Request{Spans: len(spans)}
	for _, span := range spans {
		span.CopyTo(scope.Spans().AppendEmpty())
		if _, ends := span.Attributes().Get(endKey); ends {
			request.Ends = append(request.Ends, ConversationID(span))
		}
	}
	var err error
	if request.Body, err = new(ptrace.ProtoMarshaler).MarshalTraces(traces); err != nil {
		panic(fmt.Errorf("encode spans of our own making: %w", err))
	}
	return request
}

// ConversationID returns the id that a span of the workload bears.
func ConversationID(span ptrace.Span) string {
	id, _ := span.Attributes().Get(conversationKey)
	return id.Str()
}
