package compare

import (
	"maps"
	"math"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
)

const (
	// shiftAlpha is the chance of taking noise for a shift in some value's share.
	shiftAlpha = 0.001
	// leastOverlap of each side must have its like on the other, or the dimension only tells the sides apart.
	leastOverlap = 0.8
)

// Mix is a dimension whose values have other shares on the two sides.
type Mix struct {
	// Pair is the value whose shift did most, and the shares are its own.
	Pair                      string
	BaseShare, CandidateShare float64
	// Change is that of the whole with the dimension's shares held equal. Low and High bound it.
	Change, Low, High float64
	Verdict           Verdict
}

// mix returns the dimension whose shift accounts for most, if that is more than noise could.
func (s *search) mix(alpha float64) (best *Mix) {
	shifted := s.shifted()
	most := max(math.Sqrt(s.all[0].Variance+s.all[1].Variance), 0.2*math.Abs(s.whole.Change()))
	for _, name := range slices.Sorted(maps.Keys(shifted)) {
		m := shifted[name]
		change, variance, ok := s.standardise(name)
		if owed := math.Abs(s.whole.Change() - change); ok && owed > most {
			half := quantile(alpha) * math.Sqrt(variance)
			m.Change, m.Low, m.High = change, change-half, change+half
			m.Verdict = s.whole.verdictOf(m.Low, m.High, s.direction)
			best, most = m, owed
		}
	}
	return best
}

// shifted returns, by dimension, a value whose share has clearly changed.
func (s *search) shifted() map[string]*Mix {
	found, effects := map[string]*Mix{}, map[string]float64{}
	needed := quantile(shiftAlpha / float64(max(len(s.values), 1)))
	for place, pair := range s.values {
		var shares, own [2]Estimate
		for side, all := range s.all {
			own[side] = s.estimate(s.cells[side][cell(int32(place), int32(place))])
			shares[side] = Estimate{N: all.N, Value: own[side].Weight / all.Weight, Effective: float64(all.Conversations)}
		}
		if math.Abs(Strength(shares[0], shares[1])) < needed {
			continue
		}
		// Name a value that grew, where there is one, and the furthest from the usual.
		name, _ := dimension.Split(pair)
		effect := (shares[1].Value - shares[0].Value) * (math.Abs(own[1].Value-s.all[0].Value) + 1e-9)
		if found[name] == nil || effect > effects[name] {
			found[name], effects[name] = &Mix{Pair: pair, BaseShare: shares[0].Value, CandidateShare: shares[1].Value}, effect
		}
	}
	return found
}

// standardise compares like with like: within each combination of a dimension's
// values, and then on average, with the weights of Mantel and Haenszel.
func (s *search) standardise(name string) (change, variance float64, ok bool) {
	keys := make([]uint64, len(s.values))
	for place, pair := range s.values {
		if of, _ := dimension.Split(pair); of == name {
			scattered := (uint64(place) + 1) * 0x9e3779b97f4a7c15
			keys[place] = (scattered ^ scattered>>29) * 0xbf58476d1ce4e5b9
		}
	}
	strata := map[uint64]*[2]Sums{}
	for side := range s.sides {
		s.each(side, func(o *Observation, value float64, values []int32) {
			var key uint64
			for _, place := range values {
				key += keys[place]
			}
			if strata[key] == nil {
				strata[key] = new([2]Sums)
			}
			strata[key][side].Add(o.Conversation, o.Weight, value)
		})
	}
	var total, baseCovered, candidateCovered float64
	for _, key := range slices.Sorted(maps.Keys(strata)) {
		base, candidate := s.estimate(strata[key][0]), s.estimate(strata[key][1])
		if base.N > 0 && candidate.N > 0 {
			weight := base.Weight * candidate.Weight / (base.Weight + candidate.Weight)
			total, baseCovered, candidateCovered = total+weight, baseCovered+base.Weight, candidateCovered+candidate.Weight
			change += weight * (candidate.Value - base.Value)
			variance += weight * weight * (base.Variance + candidate.Variance)
		}
	}
	return change / total, variance / (total * total), min(baseCovered/s.all[0].Weight, candidateCovered/s.all[1].Weight) >= leastOverlap
}
