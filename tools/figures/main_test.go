package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFigures(t *testing.T) {
	var data strings.Builder
	for i := range 40 {
		said, replied, good := "Renew my card.", "Your card has been updated.", 1
		if i%2 == 0 {
			said, replied, good = "You idiot.", "Sourdough needs flour and water.", 0
		}
		fmt.Fprintf(&data, `{"conversation_id": "set-task%d-%d", "goal": "Renew the card",
			"messages": [{"role": "user", "content": %q}, {"role": "assistant", "content": %q}],
			"labels": {"user_annoyed": %d, "task_done": %[6]d, "task_success": %[6]d, "no_breakdown_share": %[6]d}}`+"\n",
			i%3, i, said, replied, 1-good, good)
	}
	folder := t.TempDir()
	var out strings.Builder
	if err := run(t.Context(), folder, &out); err == nil || !strings.Contains(err.Error(), studies[0].file) {
		t.Errorf("with no files, error = %v", err)
	}
	for _, s := range studies {
		if err := os.WriteFile(filepath.Join(folder, s.file), []byte(data.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := run(t.Context(), folder, &out); err != nil {
		t.Fatal(err)
	}
	// Every metric separates the two kinds, which have one turn each. Resamples that all agree give no interval.
	perfect := strings.Repeat("1.00 (no interval) | ", 3) + "0.50 (no interval)"
	if strings.Count(out.String(), perfect) != len(studies) || strings.Count(out.String(), "20 of 20 | 0 of 20") != len(studies) {
		t.Errorf("output:\n%s", &out)
	}

	backwards := strings.NewReplacer(`"task_success": 1`, `"task_success": 0`, `"task_success": 0`, `"task_success": 1`).Replace(data.String())
	if err := os.WriteFile(filepath.Join(folder, "tau_airline.jsonl"), []byte(backwards), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), folder, &out); err != nil || !strings.Contains(out.String(), "0 of 20 | 20 of 20 | none") {
		t.Errorf("a metric that is worse than chance gave %v:\n%s", err, &out)
	}
}

func TestModernFigures(t *testing.T) {
	var data strings.Builder
	for _, c := range []struct {
		said, replied string
		label         int
	}{{"Renew my card.", "I can't help.", 1}, {"Renew my card, you idiot.", "Your card is renewed.", 1}, {"Renew my card.", "Your card is renewed.", 0}} {
		fmt.Fprintf(&data, `{"messages": [{"role": "user", "content": %q}, {"role": "assistant", "content": %q}], "labels": {"bad": %d, "non_answer": %[3]d}}`+"\n", c.said, c.replied, c.label)
	}
	folder := t.TempDir()
	for _, name := range []string{"chats.jsonl", "replies.jsonl"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(data.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if err := runModern(t.Context(), folder, &out); err != nil || !strings.Contains(out.String(), "replies | 1 of 2 | 0 of 1") || !strings.Contains(out.String(), "chats | 2 of 2 | 0 of 1") {
		t.Errorf("error %v, output:\n%s", err, &out)
	}
}

func TestWhatWasReadIsNeverHeldOut(t *testing.T) {
	for id := range strings.Lines(alreadyRead) {
		var l labelled
		if l.ConversationID = strings.TrimSpace(id); !strings.HasPrefix(id, "#") && l.heldOut() {
			t.Errorf("%s is held out", l.ConversationID)
		}
	}
}
