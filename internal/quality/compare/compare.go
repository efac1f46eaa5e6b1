// Package compare says whether two parts of the traffic differ by more than
// noise, in which segments, and whether only the mix of the traffic has changed.
//
// Read gives the samples of a filter, Sample.Side their rates, and Samples
// compares two. Run does all three.
package compare

import (
	"cmp"
	"math"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
)

// Verdict is what a difference means.
type Verdict string

// The verdicts.
const (
	Worse   Verdict = "worse"
	Better  Verdict = "better"
	Unclear Verdict = "unclear"
)

// The chances of a verdict where nothing has changed. Together they stay under one in twenty.
const (
	// WholeAlpha is that of the whole.
	WholeAlpha = 0.03
	// hiddenAlpha is that of all segments together, where the whole is unclear.
	hiddenAlpha = 0.01
	// explainingAlpha takes its place once the whole has changed.
	explainingAlpha = 0.05
)

// fewest is how many conversations a side needs for a verdict on its mean, or to be a segment.
const fewest = 10

// Side is the results of one side of a row. Rate is the share that failed.
type Side struct{ Rate, Mean Estimate }

// Row compares the whole, or a segment.
type Row struct {
	// Segment holds one or two pairs, such as language=de. It is empty for the whole.
	Segment         []string
	Base, Candidate Side
	// New says that the base lacks the segment, so Base is the whole of it.
	New bool
	// ByMean says that nothing passes or fails, so the means are compared.
	ByMean bool
	// Low and High bound the candidate's value less the base's.
	Low, High float64
	Verdict   Verdict
}

// Compared returns the two estimates that the verdict is about.
func (r Row) Compared() (base, candidate Estimate) {
	if r.ByMean {
		return r.Base.Mean, r.Candidate.Mean
	}
	return r.Base.Rate, r.Candidate.Rate
}

// Change is the candidate's value less the base's.
func (r Row) Change() float64 {
	base, candidate := r.Compared()
	return candidate.Value - base.Value
}

// Test compares two sides, and is wrong to give a verdict with a chance of alpha.
func Test(base, candidate Side, direction conversation.Direction, alpha float64) Row {
	r := Row{Base: base, Candidate: candidate, ByMean: base.Rate.N == 0 || candidate.Rate.N == 0, Verdict: Unclear}
	b, c := r.Compared()
	if b.N == 0 || c.N == 0 {
		return r
	}
	r.Low, r.High = Difference(b, c, alpha)
	if !r.ByMean || min(b.Conversations, c.Conversations) >= fewest {
		r.Verdict = r.verdictOf(r.Low, r.High, direction)
	}
	return r
}

func (r Row) verdictOf(low, high float64, direction conversation.Direction) Verdict {
	b, c := r.Compared()
	// Equal scores can differ in the last digits of their sums.
	rounding := 1e-9 * max(math.Abs(b.Value), math.Abs(c.Value))
	rose, fell := low > rounding, high < -rounding
	switch {
	case !rose && !fell, r.ByMean && direction == "":
		return Unclear
	case rose == (r.ByMean && direction == conversation.HigherIsBetter):
		return Better
	}
	return Worse
}

// Comparison is all that was found of one result of one version of a metric.
type Comparison struct {
	rollup.Measure
	Whole Row
	// Segments explain the change, the best first. Each is still clear without those before it.
	Segments []Row
	// Tried counts the segments that were tested.
	Tried int
	// Mix is nil unless the sides hold different traffic, in a way that matters.
	Mix *Mix
	// Names are for its words. Run sets them.
	Names Names
}

// Options change how two samples are compared. The zero value suits a single comparison.
type Options struct {
	// Among is how many comparisons share the chance of a false verdict.
	Among int
	// Segments is the most to look for, or 5.
	Segments int
}

// Samples compares two samples of one measure.
func Samples(base, candidate *Sample, o Options) Comparison {
	among := float64(max(o.Among, 1))
	c := Comparison{Measure: candidate.Measure}
	c.Whole = Test(base.Side(), candidate.Side(), c.Direction, WholeAlpha/among)
	if b, a := c.Whole.Compared(); b.N == 0 || a.N == 0 {
		return c
	}
	alpha := explainingAlpha
	if c.Whole.Verdict == Unclear {
		alpha = hiddenAlpha / among
	}
	s := newSearch(base, candidate, c.Whole)
	mix, mixWithTopics := s.mix(WholeAlpha/among, dimension.Topic), s.mix(WholeAlpha/among, "")
	c.Segments, c.Tried = s.explain(alpha, cmp.Or(o.Segments, 5))
	// A fault changes what users say, and so their topics. Those count as mix only where nothing else explains the change.
	if c.Mix = mix; len(c.Segments) == 0 {
		c.Mix = mixWithTopics
	}
	return c
}

// The values of Cause.
const (
	ByQuality = "quality"
	ByMix     = "mix"
	ByBoth    = "both"
)

// Cause says what the change of the whole is owed to. It is empty if there is none.
func (c Comparison) Cause() string {
	switch {
	case c.Whole.Verdict == Unclear:
		return ""
	case c.Mix == nil:
		return ByQuality
	case c.Mix.Verdict == Better && c.Whole.Verdict == Worse, c.Mix.Verdict == Worse && c.Whole.Verdict == Better:
		return ByMix
	case c.Mix.Verdict == Unclear && c.Mix.Change/c.Whole.Change() < 0.5 && len(c.Segments) == 0:
		return ByMix
	}
	return ByBoth
}
