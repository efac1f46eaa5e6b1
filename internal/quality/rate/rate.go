// Package rate estimates the share of traffic that people, or a judge, would call good,
// from their verdicts on a sample and a metric's scores of the whole. That is
// prediction-powered inference (Angelopoulos and others, 2023), with the scores' weight
// fitted to the sample, so that a poor metric does no worse than the labels alone.
package rate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// LeastLabels is the smallest sample for which an interval is given.
const LeastLabels = 20

// Draw is one subject of the sample.
type Draw struct {
	Good bool
	// Score must not come from a model that learned this subject's label. NaN is none.
	Score float64
	// Chance is that of being drawn. Weight is how many subjects it stands for:
	// 1 / Chance, or less where several samples overlap.
	Chance, Weight float64
	// Draws with one Cluster, such as the turns of a conversation, were drawn together. "" is none.
	Cluster string
}

// Traffic sums up the scores of all that could have been drawn.
type Traffic struct {
	subjects, scored, sum, squares float64
	graded, passed                 float64
	// Seen is the share of it that was added, if that was a random part. By default it is all.
	Seen float64
}

// Add counts a subject. score is NaN if it has none, and probability its chance of having one.
func (t *Traffic) Add(score float64, passed *bool, probability float64) {
	if t.subjects++; math.IsNaN(score) {
		return
	}
	t.scored, t.sum, t.squares = t.scored+1, t.sum+score, t.squares+score*score
	if passed != nil {
		if t.graded += 1 / probability; *passed {
			t.passed += 1 / probability
		}
	}
}

// Subjects is how many were added.
func (t *Traffic) Subjects() int { return int(t.subjects) }

// Interval is a share with its 95% interval.
type Interval struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func (i Interval) String() string {
	return fmt.Sprintf("%.1f%% (%.1f%% to %.1f%%)", 100*i.Value, 100*i.Low, 100*i.High)
}

// Corrected is the share of the traffic that is good.
type Corrected struct {
	Interval
	// Alone is what the sample gives without the scores.
	Alone  Interval `json:"labels_alone"`
	Labels int      `json:"labels"`
	// Subjects is how many the rate is of, and Scored how many of them the metric scored. PassRate is its own.
	Subjects int      `json:"subjects"`
	Scored   int      `json:"scored"`
	PassRate *float64 `json:"pass_rate"`
	Metric   string   `json:"metric"`
}

// Correct returns the rate, or nil for fewer than LeastLabels.
func Correct(sample []Draw, t Traffic) *Corrected {
	// A subject without a score counts as an average one, on both sides.
	mean := t.sum / max(t.scored, 1)
	clusters, whole := gather(sample, mean)
	if len(clusters) < LeastLabels {
		return nil
	}
	seen := t.Seen
	if seen == 0 {
		seen = 1
	}
	c := &Corrected{Labels: len(sample), Subjects: int(math.Round(t.subjects / seen)), Scored: int(math.Round(t.scored / seen))}
	if t.graded > 0 {
		c.PassRate = new(t.passed / t.graded)
	}
	// The variance of the traffic's mean score, where only a part was seen.
	unseen := (1 - seen) * max(t.squares-t.scored*mean*mean, 0) / max(t.subjects*t.subjects, 1)
	c.Alone = interval(clusters, whole, sums.share, 0)
	c.Interval = interval(clusters, whole, sums.corrected, whole.slope()*whole.slope()*unseen)
	return c
}

// sums are those of a weighted regression of the verdict y on x, a score less the traffic's mean.
type sums struct{ w, x, y, xx, xy float64 }

func (s sums) plus(t sums, sign float64) sums {
	return sums{s.w + sign*t.w, s.x + sign*t.x, s.y + sign*t.y, s.xx + sign*t.xx, s.xy + sign*t.xy}
}

func (s sums) share() float64 { return s.y / s.w }

func (s sums) slope() float64 {
	// Below this, what is left of the scores' variance is rounding.
	const flat = 1e-9
	if spread := s.xx - s.x*s.x/s.w; spread > flat*s.xx && spread > flat*flat*s.w {
		return (s.xy - s.x*s.y/s.w) / spread
	}
	return 0
}

// corrected moves the sample's share by as much as its scores are luckier than the traffic's.
func (s sums) corrected() float64 { return max(0, min(1, s.share()-s.slope()*s.x/s.w)) }

type cluster struct {
	sums
	chance float64
}

func gather(sample []Draw, mean float64) (clusters []cluster, whole sums) {
	places, clusters := map[string]int{}, make([]cluster, 0, len(sample))
	for _, d := range sample {
		one := sums{w: d.Weight}
		if x := d.Score - mean; !math.IsNaN(x) {
			one.x, one.xx = d.Weight*x, d.Weight*x*x
		}
		if d.Good {
			one.y, one.xy = one.w, one.x
		}
		i, known := places[d.Cluster]
		if !known {
			i, clusters = len(clusters), append(clusters, cluster{chance: d.Chance})
		}
		if d.Cluster != "" {
			places[d.Cluster] = i
		}
		clusters[i] = cluster{clusters[i].plus(one, 1), min(clusters[i].chance, d.Chance)}
		whole = whole.plus(one, 1)
	}
	return clusters, whole
}

// interval is Wilson's, for as many subjects as the estimate is worth by its jackknife variance.
// The rate is that of this very traffic, so the variance shrinks as the sample nears the whole.
func interval(clusters []cluster, whole sums, estimate func(sums) float64, variance float64) Interval {
	value, n := estimate(whole), float64(len(clusters))
	var miss float64
	for _, c := range clusters {
		change := estimate(whole.plus(c.sums, -1)) - value
		variance += (1 - c.chance) * change * change * (n - 1) / n
		miss += (1 - c.chance) * c.w * c.w * c.w / (whole.w * whole.w * whole.w)
	}
	// Where surprises are rare, a sample may hold none and show no variance. So a part of one is added.
	const unseenSurprises = 0.5
	z := distuv.StudentsT{Sigma: 1, Nu: n - 2}.Quantile(0.975)
	if variance += unseenSurprises * miss; variance == 0 {
		return Interval{value, value, value}
	}
	// Near 0 and 1 the usual ratio tends to nothing. The floor makes n labels that all agree worth n.
	worth := max(value*(1-value), math.Sqrt(unseenSurprises*variance)) / variance
	pull := z * z / worth
	centre, half := (value+pull/2)/(1+pull), z*math.Sqrt(value*(1-value)/worth+pull/worth/4)/(1+pull)
	// A metric may be wrong although the sample shows no mistake. This is Poisson's upper bound for a count of none.
	const unseenMistakes = 3.69
	least := unseenMistakes * math.Sqrt(miss)
	return Interval{value, max(0, min(value-least, centre-half)), min(1, max(value+least, centre+half))}
}
