package dialect

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// plain is a span that an application gave input.value and output.value.
var plain = step.Dialect{
	Name:            step.PlainName,
	ContentAdvice:   "Set input.value and output.value on the span that covers a turn.",
	IDAdvice:        "Set conversation_id on the span that covers a turn, or put it in baggage and add a baggage span processor.",
	UserKeys:        []string{"user.id", "user_id", "enduser.id"},
	ContentPrefixes: []string{"input.value", "output.value", "conversation_messages", "conversation_metadata"},
	Kind: func(s step.Span) step.Kind {
		if s.Has("input.value", "output.value", "conversation_messages") {
			return step.Root
		}
		return step.Unknown
	},
	Read: func(s step.Span, kind step.Kind) step.Content {
		return readValues(kind, s.Name(), typed(s, "input.value", "input.mime_type"), typed(s, "output.value", "output.mime_type"))
	},
}

func typed(s step.Span, valueKey, typeKey string) message.Payload {
	payload := message.Payload{Value: shown(s.Get(valueKey))}
	switch mime := s.Str(typeKey); {
	case strings.HasPrefix(mime, "text/"):
		payload.Form = message.Plain
	case strings.HasPrefix(mime, "application/json"):
		payload.Form = message.Encoded
	}
	return payload
}
