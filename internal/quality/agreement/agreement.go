// Package agreement measures how well a metric's scores agree with labels. It
// is pure: equal pairs and options give an equal report, in any order.
package agreement

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

const (
	defaultWorst = 10
	// fewest subjects on each side give a bootstrap interval that can be believed.
	fewest = 10
)

// Pair is one subject's score and label.
type Pair struct {
	ID    string  `json:"id"`
	Score float64 `json:"score"`
	// WorstTurn is set where Score is the mean of turns that differ. It is what a threshold decides by.
	WorstTurn *float64 `json:"worst_turn,omitempty"`
	// Passed is nil for a metric without a threshold.
	Passed *bool   `json:"passed"`
	Label  float64 `json:"label"`
	// Group, if any pair has one, asks for the within-group figure.
	Group string `json:"group,omitempty"`
	// Category and LabelCategory take the place of Score and Label in a series of categories.
	Category      string `json:"category,omitempty"`
	LabelCategory string `json:"label_category,omitempty"`
}

// Series is one metric's pairs. Without a direction, higher counts as better.
type Series struct {
	Direction conversation.Direction
	Pairs     []Pair
}

func (s Series) ofCategories() bool { return len(s.Pairs) > 0 && s.Pairs[0].Category != "" }

// Options describe the label and the report.
type Options struct {
	// LabelDirection says which end of the label is good; by default, the higher.
	LabelDirection conversation.Direction
	// LabelThreshold is the worst label that still counts as good. By default it
	// is halfway between the lowest and the highest label.
	LabelThreshold *float64
	// Worst is how many disagreements to list, 10 by default.
	Worst int
	// Resamples is the size of the bootstrap, 1,000 by default.
	Resamples int
	Seed      uint64
}

// Statistic names a measure of agreement. For each, 1 is perfect whatever the
// directions of the metric and the label.
type Statistic string

// The statistics.
const (
	AUC      Statistic = "auc"      // for labels with two values; chance is 0.5
	Spearman Statistic = "spearman" // for graded labels; chance is 0
	Kappa    Statistic = "kappa"    // Cohen's, for categories; chance is 0
)

func (s Statistic) chance() float64 { return map[Statistic]float64{AUC: 0.5}[s] }

// Name spells the statistic for people.
func (s Statistic) Name() string {
	return map[Statistic]string{AUC: "AUC", Spearman: "Spearman", Kappa: "Cohen's kappa"}[s]
}

// Report says how well one metric agrees with one label.
type Report struct {
	Statistic Statistic `json:"statistic"`
	Count     int       `json:"count"`
	// Agreement is nil where it is undefined: a rank correlation of equal scores.
	Agreement *Estimate `json:"agreement"`
	// WithinGroups compares only subjects of the same group. It is nil without
	// groups, or if the statistic is undefined in every one.
	WithinGroups *Estimate `json:"within_groups,omitempty"`
	// LabelThreshold is the one that the tables use.
	LabelThreshold float64 `json:"label_threshold"`
	// Confusion covers the pairs that have a pass flag, and is nil if none has.
	Confusion *Confusion `json:"confusion"`
	// Categories takes its place for Kappa.
	Categories *Table `json:"categories,omitempty"`
	// Best is nil if LabelThreshold leaves no good label or no bad one, or if the metric does no better than chance.
	Best *Threshold `json:"best"`
	// Worst lists disagreements, the widest first.
	Worst []Pair `json:"worst"`
	// Warning, if not empty, says why the figures are not to be relied on.
	Warning string `json:"warning,omitempty"`
}

// Errors for pairs from which no agreement can be computed.
var (
	ErrNoPairs  = errors.New("no turn or conversation has both a score and a label")
	ErrOneLabel = errors.New("every label has the same value, and agreement needs at least two")
)

// Measure reports how well the series agrees with its labels.
func Measure(s Series, o Options) (Report, error) {
	if s.ofCategories() {
		return measureCategories(sortedByID(s.Pairs), o), nil
	}
	d, err := newDataset(s, o)
	if err != nil {
		return Report{}, err
	}
	return d.report(o), nil
}

// dataset is a series in id order, turned so that higher is always better.
type dataset struct {
	pairs                []Pair
	scores, labels       []float64
	scoreSign, labelSign float64
	statistic            Statistic
	labelThreshold       float64
}

func newDataset(s Series, o Options) (*dataset, error) {
	if len(s.Pairs) == 0 {
		return nil, ErrNoPairs
	}
	d := &dataset{pairs: sortedByID(s.Pairs), scoreSign: sign(s.Direction), labelSign: sign(o.LabelDirection), statistic: AUC}
	for _, p := range d.pairs {
		if sum := p.Score + p.Label; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, fmt.Errorf("%q has score %v and label %v: both must be finite", p.ID, p.Score, p.Label)
		}
		d.scores = append(d.scores, d.scoreSign*p.Score)
		d.labels = append(d.labels, d.labelSign*p.Label)
	}
	lowest, highest := slices.Min(d.labels), slices.Max(d.labels)
	if lowest == highest {
		return nil, ErrOneLabel
	}
	if slices.ContainsFunc(d.labels, func(l float64) bool { return l != lowest && l != highest }) {
		d.statistic = Spearman
	}
	d.labelThreshold = lowest/2 + highest/2
	if o.LabelThreshold != nil {
		d.labelThreshold = d.labelSign * *o.LabelThreshold
	}
	return d, nil
}

func (d *dataset) report(o Options) Report {
	r := Report{
		Statistic:      d.statistic,
		Count:          len(d.pairs),
		Agreement:      bootstrap(d.overall(), len(d.pairs), o),
		LabelThreshold: d.labelSign * d.labelThreshold,
		Confusion:      d.confusion(),
		Worst:          d.worst(cmp.Or(max(o.Worst, 0), defaultWorst)),
	}
	good := len(slices.DeleteFunc(indexes(r.Count), func(i int) bool { return !d.labelledGood(i) }))
	if bad := r.Count - good; d.statistic == AUC && min(good, bad) < fewest || r.Count < 2*fewest {
		r.Warning = fmt.Sprintf("Too few labels to rely on: %d good and %d bad. Intervals are too narrow below %d of each.", good, bad, fewest)
	}
	// Some threshold flatters any metric, so one is offered only where the metric itself beats chance.
	if a, chance := r.Agreement, d.statistic.chance(); a != nil && a.Value > chance && (a.Low > chance || r.Warning != "") {
		r.Best = d.bestThreshold()
	}
	if slices.ContainsFunc(d.pairs, func(p Pair) bool { return p.Group != "" }) {
		r.WithinGroups = bootstrap(d.withinGroups(), len(d.pairs), o)
	}
	return r
}

func (d *dataset) labelledGood(i int) bool { return d.labels[i] >= d.labelThreshold }

func sign(d conversation.Direction) float64 {
	if d == conversation.LowerIsBetter {
		return -1
	}
	return 1
}

func sortedByID(pairs []Pair) []Pair {
	return slices.SortedFunc(slices.Values(pairs), func(a, b Pair) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Label, b.Label), cmp.Compare(a.Score, b.Score))
	})
}
