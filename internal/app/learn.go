package app

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn"
)

// Trainer returns what trains the models of learned metrics on stored data.
func (p *Pipeline) Trainer() *learn.Trainer {
	return &learn.Trainer{Store: p.Store, Suite: p.Suite.Metrics, Labels: p.Config.DeclaredLabels(), TextLasts: p.Config.Retention.Transcripts}
}

// loadModels comes before any work, or the first subjects would be skipped for want of a model.
func (p *Pipeline) loadModels() error {
	ctx, cancel := context.WithTimeout(context.Background(), keyTimeout)
	defer cancel()
	p.Models = learn.NewLibrary(inner.Of(p.Store), p.Suite.Metrics, p.Logger)
	return p.Models.Refresh(ctx)
}

func (p *Pipeline) learned() map[string]model.Source {
	sources := map[string]model.Source{}
	for _, metric := range p.Suite.Metrics {
		if wish := learn.WishOf(metric); wish != nil {
			sources[metric.Info().Name] = wish.Source
		}
	}
	return sources
}
