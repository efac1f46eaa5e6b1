package metrics

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
)

const (
	// repeatWindow is how many earlier messages a request is compared with.
	repeatWindow = 3
	// Two messages say the same if they have this share of all their keywords in common.
	sameShare = 0.75
	// With this share, the second may be a rewording.
	rewordedShare = 0.25
)

// requests are the user's latest messages.
type requests []request

type request struct {
	utterance
	keywords lexical.Set
	// times counts how often it has been made, with this one.
	times int
	// sameWords says that it repeats an earlier message nearly word for word.
	sameWords bool
}

// add compares a message with the ones before.
func (rs *requests) add(lexicon *lexical.Lexicon, u utterance) request {
	r := request{utterance: u, keywords: u.Keywords(), times: 1}
	for _, earlier := range *rs {
		// One keyword is too little: people say "continue" many times. And "order 4418?" is a new request.
		if r.keywords.Shared(earlier.keywords) < 2 || r.hasOtherFigure(earlier) && earlier.hasOtherFigure(r) {
			continue
		}
		share := r.keywords.Jaccard(earlier.keywords)
		if share >= sameShare || share >= rewordedShare && r.comesBackTo(lexicon, earlier) {
			r.times, r.sameWords = max(r.times, earlier.times+1), r.sameWords || share >= sameShare
		}
	}
	*rs = append((*rs)[max(0, len(*rs)-repeatWindow+1):], r)
	return r
}

// comesBackTo says whether r has words of the message before that the reply to it passed over.
func (r request) comesBackTo(lexicon *lexical.Lexicon, earlier request) bool {
	if earlier.turn.Number != r.turn.Number-1 || earlier.turn.Output == "" {
		return false
	}
	text := lexicon.Read(lexical.Prose(earlier.turn.Output))
	if text.Asks() && len(text.Sentences) == 1 {
		return false // whoever is asked for details tends to restate the rest
	}
	reply := text.Keywords()
	passedOver := slices.DeleteFunc(slices.Clone(r.Words), func(w lexical.Word) bool {
		return !w.Keyword || !earlier.keywords.Has(w.Stem) || reply.Has(w.Stem)
	})
	return lexical.Substance(passedOver) >= inKeywords(lexicon, 2)
}

func (r request) hasOtherFigure(other request) bool {
	return slices.ContainsFunc(r.Words, func(w lexical.Word) bool { return w.Figure && !other.keywords.Has(w.Stem) })
}
