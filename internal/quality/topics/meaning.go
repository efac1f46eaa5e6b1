package topics

import (
	"math"
	"math/rand/v2"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics/cluster"
)

// Meaning is an embedding, in a signed byte for each of at most [cluster.CentreSize] dimensions.
type Meaning []byte

// newMeaning folds a longer embedding with random signs, which keeps cosines to about
// 0.04, so that memory and storage do not depend on the model.
func newMeaning(embedding []float32) Meaning {
	folded := make([]float64, min(len(embedding), cluster.CentreSize))
	signs := rand.NewPCG(1, 2)
	for i, value := range embedding {
		folded[i%len(folded)] += float64(value) * (float64(signs.Uint64()>>63)*2 - 1)
	}
	largest := math.SmallestNonzeroFloat64
	for _, value := range folded {
		largest = max(largest, math.Abs(value))
	}
	m := make(Meaning, len(folded))
	for i, value := range folded {
		m[i] = byte(int8(math.Round(value / largest * math.MaxInt8)))
	}
	return m
}

func (m Meaning) unit() []float32 {
	values := make([]float32, len(m))
	for i, b := range m {
		values[i] = float32(int8(b))
	}
	cluster.Normalize(values)
	return values
}

// origin is the mean embedding of a sample. Models differ in how alike they make
// unrelated texts, from 0.1 to 0.8. Seen from the mean, it is about 0 for all.
type origin []float32

func newOrigin(sample []Conversation) origin {
	o := make(origin, cluster.CentreSize)
	for i := range sample {
		for j, value := range sample[i].Meaning.unit() {
			// Stopping a little short leaves a direction where all say the same.
			o[j] += 0.98 * value / float32(len(sample))
		}
	}
	return o
}

var everyDimension = func() (all [cluster.CentreSize]int32) {
	for i := range all {
		all[i] = int32(i)
	}
	return all
}()

func (o origin) vector(m Meaning) cluster.Vector {
	values := m.unit()
	for i := range values {
		values[i] -= o[i]
	}
	cluster.Normalize(values)
	return cluster.Vector{Index: everyDimension[:len(values)], Value: values}
}
