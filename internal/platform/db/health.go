package db

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// fullFor is how long a database counts as full after a write said so. Only another
// write can show that there is room again, and none comes to a replica that is not ready.
const fullFor = 15 * time.Second

// Wrote takes note of a write's outcome, and returns its error classified.
func (p *Pool) Wrote(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "53100" { // disk_full
		p.fullAt.Store(time.Now().UnixNano())
	}
	return Classify(err)
}

// Writable says why the database would refuse a write, if it would.
func (p *Pool) Writable(ctx context.Context) error {
	var readOnly bool
	switch err := p.QueryRow(ctx, `SELECT current_setting('transaction_read_only') = 'on'`).Scan(&readOnly); {
	case err != nil:
		return errors.New("the database does not answer")
	case readOnly:
		p.Reset() // a session keeps the setting that it began with
		return errors.New("the database is read-only")
	case time.Since(time.Unix(0, p.fullAt.Load())) < fullFor:
		return errors.New("the database's disk is full")
	}
	return nil
}

// CheckSessions refuses a pooler that lends a session for one transaction at a time.
// Locks, prepared statements and notifications all need a session of their own.
func (p *Pool) CheckSessions(ctx context.Context) error {
	var conns [2]*pgconn.PgConn
	var pids []string
	for i, ask := range []struct {
		conn int
		sql  string
	}{{0, ""}, {1, "BEGIN; "}, {0, ""}} {
		if conns[ask.conn] == nil {
			conn, err := pgconn.ConnectConfig(ctx, &p.Config().ConnConfig.Config)
			if err != nil {
				return err
			}
			defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
			conns[ask.conn] = conn
		}
		results, err := conns[ask.conn].Exec(ctx, ask.sql+"SELECT pg_backend_pid()").ReadAll()
		if err != nil {
			return err
		}
		pids = append(pids, string(results[len(results)-1].Rows[0][0]))
		if i == 0 && pids[0] == fmt.Sprint(conns[0].PID()) {
			return nil // a pooler makes up the pid that it greets with
		}
		// Two clients met one session, or one client two.
		if (pids[i] == pids[0]) != (ask.conn == 0) {
			return errors.New("the database URL leads to a pooler in transaction mode, such as PgBouncer: give Postgres's own address, or set pool_mode = session")
		}
	}
	return nil
}
