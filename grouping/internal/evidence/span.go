package evidence

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// Span is what the names in a span, its events and its log records suggest.
type Span struct {
	span step.Span
	// inputs and outputs bear their attributes' names as keys.
	inputs, outputs []literal.Value
	// Stated is the kind of step that the span says it is, or Unknown.
	Stated step.Kind
	// Infrastructure marks an HTTP, database or queue span.
	Infrastructure bool

	toolName, toolID string
	namesModel       bool
	// stores marks a database or queue span, which may carry messages to no model.
	stores bool
}

// Of gathers a span's evidence. It parses no values but those of log records.
func Of(s step.Span) Span {
	e := Span{span: s}
	var lists []string
	for name, value := range s.Attributes().All() {
		if IsInfrastructure(name) {
			e.Infrastructure = e.Infrastructure || !strings.HasPrefix(name, "code.") && !strings.HasPrefix(name, "thread.")
			e.stores = e.stores || name == "db.system" || name == "db.system.name" || name == "messaging.system"
		} else if list, ok := step.ListName(name); !ok {
			e.note(name, value)
		} else if !slices.Contains(lists, list) && len(lists) < mostValues && SideOf(list) != Neither {
			lists = append(lists, list)
		}
	}
	for _, list := range lists {
		e.add(SideOf(list), list, s.Nested(list))
	}
	for event := range s.Named("") {
		e.addEvent(event)
	}
	return e
}

// mostValues bounds the values of one side that are looked at.
const mostValues = 16

func (e *Span) note(name string, value pcommon.Value) {
	switch w := wordsOf(name); {
	case namesKind(w):
		// An agent's kind may be stamped on all its steps, so any other is more telling.
		if kind := statedKind(w, value.Str()); kind != step.Unknown && (e.Stated == step.Unknown || e.Stated == step.Root) {
			e.Stated = kind
		}
	case w[0] == "name" && w.has("tool"):
		e.toolName = value.Str()
	case w[0] == "id" && w[1] == "call" && w[2] == "tool":
		e.toolID = value.Str()
	case w[0] == "model", w[1] == "model" && (w[0] == "name" || w[0] == "id"):
		e.namesModel = true
	default:
		if HoldsContent(name) {
			e.add(SideOf(name), name, literal.From(value))
		}
	}
}

func (e *Span) addEvent(event step.Event) {
	if event.Name == "exception" || strings.HasPrefix(event.Name, "gen_ai.evaluation.") {
		return
	}
	body := event.Body.Opened()
	for _, field := range slices.Concat(literal.FromMap(event.Attributes).Items, body.Items) {
		side := SideOf(field.Key)
		if side == Neither && !isMessageEvent(event.Name) {
			side = SideOf(event.Name + "." + field.Key)
		}
		if !IsInfrastructure(field.Key) {
			e.add(side, field.Key, field)
		}
	}
	if body.Kind != literal.Object && !isMessageEvent(event.Name) {
		e.add(SideOf(event.Name), event.Name, body)
	}
}

func (e *Span) add(side Side, name string, value literal.Value) {
	if value.Key = name; !value.Exists() || value.Kind == literal.String && (value.Text == "" || value.Text == step.Redacted) {
		return
	}
	if side == Input && len(e.inputs) < mostValues {
		e.inputs = append(e.inputs, value)
	} else if side == Output && len(e.outputs) < mostValues {
		e.outputs = append(e.outputs, value)
	}
}

// HasValues says whether anything seems to have gone in or come out.
func (e *Span) HasValues() bool { return len(e.inputs)+len(e.outputs) > 0 }

// Kind infers the part that the span plays. Any span with an input or an output
// is at least a Function; what is below it decides whether that matters.
func (e *Span) Kind() step.Kind {
	switch {
	case e.Stated == step.Model && !e.HasValues() && !e.namesModel && !e.hasMessageEvents() && e.span.Status().Code() != ptrace.StatusCodeError:
		return step.Plain
	case e.Stated != step.Unknown:
		return e.Stated
	case !e.stores && e.isModelCall():
		return step.Model
	case e.toolName != "" && e.HasValues():
		return step.Tool
	case e.HasValues():
		return step.Function
	}
	return step.Plain
}

// isModelCall asks for messages, and for a sign that they went to a model: an
// application's own functions pass histories around too.
func (e *Span) isModelCall() bool {
	if e.hasMessageEvents() {
		return true
	}
	request, body := e.request()
	if request.Empty() {
		// The request may be a bare text, beside the model's name.
		namesModel := e.namesModel || slices.ContainsFunc(e.inputs, func(v literal.Value) bool {
			body := payload(v).Opened()
			return body.Has("model") && body.Get("input", "prompt").Str() != ""
		})
		return namesModel && !e.Infrastructure && !e.response(false).Empty()
	}
	return e.namesModel || body.Has("model") || Usage(e.span) != (conversation.Usage{}) || !e.response(false).Empty()
}

// HoldsMessages says whether a log record has a part of a chat, whatever its name.
func HoldsMessages(log telemetry.Log) bool {
	event := step.LogEvent(log)
	if isMessageEvent(event.Name) || isMessage(event.Body.Opened()) {
		return true
	}
	var e Span
	e.addEvent(event)
	request, _ := e.request()
	return !request.Empty() || !e.response(false).Empty() || slices.ContainsFunc(slices.Concat(e.inputs, e.outputs), func(v literal.Value) bool {
		w := wordsOf(v.Key)
		return v.Kind == literal.String && (w.has("prompt", "completion", "assistant", "answer", "reply") || w.has("user") || w[1] == "response" && w[0] == "text")
	})
}

func isMessage(v literal.Value) bool { return v.Has("role") && !message.Read(v, "").Empty() }
