// Package storage holds all of the server's SQL. It serves the
// collector-evaluator binary; other programs read the views in schema eval.
//
// Writers follow one locking protocol, with transaction-scoped advisory locks:
//
//   - A trace's lock guards its turns and their scores. Grouping only ever
//     tries it, and leaves the trace queued if it is taken.
//   - A conversation's lock guards its batches and their scores. Whoever waits
//     for several takes them at once, in order, and waits for no lock after.
//
// Ingest takes neither, so it never waits for grouping or scoring.
package storage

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

// Store is a pool of connections to one database.
type Store struct {
	pool *pgxpool.Pool
}

// Open connects to the database. It does not migrate it.
func Open(ctx context.Context, url string) (*Store, error) {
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
	return &Store{pool}, nil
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

// Close waits for connections in use and closes them all.
func (s *Store) Close() { s.pool.Close() }

// Ping checks that the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.pool.Ping(ctx) }

// ErrBadData marks a failure that the data caused, so that trying the same
// data again cannot help.
var ErrBadData = errors.New("bad data")

// classify marks the database's refusals of particular values.
func classify(err error) error {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch pgErr.Code[:2] {
		case "22", "23", "54": // bad value, broken constraint, past a limit
			return fmt.Errorf("%w: %w", ErrBadData, err)
		}
	}
	return err
}

// Tx is a transaction that writes turns, batches or scores.
type Tx struct {
	tx pgx.Tx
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
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	return classify(pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: beginWriting}, func(tx pgx.Tx) error {
		t := &Tx{tx: tx}
		if err := tx.QueryRow(ctx, `SELECT now()`).Scan(&t.Now); err != nil {
			return err
		}
		return fn(t)
	}))
}

// querier is a pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// each runs a query and calls fn after scanning each row into dest.
func each(ctx context.Context, q querier, sql string, args, dest []any, fn func() error) error {
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return err
	}
	_, err = pgx.ForEachRow(rows, dest, fn)
	return err
}

// collect runs a query whose columns are the fields of T, in order.
func collect[T any](ctx context.Context, q querier, sql string, args ...any) ([]T, error) {
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// copyRows inserts one row for each item.
func copyRows[T any](ctx context.Context, tx pgx.Tx, table, columns string, items []T, row func(*T) ([]any, error)) error {
	if len(items) == 0 {
		return nil
	}
	// An error inside COPY would come back as the server's, without its type.
	rows := make([][]any, len(items))
	for i := range items {
		var err error
		if rows[i], err = row(&items[i]); err != nil {
			return fmt.Errorf("%w: encode a row of %s: %w", ErrBadData, table, err)
		}
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"evaluator", table}, strings.Fields(columns), pgx.CopyFromRows(rows))
	return wrap("insert "+table, err)
}

// wrap names the operation that failed, if one did.
func wrap(operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", operation, err)
}
