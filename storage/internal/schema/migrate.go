package schema

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/migrations"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/locks"
)

// Migrate brings the schema up to date. Processes that start together take turns.
func (s Store) Migrate(ctx context.Context) error {
	// The lock has a connection of its own: closing it is a sure release, and
	// it leaves the whole pool to the migrations.
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1, $2)`, locks.Migration.Key()...); err != nil {
		return fmt.Errorf("wait for the migration lock: %w", err)
	}

	var encoding string
	var version int
	var created bool
	err = conn.QueryRow(ctx, `
		SELECT current_setting('server_encoding'), current_setting('server_version_num')::int / 10000,
		       to_regnamespace($1) IS NOT NULL`, jobs.Schema).Scan(&encoding, &version, &created)
	switch {
	case err != nil:
		return fmt.Errorf("migrate: %w", err)
	case version < 15:
		return fmt.Errorf("the database runs Postgres %d: use 15 or later", version)
	case encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s: create one with ENCODING 'UTF8'", encoding)
	case !created:
		if _, err := conn.Exec(ctx, `CREATE SCHEMA IF NOT EXISTS evaluator; CREATE SCHEMA `+jobs.Schema); err != nil {
			return fmt.Errorf("create our schemas, which needs the CREATE privilege on the database: %w", err)
		}
	}
	if err := jobs.Migrate(ctx, s.pool); err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	return db.Wrap("migrate", s.migrateTables(ctx))
}

func (s Store) migrateTables(ctx context.Context) error {
	handle := stdlib.OpenDBFromPool(s.pool.Pool)
	defer func() { _ = handle.Close() }()
	provider, err := goose.NewProvider(goose.DialectPostgres, handle, migrations.Files, goose.WithTableName("evaluator.migrations"))
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > latest {
		return fmt.Errorf("the database has schema version %d and this release knows %d: run the newer release", current, latest)
	}
	_, err = provider.Up(ctx)
	return err
}
