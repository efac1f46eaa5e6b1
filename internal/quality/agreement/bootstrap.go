package agreement

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Estimate is a statistic with its 95% percentile bootstrap interval. With only
// a handful of subjects, or of one label, the interval is too narrow.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// String leaves out an interval without width, which says only that no resample could differ.
func (e Estimate) String() string {
	if e.Low == e.High {
		return fmt.Sprintf("%.2f (no interval)", e.Value)
	}
	return fmt.Sprintf("%.2f (%.2f to %.2f)", e.Value, e.Low, e.High)
}

// bootstrap resamples n subjects with replacement. It leaves out resamples on
// which the statistic is undefined, and returns nil if the statistic itself is.
func bootstrap(estimate estimator, n int, o Options) *Estimate {
	weights := ones(n)
	value := estimate(weights)
	if math.IsNaN(value) {
		return nil
	}
	random := rand.New(rand.NewPCG(o.Seed, 0))
	values := []float64{value}
	for range cmp.Or(o.Resamples, 1000) {
		clear(weights)
		for range n {
			weights[random.IntN(n)]++
		}
		if v := estimate(weights); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return &Estimate{
		Value: value,
		Low:   stat.Quantile(0.025, stat.Empirical, values, nil),
		High:  stat.Quantile(0.975, stat.Empirical, values, nil),
	}
}
