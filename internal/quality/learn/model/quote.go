package model

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
)

const (
	mostQuotes = 4
	// A quote grows over neighbours that pull its way at least this share as hard as its heaviest word.
	neighbourShare = 0.3
	// quoteWords is the most words of a quote. Twice as many characters stand for them in a script without spaces.
	quoteWords = 4
	// A quote is left out if it weighs less than this share of the heaviest.
	notableShare = 0.15
	// quoteBytes keeps out what only looks like a word, such as base64.
	quoteBytes = 120
)

// Quote is a few words of a subject, as they were written.
type Quote struct {
	Text string
	// Turn is an index into the turns that were read.
	Turn int
	// Weight is what they added to the log odds.
	Weight float64
}

// quotes returns the runs of words that weigh most. It uses up the weights.
func (t *Text) quotes(weights []float64) (quotes []Quote) {
	for range 2 * mostQuotes {
		heaviest := -1
		for i, w := range weights {
			if w != 0 && (heaviest < 0 || math.Abs(w) > math.Abs(weights[heaviest])) {
				heaviest = i
			}
		}
		if heaviest < 0 {
			break
		}
		q := t.quoteAround(heaviest, weights)
		if len(q.Text) <= quoteBytes && !slices.ContainsFunc(quotes, func(other Quote) bool { return strings.EqualFold(other.Text, q.Text) }) {
			quotes = append(quotes, q)
		}
	}
	slices.SortStableFunc(quotes, func(a, b Quote) int { return cmp.Compare(math.Abs(b.Weight), math.Abs(a.Weight)) })
	for i, q := range quotes {
		if i == mostQuotes || math.Abs(q.Weight) < notableShare*math.Abs(quotes[0].Weight) {
			return quotes[:i]
		}
	}
	return quotes
}

func (t *Text) quoteAround(at int, weights []float64) Quote {
	n := sort.Search(len(t.passages), func(i int) bool { return t.passages[i].end > at })
	passage, first, longest := t.passages[n], 0, quoteWords
	if n > 0 {
		first = t.passages[n-1].end
	}
	if t.words[at].unspaced {
		longest *= 2
	}
	pull := func(i int) float64 {
		if i < first || i >= passage.end {
			return 0
		}
		return weights[i] / weights[at]
	}
	from, to := at, at+1
	for to-from < longest && max(pull(from-1), pull(to)) >= neighbourShare {
		if pull(from-1) > pull(to) {
			from--
		} else {
			to++
		}
	}
	q := Quote{Text: passage.source[t.words[from].start:t.words[to-1].end], Turn: passage.turn}
	for i := from; i < to; i++ {
		q.Weight, weights[i] = q.Weight+weights[i], 0
	}
	return q
}
