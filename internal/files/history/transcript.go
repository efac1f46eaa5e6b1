package history

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
)

// A recital writes a transcript as the spans that an application would have
// sent: a trace for each turn, in a recording context that then ends.
//
// Every id derives from the transcript's content, so a second import stores no
// span, whatever time it gives them. That derivation can therefore never change.
type recital struct {
	conversationID, batchID string
	goal, userID            string
	digest                  [sha256.Size]byte

	spans ptrace.SpanSlice
	trace pcommon.TraceID
	// clock advances with each span, only to keep them in order.
	clock time.Time
}

// recite returns a transcript's spans, and the ids of its conversation and batch.
func recite(t *input.Transcript, app string, at time.Time) (traces ptrace.Traces, conversationID, batchID string, err error) {
	turns := t.Batch().Turns
	if len(turns) == 0 {
		return traces, "", "", errors.New("the transcript has no user or assistant message")
	}
	traces = ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", app)

	r := recital{goal: t.Goal, userID: t.UserID, digest: digestOf(t), spans: resource.ScopeSpans().AppendEmpty().Spans(), clock: at}
	r.batchID = hex.EncodeToString(r.digest[:8])
	r.conversationID = cmp.Or(t.ConversationID, "import-"+r.batchID)
	for i := range turns {
		r.turn(&turns[i])
	}
	end := r.root("end").Attributes()
	end.PutStr("conversation_end", outcomeOf(t))
	end.PutInt("conversation_turn_count", int64(len(turns)))
	return traces, r.conversationID, r.batchID, nil
}

// digestOf leaves out labels, so that labelling a transcript does not make it another.
func digestOf(t *input.Transcript) [sha256.Size]byte {
	facts := []any{t.ConversationID, t.Goal}
	for _, m := range t.Messages {
		var calls []any
		for _, call := range m.ToolCalls {
			calls = append(calls, []any{call.ID, call.Name, call.Arguments, call.Result, call.Error})
		}
		facts = append(facts, []any{m.Role, m.Text, m.ToolCallID, calls, m.Context, m.Metadata})
	}
	for _, tool := range t.Tools {
		facts = append(facts, []any{tool.Name, tool.Description, tool.Schema})
	}
	return sha256.Sum256([]byte(encode(append(facts, storedFacts(t)...))))
}

func (r *recital) turn(turn *conversation.Turn) {
	root := r.root("turn")
	markFaults(root, turn)
	attributes := root.Attributes()
	if turn.SystemPrompt == "" {
		attributes.PutStr("input.value", turn.Input)
		attributes.PutStr("input.mime_type", "text/plain")
	} else {
		attributes.PutStr("input.value", encode(map[string]any{"messages": []conversation.Message{
			{Role: conversation.RoleSystem, Text: turn.SystemPrompt}, {Role: conversation.RoleUser, Text: turn.Input},
		}}))
		attributes.PutStr("input.mime_type", "application/json")
	}
	attributes.PutStr("output.value", turn.Output)
	attributes.PutStr("output.mime_type", "text/plain")
	// A turn that was rebuilt from spans has none, and null would read as messages that were cut.
	attributes.PutStr("conversation_messages", encode(append([]conversation.Message{}, turn.Messages...)))
	if len(turn.Metadata) > 0 {
		attributes.PutStr("conversation_metadata", encode(turn.Metadata))
	}

	if len(turn.Tools) > 0 {
		r.step(root, "chat").Attributes().PutStr("gen_ai.tool.definitions", definitions(turn.Tools))
	}
	if len(turn.Context) > 0 {
		r.step(root, "retrieval").Attributes().PutStr("gen_ai.retrieval.documents", encode(turn.Context))
	}
	for _, call := range turn.ToolCalls {
		span := r.step(root, "execute_tool")
		putGiven(span, "gen_ai.tool.name", call.Name)
		putGiven(span, "gen_ai.tool.call.id", call.ID)
		putGiven(span, "gen_ai.tool.call.arguments", string(call.Arguments))
		putGiven(span, "gen_ai.tool.call.result", string(call.Result))
		if call.Error != "" {
			span.Status().SetCode(ptrace.StatusCodeError)
			span.Status().SetMessage(call.Error)
		}
	}
}

func definitions(tools []conversation.Tool) string {
	var all []map[string]any
	for _, tool := range tools {
		definition := map[string]any{"type": "function", "name": tool.Name, "description": tool.Description}
		if tool.Schema != nil {
			definition["parameters"] = tool.Schema
		}
		all = append(all, definition)
	}
	return encode(all)
}

// root begins a trace.
func (r *recital) root(name string) ptrace.Span {
	r.trace = pcommon.TraceID(r.nextID()[:16])
	span := r.span(name)
	putGiven(span, "conversation_id", r.conversationID)
	putGiven(span, "conversation_batch_id", r.batchID)
	putGiven(span, "conversation_goal", r.goal)
	putGiven(span, "user.id", r.userID)
	return span
}

func (r *recital) step(root ptrace.Span, operation string) ptrace.Span {
	span := r.span(operation)
	span.SetParentSpanID(root.SpanID())
	putGiven(span, "gen_ai.operation.name", operation)
	root.SetEndTimestamp(span.EndTimestamp())
	return span
}

func (r *recital) span(name string) ptrace.Span {
	id := pcommon.SpanID(r.nextID()[16:24])
	r.clock = r.clock.Add(time.Microsecond)
	span := r.spans.AppendEmpty()
	span.SetName(name)
	span.SetTraceID(r.trace)
	span.SetSpanID(id)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(r.clock))
	span.SetEndTimestamp(span.StartTimestamp())
	return span
}

func (r *recital) nextID() []byte {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(r.digest[:], uint64(r.spans.Len())))
	return sum[:]
}

func putGiven(span ptrace.Span, key, value string) {
	if value != "" {
		span.Attributes().PutStr(key, value)
	}
}

func encode(v any) string {
	encoded, _ := json.Marshal(v) // it was all read from JSON
	return string(encoded)
}
