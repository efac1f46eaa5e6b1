package cluster

import (
	"cmp"
	"math"
	"slices"
)

// heirs returns, for each found group, the earlier group that it continues, or
// None. An earlier group goes on in the one that has most of its points, unless
// another earlier group has more there.
func (s Sample) heirs(found []int) []int {
	heirs := slices.Repeat([]int{None}, count(found))
	if len(heirs) == 0 {
		return nil
	}
	shared := matrix(count(s.Earlier), len(heirs))
	for i, earlier := range s.Earlier {
		if earlier == None || found[i] == None {
			continue
		}
		// Recent points may be of a new subject, which must not take over the group that it fell into.
		weight := float32(1)
		if s.Recent[i] {
			weight = 1 / float32(len(found))
		}
		shared[earlier][found[i]] += weight
	}
	for earlier, weights := range shared {
		most := slices.Max(weights)
		if g := slices.Index(weights, most); most > 0 && (heirs[g] == None || most > shared[heirs[g]][g]) {
			heirs[g] = earlier
		}
	}
	return heirs
}

// revise keeps the earlier groups, and adds each found group that continues none and is unlike them all.
func (s Sample) revise(found, heirs []int) (groups, continues []int) {
	earlier := count(s.Earlier)
	k := earlier + len(heirs)
	groups = slices.Clone(s.Earlier)
	// The recent points of a surge may be more of a small group's subject, or a new one beside it.
	surges := s.surges(found, len(heirs))
	for i, g := range found {
		if g != None && (heirs[g] == None || surges[g] && s.Recent[i]) {
			groups[i] = earlier + g
		}
	}
	own := s.ownSubjects(groups, earlier, k)
	for i, g := range groups {
		if g >= earlier && !own[g] {
			groups[i] = s.Earlier[i]
		}
	}

	limit := duplicate
	if s.Count > 0 {
		limit = math.Inf(-1)
	}
	compare(s.Points, groups, k).merge(groups, s.Count, func(int, int) float64 { return limit })
	// An earlier group outlasts a dip below the size that it took to make it.
	sizes := compare(s.Points, groups, k).sizes
	for i, g := range groups {
		if g != None && s.Count == 0 && sizes[g] < leastPoints/2 {
			groups[i] = None
		}
	}
	continues = slices.Repeat([]int{None}, k)
	for g := range earlier {
		continues[g] = g
	}
	return compact(groups, continues)
}

// ownSubjects says which of the groups from first on stay. The most unlike go
// first, and what would move too many points waits for the next revision.
func (s Sample) ownSubjects(groups []int, first, k int) []bool {
	l, surges := compare(s.Points, groups, k), s.surges(groups, k)
	nearest, moves := make([]float64, k), make([]int, k)
	var candidates []int
	for g := first; g < k; g++ {
		if l.sizes[g] == 0 {
			continue
		}
		candidates = append(candidates, g)
		for earlier := range first {
			if l.sizes[earlier] > 1 {
				nearest[g] = max(nearest[g], l.between(g, earlier))
			}
		}
	}
	for i, g := range groups {
		if g >= first && s.Earlier[i] != None && !s.Recent[i] {
			moves[g]++
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(nearest[a], nearest[b]) })
	own, moved := make([]bool, k), 0
	for _, g := range candidates {
		room := float64(moved) < mostMoved*float64(len(groups))
		if own[g] = surges[g] && nearest[g] < ownSurge || room && nearest[g] < ownSubject; own[g] {
			moved += moves[g]
		}
	}
	return own
}
