package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/postgres"
)

// marker tells a directory that an earlier run kept, and so may be replaced.
const marker = "made-by-bench"

// database is a new Postgres with the settings of the built-in one.
type database struct {
	// Conn is the benchmark's own connection. Its CPU time is not counted.
	*pgx.Conn
	dir     string
	keep    bool
	cluster *postgres.Server
}

func (b *bench) newDatabase(ctx context.Context, name string, settings map[string]string) (_ *database, err error) {
	db := &database{keep: b.Keep != ""}
	if db.dir, err = b.directory(name); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			db.close()
		}
	}()
	if err := db.start(ctx); err != nil {
		return nil, err
	}
	all := map[string]string{}
	if b.Statements {
		all["shared_preload_libraries"] = "pg_stat_statements"
		if _, err := db.Exec(ctx, `CREATE EXTENSION pg_stat_statements`); err != nil {
			return nil, err
		}
	}
	maps.Copy(all, settings)
	maps.Copy(all, b.Postgres)
	for name, value := range all {
		if _, err := db.Exec(ctx, "ALTER SYSTEM SET "+pgx.Identifier{name}.Sanitize()+" = $1", pgx.QueryExecModeSimpleProtocol, value); err != nil {
			return nil, err
		}
	}
	// The restart also flushes what creating the cluster wrote.
	if err := db.stop(); err != nil {
		return nil, err
	}
	return db, db.start(ctx)
}

func (b *bench) directory(name string) (string, error) {
	if b.Keep == "" {
		// Not /tmp, which is often held in memory, where fsync costs nothing.
		dir, err := os.MkdirTemp("/var/tmp", "bench-"+name+"-")
		if err != nil {
			return "", err
		}
		return dir, os.Chmod(dir, 0o711)
	}
	dir := filepath.Join(b.Keep, name)
	if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
		if err := os.RemoveAll(dir); err != nil {
			return "", err
		}
	}
	if err := errors.Join(os.MkdirAll(b.Keep, 0o755), os.Mkdir(dir, 0o711)); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, marker), nil, 0o600)
}

func (db *database) start(ctx context.Context) (err error) {
	if db.cluster, err = postgres.Open(ctx, db.dir, nil); err == nil {
		db.Conn, err = pgx.Connect(ctx, db.cluster.URL())
	}
	return err
}

func (db *database) stop() error {
	if db.Conn != nil {
		_ = db.Close(context.Background())
	}
	if db.cluster == nil {
		return nil
	}
	return db.cluster.Close()
}

func (db *database) close() {
	err := db.stop()
	if !db.keep {
		err = errors.Join(err, os.RemoveAll(db.dir))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "clean up:", err)
	}
}

func (db *database) cpu() (float64, error) {
	pid, err := db.cluster.PID()
	if err != nil {
		return 0, err
	}
	return familyCPU(pid, int(db.PgConn().PID()))
}

func (db *database) count(ctx context.Context, table string) (n int, err error) {
	err = db.QueryRow(ctx, "SELECT count(*) FROM "+table).Scan(&n)
	return n, err
}

// table is the disk that one table takes, in bytes.
type table struct {
	Name          string
	Rows, Indexes float64
}

// tables vacuums the database and lists its tables, largest first.
func (db *database) tables(ctx context.Context) (tables []table, totalBytes float64, err error) {
	if _, err := db.Exec(ctx, `VACUUM`); err != nil {
		return nil, 0, err
	}
	tables, err = collect[table](ctx, db, `
		SELECT relid::regclass::text, pg_table_size(relid)::float8, pg_indexes_size(relid)::float8
		FROM pg_stat_user_tables ORDER BY pg_total_relation_size(relid) DESC`)
	for _, t := range tables {
		totalBytes += t.Rows + t.Indexes
	}
	return tables, totalBytes, err
}

func (db *database) printStatements(ctx context.Context) error {
	statements, err := collect[struct {
		Milliseconds       float64
		Calls, Rows, Pages int64
		Query              string
	}](ctx, db, `
		SELECT total_exec_time, calls, rows, shared_blks_hit + shared_blks_read, query
		FROM pg_stat_statements ORDER BY 1 DESC LIMIT 12`)
	for _, s := range statements {
		fmt.Printf("    %7.0f ms %6d calls %8d rows %9d pages  %.110s\n",
			s.Milliseconds, s.Calls, s.Rows, s.Pages, strings.Join(strings.Fields(s.Query), " "))
	}
	return err
}

func collect[T any](ctx context.Context, db *database, sql string) ([]T, error) {
	rows, err := db.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}
