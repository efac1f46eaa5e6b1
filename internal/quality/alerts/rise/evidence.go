// Package rise decides whether a failure rate has risen, and whether it has
// recovered, in a way that stays valid however often it is asked.
//
// The evidence for a rise is a likelihood ratio: how much better a higher rate
// explains the new results than the rate of the baseline does. While nothing
// changes, that ratio is a martingale, so the chance that it ever reaches k is
// at most 1/k (Ville's inequality). A rise may begin at any block, so k is the
// number of blocks in 30 days, which allows one false alert in that time.
package rise

import "math"

// Sums describe conversations. Each has a weight w, the sum of its results'
// sampling weights, of which f failed.
type Sums struct{ Conversations, W, F, WW, WF, FF float64 }

// Add counts one conversation.
func (s *Sums) Add(w, f float64) { *s = s.plus(Sums{1, w, f, w * w, w * f, f * f}, 1) }

func (s Sums) plus(o Sums, sign float64) Sums {
	return Sums{s.Conversations + sign*o.Conversations, s.W + sign*o.W, s.F + sign*o.F, s.WW + sign*o.WW, s.WF + sign*o.WF, s.FF + sign*o.FF}
}

// Rate is a failure rate, and the number of independent results that it is worth.
type Rate struct{ Value, Worth float64 }

// rate allows for weights, and for turns that fail together. Without either, Worth is the count.
func (s Sums) rate() Rate {
	p := min(max(s.F/s.W, 0), 1)
	spread := max(s.FF-2*p*s.WF+p*p*s.WW, 0)
	// One more conversation, whose turns all fail together, settles the case in which none or all failed.
	more := 1 / s.Conversations
	return Rate{p, s.W * s.W * (p*(1-p) + more) / (spread + more*s.WW)}
}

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
