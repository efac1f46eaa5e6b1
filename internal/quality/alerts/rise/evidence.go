// Package rise decides whether a failure rate has risen, and whether it has
// recovered, in a way that stays valid however often it is asked.
//
// The evidence for a rise is a likelihood ratio: how much better a higher rate
// explains the new results than the rate of the baseline does. While nothing
// changes, that ratio is a martingale, so the chance that it ever reaches k is
// at most 1/k (Ville's inequality). A rise may begin at any block, so k is the
// number of blocks in 30 days, which allows one false alert in that time.
package rise

import (
	"math"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

// Rate is a failure rate, and the number of independent results that it is worth.
type Rate struct{ Value, Worth float64 }

// RateOf takes an estimate, which allows for weights and for turns that fail together.
func RateOf(e compare.Estimate) Rate { return Rate{e.Value, e.Effective} }

// smoothed is never 0 or 1, which no number of results can show.
func (r Rate) smoothed() float64 { return (r.Value*r.Worth + 0.5) / (r.Worth + 1) }

func (r Rate) variance() float64 { return r.smoothed() * (1 - r.smoothed()) / r.Worth }

const (
	// A rise is most often to about these odds, give or take two fifths.
	likelyOdds, likelyShape = 1.7, 6
	// surely is the standard errors that leave 5% on one side.
	surely = 1.645
)

// Evidence is the logarithm of the likelihood ratio for a rise from base to now.
func Evidence(base, now Rate) float64 {
	if now.Value <= base.Value {
		return math.Inf(-1)
	}
	failed, passed := now.Value*now.Worth, (1-now.Value)*now.Worth
	// chance is of the new results, if their rate is drawn from Beta(a, b).
	chance := func(a, b float64) float64 { return logBeta(a+failed, b+passed) - logBeta(a, b) }
	p := base.smoothed()
	same := chance(p*(base.Worth+1), (1-p)*(base.Worth+1))
	likely, anything := chance(likelyShape, likelyShape*(1-p)/(likelyOdds*p)), chance(1, 1)
	return max(likely, anything) + math.Log1p(math.Exp(-math.Abs(likely-anything))) - math.Ln2 - same
}

func logBeta(a, b float64) float64 {
	ofA, _ := math.Lgamma(a)
	ofB, _ := math.Lgamma(b)
	ofBoth, _ := math.Lgamma(a + b)
	return ofA + ofB - ofBoth
}

// surprise is the logarithm of how much better a rate's own value explains it than q does.
func (r Rate) surprise(q float64) float64 {
	p := r.smoothed()
	return r.Worth * (p*math.Log(p/q) + (1-p)*math.Log((1-p)/(1-q)))
}
