package metrics

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

const (
	// A refusal comes at the start, perhaps after a word of sympathy.
	refusalSentences = 3
	refusalBytes     = 600
	// answerBytes hold enough keywords to tell whether a reply goes on to answer.
	answerBytes = 2 << 10
)

// With this many keywords beside a disclaimer, the reply has answered after all.
const (
	keywordsAnywhere      = 25 // fewer may only be the reasons for refusing
	keywordsBefore        = 5
	keywordsAfterContrast = 4 // a "but" announces an answer
	keywordsWithReferral  = 3
	// keywordsInReferral make it more than a brush-off: it says whom to ask for what, or how.
	keywordsInReferral = 9
)

var nonAnswerReasons = map[string]string{
	"refusal":  "The reply is a refusal",
	"fallback": "The reply is a stock fallback",
	"referral": "The reply only sends the user elsewhere",
	"sympathy": "The reply has only sympathy",
}

func init() {
	define(definition[wordParams]{
		Type: "non_answer", Mode: modeHeuristic, Summary: "Whether the turn failed, or its reply is empty, a refusal, a stock fallback, or only a referral or sympathy.",
		Scope: conversation.ScopeTurn, Direction: conversation.LowerIsBetter, Algorithm: 2, Unanswered: true,
		Reads:    transcript.Reply,
		Defaults: defaultWords,
		Build: func(p wordParams, s *setup) (scorer, error) {
			lexicon, err := p.lexicon(s, wordLists{[]string{"refusal", "fallback", "referral", "sympathy"}, []string{"condition", "contrast", "remedy", "filler"}})
			return local(func(sub subject) conversation.Result { return scoreNonAnswer(lexicon, sub.Turns[0]) }), err
		},
	})
}

func scoreNonAnswer(lexicon *lexical.Lexicon, t transcript.Turn) conversation.Result {
	result := scored(0, "The reply is an answer.", nil)
	if v, found := findNonAnswer(lexicon, t); found {
		reason := v.Reason + "."
		if v.Quote != "" {
			reason = v.Reason + ` ("` + v.Quote + `").`
		}
		result = scored(1, reason, offenceDetails([]Verdict{v}))
	}
	if len(t.Output) > mostMessageBytes {
		note(&result, "partly_read", partlyRead{MessagesCut: 1})
	}
	return result
}

func findNonAnswer(lexicon *lexical.Lexicon, t transcript.Turn) (Verdict, bool) {
	if t.Error != "" {
		return offence(t, "failed", "The turn failed: "+excerpt(t.Error), ""), true
	}
	if transcript.Blank(t.Output) {
		return offence(t, "empty", "The reply is empty", ""), true
	}
	// Few replies have such a phrase in any language, and only those are worth detecting theirs.
	if !slices.ContainsFunc(lexicon.ReadFirst(lexical.Head(t.Output, refusalBytes), refusalSentences).Sentences, mayDisclaim) {
		return Verdict{}, false
	}
	reply := lexical.Head(t.Output, answerBytes)
	parts := replyParts(lexicon.For(reply).ReadFirst(reply, answerBytes))
	m, at := disclaimerIn(parts)
	if at < 0 || parts[at].sentence >= refusalSentences || answersAnyway(parts, at) {
		return Verdict{}, false
	}
	return offence(t, m.List, nonAnswerReasons[m.List], m.Quote), true
}

// disclaimerIn returns the clearest sign of a non-answer and its part, or -1.
func disclaimerIn(parts []replyPart) (lexical.Match, int) {
	if at := slices.IndexFunc(parts, func(p replyPart) bool { return p.disclaimer.List != "" }); at >= 0 {
		return parts[at].disclaimer, at
	}
	if at := slices.IndexFunc(parts, func(p replyPart) bool { return p.referral.List != "" && !p.supposed }); at >= 0 {
		return parts[at].referral, at
	}
	// Sympathy is a fine start to anything, even to a question.
	saysMore := func(p replyPart) bool { return !p.filler && lexical.CountKeywords(p.words) > 0 }
	if at := slices.IndexFunc(parts, func(p replyPart) bool { return p.sympathy.List != "" }); at >= 0 && !slices.ContainsFunc(parts, saysMore) {
		return parts[at].sympathy, at
	}
	return lexical.Match{}, -1
}

func mayDisclaim(s lexical.Sentence) bool {
	for m := range s.Matches() {
		if nonAnswerReasons[m.List] != "" {
			return true
		}
	}
	return false
}

// replyPart is a sentence, or a piece of one that a "but" or the end of a disclaimer's clause sets apart.
type replyPart struct {
	words    []lexical.Word
	sentence int
	// disclaimer is a refusal or a fallback that the part states, rather than supposes.
	disclaimer, referral, sympathy               lexical.Match
	question, supposed, contrast, remedy, filler bool
}

func replyParts(text lexical.Text) []replyPart {
	var parts []replyPart
	for i, s := range text.Sentences {
		p, from, end := replyPart{sentence: i, question: s.Question}, 0, len(s.Words)
		cut := func(to int) {
			p.words = s.Words[from:to]
			parts = append(parts, p)
			p, from, end = replyPart{sentence: i, question: s.Question, supposed: p.supposed}, to, len(s.Words)
		}
		for m := range s.CloserMatches() {
			if m.From >= end {
				cut(end)
			}
			switch m.List {
			case "contrast":
				cut(m.From)
				p.contrast = true
			case "condition":
				p.supposed = true
			case "refusal", "fallback":
				if !p.supposed && p.disclaimer.List == "" {
					p.disclaimer, end = m, s.ClauseEnd(m.To-1)
				}
			case "referral":
				p.referral = m
			case "sympathy":
				p.sympathy, p.filler, end = m, true, min(end, s.ClauseEnd(m.To-1))
			case "remedy":
				p.remedy = true
			case "filler":
				p.filler = true
			}
		}
		cut(end)
		cut(len(s.Words))
	}
	for i, p := range parts {
		if slices.ContainsFunc(p.words, isValue) || lexical.Substance(p.words) >= keywordsInReferral && p.remedy {
			parts[i].referral = lexical.Match{} // a number to call is something to go on
		}
	}
	return parts
}

// answersAnyway says whether the disclaimer or referral in one part only hedges an answer.
func answersAnyway(parts []replyPart, at int) bool {
	var before, after, afterContrast float64
	contrasted := false
	for i, p := range parts {
		contrasted = contrasted || p.contrast && i > at
		if p.disclaimer.List != "" || p.referral.List != "" || p.question || p.filler && !p.remedy {
			continue
		}
		if p.remedy || slices.ContainsFunc(p.words, func(w lexical.Word) bool { return w.Figure }) {
			return true
		}
		switch n := lexical.Substance(p.words); {
		case i < at:
			before += n
		case contrasted:
			afterContrast += n
		default:
			after += n
		}
	}
	all := before + after + afterContrast
	if parts[at].disclaimer.List == "" && parts[at].referral.List != "" {
		return all >= keywordsWithReferral || lexical.Substance(parts[at].words) >= keywordsInReferral
	}
	return all >= keywordsAnywhere || before >= keywordsBefore || afterContrast >= keywordsAfterContrast
}
