package labels

import (
	"cmp"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
)

// EventName is that of the GenAI conventions' event for an evaluation.
const EventName = "gen_ai.evaluation.result"

// Event is such an event, from a span or a log record.
type Event struct {
	Attributes pcommon.Map
	At         pcommon.Timestamp
	// Span is the one that it is about. It may be empty.
	Span conversation.SpanRef
	// ConversationID and UserID are those that it bears, or else its span or resource.
	ConversationID, UserID string
}

// ErrNoLabel says that an event is an evaluation of some other kind.
var ErrNoLabel = errors.New("the event is no label")

// OfEvent reads an event that bears the name of a declared label. Its errors quote nothing else of it.
func (d Declared) OfEvent(e Event) (record.Label, error) {
	get := func(key string) string {
		if value, ok := e.Attributes.Get(key); ok {
			return value.AsString()
		}
		return ""
	}
	name := get("gen_ai.evaluation.name")
	definition, declared := d.Labels[name]
	// A failed evaluation is never a number, and our own results may come back to us.
	if !declared || get("error.type") != "" || get("evaluator.score.id") != "" {
		return record.Label{}, ErrNoLabel
	}
	value, word := get("gen_ai.evaluation.score.value"), get("gen_ai.evaluation.score.label")
	if definition.Kind() == Category {
		value = cmp.Or(word, value)
	}
	if value = cmp.Or(value, word); value == "" {
		return record.Label{}, fmt.Errorf("%s has neither score.value nor score.label", name)
	}
	l := record.Label{
		Name: name, Author: clip(e.UserID, maxName), Comment: clip(get("gen_ai.evaluation.explanation"), maxComment),
		TraceID: e.Span.TraceID, SpanID: e.Span.SpanID,
	}
	if e.At != 0 {
		l.EventAt = e.At.AsTime()
	}
	if definition.ByResponseID {
		l.ResponseID = get("gen_ai.response.id")
	}
	if l.ElseConversationID = e.ConversationID; l.TraceID+l.ResponseID == "" {
		l.ConversationID, l.ElseConversationID = e.ConversationID, ""
		if l.ConversationID == "" {
			return l, fmt.Errorf("%s names no span or conversation; to go by gen_ai.response.id, set by_response_id on the label", name)
		}
	}
	var err error
	if l.Value, l.Category, err = d.answer(name, value, ""); err != nil {
		return l, fmt.Errorf("%s has a value that its entry in the config does not allow", name)
	}
	return l, nil
}

// clip cuts what a sender cannot be told is too long.
func clip(text string, most int) string { return text[:min(len(text), most)] }
