package cluster

import "math"

// likeness compares groups by the inner products of their sums, which stay exact through merges.
type likeness struct {
	products [][]float32
	// squares sums the squared lengths of each group's points.
	squares []float32
	sizes   []int
}

func compare(points []Vector, groups []int, k int) *likeness {
	l := &likeness{matrix(k, k), make([]float32, k), make([]int, k)}
	total := sums(points, groups, k)
	for a := range k {
		for b := range a + 1 {
			product := dot(total[a], total[b])
			l.products[a][b], l.products[b][a] = product, product
		}
	}
	for i, g := range groups {
		if g != None {
			l.squares[g] += dot(points[i].Value, points[i].Value)
			l.sizes[g]++
		}
	}
	return l
}

// cohesion is the mean product of two different points of a group.
func (l *likeness) cohesion(g int) float64 {
	if n := float64(l.sizes[g]); n > 1 {
		return float64(l.products[g][g]-l.squares[g]) / (n * (n - 1))
	}
	return float64(l.squares[g])
}

// between is the cosine that the means of two groups would have if both were
// large. The plain cosine makes small groups look unlike, through noise alone.
func (l *likeness) between(a, b int) float64 {
	across := float64(l.products[a][b]) / float64(l.sizes[a]*l.sizes[b])
	return across / math.Sqrt(max(l.cohesion(a), leastCohesion)*max(l.cohesion(b), leastCohesion))
}

// merge joins the most alike groups, the smaller into the larger, until no pair is
// more alike than its limit or only fewest are left.
func (l *likeness) merge(groups []int, fewest int, limit func(a, b int) float64) {
	for {
		into, from, most, left := None, None, math.Inf(-1), 0
		for a, size := range l.sizes {
			if size == 0 {
				continue
			}
			left++
			for b := range a {
				if l.sizes[b] == 0 {
					continue
				}
				if alike := l.between(a, b); alike > most && alike > limit(a, b) {
					into, from, most = b, a, alike
				}
			}
		}
		if into == None || left <= fewest {
			return
		}
		if l.sizes[from] > l.sizes[into] {
			into, from = from, into
		}
		blas.Saxpy(len(l.sizes), 1, l.products[from], 1, l.products[into], 1)
		for _, row := range l.products {
			row[into] += row[from]
		}
		l.squares[into] += l.squares[from]
		l.sizes[into], l.sizes[from] = l.sizes[into]+l.sizes[from], 0
		for i, g := range groups {
			if g == from {
				groups[i] = into
			}
		}
	}
}
