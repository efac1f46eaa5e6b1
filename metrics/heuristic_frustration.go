package metrics

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// frustrationPhrases gives the weight of each word list: roughly, how sure one
// such phrase makes us. One of 0.5 or less does not fail a conversation alone.
var frustrationPhrases = map[string]float64{
	"insult": 0.6, "complaint": 0.6, "rudeness": 0.35, "escalation": 0.4,
	"leaving": 0.55, "correction": 0.3, "reminder": 0.3, "contradiction": 0.3,
	"irritation": 0.25, "confusion": 0.25, "resignation": 0.2,
}

// ventingSigns show anger, but not at whom. The other kinds answer something that the assistant did.
var ventingSigns = []string{"complaint", "rudeness", "irritation", signShouting.kind, signPunctuation.kind, signExclamation.kind}

// The signs that are not phrases.
var (
	signRepetition  = frustrationSign{kind: "repetition", weight: 0.2}
	signInsistence  = frustrationSign{kind: "the same request a third time", weight: 0.55}
	signShouting    = frustrationSign{kind: "shouting", weight: 0.2}
	signPunctuation = frustrationSign{kind: "exasperated punctuation", weight: 0.15}
	signExclamation = frustrationSign{kind: "exclamation", weight: 0.04}
)

const (
	// notableSign is the least weight that earns a verdict.
	notableSign = 0.15
	// thankfulEnding scales the score when the user's last words are plain thanks.
	thankfulEnding = 0.7
	// Where no sign was aimed at the assistant, a chat that ends calmly passes. It
	// scores lower still if the anger was there from the start, and it ends in thanks.
	mostUnaimed   = 0.45
	mostForOthers = 0.3
)

type frustrationSign struct {
	kind   string
	weight float64
	quote  string
	// addressed says that its sentence speaks to the assistant.
	addressed bool
}

func (s frustrationSign) at(quote string) frustrationSign {
	s.quote = quote
	return s
}

func init() {
	define(definition[wordParams]{
		Type: "user_frustration", Mode: modeHeuristic, Summary: "Signs of annoyance in the user's messages: complaints, insults, corrections, repeats, shouting.",
		Scope: conversation.ScopeConversation, Direction: conversation.LowerIsBetter, Algorithm: 2, Unanswered: true,
		Reads:    transcript.Input,
		Defaults: defaultWords,
		Build: func(p wordParams, s *setup) (scorer, error) {
			return p.withLexicon(s, wordLists{append(slices.Sorted(maps.Keys(frustrationPhrases)), "thanks"), []string{"addressee"}}, scoreFrustrationSigns)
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
		earlier  requests
		verdicts []Verdict
		// The opening runs until the user has said what the matter is.
		opening                                = true
		thankful, aimed, cameAngry, calmedDown bool
	)
	for _, u := range messages {
		signs := frustrationSigns(ownSentences(u.Text))
		if r := earlier.add(lexicon, u); r.times > 2 {
			signs = append(signs, signInsistence.at(u.Gist()))
		} else if r.sameWords {
			signs = append(signs, signRepetition.at(u.Gist()))
		}
		thankful = u.Find("thanks") != ""

		var strongest frustrationSign
		for _, sign := range signs {
			// Each sign of a kind counts half as much as the one before, so
			// that a habit or a long conversation does not add up to anger.
			calm *= 1 - sign.weight*math.Exp2(-seen[sign.kind])
			seen[sign.kind]++
			venting := slices.Contains(ventingSigns, sign.kind)
			// What the user arrives with is not the assistant's doing.
			aimed = aimed || sign.kind == "insult" || !opening && sign.weight >= notableSign && (!venting || sign.addressed)
			thankful = thankful && (sign.weight < notableSign || venting && !sign.addressed && sign.kind != "irritation")
			if sign.weight > strongest.weight {
				strongest = sign
			}
		}
		calmedDown = cameAngry && len(verdicts) == 1 && strongest.weight < notableSign
		if strongest.weight >= notableSign {
			verdicts = append(verdicts, offence(u.turn, "frustrated", strongest.kind, strongest.quote))
			cameAngry = cameAngry || opening
		}
		opening = opening && lexical.Substance(u.Words) < 2
	}
	score := 1 - calm
	if thankful {
		score *= thankfulEnding
	}
	switch {
	case aimed:
	case thankful && cameAngry && len(messages) > 1:
		return scored(min(score, mostForOthers), "The user comes upset about something else, and ends with thanks.", nil)
	case thankful, calmedDown:
		score = min(score, mostUnaimed)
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
				signs = append(signs, frustrationSign{m.List, weight, m.Quote, s.Mentions("addressee")})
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
