package app

import (
	"context"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/running"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// warnOfOutdatedScores tells of an upgrade or a change of the config that has left the alert rules without a past.
func (p *Pipeline) warnOfOutdatedScores(ctx context.Context) {
	// With a stored model, the version differs by project.
	suite := slices.DeleteFunc(running.Describe(p.Config, p.Suite), func(described running.Metric) bool {
		return slices.ContainsFunc(p.Suite.Metrics, func(m metrics.Metric) bool { return m.Info().Name == described.Name && learn.WishOf(m) != nil })
	})
	switch names, err := suite.Outdated(ctx, inner.Of(p.Store)); {
	case err != nil && ctx.Err() == nil:
		p.Logger.Warn("could not tell whether the stored scores need a backfill", "error", err)
	case len(names) > 0:
		p.Logger.Warn("these metrics have changed, so compare and the alert rules cannot hold new scores against the stored ones: "+
			"run collector-evaluator backfill with this config", "metrics", names)
	}
}
