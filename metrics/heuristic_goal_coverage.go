package metrics

import (
	"regexp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/lexical"
)

var checklistMarker = regexp.MustCompile(`^\s*(?:[-*]|\d+[.)])\s+`)

// goalTerms are the distinct keywords of a goal or an item, and its distinct pairs of adjacent ones.
type goalTerms struct {
	text              string
	keywords, phrases []lexical.Key
}

// goalCoverage tracks how much of a goal the replies have said.
type goalCoverage struct {
	whole    goalTerms
	items    []goalTerms
	spelling map[lexical.Key]string
	wanted   lexical.Set
	credits  map[lexical.Key]float64 // the best so far for each keyword and phrase
}

func newGoalCoverage(lexicon *lexical.Lexicon, goal string) *goalCoverage {
	g := &goalCoverage{spelling: map[lexical.Key]string{}, credits: map[lexical.Key]float64{}}
	for line := range strings.Lines(goal) {
		marker := checklistMarker.FindString(line)
		terms := g.readTerms(lexicon, strings.TrimSpace(line[len(marker):]))
		if marker != "" && len(terms.keywords) > 0 {
			g.items = append(g.items, terms)
		}
		g.whole.keywords = append(g.whole.keywords, terms.keywords...)
		g.whole.phrases = append(g.whole.phrases, terms.phrases...)
	}
	g.whole.keywords, g.whole.phrases = distinctKeys(g.whole.keywords), distinctKeys(g.whole.phrases)
	g.wanted = lexical.NewSet(slices.Concat(g.whole.keywords, g.whole.phrases))
	return g
}

func (g *goalCoverage) readTerms(lexicon *lexical.Lexicon, line string) goalTerms {
	terms := goalTerms{text: line}
	for _, s := range lexicon.Read(line).Sentences {
		instruction := make([]bool, len(s.Words))
		for m := range s.Matches() {
			for i := m.From; i < m.To; i++ {
				instruction[i] = m.List == "instruction"
			}
		}
		var previous lexical.Key
		for i, w := range s.Words {
			if !w.Keyword || instruction[i] {
				continue
			}
			terms.keywords, g.spelling[w.Stem] = append(terms.keywords, w.Stem), w.Spelling()
			if previous != 0 {
				terms.phrases = append(terms.phrases, keyPhrase(previous, w.Stem))
			}
			previous = w.Stem
		}
	}
	terms.keywords, terms.phrases = distinctKeys(terms.keywords), distinctKeys(terms.phrases)
	return terms
}

// keyPhrase ignores order, so that "refund was approved" meets "approve the refund".
func keyPhrase(a, b lexical.Key) lexical.Key { return min(a, b).Then(max(a, b)) }

func distinctKeys(keys []lexical.Key) []lexical.Key {
	seen := make(map[lexical.Key]bool, len(keys))
	return slices.DeleteFunc(keys, func(k lexical.Key) bool {
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

// credit gives the goal's keywords and phrases in s at least this much credit,
// and reports whether there were any.
func (g *goalCoverage) credit(s lexical.Sentence, credit float64) (found bool) {
	var previous lexical.Key
	for _, w := range s.Words {
		if !w.Keyword {
			continue
		}
		if g.wanted.Has(w.Stem) {
			g.credits[w.Stem], found = max(g.credits[w.Stem], credit), true
			if phrase := keyPhrase(previous, w.Stem); g.wanted.Has(phrase) {
				g.credits[phrase] = max(g.credits[phrase], credit)
			}
		}
		previous = w.Stem
	}
	return found
}

func (g *goalCoverage) mentionedIn(s lexical.Sentence) bool {
	return slices.ContainsFunc(s.Words, func(w lexical.Word) bool { return w.Keyword && g.wanted.Has(w.Stem) })
}

// shares returns the mean credit of the keywords and of the phrases.
func (g *goalCoverage) shares(t goalTerms) (keywords, phrases float64) {
	mean := func(keys []lexical.Key) float64 {
		sum := 0.0
		for _, k := range keys {
			sum += g.credits[k]
		}
		return sum / float64(len(keys))
	}
	if len(t.phrases) == 0 {
		return mean(t.keywords), mean(t.keywords)
	}
	return mean(t.keywords), mean(t.phrases)
}

// score returns the coverage, and the details that show its parts.
func (g *goalCoverage) score() (float64, map[string]any) {
	keywords, phrases := g.shares(g.whole)
	details := map[string]any{"keywords": keywords, "phrases": phrases}
	if len(g.items) == 0 {
		return 0.6*keywords + 0.4*phrases, details
	}
	var items []map[string]any
	sum := 0.0
	for _, item := range g.items {
		k, p := g.shares(item)
		sum += 0.6*k + 0.4*p
		items = append(items, map[string]any{"item": excerpt(item.text), "score": 0.6*k + 0.4*p})
	}
	details["checklist"] = items
	return 0.4*keywords + 0.3*phrases + 0.3*sum/float64(len(g.items)), details
}

func (g *goalCoverage) missing() []string {
	var words []string
	for _, k := range g.whole.keywords {
		if g.credits[k] <= questionCredit {
			words = append(words, g.spelling[k])
		}
	}
	return words
}
