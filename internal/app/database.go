package app

import (
	"context"
	"errors"
	"log/slog"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/postgres"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Database is the configured database: the user's, or our own Postgres.
type Database struct {
	*storage.Store
	URL string
	own *postgres.Server
}

// Connect opens the database, starting our own Postgres if no URL is given.
// It migrates only our own, which may be new, so that a read-only account can
// connect to the user's.
func Connect(ctx context.Context, c *config.Config, logger *slog.Logger) (_ *Database, err error) {
	db := &Database{URL: c.DatabaseURL}
	defer func() {
		if err != nil {
			err = errors.Join(err, db.Close())
		}
	}()
	if db.URL == "" {
		if db.own, err = postgres.Open(ctx, c.DataDir, logger); err != nil {
			return nil, err
		}
		db.URL = db.own.URL()
	}
	if db.Store, err = storage.Open(ctx, db.URL); err != nil {
		return db, err
	}
	pool := inner.Of(db.Store)
	if pool.Logger, pool.KeepSchema = logger, c.DryRun; db.own == nil {
		return db, nil
	}
	return db, db.Migrate(ctx)
}

// Open is Connect for commands that write: it migrates any database.
func Open(ctx context.Context, c *config.Config, logger *slog.Logger) (*Database, error) {
	db, err := Connect(ctx, c, logger)
	if err != nil {
		return nil, err
	}
	if db.own == nil {
		if err := db.Migrate(ctx); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return db, nil
}

// Close disconnects, and stops our own Postgres if nothing else is using it.
func (db *Database) Close() error {
	if db.Store != nil {
		db.Store.Close()
	}
	if db.own == nil {
		return nil
	}
	return db.own.Close()
}
