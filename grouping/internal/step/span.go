package step

import (
	"cmp"
	"iter"
	"math"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// Redacted stands in for content that an application chose to hide.
const Redacted = "__REDACTED__"

// Span is a span with the log records that belong to it, in order.
type Span struct {
	telemetry.Span
	Logs []telemetry.Log
}

// Lookup returns the first of the named attributes that is set.
func Lookup(attributes pcommon.Map, keys ...string) literal.Value {
	for _, key := range keys {
		if value, ok := attributes.Get(key); ok && value.Type() != pcommon.ValueTypeEmpty {
			return literal.From(value)
		}
	}
	return literal.Value{}
}

// Get returns the first of the named attributes that is set.
func (s Span) Get(keys ...string) literal.Value { return Lookup(s.Attributes(), keys...) }

// Has says whether one of the named attributes is set.
func (s Span) Has(keys ...string) bool { return s.Get(keys...).Exists() }

// Str returns the first of the named attributes, if it is a string.
func (s Span) Str(keys ...string) string { return s.Get(keys...).Str() }

// HasPrefix says whether the name of any attribute begins with prefix.
func (s Span) HasPrefix(prefix string) bool {
	for key := range s.Attributes().All() {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// Event is a span event or a log record.
type Event struct {
	Name       string
	Attributes pcommon.Map
	// Body is missing for a span event.
	Body literal.Value
}

// EventName returns a record's name from wherever its SDK put it.
func EventName(log telemetry.Log) string {
	return cmp.Or(log.EventName(), Lookup(log.Attributes(), "event.name").Str())
}

// LogEvent returns a log record as an event.
func LogEvent(log telemetry.Log) Event {
	return Event{EventName(log), log.Attributes(), literal.From(log.Body())}
}

// Named yields the span events and log records whose names begin with prefix.
func (s Span) Named(prefix string) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for _, event := range s.Events().All() {
			if strings.HasPrefix(event.Name(), prefix) && !yield(Event{Name: event.Name(), Attributes: event.Attributes()}) {
				return
			}
		}
		for _, log := range s.Logs {
			if strings.HasPrefix(EventName(log), prefix) && !yield(LogEvent(log)) {
				return
			}
		}
	}
}

// Exception returns the message of the last exception recorded on the span.
func (s Span) Exception() string {
	var text string
	for event := range s.Named("exception") {
		text = cmp.Or(Lookup(event.Attributes, "exception.message").Str(), Lookup(event.Attributes, "exception.type").Str(), "exception")
	}
	return text
}

// Count reads a whole number that is not negative, however it was typed.
func Count(v literal.Value) (int64, bool) {
	v = v.Decoded()
	if n, err := strconv.ParseInt(v.Scalar(), 10, 64); err == nil {
		return max(n, 0), n >= 0
	}
	if f, ok := v.Float(); ok && f >= 0 && f < math.MaxInt64 && f == math.Trunc(f) {
		return int64(f), true
	}
	return 0, false
}
