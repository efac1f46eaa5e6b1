// Package cluster groups vectors by cosine, chooses how many groups there are,
// and carries groups over from one sample to the next. The same input always
// gives the same groups.
//
// It first cuts the points into far more pieces than there can be subjects, and
// then joins the pieces that are alike. Unlike a search for the best k, that finds
// a small subject beside large ones.
package cluster

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// None is the group of a point that fits no group.
const None = -1

const (
	mostPieces, pointsPerPiece = 100, 6
	restarts                   = 3

	// Pieces more alike than sameSubject are joined. To become a new group beside earlier ones
	// takes less than ownSubject, and earlier groups join only above duplicate, so that none flaps.
	sameSubject, ownSubject, duplicate = 0.48, 0.38, 0.9
	// Having only just begun to come is a sign of its own: it sets points apart from older ones, and joins them to each other.
	ownSurge, sameSurge = 0.83, 0.3
	// mostMoved is the share of points that may have left their groups before a revision stops dividing groups.
	mostMoved = 0.025

	// A group has at least this many points, this share of all, and this cohesion.
	leastPoints, leastShare, leastCohesion = 4, 0.003, 0.03
)

// Sample is the points to be grouped.
type Sample struct {
	Points []Vector
	// Count fixes the number of groups. If it is 0, the points decide.
	Count int
	// Earlier is each point's group as things stand, and Recent says whether it came
	// after those groups were made. Both are nil the first time.
	Earlier []int
	Recent  []bool
	// Afresh keeps only the identity of earlier groups, and not their bounds.
	Afresh bool
}

// Groups returns each point's group, and for each group the earlier one that it continues, or None.
func (s Sample) Groups() (groups, continues []int) {
	if dimensions(s.Points) == 0 {
		return slices.Repeat([]int{None}, len(s.Points)), nil
	}
	groups = s.find()
	continues = s.heirs(groups)
	if !s.Afresh && count(s.Earlier) > 0 {
		kept, keptContinues := s.revise(groups, continues)
		// Revising cannot make up a fixed number once a group has run dry.
		if s.Count == 0 || len(keptContinues) == s.Count {
			return kept, keptContinues
		}
	}
	return compact(groups, continues)
}

// find groups the points with no regard to earlier groups.
func (s Sample) find() []int {
	random := rand.New(rand.NewPCG(1, 2))
	var points [][]float32
	var places []int
	for i, p := range reduce(s.Points, random) {
		if dot(p, p) > 0 {
			points, places = append(points, p), append(places, i)
		}
	}
	groups := slices.Repeat([]int{None}, len(s.Points))
	if len(points) == 0 {
		return groups
	}
	k, tries := s.Count, restarts
	if k == 0 {
		k, tries = min(mostPieces, len(points)/pointsPerPiece+1), 1
	}
	best := math.Inf(-1)
	for range tries {
		if pieces, fit := kMeans(points, k, random); fit > best {
			for i, piece := range pieces {
				groups[places[i]] = piece
			}
			best = fit
		}
	}
	if s.Count == 0 {
		surges := s.surges(groups, k)
		compare(s.Points, groups, k).merge(groups, 1, func(a, b int) float64 {
			switch {
			case surges[a] != surges[b]:
				return ownSurge
			case surges[a]:
				return sameSurge
			}
			return sameSubject
		})
	}
	// The reduction has blurred what sets small groups apart, so the last word goes to the whole vectors.
	for range 2 {
		s.dissolve(groups, k)
		centres := NewCentres(s.Points, groups, k)
		for i, p := range s.Points {
			groups[i], _ = centres.Nearest(p)
		}
	}
	s.dissolve(groups, k)
	return groups
}

// dissolve ends the groups that are too small or too loose to be a subject.
func (s Sample) dissolve(groups []int, k int) {
	if s.Count > 0 {
		return
	}
	l := compare(s.Points, groups, k)
	least := max(leastPoints, int(leastShare*float64(len(groups))))
	for i, g := range groups {
		if g != None && (l.sizes[g] < least || l.cohesion(g) < leastCohesion) {
			groups[i] = None
		}
	}
}

// surges says which groups are mostly recent points, and far more so than chance would have it.
func (s Sample) surges(groups []int, k int) []bool {
	const mostly, chance = 2.0 / 3, 1e-5
	sizes, recent, share := make([]float64, k), make([]float64, k), 0.0
	for i, isRecent := range s.Recent {
		if isRecent {
			share++
		}
		if g := groups[i]; g != None {
			if sizes[g]++; isRecent {
				recent[g]++
			}
		}
	}
	surges := make([]bool, k)
	for g, size := range sizes {
		surges[g] = recent[g] > mostly*size && distuv.Binomial{N: size, P: share / float64(len(groups))}.Survival(recent[g]-1) < chance
	}
	return surges
}

func count(groups []int) (k int) {
	for _, g := range groups {
		k = max(k, g+1)
	}
	return k
}

// compact renumbers the groups that have points, largest first.
func compact(groups, continues []int) (_, kept []int) {
	sizes := make([]int, len(continues))
	var order []int
	for _, g := range groups {
		if g != None {
			if sizes[g]++; sizes[g] == 1 {
				order = append(order, g)
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return sizes[b] - sizes[a] })
	for _, g := range order {
		kept = append(kept, continues[g])
	}
	for i, g := range groups {
		groups[i] = slices.Index(order, g)
	}
	return groups, kept
}
