package metrics

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// A changed version makes a backfill pay for all history again. Only a metric that was changed on purpose gets a new one.
func TestVersionsStay(t *testing.T) {
	env, _ := fakeJudge(t, judgetest.Agreeable)
	for want, s := range map[string]spec{
		"1c8dc084c227": {"type": "answer_relevance"},
		"cbd90aa9110f": {"type": "completeness"},
		"239e79d56028": {"type": "custom_judge"},
		"de4b9207ff65": {"type": "groundedness"},
		"c68d74fc563e": {"type": "non_answer"},
		"2d91c90acb8b": {"type": "coherence", "mode": "heuristic"},
		"81c344268848": {"type": "expression", "expr": "len(turns)"},
	} {
		if got := mustBuild(t, s, env).Info().Version; got != want {
			t.Errorf("%v has version %s, want %s", s, got, want)
		}
	}
	if mustBuild(t, spec{"type": "groundedness", "tool_results": false}, env).Info().Version == "de4b9207ff65" {
		t.Error("tool_results is no part of the version")
	}
}
