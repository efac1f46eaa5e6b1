package agreement

import (
	"cmp"
	"errors"
	"fmt"
)

// Comparison sets two metrics side by side, over the subjects that both scored.
type Comparison struct {
	A Report `json:"a"`
	B Report `json:"b"`
	// Difference is B's agreement less A's. Both are computed on the same
	// resamples, so an interval that excludes 0 shows a real difference even
	// where their own intervals overlap.
	Difference *Estimate `json:"difference"`
	// Flips are the subjects that pass one metric and fail the other, by id.
	Flips []Flip `json:"flips"`
	// OnlyA and OnlyB count the pairs left out because the other metric lacks them.
	OnlyA int `json:"only_a"`
	OnlyB int `json:"only_b"`
}

// Flip is a subject on which two metrics' verdicts differ.
type Flip struct {
	A Pair `json:"a"`
	B Pair `json:"b"`
	// Improved says that B's verdict is the one that matches the label.
	Improved bool `json:"improved"`
}

// Compare measures two metrics against the same labels. Pairs are matched by
// id and label, so a subject may have several labels.
func Compare(a, b Series, o Options) (Comparison, error) {
	sharedA, sharedB := shared(a.Pairs, b.Pairs)
	if a.ofCategories() != b.ofCategories() {
		return Comparison{}, errors.New("categories cannot be compared with scores")
	} else if a.ofCategories() && len(sharedA) > 0 {
		c := compareCategories(sharedA, sharedB, o)
		c.OnlyA, c.OnlyB = len(a.Pairs)-len(sharedA), len(b.Pairs)-len(sharedB)
		return c, nil
	}
	first, err := newDataset(Series{a.Direction, sharedA}, o)
	if err != nil {
		return Comparison{}, fmt.Errorf("among those that both metrics scored: %w", err)
	}
	second, err := newDataset(Series{b.Direction, sharedB}, o)
	if err != nil {
		return Comparison{}, fmt.Errorf("among those that both metrics scored: %w", err)
	}
	ofA, ofB := first.overall(), second.overall()
	c := Comparison{
		A:          first.report(o),
		B:          second.report(o),
		Difference: bootstrap(func(w []float64) float64 { return ofB(w) - ofA(w) }, len(sharedA), o),
		Flips:      []Flip{},
		OnlyA:      len(a.Pairs) - len(sharedA),
		OnlyB:      len(b.Pairs) - len(sharedB),
	}
	for i, p := range first.pairs {
		if q := second.pairs[i]; p.Passed != nil && q.Passed != nil && *p.Passed != *q.Passed {
			c.Flips = append(c.Flips, Flip{A: p, B: q, Improved: *q.Passed == second.labelledGood(i)})
		}
	}
	return c, nil
}

func shared(a, b []Pair) (sharedA, sharedB []Pair) {
	a, b = sortedByID(a), sortedByID(b)
	for len(a) > 0 && len(b) > 0 {
		order := cmp.Or(cmp.Compare(a[0].ID, b[0].ID), cmp.Compare(a[0].Label, b[0].Label))
		if order == 0 {
			sharedA, sharedB = append(sharedA, a[0]), append(sharedB, b[0])
		}
		if order <= 0 {
			a = a[1:]
		}
		if order >= 0 {
			b = b[1:]
		}
	}
	return sharedA, sharedB
}
