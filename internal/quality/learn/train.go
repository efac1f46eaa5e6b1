package learn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
)

const (
	// With fewer, cross-validation cannot tell a model from chance.
	leastExamples = 30
	// leastUnusual is how many labels must differ from the commonest.
	leastUnusual = 5
	// mostWeight is the most that an example counts for, in mean examples, so that no one label decides the model.
	mostWeight = 20
)

// TooFewError says that more labels are needed.
type TooFewError struct{ reason string }

func (e *TooFewError) Error() string { return "too few labels: " + e.reason }

// Train fits a model and cross-validates it. It uses the set up.
func (s *Set) Train(ctx context.Context) (*model.Model, *Report, error) {
	_ = s.reading.Wait() // None fails.
	s.skipped += s.unreadable
	slices.SortFunc(s.examples, byFingerprint)
	if err := s.enough(); err != nil {
		return nil, nil, err
	}
	r := &Report{Source: s.Source, Scope: s.Scope, Examples: len(s.examples), Skipped: s.skipped}
	// One id for all, such as "anonymous", names no user.
	if r.Groups = group(s.examples, true); r.Groups < fewFolds {
		r.Groups, r.UsersSplit = group(s.examples, false), true
	}
	if r.Groups < fewFolds {
		return nil, nil, &TooFewError{fmt.Sprintf("they are all of %d conversations, so label %d more conversations", r.Groups, fewFolds-r.Groups)}
	}

	m := model.Model{Source: s.Source, Scope: s.Scope, Direction: cmp.Or(s.Direction, conversation.HigherIsBetter), Heuristics: s.learner.Heuristics()}
	s.scale(&m)
	weigh(s.examples)
	r.Folds = deal(s.examples, r.Groups)
	index(&m, s.examples)
	var err error
	if m.Full, m.Plain, err = newProblem(s.examples, m.Rarity).crossFit(ctx, r.Folds); err != nil {
		return nil, nil, err
	}
	for _, e := range s.examples {
		m.Examples, e.features = append(m.Examples, e.fingerprint), nil
	}
	trained, err := model.New(m)
	if err != nil {
		return nil, nil, err
	}
	return trained, r, r.measure(s, trained)
}

func (s *Set) enough() error {
	counts, usual := map[float64]int{}, 0.0
	for _, e := range s.examples {
		if counts[e.label]++; counts[e.label] > counts[usual] {
			usual = e.label
		}
	}
	n, unusual := len(s.examples), len(s.examples)-counts[usual]
	reason := fmt.Sprintf("%s has %d usable at %s scope", s.Name(), n, s.Scope)
	if s.skipped > 0 {
		reason += fmt.Sprintf(" (%d more have no text to read)", s.skipped)
	}
	switch lacking := leastUnusual - unusual; {
	case n+max(lacking, 0) < leastExamples || lacking <= 0 && n < leastExamples:
		reason += fmt.Sprintf(", and training needs %d more", leastExamples-n)
		if n > 0 && lacking > 0 {
			reason += fmt.Sprintf(", %d of them with another value than %v", lacking, usual)
		}
	case lacking > 0:
		reason += fmt.Sprintf(", of which %d are %v, and training needs %d more with another value", counts[usual], usual, lacking)
	default:
		return nil
	}
	if n > 0 && unusual < leastUnusual && s.Label != "" {
		reason += ". If bad conversations are rare, a review queue that chooses the worst first finds them"
	}
	return &TooFewError{reason}
}

// scale maps the labels to 0..1. Those that are within it already stay as they are.
func (s *Set) scale(m *model.Model) {
	m.Low, m.High = math.Inf(1), math.Inf(-1)
	for _, e := range s.examples {
		m.Low, m.High = min(m.Low, e.label), max(m.High, e.label)
	}
	middle := m.Low/2 + m.High/2
	if s.Range != nil {
		m.Low, m.High = min(m.Low, s.Range[0]), max(m.High, s.Range[1])
	} else if m.Low >= 0 && m.High <= 1 {
		m.Low, m.High = 0, 1
	}
	// In halves, since the range itself may be too large for a number.
	score := func(label float64) float64 { return (label/2 - m.Low/2) / (m.High/2 - m.Low/2) }
	for _, e := range s.examples {
		e.target = score(e.label)
	}
	m.YesNo = !slices.ContainsFunc(s.examples, func(e *example) bool { return e.target != 0 && e.target != 1 })
	if m.Threshold = 0.5; !m.YesNo {
		m.Threshold = max(0, min(1, score(*cmp.Or(s.Threshold, &middle))))
	}
}

// weigh makes each example stand for those like it that were not chosen, with a
// mean weight of 1. One whose chance is not known counts as an average one.
func weigh(examples []*example) {
	var known []float64
	for _, e := range examples {
		if e.chance > 0 {
			known = append(known, 1/e.chance)
		}
	}
	mean := stat.Mean(known, nil)
	for _, e := range examples {
		if e.weight = 1; e.chance > 0 {
			e.weight = min(1/e.chance/mean, mostWeight)
		}
	}
}
