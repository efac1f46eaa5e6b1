package schema

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/migrations"
)

// Migrate brings the schema up to date. Processes that start together take turns.
func (s Store) Migrate(ctx context.Context) error {
	if err := s.pool.CheckSessions(ctx); err != nil {
		return err
	}
	// The lock has a connection of its own: closing it is a sure release, and
	// it leaves the whole pool to the migrations.
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	if err := s.awaitLock(ctx, conn); err != nil {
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
	switch {
	case current > latest:
		return fmt.Errorf("the database has schema version %d and this release knows %d: run the newer release", current, latest)
	case s.pool.KeepSchema && 0 < current && current < latest:
		return fmt.Errorf("the database has schema version %d, and a dry run does not upgrade it to %d: start serve first", current, latest)
	}
	if err := jobs.Migrate(ctx, s.pool); err != nil {
		return fmt.Errorf("the job queue: %w", err)
	}
	_, err = provider.Up(ctx)
	return err
}

// awaitLock takes the migration lock for the connection, and says who keeps it waiting.
func (s Store) awaitLock(ctx context.Context, conn *pgx.Conn) error {
	const poll, logEvery = 100 * time.Millisecond, 100
	for tries := 0; ; tries++ {
		var ours bool
		var holder *int
		err := conn.QueryRow(ctx, `
			SELECT pg_try_advisory_lock($1::int, $2::int), (
				SELECT min(pid) FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid) = ($1::int, $2::int) AND granted
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`, db.Migration.Key()...).Scan(&ours, &holder)
		if ours || err != nil {
			return err
		}
		if tries%logEvery == 0 && holder != nil {
			s.pool.Logger.Warn("waiting for the migration lock, which another session holds", "postgres_pid", *holder)
		}
		if !wait.Sleep(ctx, poll) {
			return ctx.Err()
		}
	}
}
