package topics

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/lexical"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics/cluster"
)

const (
	mostWords = 5000
	// A word in fewer conversations than this links none to another.
	leastUses = 3
)

// weightOf makes the third message count half as much as the first: later ones mostly answer the bot's questions.
func weightOf(message int) float32 { return 2 / float32(2+message) }

// vocabulary weighs words by TF-IDF. It holds hashes of their stems, and no text.
type vocabulary struct {
	// Stems are in order, and Weights beside them.
	Stems   []lexical.Key
	Weights []float32
	// Rare is the weight of any other word.
	Rare float32
}

type term struct {
	stem  lexical.Key
	count float32
}

// terms returns the stems of a text, in order, each once.
func terms(said string) []term {
	var all []term
	message := 0
	for line := range strings.Lines(said) {
		for word := range keywords(line) {
			all = append(all, term{word.Stem, weightOf(message)})
		}
		message++
	}
	slices.SortStableFunc(all, func(a, b term) int { return cmp.Compare(a.stem, b.stem) })
	distinct := all[:0]
	for _, t := range all {
		if last := len(distinct) - 1; last >= 0 && distinct[last].stem == t.stem {
			distinct[last].count += t.count
		} else {
			distinct = append(distinct, t)
		}
	}
	return distinct
}

func newVocabulary(sample []Conversation) vocabulary {
	uses := map[lexical.Key]int{}
	for i := range sample {
		for _, t := range terms(sample[i].Said) {
			uses[t.stem]++
		}
	}
	maps.DeleteFunc(uses, func(_ lexical.Key, n int) bool { return n < leastUses })
	stems := slices.SortedFunc(maps.Keys(uses), func(a, b lexical.Key) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) })
	// Without the root, a subject that is most of the traffic would fall apart by its incidental words.
	weight := func(uses int) float32 { return float32(math.Sqrt(1 + math.Log(float64(len(sample))/float64(uses)))) }
	v := vocabulary{Stems: slices.Sorted(slices.Values(stems[:min(len(stems), mostWords)])), Rare: weight(leastUses)}
	for _, stem := range v.Stems {
		v.Weights = append(v.Weights, weight(uses[stem]))
	}
	return v
}

// vector counts unknown words towards the length, so that a new subject is not
// placed by the one word that it shares with an old one.
func (v *vocabulary) vector(said string) (vector cluster.Vector) {
	var square float32
	for _, t := range terms(said) {
		if t.count > 1 {
			t.count = 1 + float32(math.Log(float64(t.count)))
		}
		value := t.count * v.Rare
		if at, known := slices.BinarySearch(v.Stems, t.stem); known {
			value = t.count * v.Weights[at]
			vector.Index, vector.Value = append(vector.Index, int32(at)), append(vector.Value, value)
		}
		square += value * value
	}
	for i := range vector.Value {
		vector.Value[i] /= float32(math.Sqrt(float64(square)))
	}
	return vector
}
