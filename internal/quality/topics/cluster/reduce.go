package cluster

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	reducedDimensions = 64
	powerIterations   = 3
)

// reduce projects the points on their strongest directions, where words that go
// together count as one. It is a truncated SVD by subspace iteration, which never
// holds more than the points and a thin matrix.
func reduce(points []Vector, random *rand.Rand) [][]float32 {
	dims := dimensions(points)
	rank := min(reducedDimensions, dims)
	basis, next := mat.NewDense(dims, rank, nil), mat.NewDense(dims, rank, nil)
	basis.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, basis)
	projected := make([]float64, rank)
	project := func(p Vector) {
		clear(projected)
		for i, at := range p.Index {
			floats.AddScaled(projected, float64(p.Value[i]), basis.RawRowView(int(at)))
		}
	}
	var svd mat.SVD
	for range powerIterations {
		next.Zero()
		for _, p := range points {
			project(p)
			for i, at := range p.Index {
				floats.AddScaled(next.RawRowView(int(at)), float64(p.Value[i]), projected)
			}
		}
		// Should it not converge, the basis so far is still a fair projection.
		if svd.Factorize(next, mat.SVDThinU) {
			svd.UTo(basis)
		}
	}
	reduced := matrix(len(points), rank)
	for i, p := range points {
		project(p)
		for j, value := range projected {
			reduced[i][j] = float32(value)
		}
		Normalize(reduced[i])
	}
	return reduced
}
