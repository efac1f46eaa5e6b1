// Package db is the plumbing of every package that holds SQL: the pool, its transactions, and rows to and from Go values.
package db

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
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
type Pool struct{ *pgxpool.Pool }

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
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot connect to Postgres at %s (%s): check that it is running and that --database-url is right",
			net.JoinHostPort(conn.Host, strconv.Itoa(int(conn.Port))), rootCause(err))
	}
	return &Pool{pool}, nil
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
}

// Every statement of a writer goes by index. Left to its statistics, the
// planner would keep scanning tables that were small when it last looked.
// The timeout frees the locks of a replica that has vanished.
const beginWriting = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_hashjoin = off;
	SET LOCAL enable_mergejoin = off; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan;
	SET LOCAL idle_in_transaction_session_timeout = '60s'`

// Write runs fn in a transaction, and commits it if fn returns nil.
func (p *Pool) Write(ctx context.Context, fn func(Tx) error) error {
	return Classify(p.run(ctx, beginWriting, fn))
}

func (p *Pool) run(ctx context.Context, begin string, fn func(Tx) error) error {
	return pgx.BeginTxFunc(ctx, p, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		t := Tx{Tx: tx}
		if err := tx.QueryRow(ctx, `SELECT now()`).Scan(&t.Now); err != nil {
			return err
		}
		return fn(t)
	})
}
