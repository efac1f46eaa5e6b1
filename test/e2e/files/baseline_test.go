package files

import (
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

func TestAMetricThatScoredNothingPassesNoGate(t *testing.T) {
	t.Parallel()
	chats := apptest.File(t, "chats.jsonl",
		`{"conversation_id": "c", "messages": [{"role": "user", "content": "Where is my order?"}, {"role": "assistant", "content": "It arrives today."}]}`)
	// A stored model is out of the reach of score, so its metric skips everything.
	const learned = "{type: learned, label: solved}"
	for metrics, status := range map[string]int{learned: 1, learned + ", {type: non_answer}": 0} {
		config := apptest.File(t, "config.yaml", "metrics: ["+metrics+"]")
		baseline := apptest.File(t, "baseline.jsonl", apptest.Run(t, "score", "--config", config, "--format=json", chats).Stdout)
		out := apptest.Run(t, "score", "--config", config, "--baseline", baseline, chats)
		if out.Status != status || !strings.Contains(out.Stderr, "not scored") || strings.Contains(out.Stderr, "nothing was compared") != (status == 1) {
			t.Errorf("%s: got %+v", metrics, out)
		}
	}
}
