package metrics

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dialogue"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// doubt is a part of a turn that cannot be relied on, and that no metric is shown.
// A result's Details["turns_in_doubt"] lists them.
type doubt struct {
	Turn    int               `json:"turn"`
	LeftOut string            `json:"left_out"`
	Flag    conversation.Flag `json:"flag"`
	part    transcript.Parts
	cause   string
}

// doubtRules say what each flag puts in doubt. Of those for one part, the first that applies gives the cause.
var doubtRules = []struct {
	flag conversation.Flag
	part transcript.Parts
	// ifBlank is for flags that say only that something may be lost: text that is there is sound.
	ifBlank bool
	cause   string
}{
	{conversation.FlagGuessed, transcript.Input, false, "the input may not be what the user typed"},
	{conversation.FlagTruncated, transcript.Input, true, "a limit cut off the input"},
	{conversation.FlagRootMissing, transcript.Input, true, "the input may be in a span that has not arrived"},
	{conversation.FlagGuessedReply, transcript.Reply, false, "the reply may not be what the user saw"},
	{conversation.FlagTruncated, transcript.Reply, true, "a limit cut off the reply"},
	{conversation.FlagNoReply, transcript.Reply, false, "no reply was found, and the turn did not fail"},
	{conversation.FlagRootMissing, transcript.Reply, true, "the reply may be in a span that has not arrived"},
}

// sound returns what a metric may see of a turn, and the doubts about the rest.
func sound(t transcript.Turn) (transcript.Turn, []doubt) {
	if greeting, reply := dialogue.Split(t.Output, t.Messages); greeting != "" {
		t.Turn = new(*t.Turn)
		t.Output = reply
	}
	flags := t.Flags
	if dialogue.Unanswered(t.Messages) { // It may have been stored, or built by hand, without the flag.
		flags = append(slices.Clip(flags), conversation.FlagNoReply)
	}
	var doubts []doubt
	for _, rule := range doubtRules {
		name, text := "input", t.Input
		if rule.part == transcript.Reply {
			name, text = "reply", t.Output
		}
		failed := rule.part == transcript.Reply && t.Error != "" // That a failed turn has no reply is certain.
		if slices.Contains(flags, rule.flag) && !failed && !t.Unknown.Has(rule.part) && (!rule.ifBlank || transcript.Blank(text)) {
			t, doubts = t.Without(rule.part), append(doubts, doubt{t.Number, name, rule.flag, rule.part, rule.cause})
		}
	}
	return t, doubts
}

// inDoubt returns the skip for the first doubt about any of the parts, or nil if there is none.
func (s subject) inDoubt(parts transcript.Parts) *conversation.Result {
	for _, d := range s.doubts {
		if parts.Has(d.part) {
			return new(skipped(d.cause + " (" + string(d.Flag) + ")"))
		}
	}
	return nil
}

// noteLeftOut records on a result what its metric was not shown.
func (s subject) noteLeftOut(r *conversation.Result) {
	if len(s.withoutContent) > 0 {
		note(r, "turns_without_content", s.withoutContent)
	}
	if len(s.doubts) > 0 {
		note(r, "turns_in_doubt", s.doubts)
	}
}

// whole returns the batch for users' own code, which would take a missing part
// for an empty one. What is sound of such a turn joins the messages of the turn
// before it, or else of the first.
func (s subject) whole() conversation.Batch {
	b := s.Batch
	b.Turns = make([]conversation.Turn, 0, len(s.Turns))
	var leading []conversation.Message
	for _, t := range s.Turns {
		if !t.EvidenceOnly {
			b.Turns = append(b.Turns, *t.Turn)
			if len(b.Turns) == 1 && len(leading) > 0 {
				b.Turns[0].Messages = append(leading, t.Dialogue()...)
			}
			continue
		}
		said := where(t.Dialogue(), func(m conversation.Message) bool { return !transcript.Blank(m.Text) })
		if n := len(b.Turns); n == 0 {
			leading = append(leading, said...)
		} else {
			b.Turns[n-1].Messages = slices.Concat(transcript.Turn{Turn: &b.Turns[n-1]}.Dialogue(), said)
		}
	}
	return b
}
