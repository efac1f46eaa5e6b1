// Package scenario plays the scripted user against an application, and checks what that user sees.
package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// Model is the name that the mock model answers to.
const Model = "gpt-4o-mini"

// Turn is one turn of script.json.
type Turn struct {
	User, Reply, Title, Rewritten string
	Passages                      []string
	Stream                        bool
}

// Chat is one conversation, and the script's current turn in it.
type Chat struct {
	ID      string
	Prompts map[string]string
	Turn    Turn
}

// Send answers one message of the user.
type Send = func(ctx context.Context, question string) (string, error)

// The arguments and results of the tools.
type (
	Item struct {
		Item string `json:"item"`
	}
	Stock struct {
		Item string `json:"item"`
		Left int    `json:"left"`
	}
	Branch struct {
		Branch string `json:"branch"`
	}
	Question struct {
		Question string `json:"question"`
	}
)

// StockLevel counts an item on the shelf.
func StockLevel(_ context.Context, in Item) (Stock, error) {
	return Stock{Item: in.Item, Left: 4}, nil
}

// OpeningHours says when a branch is open.
func OpeningHours(_ context.Context, in Branch) (string, error) {
	return in.Branch + ": 09:00 to 18:00", nil
}

// Check ends the program on an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must returns the value, or ends the program on an error.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Trace sets a global tracer provider that exports to the recorder, and returns the function that flushes it.
func Trace() func() {
	ctx := context.Background()
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(Must(otlptracehttp.New(ctx))))
	otel.SetTracerProvider(provider)
	return func() { Check(provider.Shutdown(ctx)) }
}

// InSession encloses each turn in a plain span, for libraries that cannot name a conversation.
func (c *Chat) InSession(send Send) Send {
	return func(ctx context.Context, question string) (string, error) {
		ctx, span := otel.Tracer("tarn").Start(ctx, "turn", trace.WithAttributes(attribute.String("session.id", c.ID)))
		defer span.End()
		return send(ctx, question)
	}
}

// Play calls start once for each conversation, and its result once for each turn.
func Play(start func(*Chat) Send) {
	var plan struct {
		Prompts       map[string]string
		Conversations []struct {
			ID    string
			Turns []json.RawMessage
		}
	}
	Check(json.NewDecoder(os.Stdin).Decode(&plan))
	for _, conversation := range plan.Conversations {
		chat := &Chat{ID: conversation.ID, Prompts: plan.Prompts}
		send := start(chat)
		for _, turn := range conversation.Turns {
			chat.Turn = Turn{}
			Check(json.Unmarshal(turn, &chat.Turn))
			Check(Must(http.Post(os.Getenv("SERVER_URL")+"/turn", "application/json", bytes.NewReader(turn))).Body.Close())
			seen, err := send(context.Background(), chat.Turn.User)
			if err != nil && !strings.Contains(err.Error(), "overloaded") {
				log.Fatalf("%s: %v", chat.ID, err)
			}
			if strings.TrimSpace(seen) != chat.Turn.Reply {
				log.Fatalf("%s: the user saw %q, not %q", chat.ID, seen, chat.Turn.Reply)
			}
		}
	}
}
