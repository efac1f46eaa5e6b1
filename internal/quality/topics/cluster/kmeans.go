package cluster

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

const kMeansRounds = 12

// kMeans divides points of length 1 into at most k groups, by cosine. fit is
// the sum of each point's cosine with the mean of its group.
func kMeans(points [][]float32, k int, random *rand.Rand) (groups []int, fit float64) {
	means := seeds(points, k, random)
	groups = make([]int, len(points))
	for round, moved := 0, true; moved && round < kMeansRounds; round++ {
		moved, fit = false, 0
		for i, p := range points {
			nearest, best := 0, float32(-2)
			for g, mean := range means {
				if cosine := dot(p, mean); cosine > best {
					nearest, best = g, cosine
				}
			}
			moved = moved || groups[i] != nearest
			groups[i], fit = nearest, fit+float64(best)
		}
		means = matrix(len(means), len(points[0]))
		for i, p := range points {
			blas.Saxpy(len(p), 1, p, 1, means[groups[i]], 1)
		}
		for _, mean := range means {
			Normalize(mean)
		}
	}
	return groups, fit
}

// seeds is greedy k-means++: each is the best of a few points, drawn by their
// distance from the seeds so far. It stops early once every point has its equal.
func seeds(points [][]float32, k int, random *rand.Rand) (chosen [][]float32) {
	const sameWithin = 1e-5
	trials := 2 + int(math.Log(float64(k)))
	distances := slices.Repeat([]float64{2}, len(points))
	tried, best, running := slices.Clone(distances), slices.Clone(distances), slices.Clone(distances)
	for len(chosen) < k {
		total := 0.0
		for i, distance := range distances {
			if distance > sameWithin {
				total += distance
			}
			running[i] = total
		}
		if total == 0 {
			break
		}
		var seed []float32
		least := math.Inf(1)
		for range trials {
			candidate, left := points[sort.SearchFloat64s(running, (1-random.Float64())*total)], 0.0
			for i, p := range points {
				tried[i] = min(distances[i], 1-float64(dot(p, candidate)))
				left += tried[i]
			}
			if left < least {
				seed, least, best, tried = candidate, left, tried, best
			}
		}
		chosen, distances, best = append(chosen, seed), best, distances
	}
	return chosen
}
