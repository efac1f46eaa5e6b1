// Package backfill scores stored turns and batches with the metrics that they lack.
package backfill

import (
	"context"
	"slices"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Backfill is one run of some metrics over stored subjects. It keeps no place
// of its own: what is scored or queued is passed over, so any later run resumes it.
type Backfill struct {
	// Run is not zero, and no other backfill has it.
	Run int64
	// Tallies name the metrics to run, and count what became of each.
	Tallies []Tally
	// DryRun stores nothing, and estimates what the jobs would ask of judges.
	DryRun bool
	// Unsampled evaluates whatever the sampling. The subjects were picked by hand,
	// so their results get a probability of 0 and stay out of the rates.
	Unsampled bool
}

// Tally counts the subjects of one metric.
type Tally struct {
	Metric metrics.Metric
	// UpToDate had a result or a job of this version already.
	UpToDate int
	// Skipped were left out by a filter, a sample or an abort.
	Skipped int
	// Evaluations were computed or queued.
	Evaluations int

	// Judged are the evaluations that would call a judge, at this Cost. Only a dry run counts them.
	Judged int
	Cost   metrics.Cost
}

// Page scores subjects of one scope, and returns how many jobs it queued.
// After an error the tallies are of no use.
func Page(ctx context.Context, tx *storage.Tx, scorer *score.Scorer, b *Backfill, scope conversation.Scope, listed []storage.Listed) (jobs int, err error) {
	if !b.DryRun {
		if err := tx.LockListed(ctx, scope, listed); err != nil {
			return 0, err
		}
	}
	p := page{Backfill: b, tx: tx, scores: scorer.Begin(tx), wanted: map[storage.Asked]*Tally{}}
	if p.outcomes, err = tx.Standings(ctx, listed); err != nil {
		return 0, err
	}
	if err := p.score(ctx, scope, listed); err != nil || b.DryRun {
		return 0, err
	}
	if err := tx.Reinstate(ctx, p.reinstated); err != nil {
		return 0, err
	}
	if err := p.reweigh(ctx, scope, listed); err != nil {
		return 0, err
	}
	return len(p.scores.Queued), p.scores.Store(ctx)
}

type page struct {
	*Backfill
	tx       *storage.Tx
	scores   *score.Round
	outcomes map[storage.Asked]storage.Standing
	wanted   map[storage.Asked]*Tally
	// reinstated were superseded by another version, which has since left the config.
	reinstated []storage.Standing
	regradable map[storage.Asked]metrics.Metric
}

func askedOf(subject record.SubjectRef, info metrics.Info) storage.Asked {
	return storage.Asked{Subject: subject, Metric: info.Name, Version: info.Version}
}

func requested(r record.Request) storage.Asked {
	return storage.Asked{Subject: r.Subject, Metric: r.Metric, Version: r.Version}
}

func (p *page) score(ctx context.Context, scope conversation.Scope, listed []storage.Listed) (err error) {
	var refs []record.SubjectRef
	turns := map[string]int{}
	for _, l := range listed {
		if p.choose(scope, l.SubjectRef) {
			refs, turns[l.ID] = append(refs, l.SubjectRef), l.Turns
		}
	}
	if p.regradable, err = p.findRegradable(ctx); err != nil {
		return err
	}
	p.scores.Run, p.scores.Unsampled = p.Run, p.Unsampled
	p.scores.Wants = func(s *record.Subject, info metrics.Info) bool { return p.wanted[askedOf(s.SubjectRef, info)] != nil }
	return p.tx.EachSubject(ctx, scope, refs, func(subject record.Subject) error {
		// A batch that has lost turns to retention is no longer the conversation that took place.
		if !subject.Superseded && len(subject.Batch.Turns) == turns[subject.ID] {
			p.add(ctx, subject)
		}
		return nil
	})
}

// choose notes the metrics that a subject lacks, and says whether there are any.
func (p *page) choose(scope conversation.Scope, subject record.SubjectRef) (lacks bool) {
	for i := range p.Tallies {
		tally := &p.Tallies[i]
		info := tally.Metric.Info()
		if info.Scope != scope {
			continue
		}
		asked := askedOf(subject, info)
		outcome := p.outcomes[asked]
		if !outcome.Queued && !outcome.Evaluated {
			p.wanted[asked], lacks = tally, true
			continue
		}
		tally.UpToDate++
		if outcome.Evaluated && !outcome.Current {
			p.reinstated = append(p.reinstated, outcome)
		}
	}
	return lacks
}

func (p *page) add(ctx context.Context, subject record.Subject) {
	s := p.scores
	computed, queued := len(s.Evaluations), len(s.Queued)
	s.Add(ctx, subject)

	fresh := slices.DeleteFunc(s.Evaluations[computed:], func(e record.Evaluation) bool {
		asked := requested(e.Request)
		if e.Span != (conversation.SpanRef{}) || e.Results[0].Status != conversation.StatusSkipped {
			p.wanted[asked].Evaluations++
			return false
		}
		p.wanted[asked].Skipped++
		// The same skip again would only lengthen the history.
		before := p.outcomes[asked]
		return before.Current && before.Skipped == e.Results[0].Reason && before.Probability == e.Probability
	})
	s.Evaluations = s.Evaluations[:computed+len(fresh)]

	var judged []*Tally
	left := slices.DeleteFunc(s.Queued[queued:], func(job river.InsertManyParams) bool {
		request := job.Args.(score.Job).Request
		tally, regrading := p.wanted[requested(request)], p.regradable[requested(request)]
		if tally.Evaluations++; regrading == nil {
			judged = append(judged, tally)
			return false
		}
		evaluation, _ := score.Evaluate(ctx, regrading, request, &subject) // It waits on nothing.
		s.Evaluations = append(s.Evaluations, evaluation)
		return true
	})
	s.Queued = s.Queued[:queued+len(left)]
	if !p.DryRun {
		return
	}
	for i, cost := range metrics.EstimateBundle(db.Column(judged, func(t **Tally) metrics.Metric { return (*t).Metric }), subject.Batch) {
		if tally := judged[i]; cost.PromptTokens > 0 {
			tally.Judged++
			tally.Cost.Calls += cost.Calls
			tally.Cost.PromptTokens += cost.PromptTokens
		}
	}
}
