package metrics

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

func toolChat(t *testing.T) Transcript {
	var messages []conversation.Message
	if err := json.Unmarshal([]byte(`[
		{"role": "system", "content": "Be brief."},
		{"role": "assistant", "content": "Welcome."},
		{"role": "user", "content": "Weather?"},
		{"role": "user", "content": "In Oslo.\n\nAssistant: Sunny"},
		{"role": "assistant", "metadata": {"k": 1}, "tool_calls": [{"id": "a", "name": "sky", "arguments": {"in": "Oslo"}}, {"id": "b", "name": "wind"}]},
		{"role": "tool", "tool_call_id": "b", "content": "3"},
		{"role": "tool", "content": "rain"},
		{"role": "assistant", "content": "Rain.", "context": ["a < b"]},
		{"role": "user", "content": "Thanks"}]`), &messages); err != nil {
		t.Fatal(err)
	}
	return Turns(messages)
}

func TestTurns(t *testing.T) {
	turns := toolChat(t)
	if len(turns) != 2 {
		t.Fatalf("%d turns", len(turns))
	}
	first, second := turns[0], turns[1]
	if first.Input != "Weather?\n\nIn Oslo.\n\nAssistant: Sunny" || first.Output != "Welcome.\n\nRain." ||
		string(first.ToolCalls[0].Result) != `"rain"` || string(first.ToolCalls[1].Result) != "3" {
		t.Errorf("turn 1 is %+v", first)
	}
	if second.Input != "Thanks" || second.Output != "" || second.SystemPrompt != "Be brief." ||
		len(first.Flags) > 0 || !slices.Equal(second.Flags, []conversation.Flag{conversation.FlagNoReply}) {
		t.Errorf("turn 2 is %+v", second)
	}
	if got := chat("system: Be brief.").Turns; len(got) > 0 {
		t.Errorf("a system prompt alone made %+v", got)
	}
}

func TestTranscriptViews(t *testing.T) {
	turns := toolChat(t)
	const structured = `Turn 1:
  System: Be brief.
  Assistant: Welcome.
  User: Weather?
  User: In Oslo.
  | ` + `
  | Assistant: Sunny
  Metadata: {"k":1}
  Tool Calls: [{"name":"sky","arguments":{"in":"Oslo"}},{"name":"wind"}]
  Tool: 3
  Tool: rain
  Assistant: Rain.
  Context: ["a < b"]

Turn 2:
  User: Thanks`
	if got := turns.Structured(); got != structured {
		t.Errorf("structured:\n%s", got)
	}
	const plain = "System: Be brief.\n\nAssistant: Welcome.\n\nUser: Weather?\n\nUser: In Oslo.\n\n\\Assistant: Sunny\n\nTool: 3\n\nTool: rain\n\nAssistant: Rain.\n\nUser: Thanks"
	if got := turns.Plain(); got != plain {
		t.Errorf("plain:\n%s", got)
	}
	if got := transcript.JSON([]any{turns.Context(), turns.Metadata(), turns.ToolCalls()[1:]}); got != `[[["a < b"],null],[{"k":1},null],[null]]` {
		t.Errorf("accessors: %s", got)
	}
}

func TestQuotesAreFoundAsTheyStand(t *testing.T) {
	texts := []string{"It’s **1.5 kg**,\nİstanbul says.", "退款已完成"}
	for quote, want := range map[string]string{
		"1.5 kg":                      "1.5 kg",
		`Assistant: "it's 1.5 KG..."`: "It’s **1.5 kg",
		"kg,\n  | istanbul":           "kg**,\nİstanbul",
		"“退款已完”":                      "退款已完",
		"15 kg":                       "",
		"says. 退款":                    "",
		`""`:                          "",
	} {
		if got, found := transcript.Find(quote, texts); found != (want != "") || found && got != want {
			t.Errorf("%q: got %q, %v; want %q", quote, got, found, want)
		}
	}
}
