// Package learn trains the model of a learned metric, from files or from what
// is stored, and keeps the models that are in use. Training is deterministic:
// the same examples give the same model, in any order.
package learn

import (
	"cmp"
	"context"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// Target is what is to be learned.
type Target struct {
	model.Source
	Scope     conversation.Scope
	Direction conversation.Direction
	// Threshold is the worst value that counts as good. By default it is the middle of the range.
	Threshold *float64
	// Range, if set, has the ends of the label's scale.
	Range *[2]float64
}

// NewTarget returns a target as the config has it. Its scope may still be open.
func NewTarget(wish model.Wish, declared labels.Declared, suite []metrics.Metric) Target {
	t := Target{Source: wish.Source, Scope: wish.Scope}
	for _, metric := range suite {
		if other := WishOf(metric); other != nil && other.Source == t.Source {
			t.Scope = cmp.Or(t.Scope, other.Scope)
		}
	}
	if d, ok := declared.Labels[t.Label]; ok {
		t.Direction, t.Threshold = d.Direction, d.Threshold
		if lowest, highest := d.Bounds(); d.Kind() == labels.Scale {
			t.Range = &[2]float64{float64(lowest), float64(highest)}
		}
	}
	return t
}

// isRival is false of the source itself, and of what has been learned from it already.
func isRival(name string, source model.Source, suite []metrics.Metric) bool {
	return name != source.Metric && !slices.ContainsFunc(suite, func(m metrics.Metric) bool {
		wish := WishOf(m)
		return m.Info().Name == name && wish != nil && wish.Source == source
	})
}

// Example is a subject with its label.
type Example struct {
	conversation.Batch
	// UserID stands in where the turns have none.
	UserID string
	Label  float64
	// Chance is that of being labelled, and 0 if it is not known.
	Chance float64
	// Rivals are the scores of existing metrics, by name, turned so that higher is better.
	Rivals map[string]float64
}

// Set gathers examples. It keeps their features and not their text.
type Set struct {
	Target
	// InUse, if set before the first Add, is the model to beat.
	InUse *model.Model

	learner model.Learner
	// heuristics are rivals that the learner runs anyway.
	heuristics map[model.Heuristic]metrics.Info
	// skipped counts the subjects that were not added, and unreadable those that were in vain.
	skipped, unreadable int

	reading  errgroup.Group
	adding   sync.Mutex
	examples []*example
}

type example struct {
	fingerprint uint64
	// user and conversation are hashes, and 0 for none. Examples that share either are one group.
	user, conversation int64
	group, fold        int

	label, chance float64
	// target is the label from 0 to 1, and weight what the example counts for.
	target, weight float64
	rivals         map[string]float64
	inUse          float64

	features []model.Feature
	scales   [model.Parts]float64
	measures []float64
}

// NewSet returns a set without examples. The suite, which may be nil, gives names to the heuristics.
func NewSet(target Target, suite []metrics.Metric) (*Set, error) {
	target.Scope = cmp.Or(target.Scope, conversation.ScopeConversation)
	reader, err := metrics.New(map[string]any{"type": "learned", "label": target.Name(), "scope": target.Scope}, metrics.Env{})
	if err != nil {
		return nil, err
	}
	s := &Set{Target: target, learner: reader.(model.Learner), heuristics: map[model.Heuristic]metrics.Info{}}
	s.reading.SetLimit(runtime.GOMAXPROCS(0))
	for _, spec := range metrics.Default(false) {
		m, err := metrics.New(spec, metrics.Env{})
		if err != nil {
			return nil, err
		}
		info := m.Info()
		info.Name += " (heuristic)"
		if i := slices.IndexFunc(suite, func(own metrics.Metric) bool { return heuristicOf(own) == heuristicOf(m) }); i >= 0 {
			info.Name = suite[i].Info().Name
		}
		if info.Name != target.Metric {
			s.heuristics[heuristicOf(m)] = info
		}
	}
	return s, nil
}

func heuristicOf(m metrics.Metric) model.Heuristic {
	return model.Heuristic{Type: m.Info().Type, Version: m.Info().Version}
}

// Add takes an example, unless a learned metric would skip it. It reads it in the background.
func (s *Set) Add(ctx context.Context, given Example) {
	s.reading.Go(func() error {
		e := s.read(ctx, given)
		s.adding.Lock()
		defer s.adding.Unlock()
		if e == nil {
			s.unreadable++
		} else {
			s.examples = append(s.examples, e)
		}
		return nil
	})
}

func (s *Set) read(ctx context.Context, given Example) *example {
	in, ok := s.learner.Input(ctx, given.Batch)
	if !ok {
		return nil
	}
	rivals := map[string]float64{}
	maps.Copy(rivals, given.Rivals)
	for i, h := range in.Heuristics {
		if info, ok := s.heuristics[h]; ok && !math.IsNaN(in.Scores[i]) {
			rivals[info.Name] = rival(in.Scores[i], info.Direction)
		}
	}
	e := &example{
		fingerprint: in.Fingerprint, label: given.Label, chance: given.Chance, rivals: rivals,
		features: in.Features(), measures: append(in.Shape(), in.Scores...),
	}
	if given.ConversationID != "" {
		e.conversation = ids.Hash("conversation", given.ConversationID)
	}
	for _, turn := range given.Turns {
		given.UserID = cmp.Or(given.UserID, turn.UserID)
	}
	if given.UserID != "" {
		e.user = ids.Hash("user", given.UserID)
	}
	if s.InUse != nil {
		e.inUse = s.InUse.Predict(in).Score
	}
	return e
}

func byFingerprint(a, b *example) int {
	return cmp.Or(cmp.Compare(a.fingerprint, b.fingerprint), cmp.Compare(a.label, b.label), cmp.Compare(a.chance, b.chance))
}

// rival turns a score so that higher is better. One without a direction counts as it is.
func rival(score float64, direction conversation.Direction) float64 {
	if direction == conversation.LowerIsBetter {
		return -score
	}
	return score
}
