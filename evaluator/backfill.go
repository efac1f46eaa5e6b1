package evaluator

import (
	"context"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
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

// BackfillPage scores subjects of one scope in one transaction, and returns how
// many jobs it queued. After an error the tallies are of no use.
func (e *Evaluator) BackfillPage(ctx context.Context, b *Backfill, scope conversation.Scope, listed []storage.Listed) (jobs int, err error) {
	err = e.write(ctx, func(tx *storage.Tx) (err error) {
		if !b.DryRun {
			if err := tx.LockListed(ctx, scope, listed); err != nil {
				return err
			}
		}
		page := backfillPage{Backfill: b, scores: e.newScoring(tx), wanted: map[storage.Asked]*Tally{}}
		if page.standings, err = tx.Standings(ctx, listed); err != nil {
			return err
		}
		if err := page.score(ctx, scope, listed); err != nil || b.DryRun {
			return err
		}
		if err := tx.Reinstate(ctx, page.reinstated); err != nil {
			return err
		}
		if err := page.reweigh(ctx, scope, listed); err != nil {
			return err
		}
		jobs = len(page.scores.deferred)
		return page.scores.store(ctx)
	})
	return jobs, err
}

type backfillPage struct {
	*Backfill
	scores    *scoring
	standings map[storage.Asked]storage.Standing
	wanted    map[storage.Asked]*Tally
	// reinstated were superseded by another version, which has since left the config.
	reinstated []storage.Standing
}

func askedOf(subject record.SubjectRef, info metrics.Info) storage.Asked {
	return storage.Asked{Subject: subject, Metric: info.Name, Version: info.Version}
}

func requested(r record.Request) storage.Asked {
	return storage.Asked{Subject: r.Subject, Metric: r.Metric, Version: r.Version}
}

func (p *backfillPage) score(ctx context.Context, scope conversation.Scope, listed []storage.Listed) error {
	var refs []record.SubjectRef
	turns := map[string]int{}
	for _, l := range listed {
		if p.choose(scope, l.SubjectRef) {
			refs, turns[l.ID] = append(refs, l.SubjectRef), l.Turns
		}
	}
	p.scores.run = p.Run
	p.scores.wants = func(s *record.Subject, info metrics.Info) bool { return p.wanted[askedOf(s.SubjectRef, info)] != nil }
	return p.scores.tx.EachSubject(ctx, scope, refs, func(subject record.Subject) error {
		// A batch that has lost turns to retention is no longer the conversation that took place.
		if !subject.Superseded && len(subject.Batch.Turns) == turns[subject.ID] {
			p.add(ctx, subject)
		}
		return nil
	})
}

// choose notes the metrics that a subject lacks, and says whether there are any.
func (p *backfillPage) choose(scope conversation.Scope, subject record.SubjectRef) (lacks bool) {
	for i := range p.Tallies {
		tally := &p.Tallies[i]
		info := tally.Metric.Info()
		if info.Scope != scope {
			continue
		}
		asked := askedOf(subject, info)
		standing := p.standings[asked]
		if !standing.Queued && !standing.Evaluated {
			p.wanted[asked], lacks = tally, true
			continue
		}
		tally.UpToDate++
		if standing.Evaluated && !standing.Current {
			p.reinstated = append(p.reinstated, standing)
		}
	}
	return lacks
}

func (p *backfillPage) add(ctx context.Context, subject record.Subject) {
	s := p.scores
	computed, deferred := len(s.evaluations), len(s.deferred)
	s.add(ctx, subject)

	fresh := slices.DeleteFunc(s.evaluations[computed:], func(e record.Evaluation) bool {
		asked := requested(e.Request)
		if e.Span != (conversation.SpanRef{}) || e.Results[0].Status != conversation.StatusSkipped {
			p.wanted[asked].Evaluations++
			return false
		}
		p.wanted[asked].Skipped++
		// The same skip again would only lengthen the history.
		before := p.standings[asked]
		return before.Current && before.Skipped == e.Results[0].Reason && before.Probability == e.Probability
	})
	s.evaluations = s.evaluations[:computed+len(fresh)]

	for _, job := range s.deferred[deferred:] {
		tally := p.wanted[requested(job.Args.(evaluation).Request)]
		tally.Evaluations++
		if !p.DryRun {
			continue
		}
		if cost := metrics.Estimate(tally.Metric, subject.Batch); cost.Calls > 0 {
			tally.Judged++
			tally.Cost.Calls += cost.Calls
			tally.Cost.PromptTokens += cost.PromptTokens
		}
	}
}
