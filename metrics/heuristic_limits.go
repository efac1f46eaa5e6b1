package metrics

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// Of anything past these limits, the heuristics read the first and the last half.
const (
	mostMessageBytes      = 16 << 10
	mostTurnMessages      = 16 // from the user or the assistant, with text
	mostTurnCalls         = 64
	mostConversationBytes = 384 << 10
	// leastItemBytes is what a message or a call counts for, however short it is.
	leastItemBytes = 64
)

// partlyRead is a result's Details["partly_read"], if a limit was passed.
type partlyRead struct {
	MessagesCut  int `json:"messages_cut"`
	TurnsLeftOut int `json:"turns_left_out"`
}

// withinLimits returns the part of a subject that the heuristics read. Turns
// keep their numbers, so the ones left out are a gap like any other.
func withinLimits(sub subject) (subject, partlyRead) {
	var (
		read       partlyRead
		head, tail []transcript.Turn
		rest       = sub.Turns
		sizes      [2]int
	)
	if fitsLimits(rest) {
		return sub, read
	}
	for len(rest) > 0 && (len(tail) == 0 || sizes[0]+sizes[1] < mostConversationBytes) {
		if sizes[0] <= sizes[1] {
			t := read.clip(rest[0])
			head, rest, sizes[0] = append(head, t), rest[1:], sizes[0]+turnBytes(t)
		} else {
			t := read.clip(rest[len(rest)-1])
			tail, rest, sizes[1] = append(tail, t), rest[:len(rest)-1], sizes[1]+turnBytes(t)
		}
	}
	slices.Reverse(tail)
	sub.Turns, read.TurnsLeftOut = append(head, tail...), len(rest)
	return sub, read
}

// fitsLimits is a quick test that spares nearly every conversation a copy.
func fitsLimits(turns []transcript.Turn) bool {
	total := 0
	for _, t := range turns {
		size := turnBytes(t)
		if total += size; size > mostMessageBytes || total > mostConversationBytes || len(t.Messages) > mostTurnMessages || len(t.ToolCalls) > mostTurnCalls {
			return false
		}
	}
	return true
}

func turnBytes(t transcript.Turn) int {
	size := leastItemBytes * len(t.ToolCalls)
	if len(t.Messages) == 0 {
		return size + max(len(t.Input), leastItemBytes) + max(len(t.Output), leastItemBytes)
	}
	for _, m := range t.Messages {
		if spoken(m) {
			size += max(len(m.Text), leastItemBytes)
		}
	}
	return max(size, leastItemBytes)
}

func spoken(m conversation.Message) bool {
	return (m.Role == conversation.RoleUser || m.Role == conversation.RoleAssistant) && m.Text != ""
}

func (r *partlyRead) clip(t transcript.Turn) transcript.Turn {
	cut := func(text string) string {
		if len(text) > mostMessageBytes {
			r.MessagesCut++
		}
		return lexical.Clip(text, mostMessageBytes)
	}
	t.Turn = new(*t.Turn)
	r.MessagesCut += max(0, len(t.ToolCalls)-mostTurnCalls)
	t.ToolCalls = ends(t.ToolCalls, mostTurnCalls)
	if len(t.Messages) == 0 {
		t.Input, t.Output = cut(t.Input), cut(t.Output)
		return t
	}
	t.Input, t.Output = lexical.Clip(t.Input, mostMessageBytes), lexical.Clip(t.Output, mostMessageBytes)
	var said []int
	for i, m := range t.Messages {
		if spoken(m) {
			said = append(said, i)
		}
	}
	r.MessagesCut += max(0, len(said)-mostTurnMessages)
	all := t.Messages
	t.Messages = nil
	for _, i := range ends(said, mostTurnMessages) {
		t.Messages = append(t.Messages, conversation.Message{Role: all[i].Role, Text: cut(all[i].Text)})
	}
	return t
}

// ends returns at most limit items, half from each end.
func ends[T any](items []T, limit int) []T {
	if len(items) <= limit {
		return items
	}
	return slices.Concat(items[:limit/2], items[len(items)-limit/2:])
}
