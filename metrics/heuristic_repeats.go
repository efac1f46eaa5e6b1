package metrics

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
)

const (
	// repeatWindow is how many earlier messages a request is compared with.
	repeatWindow = 3
	// sameWords is the share of all their keywords that two messages have in common if they say the same.
	sameWords = 0.75
)

// requests are the user's latest messages.
type requests []request

type request struct {
	utterance
	keywords lexical.Set
	// times counts how often it has been made, with this one.
	times int
}

// add returns how often the user has now made the request in u.
func (rs *requests) add(lexicon *lexical.Lexicon, u utterance) int {
	r := request{u, u.Keywords(), 1}
	for _, earlier := range *rs {
		if earlier.times >= r.times && r.repeats(lexicon, earlier) {
			r.times = earlier.times + 1
		}
	}
	*rs = append((*rs)[max(0, len(*rs)-repeatWindow+1):], r)
	return r.times
}

// repeats says whether r has nearly the keywords of an earlier message, or comes back to
// what the reply to that passed over. One keyword is too little: people say "continue" many times.
func (r request) repeats(lexicon *lexical.Lexicon, earlier request) bool {
	shared := r.keywords.Shared(earlier.keywords)
	if shared < 2 || r.hasOtherFigure(earlier) && earlier.hasOtherFigure(r) { // "and order 4418?" is a new request
		return false
	}
	if r.keywords.Jaccard(earlier.keywords) >= sameWords {
		return true
	}
	if 2*shared < min(r.keywords.Len(), earlier.keywords.Len()) || earlier.turn.Number == r.turn.Number || earlier.turn.Output == "" {
		return false
	}
	reply := lexicon.Read(lexical.Prose(earlier.turn.Output)).Keywords()
	passedOver := slices.DeleteFunc(slices.Clone(r.Words), func(w lexical.Word) bool {
		return !w.Keyword || !earlier.keywords.Has(w.Stem) || reply.Has(w.Stem)
	})
	least := 2.0
	if !lexicon.HasStopWords() {
		least = 4 // every word is a keyword
	}
	return lexical.Substance(passedOver) >= least
}

func (r request) hasOtherFigure(other request) bool {
	return slices.ContainsFunc(r.Words, func(w lexical.Word) bool { return w.Figure && !other.keywords.Has(w.Stem) })
}
