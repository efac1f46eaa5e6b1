package agreement

import (
	"cmp"
	"math"
	"slices"
)

// Confusion counts subjects by the metric's verdict and by the label's.
type Confusion struct {
	PassedGood int `json:"passed_good"`
	PassedBad  int `json:"passed_bad"`  // problems that the metric missed
	FailedGood int `json:"failed_good"` // false alarms
	FailedBad  int `json:"failed_bad"`
}

func (c *Confusion) add(passed, good bool, n int) {
	switch {
	case passed && good:
		c.PassedGood += n
	case passed:
		c.PassedBad += n
	case good:
		c.FailedGood += n
	default:
		c.FailedBad += n
	}
}

// Threshold is a value for the metric's threshold, and what it would give.
type Threshold struct {
	// Value is the worst score that passes, rounded as far as changes no verdict.
	Value float64 `json:"value"`
	// BalancedAccuracy is the mean of the share of good subjects that pass and
	// the share of bad ones that fail. Plain accuracy would favour passing
	// everything when problems are rare.
	BalancedAccuracy float64   `json:"balanced_accuracy"`
	Confusion        Confusion `json:"confusion"`
}

func (d *dataset) confusion() *Confusion {
	var c Confusion
	for i, p := range d.pairs {
		if p.Passed != nil {
			c.add(*p.Passed, d.labelledGood(i), 1)
		}
	}
	if c == (Confusion{}) {
		return nil
	}
	return &c
}

// bestThreshold tries each score in turn, and of equals keeps the most lenient.
func (d *dataset) bestThreshold() *Threshold {
	var c Confusion
	for i := range d.pairs {
		c.add(true, d.labelledGood(i), 1)
	}
	good, bad := c.PassedGood, c.PassedBad
	if good == 0 || bad == 0 {
		return nil
	}
	deciding := make([]float64, len(d.pairs))
	for i, p := range d.pairs {
		deciding[i] = d.scoreSign * *cmp.Or(p.WorstTurn, &p.Score)
	}
	var best Threshold
	previous := math.Inf(-1)
	for _, i := range risingOrder(deciding) {
		accuracy := float64(c.PassedGood*bad+c.FailedBad*good) / float64(2*good*bad)
		if deciding[i] > previous && accuracy > best.BalancedAccuracy {
			best = Threshold{Value: d.scoreSign * shortened(deciding[i], previous), BalancedAccuracy: accuracy, Confusion: c}
		}
		previous = deciding[i]
		c.add(true, d.labelledGood(i), -1)
		c.add(false, d.labelledGood(i), 1)
	}
	if best.BalancedAccuracy <= 0.5 {
		return nil
	}
	return &best
}

// shortened rounds x down to three decimals, or to as many more as keep it above floor.
func shortened(x, floor float64) float64 {
	for scale := 1e3; scale < 1e15; scale *= 10 {
		steps := math.Round(x * scale)
		if steps/scale > x {
			steps--
		}
		if rounded := steps / scale; rounded > floor && rounded <= x {
			return rounded
		}
	}
	return x
}

// worst returns the pairs whose verdict contradicts the label, by how far the
// score's rank is from the label's. A pair without a verdict passes if its
// score is in the better half.
func (d *dataset) worst(limit int) []Pair {
	n := len(d.pairs)
	scoreRanks := ranks(d.scores, risingOrder(d.scores), ones(n))
	labelRanks := ranks(d.labels, risingOrder(d.labels), ones(n))
	wrong := slices.DeleteFunc(indexes(n), func(i int) bool {
		passed := scoreRanks[i] >= float64(n)/2
		if d.pairs[i].Passed != nil {
			passed = *d.pairs[i].Passed
		}
		return passed == d.labelledGood(i)
	})
	gap := func(i int) float64 { return math.Abs(scoreRanks[i] - labelRanks[i]) }
	slices.SortStableFunc(wrong, func(i, j int) int { return cmp.Compare(gap(j), gap(i)) })
	worst := []Pair{}
	for _, i := range wrong[:min(limit, len(wrong))] {
		worst = append(worst, d.pairs[i])
	}
	return worst
}
