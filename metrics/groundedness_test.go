package metrics

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func TestGroundednessJudgesAgainstToolResults(t *testing.T) {
	call := func(result, failure string) conversation.ToolCall {
		return conversation.ToolCall{Name: "search", Result: json.RawMessage(result), Error: failure}
	}
	turn := func(context []string, calls ...conversation.ToolCall) conversation.Batch {
		return conversation.Batch{Turns: []conversation.Turn{{Input: "When?", Output: "At nine.", Context: context, ToolCalls: calls}}}
	}
	found, passages := call(`"opens 09:00"`, ""), []string{"closed Sundays"}
	_, evaluate := watched(t, spec{"type": "groundedness"})
	_, passagesOnly := watched(t, spec{"type": "groundedness", "tool_results": false})

	for want, b := range map[string]conversation.Batch{
		"opens 09:00":       turn(nil, found),
		`"result":[]`:       turn(nil, call(`[]`, "")),
		`"error":"timeout"`: turn(nil, call(`null`, "timeout"), found),
		"09:00":             turn(passages, found),
		"opens":             turn([]string{"opens 09:00"}, found),
	} {
		if r, sent := evaluate(b); r.Status != conversation.StatusOK || strings.Count(sent, want) != 1 {
			t.Errorf("%s (%s), want %s once in:\n%s", r.Status, r.Reason, want, sent)
		}
	}
	r, sent := evaluate(turn(nil, call(`"busy"`, "failed"), call(`null`, ""), call(`" "`, ""), conversation.ToolCall{Name: "unanswered"}))
	wantNoScore(t, r, conversation.StatusSkipped, "no tool result")
	r, more := evaluate(turn(nil, call(`"`+strings.Repeat("long ", 200_000)+`"`, "")))
	if r.Details["error_kind"] != "too_long" || sent+more != "" {
		t.Errorf("got %+v after sending %d bytes", r, len(sent+more))
	}

	r, _ = passagesOnly(turn(nil, found))
	wantNoScore(t, r, conversation.StatusSkipped, "no retrieved context")
	if _, sent := passagesOnly(turn(passages, found)); !strings.Contains(sent, "Sundays") || strings.Contains(sent, "09:00") {
		t.Errorf("sent %s", sent)
	}
}
