package pages

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

const (
	// enoughToFollow is how many results make a version the one that the next is held against.
	enoughToFollow = 20
	// mostExamined bounds the changes that are searched for their cause, each of which takes a pass over the traffic.
	mostExamined = 4
)

// change is a group against the version before it, or its later half against its earlier.
type change struct {
	compare.Row
	// Trend is the verdict, or "mix" if only the traffic has changed.
	Trend string
	URL   string

	card        *metricCard
	row, before *cardRow
	sides       [2]filter.Filter
	// mended is the later change that made this one better again.
	mended *change
}

// Amount is in points for a failure rate.
func (c *change) Amount() string { return c.Describe(c.Change()) }

// Name says what changed.
func (c *change) Name() string {
	return fmt.Sprintf("%s in %s %s", c.card.Name, c.row.group.Context, c.row.group.Name)
}

// Hint gives the interval.
func (c *change) Hint() string {
	meaning := map[string]string{string(compare.Unclear): "could be noise", compare.ByMix: "the mix of traffic changed, not the quality"}[c.Trend]
	return fmt.Sprintf("%s to %s since %s: %s", c.Describe(c.Low), c.Describe(c.High), c.before.group.Name, cmp.Or(meaning, c.Trend))
}

// lead is what the overview says first.
type lead struct {
	Sentence, Trend, URL, ConversationsURL string
	// Others are the further clear changes.
	Others []*change
}

// findChanges tests every change on the page, corrected for how many there are, and returns the clear ones, the gravest first.
func (b *board) findChanges(filters *traffic) (clear []*change, tested int) {
	var all []*change
	for _, card := range b.cards {
		for i, row := range card.Rows {
			if row.group.pairs == nil || row.Scored == 0 || card.Direction == "" && card.FailRate() == nil {
				continue
			}
			c := &change{card: card, row: row, before: versionBefore(card.Rows[:i], row)}
			if c.before != nil {
				row.Change = c
				all = append(all, c)
			} else if min(row.halves[0].Scored, row.halves[1].Scored) >= enoughToFollow {
				all = append(all, c)
			}
		}
	}
	for _, c := range all {
		b.test(c, filters, len(all))
		if base, candidate := c.Compared(); base.N == 0 || candidate.N == 0 {
			c.row.Change = nil
		} else if c.Verdict != compare.Unclear {
			clear = append(clear, c)
		}
	}
	// They are still in the order of their versions.
	for i, c := range clear {
		c.mended = c.mendedBy(clear[i+1:])
	}
	slices.SortStableFunc(clear, func(a, b *change) int {
		return cmp.Or(cmp.Compare(one(b.stands()), one(a.stands())), cmp.Compare(b.Concern(), a.Concern()))
	})
	return clear, len(all)
}

// mendedBy returns the last of the later changes to the same metric and app, if that made a regression better.
func (c *change) mendedBy(later []*change) *change {
	var last *change
	for _, other := range later {
		if other.card == c.card && other.before != nil && sameApp(other.row, c.row) {
			last = other
		}
	}
	if c.Verdict != compare.Worse || last == nil || last.Verdict != compare.Better {
		return nil
	}
	return last
}

func (c *change) stands() bool { return c.Verdict == compare.Worse && c.mended == nil }

func sameApp(a, b *cardRow) bool { return a.group.pairs != nil && a.group.Context == b.group.Context }

// versionBefore passes over a version that barely ran, unless there is no other.
func versionBefore(earlier []*cardRow, row *cardRow) (before *cardRow) {
	for _, other := range slices.Backward(earlier) {
		if sameApp(other, row) && other.Scored >= enoughToFollow {
			return other
		} else if sameApp(other, row) && other.Scored > 0 {
			before = cmp.Or(before, other)
		}
	}
	return before
}

func (b *board) test(c *change, filters *traffic, among int) {
	of := filters.Chosen.With(c.row.group.pairs...)
	if !of.Custom() && of.Range != "all" {
		// A link keeps to the same traffic when the range moves on.
		of.Range, of.From = "", filters.From.UTC().Format(time.RFC3339)
	}
	if of.Range == "all" {
		of.Range = ""
	}
	if c.card.Name != c.card.Metric {
		of.Name = c.card.Name
	}
	if c.card.Versions > 1 {
		of.MetricVersion = c.card.Version
	}
	base, candidate := &c.row.halves[0], &c.row.halves[1]
	middle := time.Unix(b.middle, 0).UTC().Format(time.RFC3339)
	if c.sides = [2]filter.Filter{of.With("to=" + middle), of.With("from=" + middle)}; c.before != nil {
		base, candidate, c.sides = &c.before.sums, &c.row.sums, [2]filter.Filter{of.With(c.before.group.pairs...), of}
	}
	c.Row = compare.Test(base.tally.Side(), candidate.tally.Side(), c.card.Direction, compare.WholeAlpha/float64(among))
	c.Trend, c.URL = string(c.Verdict), compare.Request{Metric: c.card.Metric, Base: c.sides[0], Candidate: c.sides[1]}.Path()
}

// leadOf explains the gravest change that is one of quality. It returns nil if nothing could be compared.
func (b *board) leadOf(t *rollup.Traffic, filters *traffic) *lead {
	clear, tested := b.findChanges(filters)
	if tested == 0 {
		return nil
	}
	l := &lead{Sentence: "No metric has changed by more than noise.", Trend: string(compare.Unclear), URL: "/compare"}
	var leader *change
	for _, c := range clear[:min(len(clear), mostExamined)] {
		found := compare.Samples(b.sample(t, c, 0), b.sample(t, c, 1), compare.Options{Among: tested, Segments: 1})
		found.Names = b.names
		if found.Cause() == compare.ByMix {
			if c.Trend = compare.ByMix; leader != nil {
				continue
			}
		}
		where, before := "in "+c.row.group.Context+" since "+time.Unix(b.middle, 0).In(filters.zone).Format("2 Jan 15:04 MST"), "before"
		if c.before != nil {
			where, before = "in "+c.row.group.Context+" "+c.row.group.Name, "in "+c.before.group.Name
		}
		leader, l.Sentence, l.Trend, l.URL = c, found.Sentence(where, before), c.Trend, c.URL
		if c.mended != nil {
			l.Sentence += " It got better again in " + c.mended.row.group.Name + "."
		}
		l.ConversationsURL = found.ConversationsURL(append(found.Segments, found.Whole)[0], c.sides[1])
		if c.Trend != compare.ByMix {
			break
		}
	}
	l.Others = slices.DeleteFunc(clear, func(c *change) bool { return c == leader })
	l.Others = l.Others[:min(len(l.Others), mostLines)]
	return l
}

// sample returns one side of a change.
func (b *board) sample(t *rollup.Traffic, c *change, side int) *compare.Sample {
	chooses := t.Chooser(c.sides[side].Pairs())
	return compare.SampleOf(t, int32(slices.Index(t.Measures, c.card.Measure)), func(s *rollup.Subject) bool {
		return chooses(s.Pairs) && (c.before != nil || one(s.At >= b.middle) == int64(side))
	})
}
