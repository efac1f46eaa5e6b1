// Package db is the plumbing of every package that holds SQL: the pool, its transactions, and rows to and from Go values.
package db

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	defaultConnections    = 20
	defaultConnectTimeout = 5 * time.Second
)

// Pool is the connections to one database.
type Pool struct {
	*pgxpool.Pool
	// Readers serve the pages and the API, which therefore cannot starve ingest.
	Readers *pgxpool.Pool
	// Logger is told of long waits.
	Logger *slog.Logger
	// KeepSchema refuses to migrate the tables of an earlier release.
	KeepSchema bool

	// fullAt is when a write last failed for lack of disk, in Unix nanoseconds.
	fullAt atomic.Int64
}

// Open connects to the database. It does not migrate it.
func Open(ctx context.Context, url string) (*Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's error may quote the URL, password and all.
		return nil, errors.New("the database URL is not valid: write it as postgres://user:password@host:5432/database")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	conn := config.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = defaultConnectTimeout
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "collector-evaluator"
	}
	reading := config.Copy()
	reading.MinConns, reading.MaxConns = 0, max(config.MaxConns/4, 1)
	config.MaxConns = max(config.MaxConns-reading.MaxConns, 1)
	pool := &Pool{Logger: slog.Default()}
	if pool.Pool, err = pgxpool.NewWithConfig(ctx, config); err == nil {
		pool.Readers, err = pgxpool.NewWithConfig(ctx, reading)
	}
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot connect to Postgres at %s (%s): check that it is running and that --database-url is right",
			net.JoinHostPort(conn.Host, strconv.Itoa(int(conn.Port))), rootCause(err))
	}
	return pool, nil
}

// Close waits for connections in use and closes them all.
func (p *Pool) Close() {
	p.Readers.Close()
	p.Pool.Close()
}

// rootCause drops the driver's account of each address it tried.
func rootCause(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Message
	}
	if netErr, ok := errors.AsType[*net.OpError](err); ok {
		return netErr.Err.Error()
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first
}

// Tx is a transaction that writes.
type Tx struct {
	pgx.Tx
	// Now is when the transaction began, by the database's clock.
	Now time.Time

	committed *[]func()
}

// AfterCommit has fn called if the transaction commits.
func (t Tx) AfterCommit(fn func()) { *t.committed = append(*t.committed, fn) }

// Every statement of a writer goes by index. Left to its statistics, the
// planner would keep scanning tables that were small when it last looked.
// The timeout frees the locks of a replica that has vanished.
const beginWriting = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_hashjoin = off;
	SET LOCAL enable_mergejoin = off; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan;
	SET LOCAL idle_in_transaction_session_timeout = '60s'`

// Write runs fn in a transaction, and commits it if fn returns nil.
func (p *Pool) Write(ctx context.Context, fn func(Tx) error) error {
	return p.Wrote(run(ctx, p.Pool, beginWriting, fn))
}

func run(ctx context.Context, pool *pgxpool.Pool, begin string, fn func(Tx) error) error {
	var committed []func()
	err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		t := Tx{Tx: tx, committed: &committed}
		if err := tx.QueryRow(ctx, `SELECT now()`).Scan(&t.Now); err != nil {
			return err
		}
		return fn(t)
	})
	for i := 0; i < len(committed) && err == nil; i++ {
		committed[i]()
	}
	return err
}
