package grouping

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/telemetry"
)

// Turns finds the turns and end signals in a set of traces.
func Turns(traces []telemetry.Trace, o Options) Found {
	var found Found
	for _, trace := range traces {
		holders := map[pcommon.SpanID]bool{}
		for _, span := range trace.Spans {
			_, holders[span.SpanID()] = span.Attributes().Get("input.value")
		}
		for _, span := range trace.Spans {
			if span.Scope.Name() == telemetry.OwnScope {
				continue
			}
			attributes := span.Attributes()
			ref := conversation.SpanRef{TraceID: trace.ID.String(), SpanID: span.SpanID().String()}
			id, batch, goal := o.Keys.SpanConversationID(span), text(attributes, "conversation_batch_id"), text(attributes, "conversation_goal")
			if how := text(attributes, "conversation_end"); id != "" && (how == "ok" || how == "true" || how == "error") {
				end := End{ConversationID: id, BatchID: batch, Goal: goal, Source: ref, At: span.EndTimestamp().AsTime(), ArrivedAt: span.ReceivedAt, Failed: how == "error"}
				if count, err := strconv.Atoi(text(attributes, "conversation_turn_count")); err == nil {
					end.TurnCount = &count
				}
				found.Ends = append(found.Ends, end)
			}
			if !holders[span.SpanID()] || holders[span.ParentSpanID()] {
				continue
			}
			found.Turns = append(found.Turns, Turn{
				Turn: conversation.Turn{
					Root: ref, ConversationID: id, App: text(span.Resource.Attributes(), "service.name"),
					StartedAt: span.StartTimestamp().AsTime(), EndedAt: span.EndTimestamp().AsTime(),
					Input: text(attributes, "input.value"), Output: text(attributes, "output.value"),
				},
				BatchID: batch, Goal: goal, ArrivedAt: span.ReceivedAt, ReadyAt: span.ReceivedAt.Add(o.Settle),
			})
		}
	}
	slices.SortFunc(found.Turns, func(a, b Turn) int {
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.Root.TraceID, b.Root.TraceID), cmp.Compare(a.Root.SpanID, b.Root.SpanID))
	})
	return found
}

// SpanConversationID returns the id on a span or its resource, or "".
func (k Keys) SpanConversationID(span telemetry.Span) string {
	keys := slices.Concat(k.ConversationID, idKeys)
	return cmp.Or(text(span.Attributes(), keys...), text(span.Resource.Attributes(), keys...))
}

// LogConversationID returns the id on a log record or its resource, or "".
func LogConversationID(log telemetry.Log) string {
	return cmp.Or(text(log.Attributes(), idKeys...), text(log.Resource.Attributes(), idKeys...))
}

// WantsLog says whether a log record can matter to a turn or a batch.
func WantsLog(log telemetry.Log) bool {
	name := cmp.Or(log.EventName(), text(log.Attributes(), "event.name"))
	return strings.HasPrefix(name, "gen_ai.") || strings.HasPrefix(name, "session.")
}

var idKeys = []string{"conversation_id", "ai.observability.conversation_id", "gen_ai.conversation.id", "session.id"}

func text(attributes pcommon.Map, keys ...string) string {
	for _, key := range keys {
		if value, ok := attributes.Get(key); ok && strings.TrimSpace(value.AsString()) != "" {
			return strings.ToValidUTF8(strings.ReplaceAll(value.AsString(), "\x00", "\uFFFD"), "\uFFFD")
		}
	}
	return ""
}
