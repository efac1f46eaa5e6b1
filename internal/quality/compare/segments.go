package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
)

const (
	// mostValues are searched, the commonest first. The work grows with their square.
	mostValues = 300
	// mostPerResult keeps a subject with hundreds of tools from costing their square.
	mostPerResult = 24
	// secondCost is the deviance by which a segment of two values must beat each of them alone.
	secondCost = 6
)

// search looks for the segments that explain a change.
type search struct {
	sides     [2]*Sample
	whole     Row
	direction conversation.Direction
	// values are the pairs worth trying. places has, for each side's own pairs, the place among them or -1.
	values []string
	places [2][]int32
	// cells holds the sums of values a and b at cell(a, b), and those of a alone at cell(a, a).
	cells [2][]Sums
	all   [2]Estimate
}

func cell(a, b int32) int32 { return max(a, b)*(max(a, b)+1)/2 + min(a, b) }

func newSearch(base, candidate *Sample, whole Row) *search {
	s := &search{sides: [2]*Sample{base, candidate}, whole: whole, direction: candidate.Direction}
	s.chooseValues()
	s.count(nil)
	return s
}

func (s *search) chooseValues() {
	counts := map[string][2]int{}
	for side, sample := range s.sides {
		own := make([]int, len(sample.Pairs))
		for i := range sample.Observations {
			for pair := range distinct(sample.Observations[i].Pairs) {
				own[pair]++
			}
		}
		for pair, n := range own {
			both := counts[sample.Pairs[pair]]
			both[side] = n
			counts[sample.Pairs[pair]] = both
		}
	}
	for pair, n := range counts {
		// A failed tool and the metric's own category are outcomes, which explain nothing.
		name, _ := dimension.Split(pair)
		isOutcome := name == dimension.FailedTool || name == dimension.OfMetric(s.sides[1].Metric)
		definesSide := n[0] == len(s.sides[0].Observations) && n[1] == 0 || n[1] == len(s.sides[1].Observations) && (n[0] == 0 || n[0] == len(s.sides[0].Observations))
		if n[0]+n[1] >= fewest && !isOutcome && !definesSide {
			s.values = append(s.values, pair)
		}
	}
	slices.SortFunc(s.values, func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b][0]+counts[b][1], counts[a][0]+counts[a][1]), cmp.Compare(a, b))
	})
	s.values = s.values[:min(len(s.values), mostValues)]
	placeOf := map[string]int32{}
	for i, pair := range s.values {
		placeOf[pair] = int32(i) + 1
	}
	for side, sample := range s.sides {
		for _, pair := range sample.Pairs {
			s.places[side] = append(s.places[side], placeOf[pair]-1)
		}
	}
}

// distinct passes over the repeats of a tool that was called several times.
func distinct(pairs []int32) func(func(int32) bool) {
	return func(yield func(int32) bool) {
		for i, pair := range pairs {
			if (i == 0 || pair != pairs[i-1]) && !yield(pair) {
				return
			}
		}
	}
}

// each visits the observations of a side that have what is compared, with their values.
func (s *search) each(side int, visit func(o *Observation, value float64, values []int32)) {
	var values []int32
	for i := range s.sides[side].Observations {
		o := &s.sides[side].Observations[i]
		values = values[:0]
		for pair := range distinct(o.Pairs) {
			if place := s.places[side][pair]; place >= 0 && len(values) < mostPerResult {
				values = append(values, place)
			}
		}
		if s.whole.ByMean && o.Scored {
			visit(o, o.Score, values)
		} else if !s.whole.ByMean && o.Graded {
			visit(o, o.failure(), values)
		}
	}
}

func (s *search) estimate(sums Sums) Estimate {
	if s.whole.ByMean {
		return sums.Mean()
	}
	return sums.Rate()
}

// segment is two places among the values, or one twice.
type segment [2]int32

func (g segment) holds(values []int32) bool {
	return slices.Contains(values, g[0]) && slices.Contains(values, g[1])
}

// count sums every segment, over what lies outside those that were found.
func (s *search) count(found []segment) {
	for side := range s.sides {
		var all Sums
		cells := make([]Sums, cell(int32(len(s.values)), 0))
		s.each(side, func(o *Observation, value float64, values []int32) {
			if slices.ContainsFunc(found, func(g segment) bool { return g.holds(values) }) {
				return
			}
			all.Add(o.Conversation, o.Weight, value)
			for i, a := range values {
				for _, b := range values[:i+1] {
					cells[cell(a, b)].Add(o.Conversation, o.Weight, value)
				}
			}
		})
		s.cells[side], s.all[side] = cells, s.estimate(all)
	}
}

// sidesOf returns a segment's estimates, and whether there is enough of it to test.
// A value that only the candidate has is held against the whole base.
func (s *search) sidesOf(g segment) (base, candidate Estimate, enough bool) {
	at := cell(g[0], g[1])
	base, candidate = s.estimate(s.cells[0][at]), s.estimate(s.cells[1][at])
	if base.N == 0 && g[0] == g[1] {
		base = s.all[0]
	}
	return base, candidate, min(base.Conversations, candidate.Conversations) >= fewest
}

// explain takes the best segment, leaves its results out and looks again, so that
// the many segments which merely overlap it are not listed.
func (s *search) explain(alpha float64, most int) (rows []Row, tried int) {
	var candidates [2][]segment // of one value, and of two
	for a := range int32(len(s.values)) {
		for b := range a + 1 {
			first, _ := dimension.Split(s.values[a])
			second, _ := dimension.Split(s.values[b])
			if _, _, enough := s.sidesOf(segment{a, b}); enough && (a == b || first != second) {
				size := min(a-b, 1)
				candidates[size] = append(candidates[size], segment{a, b})
			}
		}
	}
	var found []segment
	for len(rows) < most {
		if len(found) > 0 {
			s.count(found)
		}
		var best segment
		var bestMerit, bestAlpha float64
		for _, ofSize := range candidates {
			// Bonferroni's correction, with half of alpha for each size.
			corrected := alpha / 2 / float64(max(len(ofSize), 1))
			needed := quantile(corrected)
			for _, g := range ofSize {
				if merit := s.merit(g, needed) * s.trust(g); merit > bestMerit {
					best, bestMerit, bestAlpha = g, merit, corrected
				}
			}
		}
		if bestMerit == 0 {
			break
		}
		row := s.row(best, bestAlpha)
		if row.Verdict == Unclear {
			break
		}
		found, rows = append(found, best), append(rows, row)
	}
	// What went against the whole does not explain it.
	against := func(r Row) int {
		if s.whole.Verdict != Unclear && r.Verdict != s.whole.Verdict {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return against(a) - against(b) })
	return rows, len(candidates[0]) + len(candidates[1])
}

// trust is lower for a topic, which often only mirrors a tool or a language that
// says more, and none for a new one, which may be the complaints that a fault brings.
func (s *search) trust(g segment) float64 {
	for _, place := range g {
		if name, _ := dimension.Split(s.values[place]); name == dimension.Topic {
			return min(0.5, float64(s.cells[0][cell(place, place)].n))
		}
	}
	return 1
}

// merit is 0 unless a segment has changed, and by more than the rest of the traffic.
func (s *search) merit(g segment, needed float64) float64 {
	base, candidate, enough := s.sidesOf(g)
	strength := Strength(base, candidate)
	if !enough || !(math.Abs(strength) >= needed) {
		return 0
	}
	if apart, _ := s.standsApart(g, s.all, needed); !apart {
		return 0
	}
	merit := min(strength*strength, 1e12)
	if g[0] == g[1] {
		return merit
	}
	own := merit - secondCost
	merit = own
	for _, value := range g {
		alone, at := segment{value, value}, cell(value, value)
		rival := s.merit(alone, needed)
		if b, c, _ := s.sidesOf(alone); rival < own || Strength(b, c)*strength <= 0 {
			continue
		}
		// Having fewer results, the pair can be the weaker and yet hold all of the value's change.
		if apart, restStill := s.standsApart(g, [2]Estimate{s.estimate(s.cells[0][at]), s.estimate(s.cells[1][at])}, needed); !apart || !restStill {
			return 0
		}
		merit = max(merit, rival+1)
	}
	return merit
}

// standsApart says whether a segment changed by clearly more than the rest of
// something that holds it, and whether that rest may not have changed at all.
func (s *search) standsApart(g segment, within [2]Estimate, needed float64) (apart, restStill bool) {
	base, candidate, _ := s.sidesOf(g)
	restBase, restCandidate := without(within[0], s.estimate(s.cells[0][cell(g[0], g[1])])), without(within[1], candidate)
	if restBase.N == 0 || restCandidate.N == 0 {
		return false, false
	}
	change, restChange, restVariance := candidate.Value-base.Value, restCandidate.Value-restBase.Value, restBase.Variance+restCandidate.Variance
	// This second hurdle is lower, as the first has already been corrected for.
	apart = (change-restChange)*math.Copysign(1, change) > 0.8*needed*math.Sqrt(base.Variance+candidate.Variance+restVariance)
	return apart, math.Abs(restChange) <= 2*math.Sqrt(restVariance)+1e-9
}

// without estimates the rest of a whole, as if it were independent of the part.
func without(whole, part Estimate) Estimate {
	weight := whole.Weight - part.Weight
	if whole.N == part.N || weight <= 0 {
		return Estimate{}
	}
	spread := whole.Variance*whole.Weight*whole.Weight - part.Variance*part.Weight*part.Weight
	return Estimate{
		N: whole.N - part.N, Weight: weight,
		Value: (whole.Value*whole.Weight - part.Value*part.Weight) / weight, Variance: max(0, spread) / (weight * weight),
	}
}

// row compares all of a segment, also what earlier ones cover.
func (s *search) row(g segment, alpha float64) Row {
	pairs := slices.Compact(slices.Sorted(slices.Values([]string{s.values[g[0]], s.values[g[1]]})))
	base := s.sides[0].Having(pairs...)
	isNew := len(base.Observations) == 0
	if isNew {
		base = s.sides[0]
	}
	row := Test(base.Side(), s.sides[1].Having(pairs...).Side(), s.direction, alpha)
	row.Segment, row.New = pairs, isNew
	return row
}
