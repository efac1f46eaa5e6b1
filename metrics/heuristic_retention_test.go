package metrics

import (
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func TestWordRetention(t *testing.T) {
	b := exchange(
		"I keep two goats in Wales.", "Noted.",
		"Is barley safe?", "In moderation.",
		"Please mention fences.", "Will do.",
		"The goats hate thunder.", "A goat in Wales needs shelter.",
		"Unanswered remark.",
	)
	// The terms are keep, goats, Wales, hate and thunder.
	r := onlyResult(t, heuristic(t, "knowledge_retention"), b)
	wantScore(t, r, 2.0/5)
	wantOffences(t, r, "1 not_retained, 4 not_retained")
	if !strings.Contains(r.Reason, "hate, thunder") {
		t.Errorf("reason = %q", r.Reason)
	}
	first := mustBuild(t, spec{"type": "knowledge_retention", "mode": "heuristic", "turns_to_consider": 1}, Env{})
	wantScore(t, onlyResult(t, first, b), 2.0/3)
}

func TestWordRetentionWithoutTerms(t *testing.T) {
	r := onlyResult(t, heuristic(t, "knowledge_retention"), exchange("What about goats?", "Fine.", "ok 👍", "Bye."))
	wantNoScore(t, r, conversation.StatusSkipped, "no terms")
}
