// Package model is a trained model: what it reads of a conversation, what it
// predicts, and its file. Package learn trains one.
//
// Users keep models for years, so how a text becomes features must never change
// within a format. A model in testdata holds that in place.
package model

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Source is what a model learns to predict: a label, or a metric's score. One field is set.
type Source struct {
	Label  string `json:"label,omitempty"`
	Metric string `json:"from_metric,omitempty"`
}

// Name is the label's or the metric's.
func (s Source) Name() string { return s.Label + s.Metric }

// Flag is how train is told of the source.
func (s Source) Flag() string {
	if s.Metric != "" {
		return "--from-metric " + s.Metric
	}
	return "--label " + s.Label
}

// Wish is what a learned metric asks of the stored models.
type Wish struct {
	Source
	// Scope, if empty, takes a model of either.
	Scope conversation.Scope
	// Retrain, if not zero, is how often to train it again.
	Retrain time.Duration
}

// Model is a regularised logistic model. It holds hashes of words, and no text.
// Get one from Decode or New, and do not change it.
type Model struct {
	Format int `json:"format"`
	Source
	Scope     conversation.Scope     `json:"scope"`
	Direction conversation.Direction `json:"direction"`
	// Low and High are the labels that the scores 0 and 1 stand for. Threshold is a score.
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	Threshold float64 `json:"threshold"`
	// YesNo says that it learned from two values, so that a score is the probability of High.
	YesNo bool `json:"yes_no"`

	// Keys are those of the features that it knows, and Rarity their inverse document frequencies.
	Keys          []uint32  `json:"keys"`
	Rarity        []float32 `json:"rarity"`
	UnknownRarity float32   `json:"unknown_rarity"`
	// Familiar is the least share of known features in a text that is like the training data.
	Familiar float64 `json:"familiar"`

	// Full also weighs the scores of Heuristics, and means nothing with other versions
	// of them. Plain was fitted and calibrated without them, for a release that has others.
	Heuristics []Heuristic `json:"heuristics"`
	Full       Fit         `json:"full"`
	Plain      Fit         `json:"plain"`
	// Examples are the fingerprints of what it learned from, in rising order.
	Examples []uint64 `json:"examples"`

	id    string
	slots map[uint32]int32
}

// Heuristic names a metric whose score is a measure.
type Heuristic struct {
	Type    string `json:"type"`
	Version string `json:"version"`
}

// Fit is one set of weights, which give calibrated log odds.
type Fit struct {
	Bias  float64   `json:"bias"`
	Words []float32 `json:"words"`
	// Measures are a text's Shape, and then any heuristics.
	Measures []Measure `json:"measures"`
	// HeldOut has each example's score from the fold that left it out.
	HeldOut []float32 `json:"held_out"`
}

// Measure weighs a number that is not a word count.
type Measure struct {
	Mean   float64 `json:"mean"`
	Spread float64 `json:"spread"`
	Weight float64 `json:"weight"`
}

// Standard returns how many spreads a value is from the mean. NaN, for a skipped heuristic, says nothing.
func (m Measure) Standard(value float64) float64 {
	const furthest = 4
	if math.IsNaN(value) {
		return 0
	}
	return max(-furthest, min(furthest, (value-m.Mean)/m.Spread))
}

// Input is what a model is shown of a subject.
type Input struct {
	*Text
	// Scores are those of Heuristics, and NaN where one gave none.
	Heuristics []Heuristic
	Scores     []float64
}

// Learner is a learned metric. Training reads its examples through one, so that they are read as traffic will be.
type Learner interface {
	// Heuristics are those whose scores an Input has.
	Heuristics() []Heuristic
	// Input returns false for a subject that the metric skips.
	Input(context.Context, conversation.Batch) (Input, bool)
}

// Prediction is what a model makes of a subject.
type Prediction struct {
	Score float64
	// HeldOut says that the subject was an example, and so has the score of a fit that never saw it.
	HeldOut bool
	// Known is the share of its features that the model has seen.
	Known      float64
	Unfamiliar bool
	// Quotes are the words that weighed most, the heaviest first.
	Quotes []Quote
}

// Doubt is 0 for a sure prediction, and 1 for a toss-up or an unfamiliar text.
func (p Prediction) Doubt() float64 {
	if p.Unfamiliar {
		return 1
	}
	return 1 - math.Abs(2*p.Score-1)
}

// Predict scores a subject.
func (m *Model) Predict(in Input) Prediction {
	fit, measures := &m.Plain, in.Shape()
	if slices.Equal(in.Heuristics, m.Heuristics) {
		fit, measures = &m.Full, append(measures, in.Scores...)
	}
	var (
		lengths       Lengths
		spoken, known float64
		// byWord spreads each feature's weight over its words. A part's scale is known only at the end.
		byWord = make([][Parts]float32, len(in.words))
		sums   [Parts]float64
	)
	in.each(func(f Feature, from, to int) {
		slot, ok := m.slots[f.Key()]
		if f.Spoken() {
			spoken++
		}
		if !ok {
			lengths.Add(f, m.UnknownRarity)
			return
		}
		if f.Spoken() {
			known++
		}
		lengths.Add(f, m.Rarity[slot])
		weight := f.Count() * float64(m.Rarity[slot]) * float64(fit.Words[slot])
		sums[f.Part()] += weight
		for i := from; i < to; i++ {
			byWord[i][f.Part()] += float32(weight) / float32(to-from)
		}
	})
	odds, weights := fit.Bias, make([]float64, len(byWord))
	for p, scale := range lengths.Scales() {
		odds += scale * sums[p]
		for i := range weights {
			weights[i] += scale * float64(byWord[i][p])
		}
	}
	for i, measure := range fit.Measures {
		odds += measure.Weight * measure.Standard(measures[i])
	}

	p := Prediction{Score: Logistic(odds), Known: known / max(spoken, 1), Quotes: in.quotes(weights)}
	if i, found := slices.BinarySearch(m.Examples, in.Fingerprint); found {
		p.Score, p.HeldOut = float64(fit.HeldOut[i]), true
	}
	p.Unfamiliar = p.Known < m.Familiar
	return p
}

// Logistic turns log odds into a probability.
func Logistic(odds float64) float64 { return 1 / (1 + math.Exp(-odds)) }
