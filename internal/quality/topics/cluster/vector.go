package cluster

import (
	"math"

	"gonum.org/v1/gonum/blas/gonum"
)

// Vector is sparse, and at most 1 long. A shorter one is less like everything.
type Vector struct {
	Index []int32
	Value []float32
}

var blas gonum.Implementation

func dot(a, b []float32) float32 { return blas.Sdot(len(a), a, 1, b, 1) }

// Normalize scales v to a length of 1, unless it has none.
func Normalize(v []float32) {
	if square := dot(v, v); square > 0 {
		blas.Sscal(len(v), float32(1/math.Sqrt(float64(square))), v, 1)
	}
}

func (v Vector) addTo(dense []float32) {
	for i, at := range v.Index {
		dense[at] += v.Value[i]
	}
}

func dimensions(points []Vector) (n int) {
	for _, p := range points {
		for _, at := range p.Index {
			n = max(n, int(at)+1)
		}
	}
	return n
}

func matrix(rows, columns int) [][]float32 {
	all, m := make([]float32, rows*columns), make([][]float32, rows)
	for i := range m {
		m[i] = all[i*columns : (i+1)*columns]
	}
	return m
}

// sums adds up the points of each of k groups.
func sums(points []Vector, groups []int, k int) [][]float32 {
	total := matrix(k, dimensions(points))
	for i, g := range groups {
		if g != None {
			points[i].addTo(total[g])
		}
	}
	return total
}
