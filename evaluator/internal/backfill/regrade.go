package backfill

import (
	"context"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/reuse"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// findRegradable returns, for what is wanted and was paid for under another
// threshold, a metric that only grades those results.
func (p *page) findRegradable(ctx context.Context) (map[storage.Asked]metrics.Metric, error) {
	versions := map[string]string{}
	for _, tally := range p.Tallies {
		if info := tally.Metric.Info(); info.Remote {
			versions[info.Name] = info.Version
		}
	}
	today := func(a storage.Asked) storage.Asked { a.Version = versions[a.Metric]; return a }
	var earlier []storage.Standing
	for asked, standing := range p.outcomes {
		if standing.Evaluated && p.wanted[today(asked)] != nil {
			earlier = append(earlier, standing)
		}
	}
	// The current result is the last, and so is the one that counts.
	slices.SortFunc(earlier, func(a, b storage.Standing) int { return rank(a) - rank(b) })
	stored, err := reuse.Results(ctx, inner.Of(p.tx), db.Column(earlier, func(s *storage.Standing) reuse.Run {
		return reuse.Run{Subject: s.Subject, Metric: s.Metric, Version: s.Version, Run: s.Run}
	}))
	found := map[storage.Asked]metrics.Metric{}
	for i, results := range stored {
		asked := today(earlier[i].Asked)
		if metric := p.wanted[asked].Metric; len(results) > 0 && score.Regrades(metric, earlier[i].Version, results[0].Threshold) {
			found[asked] = score.Regrading(metric, results)
		}
	}
	return found, err
}

func rank(s storage.Standing) int {
	if s.Current {
		return 1
	}
	return 0
}
