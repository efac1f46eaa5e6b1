package metrics

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type learnedParams struct {
	Label      string                 `json:"label" doc:"the label whose stored model it uses"`
	FromMetric string                 `json:"from_metric" doc:"the metric whose stored model it uses"`
	File       string                 `json:"file" version:"-" doc:"a model that train --out wrote"`
	Scope      conversation.Scope     `json:"scope" oneof:"conversation,turn" doc:"what one result covers; by default, what the model learned from"`
	Direction  conversation.Direction `json:"direction" oneof:"higher_is_better,lower_is_better" doc:"which end of the score is good; by default, as for what it learned from"`
	Retrain    string                 `json:"retrain" version:"-" doc:"how often a server trains the stored model again, such as 24h"`
}

func init() {
	define(definition[learnedParams]{
		Type: "learned", Summary: "What your labels or your judge would say, by a model that train fits to them.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Algorithm: 1, Unanswered: true,
		Build: buildLearned,
	})
}

func buildLearned(p learnedParams, s *setup) (scorer, error) {
	if len(where([]string{p.Label, p.FromMetric, p.File}, func(given string) bool { return given != "" })) != 1 {
		return nil, paramErrorf("label", "give exactly one of label, from_metric and file")
	}
	wish := model.Wish{Source: model.Source{Label: p.Label, Metric: p.FromMetric}, Scope: p.Scope}
	if p.Retrain != "" {
		var err error
		if wish.Retrain, err = time.ParseDuration(p.Retrain); err != nil || wish.Retrain < time.Second || p.File != "" {
			return nil, paramErrorf("retrain", "must be a time of at least 1s, such as 24h, and needs label or from_metric")
		}
	}
	s.Scope, s.Direction = cmp.Or(p.Scope, s.Scope), cmp.Or(p.Direction, s.Direction)
	m := s.model
	if p.File == "" {
		s.wish = &wish
	} else {
		var err error
		if m, err = model.Load(p.File); err != nil {
			return nil, &ParamError{"file", err}
		}
	}
	switch {
	case m == nil:
		return local(func(subject) conversation.Result {
			return skipped("no model is in use: run train " + wish.Flag() + ". A stored model needs its database; without one, name a file")
		}), nil
	case cmp.Or(p.Scope, m.Scope) != m.Scope:
		return nil, paramErrorf("scope", "the model learned from %ss, and cannot score a %s", m.Scope, p.Scope)
	}
	s.Scope, s.Direction, s.Threshold = m.Scope, cmp.Or(p.Direction, m.Direction), cmp.Or(s.givenThreshold, &m.Threshold)
	measures := measuresOf(m)
	s.dependsOn(m.ID(), fmt.Sprint(len(measures)))
	return func(ctx context.Context, sub subject) ([]conversation.Result, error) {
		r := predicted(m, m.Predict(readInput(ctx, sub, measures)), sub, s.Direction)
		if len(measures) < len(m.Heuristics) {
			note(&r, "without_heuristics", true)
		}
		return []conversation.Result{r}, ctx.Err()
	}, nil
}

// Wish says which stored model the metric uses, if it uses one.
func (m *built) Wish() *model.Wish { return m.wish }

// With returns the metric as it is with a stored model.
func (m *built) With(stored *model.Model) (Metric, error) {
	return build(m.spec, Env{}, stored)
}

// Input implements model.Learner.
func (m *built) Input(ctx context.Context, b conversation.Batch) (model.Input, bool) {
	sub, skip := m.admit(b)
	if skip != nil {
		return model.Input{}, false
	}
	return readInput(ctx, sub, heuristicsAt(m.Scope)), true
}

// Heuristics implements model.Learner.
func (m *built) Heuristics() []model.Heuristic { return each(heuristicsAt(m.Scope), heuristicOf) }

func heuristicsAt(scope conversation.Scope) []Metric {
	return where(heuristics(), func(h Metric) bool { return scope == conversation.ScopeConversation || h.Info().Scope == scope })
}

// heuristics are those of the default suite, whose scores a new model weighs.
var heuristics = sync.OnceValue(func() []Metric {
	return each(Default(false), func(spec map[string]any) Metric {
		m, err := New(spec, Env{})
		if err != nil {
			panic(err)
		}
		return m
	})
})

// measuresOf returns the heuristics that a model weighs, or none if this release has changed any.
func measuresOf(m *model.Model) (measures []Metric) {
	for _, wanted := range m.Heuristics {
		i := slices.IndexFunc(heuristics(), func(h Metric) bool { return heuristicOf(h) == wanted })
		if i < 0 {
			return nil
		}
		measures = append(measures, heuristics()[i])
	}
	return measures
}

func heuristicOf(m Metric) model.Heuristic {
	return model.Heuristic{Type: m.Info().Type, Version: m.Info().Version}
}

func readInput(ctx context.Context, sub subject, measures []Metric) model.Input {
	return model.Input{
		Text:       model.Read(sub.Batch.ConversationID, each(sub.Turns, func(t transcript.Turn) *conversation.Turn { return t.Turn })),
		Heuristics: each(measures, heuristicOf),
		Scores:     each(measures, func(m Metric) float64 { return meanScore(ctx, m, sub.Batch) }),
	}
}

// meanScore is a metric's score, or its mean over the turns. It is NaN if there is none.
func meanScore(ctx context.Context, m Metric, b conversation.Batch) float64 {
	size, sum, count := len(b.Turns), 0.0, 0.0
	if m.Info().Scope == conversation.ScopeTurn {
		size = 1
	}
	for turns := range slices.Chunk(b.Turns, size) {
		b.Turns = turns
		if results, err := m.Evaluate(ctx, b); err == nil && results[0].Score != nil {
			sum, count = sum+*results[0].Score, count+1
		}
	}
	return sum / count
}

func predicted(m *model.Model, p model.Prediction, sub subject, direction conversation.Direction) conversation.Result {
	short := func(x float64) float64 { return math.Round(x*1000) / 1000 }
	details := map[string]any{"model": m.ID(), "doubt": short(p.Doubt()), "known_share": short(p.Known), "unfamiliar": p.Unfamiliar}
	reason := fmt.Sprintf("Expects %s to be about %.3g.", m.Name(), m.Low*(1-p.Score)+m.High*p.Score)
	if m.YesNo {
		reason = fmt.Sprintf("The chance that %s is %v is %.0f%%.", m.Name(), m.High, 100*max(0.01, min(p.Score, 0.99)))
	}
	if p.Unfamiliar {
		reason = "Unlike the training data, so do not rely on this. " + reason
	}
	if p.HeldOut {
		details["held_out"] = true
	}
	var verdicts []Verdict
	for _, way := range []string{"Raised", "Lowered"} {
		var quotes []string
		for _, q := range p.Quotes {
			if raised := q.Weight > 0; raised == (way == "Raised") {
				v := offence(sub.Turns[q.Turn], strings.ToLower(way), fmt.Sprintf("%+.2f to the log odds", q.Weight), q.Text)
				v.Passed = raised != (direction == conversation.LowerIsBetter)
				verdicts, quotes = append(verdicts, v), append(quotes, `"`+v.Quote+`"`)
			}
		}
		if quotes != nil {
			reason += " " + way + " by " + strings.Join(quotes, ", ") + "."
		}
	}
	if verdicts != nil {
		details["verdicts"] = verdicts
	}
	// Six digits are the same on every kind of processor.
	return scored(math.Round(p.Score*1e6)/1e6, reason, details)
}
