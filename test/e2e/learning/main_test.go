// Package learning tests train, learned metrics and corrected rates.
package learning

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/outcomes"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// send sends chats, and waits until they have closed.
func send(s *apptest.Server, chats []outcomes.Chat) {
	var spans []apptest.Span
	var ids []string
	for _, c := range chats {
		for i, turn := range c.Turns {
			spans = append(spans, apptest.Turn(c.ConversationID, i+1).With("input.value", turn.Input).With("output.value", turn.Output).With("user.id", "user-of-"+c.ConversationID))
		}
		spans, ids = append(spans, apptest.End(c.ConversationID, len(c.Turns))), append(ids, c.ConversationID)
	}
	s.Send(spans...)
	s.Await(`SELECT count(*) FROM eval.conversations WHERE state = 'closed' AND conversation_id = ANY('{`+strings.Join(ids, ",")+`}')`, fmt.Sprint(len(chats)))
}

// label imports each chat's label, on the conversation or on one turn.
func label(t *testing.T, s *apptest.Server, chats []outcomes.Chat, turn string) {
	t.Helper()
	lines := "conversation_id,turn,name,value\n"
	for _, c := range chats {
		lines += fmt.Sprintf("%s,%s,solved,%v\n", c.ConversationID, turn, c.Solved)
	}
	succeeded(t, s.Run("import", "--labels", apptest.File(t, "labels.csv", lines)))
}

// succeeded returns a command's output as JSON.
func succeeded(t *testing.T, out apptest.Output) gjson.Result {
	t.Helper()
	if out.Status != 0 {
		t.Fatalf("got %+v", out)
	}
	return gjson.Parse(out.Stdout)
}

// expectRate checks that agreement's corrected rate holds the truth, and is narrower than the sample's own.
func expectRate(t *testing.T, out apptest.Output, chats []outcomes.Chat) gjson.Result {
	t.Helper()
	r, truth := succeeded(t, out).Get("corrected_rates.0"), outcomes.Share(chats)
	low, high := r.Get("low").Num, r.Get("high").Num
	t.Logf("the truth is %.3f, and got %s", truth, r.Raw)
	if int(r.Get("subjects").Num) != len(chats) || truth < low || truth > high || high-low > 0.9*(r.Get("labels_alone.high").Num-r.Get("labels_alone.low").Num) {
		t.Errorf("that is not a better interval around it, for %d conversations", len(chats))
	}
	return r
}

func expectPage(t *testing.T, s *apptest.Server, path string, phrases ...string) {
	t.Helper()
	status, page := s.Get(path)
	for _, phrase := range phrases {
		if !strings.Contains(page, phrase) {
			t.Errorf("%s gave %d without %q", path, status, phrase)
		}
	}
}
