package agreement

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
)

// estimator computes a statistic as if pair i occurred weights[i] times, or NaN
// where it is undefined. Weights let a resample reuse the one sort.
type estimator func(weights []float64) float64

func (d *dataset) overall() estimator {
	all := d.newGroup(indexes(len(d.pairs)))
	return func(weights []float64) float64 {
		value, _ := all.measure(weights)
		return value
	}
}

// withinGroups averages the groups' statistics, each by its amount of evidence.
func (d *dataset) withinGroups() estimator {
	members := map[string][]int{}
	for i, p := range d.pairs {
		members[p.Group] = append(members[p.Group], i)
	}
	var groups []*group
	for _, name := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, d.newGroup(members[name]))
	}
	return func(weights []float64) float64 {
		var sum, total float64
		for _, g := range groups {
			if value, evidence := g.measure(weights); !math.IsNaN(value) {
				sum += value * evidence
				total += evidence
			}
		}
		return sum / total
	}
}

// group is some of a dataset's pairs, in rising order of score.
type group struct {
	statistic      Statistic
	members        []int // indexes into the dataset
	scores, labels []float64
	byScore        []int
	byLabel        []int
	positive       []bool
}

func (d *dataset) newGroup(members []int) *group {
	slices.SortStableFunc(members, func(i, j int) int { return cmp.Compare(d.scores[i], d.scores[j]) })
	g := &group{statistic: d.statistic, members: members, byScore: indexes(len(members))}
	for _, i := range members {
		g.scores = append(g.scores, d.scores[i])
		g.labels = append(g.labels, d.labels[i])
	}
	g.byLabel = risingOrder(g.labels)
	best := slices.Max(g.labels)
	for _, label := range g.labels {
		g.positive = append(g.positive, label == best)
	}
	return g
}

// measure returns the statistic and its evidence: for AUC the number of
// good-against-bad comparisons, for Spearman the number of subjects.
func (g *group) measure(datasetWeights []float64) (value, evidence float64) {
	weights := make([]float64, len(g.members))
	var total, positives float64
	for k, i := range g.members {
		weights[k] = datasetWeights[i]
		total += weights[k]
		if g.positive[k] {
			positives += weights[k]
		}
	}
	if g.statistic == Spearman {
		return stat.Correlation(ranks(g.scores, g.byScore, weights), ranks(g.labels, g.byLabel, weights), weights), total
	}
	if positives == 0 || positives == total {
		return math.NaN(), 0
	}
	truePositives, falsePositives, _ := stat.ROC(nil, g.scores, g.positive, weights)
	return integrate.Trapezoidal(falsePositives, truePositives), positives * (total - positives)
}

// ranks gives each value the weight below it plus half the weight of its equals.
func ranks(values []float64, rising []int, weights []float64) []float64 {
	result := make([]float64, len(values))
	below := 0.0
	for from, to := 0, 0; from < len(rising); from = to {
		tied := 0.0
		for ; to < len(rising) && values[rising[to]] == values[rising[from]]; to++ {
			tied += weights[rising[to]]
		}
		for _, i := range rising[from:to] {
			result[i] = below + tied/2
		}
		below += tied
	}
	return result
}

func risingOrder(values []float64) []int {
	order := indexes(len(values))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	return order
}

func indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }
