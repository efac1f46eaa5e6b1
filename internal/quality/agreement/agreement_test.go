package agreement

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// series names its pairs a, b, c and so on, and passes scores of 0.5 or more.
func series(scores, labels []float64) Series {
	var s Series
	for i, score := range scores {
		s.Pairs = append(s.Pairs, Pair{ID: string(rune('a' + i)), Score: score, Passed: new(score >= 0.5), Label: labels[i]})
	}
	return s
}

func randomSeries(seed uint64, n, labelValues int) Series {
	random := rand.New(rand.NewPCG(seed, 1))
	var s Series
	for i := range n {
		label := random.IntN(labelValues)
		s.Pairs = append(s.Pairs, Pair{ID: fmt.Sprint(i), Score: float64(label + random.IntN(5)), Label: float64(label), Group: fmt.Sprint(i % 7)})
	}
	return s
}

func measure(t *testing.T, s Series, o Options) Report {
	t.Helper()
	r, err := Measure(s, o)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(r); err != nil {
		t.Fatal(err)
	}
	return r
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-9) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestTwoValuedLabel(t *testing.T) {
	r := measure(t, series([]float64{0.9, 0.6, 0.3, 0.6, 0.1}, []float64{1, 1, 1, 0, 0}), Options{})
	if r.Statistic != AUC || r.Count != 5 || r.WithinGroups != nil {
		t.Errorf("report = %+v", r)
	}
	near(t, "AUC", r.Agreement.Value, (2+1.5+1)/6) // a tie is half a win
	if want := (Confusion{PassedGood: 2, PassedBad: 1, FailedGood: 1, FailedBad: 1}); *r.Confusion != want {
		t.Errorf("confusion = %+v", *r.Confusion)
	}
	if want := (Threshold{0.3, 0.75, Confusion{PassedGood: 3, PassedBad: 1, FailedBad: 1}}); *r.Best != want {
		t.Errorf("best = %+v", *r.Best)
	}
	// Ranks: c has 1.5 against its label's 3.5, and d has 3 against 1.
	if len(r.Worst) != 2 || r.Worst[0].ID != "c" || r.Worst[1].ID != "d" {
		t.Errorf("worst = %+v", r.Worst)
	}
}

func TestGradedLabel(t *testing.T) {
	s := series([]float64{0.1, 0.4, 0.4, 0.9}, []float64{1, 2, 5, 4})
	r := measure(t, s, Options{})
	// Centred ranks are (-1.5, 0, 0, 1.5) and (-1.5, -0.5, 1.5, 0.5).
	near(t, "Spearman", r.Agreement.Value, 3/math.Sqrt(4.5*5))
	if r.Statistic != Spearman || r.LabelThreshold != 3 || r.Confusion.FailedGood != 1 {
		t.Errorf("report = %+v", r)
	}
	if r := measure(t, s, Options{LabelThreshold: new(2.0)}); r.Confusion.FailedGood != 2 {
		t.Errorf("with a label threshold of 2, confusion = %+v", r.Confusion)
	}
}

func TestDirections(t *testing.T) {
	const up, down = conversation.HigherIsBetter, conversation.LowerIsBetter
	for _, c := range []struct {
		metric, label conversation.Direction
		auc, best     float64
	}{{up, up, 1, 0.7}, {down, down, 1, 0.2}, {up, down, 0, 0}, {down, up, 0, 0}, {"", "", 1, 0.7}} {
		s := series([]float64{0.1, 0.2, 0.7, 0.8}, []float64{0, 0, 1, 1})
		s.Direction = c.metric
		r := measure(t, s, Options{LabelDirection: c.label})
		near(t, fmt.Sprint(c, " AUC"), r.Agreement.Value, c.auc)
		near(t, fmt.Sprint(c, " threshold"), cmp.Or(r.Best, &Threshold{}).Value, c.best)
	}
}

func TestWithinGroupsRemovesWhatTheGroupExplains(t *testing.T) {
	s := series([]float64{0.1, 0.2, 0.3, 0.7, 0.8, 0.9, 1}, []float64{1, 0, 0, 1, 1, 0, 1})
	for i, group := range []string{"x", "x", "x", "y", "y", "y", "only good"} {
		s.Pairs[i].Group = group
	}
	r := measure(t, s, Options{})
	near(t, "overall", r.Agreement.Value, 7.0/12)
	near(t, "within groups", r.WithinGroups.Value, 0)
}

func TestWorstPutsTheWidestGapFirst(t *testing.T) {
	r := measure(t, series([]float64{0.4, 0, 0.9, 0.2, 0.6}, []float64{1, 1, 1, 0, 0}), Options{Worst: 1})
	if len(r.Worst) != 1 || r.Worst[0].ID != "b" {
		t.Errorf("worst = %+v", r.Worst)
	}
}

func TestWeightsEqualRepeats(t *testing.T) {
	for seed := range uint64(200) {
		s := randomSeries(seed, 40, 2+int(seed%2)*3)
		d, err := newDataset(s, Options{})
		if err != nil {
			t.Fatal(err)
		}
		random := rand.New(rand.NewPCG(seed, 2))
		weights := make([]float64, len(d.pairs))
		var repeated Series
		for range weights {
			i := random.IntN(len(weights))
			weights[i]++
			repeated.Pairs = append(repeated.Pairs, d.pairs[i])
		}
		r := measure(t, repeated, Options{Resamples: 1})
		near(t, "overall", d.overall()(weights), r.Agreement.Value)
		near(t, "within groups", d.withinGroups()(weights), r.WithinGroups.Value)
	}
}

func TestIntervalMatchesTheoryUnderChance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var s Series
	for i := range 400 {
		s.Pairs = append(s.Pairs, Pair{ID: fmt.Sprint(i), Score: random.Float64(), Label: float64(i % 2)})
	}
	e := measure(t, s, Options{}).Agreement
	want := 2 * 1.96 * math.Sqrt(401.0/(12*200*200)) // from the variance of Mann and Whitney's U
	if width := e.High - e.Low; math.Abs(width/want-1) > 0.1 || e.Value < e.Low || e.Value > e.High {
		t.Errorf("estimate = %v, want a width near %.3f", e, want)
	}
}

func TestReportDependsOnTheSeedButNotOnOrder(t *testing.T) {
	s := randomSeries(1, 60, 4)
	first := measure(t, s, Options{})
	slices.Reverse(s.Pairs)
	if second := measure(t, s, Options{}); !reflect.DeepEqual(first, second) {
		t.Errorf("reversed pairs gave %+v, want %+v", second, first)
	}
	if other := measure(t, s, Options{Seed: 7}); *other.Agreement == *first.Agreement {
		t.Error("another seed gave the same interval")
	}
}

func TestUndefinedFiguresAreAbsent(t *testing.T) {
	s := Series{Pairs: []Pair{{ID: "a", Score: 1, Label: 1}, {ID: "b", Score: 1, Label: 2}, {ID: "c", Score: 1, Label: 3}}}
	if r := measure(t, s, Options{LabelThreshold: new(0.0)}); r.Agreement != nil || r.Confusion != nil || r.Best != nil {
		t.Errorf("report = %+v", r)
	}
}

func TestUnusablePairs(t *testing.T) {
	if _, err := Measure(Series{}, Options{}); !errors.Is(err, ErrNoPairs) {
		t.Errorf("no pairs: %v", err)
	}
	if _, err := Measure(series([]float64{0, 1}, []float64{1, 1}), Options{}); !errors.Is(err, ErrOneLabel) {
		t.Errorf("one label: %v", err)
	}
	if _, err := Measure(series([]float64{0, math.NaN()}, []float64{0, 1}), Options{}); err == nil {
		t.Error("NaN was accepted")
	}
}

func TestCompare(t *testing.T) {
	a := series([]float64{0.9, 0.2, 0.3, 0.1, 0.5}, []float64{1, 1, 0, 0, 1})
	b := series([]float64{0.9, 0.8, 0.6, 0.1}, []float64{1, 1, 0, 0})
	c, err := Compare(a, b, Options{})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "A", c.A.Agreement.Value, 0.75)
	near(t, "difference", c.Difference.Value, 0.25)
	if c.A.Count != 4 || c.OnlyA != 1 || c.OnlyB != 0 || c.Difference.Low < 0 {
		t.Errorf("comparison = %+v", c)
	}
	if want := []Flip{{a.Pairs[1], b.Pairs[1], true}, {a.Pairs[2], b.Pairs[2], false}}; !reflect.DeepEqual(c.Flips, want) {
		t.Errorf("flips = %+v", c.Flips)
	}
	if _, err := Compare(a, Series{}, Options{}); !errors.Is(err, ErrNoPairs) {
		t.Errorf("nothing shared: %v", err)
	}
}

func BenchmarkMeasure(b *testing.B) {
	s := randomSeries(1, 10_000, 5)
	for b.Loop() {
		if _, err := Measure(s, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
