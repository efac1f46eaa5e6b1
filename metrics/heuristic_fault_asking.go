package metrics

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
)

const (
	// labelWords is how many words before a value may name it, as in "my order number is".
	labelWords = 5
	// valueKeywords is the most that it takes to supply one value, or to ask for it.
	valueKeywords = 4
)

// isValue is true of a word that could be an order number, a postcode or the like.
func isValue(w lexical.Word) bool {
	const fewestDigits = 3
	if !w.Figure || strings.ContainsAny(w.Folded, ".,:") {
		return false
	}
	digits := 0
	for _, c := range []byte(w.Folded) {
		if '0' <= c && c <= '9' {
			digits++
		}
	}
	return digits >= fewestDigits
}

// given is what the user has told the assistant so far.
type given struct {
	// values holds each value, and whether its message had another of its length: the assistant may ask which.
	values map[lexical.Key]bool
	labels map[lexical.Key]bool
}

func (g *given) take(m threadMessage) {
	ofLength := map[int][]lexical.Key{}
	for _, s := range m.Sentences {
		hasAddress := strings.Contains(s.String(), "@")
		for i, w := range s.Words {
			if !isValue(w) && (!hasAddress || i == 0 || !strings.Contains(s.Quote(i-1, i+1), "@")) {
				continue
			}
			ofLength[len(w.Folded)] = append(ofLength[len(w.Folded)], w.Exact)
			for _, label := range s.Words[max(0, i-labelWords):i] {
				g.labels[label.Stem] = true
			}
		}
	}
	for _, keys := range ofLength {
		for _, k := range keys {
			g.values[k] = len(keys) > 1
		}
	}
}

// askedAgain finds a reply that asks for what the user had given. Either the
// user then gives it again, which shows in any language, or the question names it.
func askedAgain(lexicon *lexical.Lexicon, thread []threadMessage) (Verdict, bool) {
	g := given{map[lexical.Key]bool{}, map[lexical.Key]bool{}}
	for i, m := range thread {
		if m.role == conversation.RoleUser {
			g.take(m)
			continue
		}
		if len(g.values) == 0 && (i+1 == len(thread) || thread[i+1].phrases["reminder"] == "") {
			continue
		}
		answered := i > 0 && i+1 < len(thread) && thread[i+1].role == conversation.RoleUser && !thread[i+1].afterGap
		repeated := answered && g.repeatedIn(lexicon, thread[i+1], m)
		for _, s := range m.Sentences {
			if !repeated && !g.namedIn(s, m) || !isRequest(s) {
				continue
			}
			// After a look-up that found nothing, it is right to ask once more.
			if m.says("failure", "fallback") || len(m.turn.ToolCalls) > 0 && m.says("trouble") {
				break
			}
			return offence(m.turn, "asked_again", "the assistant asks for what it was given", s.String()), true
		}
	}
	return Verdict{}, false
}

// isRequest is true of a question, or of "please enter" and the like, but not of "anything else?".
func isRequest(s lexical.Sentence) bool {
	asks := s.Question
	for m := range s.CloserMatches() {
		if m.List == "courtesy" {
			return false
		}
		asks = asks || m.List == "asking" && m.To-m.From > 1
	}
	return asks
}

func asksForSomething(m threadMessage) bool { return slices.ContainsFunc(m.Sentences, isRequest) }

// repeatedIn says whether an answer only gives a value again, or says that it was given.
func (g *given) repeatedIn(lexicon *lexical.Lexicon, answer, question threadMessage) bool {
	if answer.phrases["reminder"] != "" {
		return true
	}
	repeated := false
	for _, w := range answer.Words {
		if !w.Keyword {
			continue
		}
		oneOfSeveral, known := g.values[w.Exact]
		if isValue(w) && !known {
			return false
		}
		repeated = repeated || known && !oneOfSeveral && !question.keywords.Has(w.Stem)
	}
	return repeated && !answer.says("assent") && lexical.Substance(answer.Words) <= inKeywords(lexicon, valueKeywords)
}

// namedIn says whether all that a request is about stood before a value of the user's.
func (g *given) namedIn(request lexical.Sentence, reply threadMessage) bool {
	labelled := func(w lexical.Word) bool { return w.Keyword && g.labels[w.Stem] }
	if lexical.Substance(request.Words) > valueKeywords || !slices.ContainsFunc(request.Words, labelled) {
		return false
	}
	var subjects []lexical.Word
	from := 0
	for m := range request.CloserMatches() {
		if m.List == "asking" {
			subjects, from = append(subjects, request.Words[from:m.From]...), m.To
		}
	}
	subjects = slices.DeleteFunc(append(subjects, request.Words[from:]...), func(w lexical.Word) bool { return !w.Keyword })
	return from > 0 && len(subjects) > 0 && !slices.ContainsFunc(subjects, func(w lexical.Word) bool { return !g.labels[w.Stem] }) &&
		!slices.ContainsFunc(reply.Words, isValue)
}
