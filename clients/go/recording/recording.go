// Package recording marks where a conversation and its turns begin and end, on
// the application's own OpenTelemetry spans, and fetches the scores that
// collector-evaluator gives them.
//
//	rec, err := recording.New("c-17", recording.Options{Goal: "get a refund"})
//	...
//	err = rec.Run(ctx, func(ctx context.Context) error {
//		_, err := rec.Turn(ctx, question, func(ctx context.Context, _ *recording.Turn) (string, error) {
//			return bot.Reply(ctx, question)
//		})
//		return err
//	})
//	...
//	scores, err := rec.Results(ctx, 30*time.Second)
package recording

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/trace"
)

// Options are all optional.
type Options struct {
	// Goal is what the user wants, for the goal metrics.
	Goal string
	// BatchID replaces the fresh id of New, or the absent one of Resume.
	BatchID string
	// TracerProvider defaults to the global one.
	TracerProvider trace.TracerProvider
	// URL is the server's web address. It defaults to $EVALUATOR_URL, then http://127.0.0.1:4380.
	URL string
	// Token is sent to the API as a bearer token. It defaults to $EVALUATOR_TOKEN.
	Token string
}

// A Recording is one run of a conversation's turns. It is safe for concurrent use.
type Recording struct {
	id      string
	options Options
	tracer  trace.Tracer
	resumed bool
	turns   atomic.Int64
	ended   atomic.Bool
}

// New begins a recording with a fresh batch id, whose turns are scored together
// when Run returns or End is called. It fails only for a blank id.
func New(conversationID string, o Options) (*Recording, error) {
	if strings.TrimSpace(o.BatchID) == "" {
		var id [16]byte
		rand.Read(id[:])
		o.BatchID = fmt.Sprintf("%x", id)
	}
	return newRecording(conversationID, o, false)
}

// Resume adds to a conversation that outlives this request, and may be its
// first. Only End ends it. It fails only for a blank id.
func Resume(conversationID string, o Options) (*Recording, error) {
	return newRecording(conversationID, o, true)
}

func newRecording(id string, o Options, resumed bool) (*Recording, error) {
	if strings.TrimSpace(id) == "" {
		return nil, errors.New("recording: the conversation id is blank")
	}
	if o.TracerProvider == nil {
		o.TracerProvider = otel.GetTracerProvider()
	}
	install(o.TracerProvider)
	o.BatchID = valid(strings.TrimSpace(o.BatchID))
	return &Recording{id: valid(id), options: o, tracer: o.TracerProvider.Tracer(scope), resumed: resumed}, nil
}

// BatchID returns the batch id, which is empty if Resume was given none.
func (r *Recording) BatchID() string { return r.options.BatchID }

// Run calls body with a context whose spans belong to the conversation, and
// returns its error. A recording from New then ends, as failed if body returned
// an error or panicked.
func (r *Recording) Run(ctx context.Context, body func(context.Context) error) error {
	failed := true
	defer func() {
		if !r.resumed && !r.ended.Load() {
			r.End(ctx, Ending{Failed: failed})
		}
	}()
	err := body(r.context(ctx))
	failed = err != nil
	return err
}

// Ending says how a recording ended.
type Ending struct {
	// Failed aborts the batch: its turns keep their scores, and it gets no conversation scores.
	Failed bool
	// TurnCount is how many turns the server should wait for. A recording from New counts its own.
	TurnCount int
}

// End emits the end signal. It does not wait for export or for scoring.
func (r *Recording) End(ctx context.Context, e Ending) {
	r.ended.Store(true)
	outcome := "ok"
	if e.Failed {
		outcome = "error"
	}
	attributes := append(r.goal(), attribute.String("conversation_end", outcome))
	if e.TurnCount == 0 && !r.resumed {
		e.TurnCount = int(r.turns.Load())
	}
	if e.TurnCount > 0 {
		attributes = append(attributes, attribute.Int("conversation_turn_count", e.TurnCount))
	}
	// Below another conversation's turn, the signal would end that one.
	_, span := r.start(ctx, "conversation.end", attributes, trace.WithNewRoot())
	span.End(tick())
}

// context returns ctx with the recording's ids in place of any others.
func (r *Recording) context(ctx context.Context) context.Context {
	bag := baggage.FromContext(ctx).DeleteMember(keyBatch)
	for _, id := range r.ids() {
		// Both calls refuse only invalid UTF-8, which newRecording has replaced.
		member, _ := baggage.NewMemberRaw(string(id.Key), id.Value.AsString())
		bag, _ = bag.SetMember(member)
	}
	return baggage.ContextWithBaggage(ctx, bag)
}

func (r *Recording) start(ctx context.Context, name string, attributes []attribute.KeyValue, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	return r.tracer.Start(r.context(ctx), name, append(options, tick(), trace.WithAttributes(append(r.ids(), attributes...)...))...)
}

func (r *Recording) ids() []attribute.KeyValue {
	ids := []attribute.KeyValue{attribute.String(keyConversation, r.id)}
	if r.options.BatchID != "" {
		ids = append(ids, attribute.String(keyBatch, r.options.BatchID))
	}
	return ids
}

// goal stays out of baggage, which is sent to every service that the application calls.
func (r *Recording) goal() []attribute.KeyValue {
	if r.options.Goal == "" {
		return nil
	}
	return []attribute.KeyValue{text("conversation_goal", r.options.Goal)}
}
