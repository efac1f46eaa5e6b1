package metrics

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func TestTurnCount(t *testing.T) {
	b := chat("assistant: Welcome", "user: a", "assistant: b", "assistant: c", "user: d", "assistant: e", "user: f")
	r := onlyResult(t, mustBuild(t, spec{"type": "turn_count"}, Env{}), b)
	wantScore(t, r, 2)
	if r.Passed != nil || r.Direction != "" {
		t.Errorf("a plain count passed or failed: %+v", r)
	}

	uncaptured := []conversation.Flag{conversation.FlagNoContent}
	b.Turns = append(b.Turns, conversation.Turn{Flags: uncaptured}, conversation.Turn{Flags: uncaptured, Error: "timeout"})
	r = onlyResult(t, mustBuild(t, spec{"type": "turn_count", "threshold": 2, "direction": "lower_is_better"}, Env{}), b)
	wantScore(t, r, 3)
	if *r.Passed {
		t.Error("3 turns passed a limit of 2")
	}
}
