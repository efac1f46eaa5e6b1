package ingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
)

// Labels redacts labels in place and stores them. It works whether or not the Writer is run.
func (w *Writer) Labels(ctx context.Context, project string, labels ...record.Label) error {
	for i := range labels {
		l := &labels[i]
		l.ConversationID = grouping.StoredID(l.ConversationID)
		l.Author, l.Comment, l.Category = w.Redactor.Text(l.Author), w.Redactor.Text(l.Comment), w.Redactor.Text(l.Category)
	}
	return w.Store.SaveLabels(ctx, project, labels)
}

// spanFeedback stores the labels among the events of spans, which are redacted already.
func (w *Writer) spanFeedback(ctx context.Context, project string, traces ptrace.Traces) error {
	if len(w.Declared.Labels) == 0 {
		return nil
	}
	byResponse := false
	for _, definition := range w.Declared.Labels {
		byResponse = byResponse || definition.ByResponseID
	}
	var events []labels.Event
	var responses []labeldb.Response
	for span := range telemetry.Spans(traces, time.Time{}) {
		if span.Scope.Name() == telemetry.OwnScope {
			continue
		}
		add := func(attributes pcommon.Map, at pcommon.Timestamp) {
			e := labels.Event{Attributes: attributes, At: at, Span: evaluatedBy(span)}
			conversationID, userID := w.Keys.SpanIDs(span)
			e.ConversationID, e.UserID = w.idsIn(attributes, pcommon.NewResource())
			e.ConversationID, e.UserID = cmp.Or(e.ConversationID, conversationID), cmp.Or(e.UserID, userID)
			events = append(events, e)
		}
		for _, event := range span.Events().All() {
			if event.Name() == labels.EventName {
				add(event.Attributes(), cmp.Or(event.Timestamp(), span.EndTimestamp()))
			}
		}
		if span.Name() == labels.EventName { // from a library that cannot record events
			add(span.Attributes(), span.EndTimestamp())
		} else if id, ok := span.Attributes().Get("gen_ai.response.id"); byResponse && ok {
			responses = append(responses, labeldb.Response{ID: id.AsString(), TraceID: span.TraceID().String(), SpanID: span.SpanID().String()})
		}
	}
	return w.storeFeedback(ctx, project, events, responses)
}

// evaluatedBy returns the span that an event is about: its own, unless that only carries it and links to another.
func evaluatedBy(span telemetry.Span) conversation.SpanRef {
	carries := span.Links().Len() == 1
	for _, key := range []string{"gen_ai.operation.name", "gen_ai.input.messages", "input.value"} {
		if _, works := span.Attributes().Get(key); works {
			carries = false
		}
	}
	if carries {
		return conversation.SpanRef{TraceID: span.Links().At(0).TraceID().String(), SpanID: span.Links().At(0).SpanID().String()}
	}
	return conversation.SpanRef{TraceID: span.TraceID().String(), SpanID: span.SpanID().String()}
}

// logFeedback is spanFeedback for log records.
func (w *Writer) logFeedback(ctx context.Context, project string, logs plog.Logs) error {
	if len(w.Declared.Labels) == 0 {
		return nil
	}
	var events []labels.Event
	for log := range telemetry.Logs(logs, time.Time{}) {
		name := log.EventName()
		if older, ok := log.Attributes().Get("event.name"); ok && name == "" {
			name = older.Str()
		}
		if name != labels.EventName || log.Scope.Name() == telemetry.OwnScope {
			continue
		}
		e := labels.Event{Attributes: log.Attributes(), At: cmp.Or(log.Timestamp(), log.ObservedTimestamp())}
		if !log.TraceID().IsEmpty() {
			e.Span = conversation.SpanRef{TraceID: log.TraceID().String(), SpanID: log.SpanID().String()}
		}
		e.ConversationID, e.UserID = w.idsIn(log.Attributes(), log.Resource)
		events = append(events, e)
	}
	return w.storeFeedback(ctx, project, events, nil)
}

// idsIn reads an event's conversation and user by the same keys as a span's.
func (w *Writer) idsIn(attributes pcommon.Map, resource pcommon.Resource) (conversationID, userID string) {
	span := ptrace.NewSpan()
	attributes.CopyTo(span.Attributes())
	return w.Keys.SpanIDs(telemetry.Span{Span: span, Resource: resource})
}

func (w *Writer) storeFeedback(ctx context.Context, project string, events []labels.Event, responses []labeldb.Response) error {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	var given []record.Label
	for _, e := range events {
		if label, err := w.Declared.OfEvent(e); err == nil {
			given = append(given, label)
		} else if !errors.Is(err, labels.ErrNoLabel) {
			w.Refused(project, "a feedback event: "+err.Error(), 1)
		}
	}
	store := labeldb.On(inner.Of(w.Store))
	if err := store.SaveResponses(ctx, project, responses); err != nil {
		return err
	}
	return store.SaveLabels(ctx, project, given)
}
