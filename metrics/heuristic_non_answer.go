package metrics

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

const (
	// A refusal comes at the start, perhaps after a word of sympathy.
	refusalSentences = 3
	// With this many keywords beside the disclaimer, the reply has answered after all.
	answerKeywords = 25
	// Fewer will do after a "but", which announces an answer.
	keywordsAfterContrast = 8
)

func init() {
	define(definition[wordParams]{
		Type: "non_answer", Mode: modeHeuristic, Summary: "Whether the turn failed, or its reply is empty, a refusal or a stock fallback.",
		Scope: conversation.ScopeTurn, Direction: conversation.LowerIsBetter, Algorithm: 1, Unanswered: true,
		Reads:    transcript.Reply,
		Defaults: defaultWords,
		Build: func(p wordParams, s *setup) (scorer, error) {
			return p.withLexicon(s, []string{"refusal", "fallback", "condition", "contrast"}, scoreNonAnswer)
		},
	})
}

func scoreNonAnswer(lexicon *lexical.Lexicon, sub subject) conversation.Result {
	v, found := findNonAnswer(lexicon, sub.Turns[0])
	if !found {
		return scored(0, "The reply is an answer.", nil)
	}
	reason := v.Reason + "."
	if v.Quote != "" {
		reason = v.Reason + ` ("` + v.Quote + `").`
	}
	return scored(1, reason, offenceDetails([]Verdict{v}))
}

func findNonAnswer(lexicon *lexical.Lexicon, t transcript.Turn) (Verdict, bool) {
	if t.Error != "" {
		return offence(t, "failed", "The turn failed: "+excerpt(t.Error), ""), true
	}
	reply := t.Output
	if transcript.Blank(reply) {
		return offence(t, "empty", "The reply is empty", ""), true
	}
	for i, s := range lexicon.ReadFirst(reply, refusalSentences).Sentences {
		m, found := disclaimerIn(s)
		if !found {
			continue
		}
		if answersAnyway(lexicon.Read(reply), i, m) {
			break
		}
		if m.List == "refusal" {
			return offence(t, "refusal", "The reply is a refusal", m.Quote), true
		}
		return offence(t, "fallback", "The reply is a stock fallback", m.Quote), true
	}
	return Verdict{}, false
}

// disclaimerIn finds a refusal or a fallback that s states, rather than supposes.
func disclaimerIn(s lexical.Sentence) (lexical.Match, bool) {
	for m := range s.Matches() {
		switch m.List {
		case "condition":
			return m, false
		case "refusal", "fallback":
			return m, true
		}
	}
	return lexical.Match{}, false
}

// answersAnyway says whether a disclaimer, in sentence i, only hedges an answer.
func answersAnyway(text lexical.Text, i int, disclaimer lexical.Match) bool {
	beside, afterContrast, contrasted := 0, 0, false
	for j, s := range text.Sentences {
		if j != i {
			beside += lexical.CountKeywords(s.Words)
		}
		if contrasted {
			afterContrast += lexical.CountKeywords(s.Words)
			continue
		}
		for m := range s.Matches() {
			if m.List == "contrast" && (j > i || j == i && m.From >= disclaimer.To) {
				contrasted, afterContrast = true, lexical.CountKeywords(s.Words[m.To:])
				break
			}
		}
	}
	return beside >= answerKeywords || afterContrast >= keywordsAfterContrast
}
