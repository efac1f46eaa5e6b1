package metrics

import (
	"encoding/json"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// examples yields each line of a file in testdata with the heading that it stands under.
func examples(t *testing.T, name string) iter.Seq2[string, string] {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return func(yield func(string, string) bool) {
		heading := ""
		for line := range strings.SplitSeq(string(data), "\n") {
			if strings.HasPrefix(line, "[") {
				heading = strings.Trim(line, "[]")
			} else if !strings.HasPrefix(line, "#") && !yield(heading, line) {
				return
			}
		}
	}
}

func faultsOf(r conversation.Result) string {
	verdicts, _ := r.Details["verdicts"].([]Verdict)
	return strings.Join(slices.DeleteFunc(each(verdicts, func(v Verdict) string { return v.Verdict }), func(verdict string) bool {
		return !slices.Contains([]string{"ignored_tool_failure", "unsupported_figure", "asked_again", "contradiction"}, verdict)
	}), " ")
}

func TestFaults(t *testing.T) {
	m := heuristic(t, "coherence")
	var messages []conversation.Message
	for want, line := range examples(t, "faults.txt") {
		if role, text, ok := strings.Cut(line, ": "); ok {
			if role == "tool" {
				var name string
				name, text, _ = strings.Cut(text, " ")
				messages = append(messages, conversation.Message{Role: conversation.RoleAssistant, ToolCalls: []conversation.ToolCall{{Name: name}}})
			}
			messages = append(messages, conversation.Message{Role: conversation.Role(role), Text: text})
			continue
		}
		transcript, fromSpans := Turns(messages), Turns(messages)
		for i := range fromSpans {
			fromSpans[i].Messages = nil
		}
		for _, turns := range [][]conversation.Turn{transcript, fromSpans} {
			if r := onlyResult(t, m, conversation.Batch{Turns: turns}); faultsOf(r) != want || want != "" && *r.Passed {
				t.Errorf("%q: %v (%s), want %q", messages[0].Text, *r.Score, r.Reason, want)
			}
		}
		messages = nil
	}
}

func TestAFigureIsNotJudgedOnPartOfTheEvidence(t *testing.T) {
	m := heuristic(t, "coherence")
	for name, c := range map[string]struct {
		change func(*conversation.Turn)
		want   string
	}{
		"all known":     {func(*conversation.Turn) {}, "unsupported_figure"},
		"in the prompt": {func(t *conversation.Turn) { t.SystemPrompt = "The fee is 250." }, ""},
		"truncated":     {func(t *conversation.Turn) { t.Flags = []conversation.Flag{conversation.FlagTruncated} }, ""},
		"result not kept": {func(t *conversation.Turn) {
			t.ToolCalls = []conversation.ToolCall{{Name: "f", Arguments: json.RawMessage(`{}`)}}
		}, ""},
		"past the limit": {func(t *conversation.Turn) { t.Context = []string{strings.Repeat("a", mostEvidenceBytes) + " 250"} }, ""},
	} {
		b := conversation.Batch{Turns: []conversation.Turn{
			{Input: "Is there a fee?", Output: "There is a fee."},
			{Input: "What is the fee?", Output: "The fee is $250.", Context: []string{"Fees vary."}},
		}}
		c.change(&b.Turns[0])
		if got := faultsOf(onlyResult(t, m, b)); got != c.want {
			t.Errorf("%s: faults are %q, want %q", name, got, c.want)
		}
	}
}
