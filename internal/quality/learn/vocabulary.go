package learn

import (
	"cmp"
	"math"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
)

const (
	// leastGroups keeps out what only one user wrote, which could teach nothing and might name them.
	leastGroups  = 2
	mostFeatures = 100_000
)

// term is a feature of the vocabulary.
type term struct {
	key              uint32
	examples, groups int32
	lastGroup        int32
}

// vocabulary returns the commonest features, in order of key.
func vocabulary(examples []*example) (terms []term) {
	byGroup := slices.SortedStableFunc(slices.Values(examples), func(a, b *example) int { return cmp.Compare(a.group, b.group) })
	// Most features occur once. Counting a range of keys at a time keeps them from filling memory.
	const rangeBits = 26
	next, counts := make([]int, len(byGroup)), map[uint32]term{}
	for keys := range model.Feature(1 << (32 - rangeBits)) {
		clear(counts)
		for i, e := range byGroup {
			for ; next[i] < len(e.features) && e.features[next[i]]>>rangeBits == keys; next[i]++ {
				key := e.features[next[i]].Key()
				t := counts[key]
				if t.examples++; t.examples == 1 || t.lastGroup != int32(e.group) {
					t.key, t.groups, t.lastGroup = key, t.groups+1, int32(e.group)
				}
				counts[key] = t
			}
		}
		for _, t := range counts {
			if t.groups >= leastGroups {
				terms = append(terms, t)
			}
		}
		if len(terms) > 2*mostFeatures {
			terms = commonest(terms)
		}
	}
	terms = commonest(terms)
	slices.SortFunc(terms, func(a, b term) int { return cmp.Compare(a.key, b.key) })
	return terms
}

func commonest(terms []term) []term {
	// Ties go by the hash before the part, so that no part loses all of its own.
	slices.SortFunc(terms, func(a, b term) int {
		return cmp.Or(cmp.Compare(b.groups, a.groups), cmp.Compare(uint16(a.key), uint16(b.key)), cmp.Compare(a.key, b.key))
	})
	return terms[:min(len(terms), mostFeatures)]
}

// index gives m its vocabulary, and leaves each example with the features that are in it, by their slots.
func index(m *model.Model, examples []*example) {
	rarity := func(count int32) float32 { return float32(1 + math.Log(float64(len(examples)+1)/float64(count+1))) }
	terms := vocabulary(examples)
	slots := make(map[uint32]int, len(terms))
	m.UnknownRarity = rarity(1)
	for slot, t := range terms {
		slots[t.key], m.Keys, m.Rarity = slot, append(m.Keys, t.key), append(m.Rarity, rarity(t.examples))
	}
	shares := make([]float64, len(examples))
	for i, e := range examples {
		var lengths model.Lengths
		kept, spoken := e.features[:0], 0.0
		for _, f := range e.features {
			if f.Spoken() {
				spoken++
			}
			slot, ok := slots[f.Key()]
			if !ok {
				lengths.Add(f, m.UnknownRarity)
				continue
			}
			// Would it be known without this example's group, as it must be for new traffic?
			if f.Spoken() && terms[slot].groups > leastGroups {
				shares[i]++
			}
			lengths.Add(f, m.Rarity[slot])
			kept = append(kept, f.At(slot))
		}
		e.features, e.scales, shares[i] = kept, lengths.Scales(), shares[i]/max(spoken, 1)
	}
	m.Familiar = familiar(shares)
}

// familiar returns a share of known features that nearly all examples reach, with room to spare.
// Short texts often have none, so a part of the median is the floor.
func familiar(shares []float64) float64 {
	slices.Sort(shares)
	return max(0.9*shares[len(shares)/50], shares[len(shares)/2]/3)
}
