package metrics

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func TestBothEndsAreReadAndTheRestIsOwnedUpTo(t *testing.T) {
	const calm, insult = "The ship sailed on. ", "You idiot. "
	m := heuristic(t, "user_frustration")
	long := strings.Repeat(calm, mostMessageBytes/len(calm))
	turns := slices.Repeat([]conversation.Turn{{Input: "Next", Output: long[:1020-leastItemBytes] + "Yes."}}, 1000)
	for _, i := range []int{0, 500, 999} {
		turns[i].Input = insult
	}
	for name, c := range map[string]struct {
		batch    conversation.Batch
		verdicts string
		read     any
	}{
		"within the limits": {exchange(insult+long[len(calm):], "Yes."), "1 frustrated", nil},
		"a long message":    {exchange(long+long+insult, "Yes."), "1 frustrated", partlyRead{MessagesCut: 1}},
		"many messages":     {chat(append(slices.Repeat([]string{"user: Next"}, 99), "user: "+insult)...), "1 frustrated", partlyRead{MessagesCut: 100 - mostTurnMessages}},
		"many turns":        {conversation.Batch{Turns: turns}, "1 frustrated, 1000 frustrated", partlyRead{TurnsLeftOut: 1000 - mostConversationBytes/1024}},
	} {
		t.Run(name, func(t *testing.T) {
			r := onlyResult(t, m, c.batch)
			wantOffences(t, r, c.verdicts)
			if r.Details["partly_read"] != c.read {
				t.Errorf("partly_read = %+v, want %+v", r.Details["partly_read"], c.read)
			}
		})
	}
}

// BenchmarkHugeConversations runs the default suite. All that it allocates bounds the memory that it needs.
func BenchmarkHugeConversations(b *testing.B) {
	random := rand.New(rand.NewPCG(4, 4))
	chinese := func(size int) string { // without a stop, and with hardly a pair twice
		var text strings.Builder
		for text.Len() < size {
			text.WriteRune(0x4E00 + random.Int32N(5000))
		}
		return text.String()
	}
	english := func(size int) string {
		return strings.Repeat(supportChat(random, 1).Turns[0].Output, size/400+1)[:size]
	}
	numbers := func(size int) string {
		list, _ := json.Marshal(random.Perm(size / 2))
		return string(list[:size])
	}
	for _, c := range []struct {
		name         string
		text         func(int) string
		turns, bytes int
	}{
		{"chinese_20MB_1_turn", chinese, 1, 20e6},
		{"chinese_20MB_500_turns", chinese, 500, 20e6},
		{"english_100MB_1_turn", english, 1, 100e6},
		{"english_100MB_500_turns", english, 500, 100e6},
		{"numbers_20MB_500_turns", numbers, 500, 20e6},
	} {
		b.Run(c.name, func(b *testing.B) {
			suite, batch := defaultSuite(b), conversation.Batch{Goal: c.text(100)}
			for range c.turns {
				input, output := c.text(c.bytes/c.turns/2), c.text(c.bytes/c.turns/2)
				batch.Turns = append(batch.Turns, conversation.Turn{Input: input, Output: output, Context: []string{output}})
			}
			b.ReportAllocs()
			for b.Loop() {
				scoreWith(b, suite, batch)
			}
		})
	}
}
