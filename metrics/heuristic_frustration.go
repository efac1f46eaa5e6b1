package metrics

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// frustrationPhrases gives the weight of each word list: roughly, how sure one
// such phrase makes us. One of 0.5 or less does not fail a conversation alone.
var frustrationPhrases = map[string]float64{
	"insult": 0.6, "complaint": 0.6, "rudeness": 0.35, "escalation": 0.4,
	"correction": 0.3, "irritation": 0.25, "confusion": 0.25, "resignation": 0.2,
}

// The signs that are not phrases.
var (
	signRepetition  = frustrationSign{kind: "repetition", weight: 0.2}
	signShouting    = frustrationSign{kind: "shouting", weight: 0.2}
	signPunctuation = frustrationSign{kind: "exasperated punctuation", weight: 0.15}
	signExclamation = frustrationSign{kind: "exclamation", weight: 0.04}
)

const (
	// notableSign is the least weight that earns a verdict.
	notableSign = 0.15
	// thankfulEnding scales the score when the user's last words are plain thanks.
	thankfulEnding = 0.7
	// repeatWindow is how many earlier messages a request is compared with.
	repeatWindow = 3
)

type frustrationSign struct {
	kind   string
	weight float64
	quote  string
}

func (s frustrationSign) at(quote string) frustrationSign {
	s.quote = quote
	return s
}

func init() {
	define(definition[wordParams]{
		Type: "user_frustration", Mode: modeHeuristic, Summary: "Signs of annoyance in the user's messages: complaints, insults, corrections, repeats, shouting.",
		Scope: conversation.ScopeConversation, Direction: conversation.LowerIsBetter, Algorithm: 1, Unanswered: true,
		Reads:    transcript.Input,
		Defaults: defaultWords,
		Build: func(p wordParams, s *setup) (scorer, error) {
			return p.withLexicon(s, append(slices.Sorted(maps.Keys(frustrationPhrases)), "thanks"), scoreFrustrationSigns)
		},
	})
}

func scoreFrustrationSigns(lexicon *lexical.Lexicon, sub subject) conversation.Result {
	messages := utterances(lexicon, sub, conversation.RoleUser)
	if len(messages) == 0 {
		return skipped("there is no user message")
	}
	var (
		calm     = 1.0
		seen     = map[string]float64{}
		earlier  []lexical.Set
		verdicts []Verdict
		thankful bool
	)
	for _, u := range messages {
		keywords := u.Keywords()
		signs := frustrationSigns(ownSentences(u.Text))
		if repeatsRequest(keywords, earlier[max(0, len(earlier)-repeatWindow):]) {
			signs = append(signs, signRepetition.at(u.Gist()))
		}
		earlier = append(earlier, keywords)

		var strongest frustrationSign
		for _, sign := range signs {
			// Each sign of a kind counts half as much as the one before, so
			// that a habit or a long conversation does not add up to anger.
			calm *= 1 - sign.weight*math.Exp2(-seen[sign.kind])
			seen[sign.kind]++
			if sign.weight > strongest.weight {
				strongest = sign
			}
		}
		notable := strongest.weight >= notableSign
		if notable {
			verdicts = append(verdicts, offence(u.turn, "frustrated", strongest.kind, strongest.quote))
		}
		thankful = !notable && u.Find("thanks") != ""
	}
	score := 1 - calm
	if thankful {
		score *= thankfulEnding
	}
	return scored(score, describeOffences(verdicts, "No clear sign of frustration."), offenceDetails(verdicts))
}

// ownSentences leaves out the middle of a long message, which is mostly pasted material.
func ownSentences(t lexical.Text) []lexical.Sentence {
	const longMessageWords, kept = 150, 3
	if n := len(t.Sentences); len(t.Words) > longMessageWords && n > 2*kept {
		return slices.Concat(t.Sentences[:kept], t.Sentences[n-kept:])
	}
	return t.Sentences
}

// frustrationSigns returns what one message shows by itself.
func frustrationSigns(sentences []lexical.Sentence) []frustrationSign {
	var signs []frustrationSign
	pleased := false
	for _, s := range sentences {
		for m := range s.Matches() {
			pleased = pleased || m.List == "thanks"
			if weight := frustrationPhrases[m.List]; weight > 0 {
				signs = append(signs, frustrationSign{m.List, weight, m.Quote})
			}
		}
	}
	if pleased && len(signs) == 0 {
		return nil // capitals and marks then show delight
	}
	if quote := shouted(sentences); quote != "" {
		signs = append(signs, signShouting.at(quote))
	}
	for _, s := range sentences {
		marks := s.Marks()
		switch exclaims := strings.ContainsAny(marks, "!！"); {
		case s.Question && (exclaims || strings.Count(marks, "?")+strings.Count(marks, "？") > 1):
			signs = append(signs, signPunctuation.at(marks))
		case exclaims:
			signs = append(signs, signExclamation)
		}
	}
	return signs
}

// shouted returns the first run of two or more words in capitals that holds an
// everyday word. Acronyms, codes and airport names hold none.
func shouted(sentences []lexical.Sentence) string {
	for _, s := range sentences {
		for from := 0; from < len(s.Words); from++ {
			to, everyday := from, false
			for ; to < len(s.Words) && isCapitals(s.Words[to].Spelling()); to++ {
				everyday = everyday || !s.Words[to].Keyword && len(s.Words[to].Folded) > 2
			}
			if everyday && to-from >= 2 {
				return s.Quote(from, to)
			}
			from = to
		}
	}
	return ""
}

func isCapitals(word string) bool {
	return !strings.ContainsFunc(word, unicode.IsLower) && strings.ContainsFunc(word, unicode.IsUpper)
}

// repeatsRequest says whether a message has nearly the keywords of an earlier
// one. A single keyword is too little: people say "continue" many times.
func repeatsRequest(keywords lexical.Set, earlier []lexical.Set) bool {
	return keywords.Len() >= 2 && slices.ContainsFunc(earlier, func(e lexical.Set) bool { return keywords.Jaccard(e) >= 0.75 })
}
