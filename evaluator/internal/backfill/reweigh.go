package backfill

import (
	"context"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// reweigh raises the probability of stored scores to what today's rule gives.
// Once a backfill has widened a sample, a score from the narrower one would
// otherwise still stand for subjects that now have scores of their own.
func (p *page) reweigh(ctx context.Context, scope conversation.Scope, listed []storage.Listed) error {
	s := p.scores
	sampled, err := p.tx.Sampled(ctx, listed)
	if len(sampled) == 0 || p.Unsampled || err != nil {
		return err
	}
	var refs []record.SubjectRef
	for _, l := range listed {
		if slices.ContainsFunc(p.Tallies, func(t Tally) bool { return sampled[askedOf(l.SubjectRef, t.Metric.Info())] }) {
			refs = append(refs, l.SubjectRef)
		}
	}
	probabilities := map[storage.Asked]float64{}
	err = p.tx.EachSubject(ctx, scope, refs, func(subject record.Subject) error {
		known := score.Computed{}
		for _, tally := range p.Tallies {
			asked := askedOf(subject.SubjectRef, tally.Metric.Info())
			switch rule := s.Rules[asked.Metric]; {
			case !sampled[asked]:
			case rule == nil:
				probabilities[asked] = 1
			default:
				// A rule that fails chooses nothing.
				if decision, _ := s.Decide(ctx, rule, &subject, known); decision.Chosen {
					probabilities[asked] = decision.Probability
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.tx.RaiseProbabilities(ctx, probabilities)
}
