package main

import (
	"context"
	"errors"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
)

// withPipeline is for commands that change stored data. It keeps the database open for as long as fn runs.
func (g *globals) withPipeline(ctx context.Context, c *config.Config, fn func(*app.Pipeline) error) (err error) {
	if err := c.Validate(); err != nil {
		return err
	}
	db, err := app.Open(ctx, c, g.logger())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	pipeline, err := app.NewPipeline(c, db.Store, g.logger())
	if err != nil {
		return err
	}
	return fn(pipeline)
}
