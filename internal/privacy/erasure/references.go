package erasure

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// An evaluation, a rating or a title is often a trace of its own, which quotes
// a turn and bears no conversation id. It is found by a reference: one of the
// names that an erased span went by.

const (
	recordID, targetRecordID = "ai.observability.record_id", "ai.observability.eval.target_record_id"
	responseID               = "gen_ai.response.id"
	evaluationEvent          = "gen_ai.evaluation.result"

	// minIDLength leaves out ids that repeat, such as Ollama's chatcmpl-123.
	minIDLength = 16
)

// NamingAttributes hold the ids that a span goes by, apart from its own.
var NamingAttributes = []string{recordID, responseID}

// SpanName is what a link calls a span.
func SpanName(ref conversation.SpanRef) string { return ref.TraceID + ref.SpanID }

// Names returns the ids by which an evaluation may refer to a span.
func Names(span telemetry.Span) []string {
	if _, evaluates := span.Attributes().Get(targetRecordID); evaluates {
		return nil // its record id is its target's, and it may have had several
	}
	var names []string
	for _, key := range NamingAttributes {
		names = appendID(names, span.Attributes(), key)
	}
	return names
}

// References returns the names of what a span speaks of. Most spans have none.
// The links of one that names its conversation do not count: it is that one's.
func References(span telemetry.Span, conversationID string) []string {
	names := appendID(nil, span.Attributes(), targetRecordID)
	for _, event := range span.Events().All() {
		if event.Name() == evaluationEvent {
			names = appendID(names, event.Attributes(), responseID)
		}
	}
	for _, link := range span.Links().All() {
		if conversationID == "" && link.TraceID() != span.TraceID() {
			names = append(names, SpanName(conversation.SpanRef{TraceID: link.TraceID().String(), SpanID: link.SpanID().String()}))
		}
	}
	return names
}

func appendID(names []string, attributes pcommon.Map, key string) []string {
	if id, ok := attributes.Get(key); ok && len(id.Str()) >= minIDLength {
		return append(names, id.Str())
	}
	return names
}
