package scores

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Steps returns the evaluation steps stored under key, after storing
// generate's if there are none. When replicas race, all get the first stored.
func (s Store) Steps(ctx context.Context, key string, generate func(context.Context) ([]string, error)) ([]string, error) {
	var steps []string
	err := s.pool.QueryRow(ctx, `SELECT steps FROM evaluator.steps WHERE key = $1`, key).Scan(&steps)
	if !errors.Is(err, pgx.ErrNoRows) {
		return steps, db.Wrap("read evaluation steps", err)
	}
	generated, err := generate(ctx)
	if err != nil {
		return nil, err
	}
	err = s.pool.QueryRow(ctx, `
		INSERT INTO evaluator.steps AS s (key, steps) VALUES ($1, $2)
		ON CONFLICT (key) DO UPDATE SET steps = s.steps RETURNING steps`,
		key, db.Column(generated, func(step *string) string { return db.Text(*step) })).Scan(&steps)
	return steps, db.Wrap("store evaluation steps", err)
}
