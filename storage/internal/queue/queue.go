// Package queue holds the traces that wait to be grouped. Ingest only appends to it.
package queue

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }

// Claim is an entry of the grouping queue, held until the transaction ends.
type Claim struct {
	record.TraceKey
	// From is set if the trace is long: the start of the earliest span that is new.
	From time.Time
	row  pgtype.TID
}

// Share is the Nth of Of equal parts of all conversations.
type Share struct{ N, Of int }

// ClaimDue claims up to limit of the longest-due entries of a share that nobody
// else holds. A trace may have several.
func (t Tx) ClaimDue(ctx context.Context, limit int, share Share) ([]Claim, error) {
	var claims []Claim
	var c Claim
	err := db.Each(ctx, t.tx, `
		SELECT project, trace_id, coalesce(from_at, $4), ctid FROM evaluator.queue
		WHERE due_at <= now() AND failures = 0 AND abs(coalesce(conversation_key, hashtext(trace_id)) % $2) = $3
		ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED`,
		[]any{limit, share.Of, share.N, time.Time{}}, []any{&c.Project, &c.TraceID, &c.From, &c.row},
		func() error { claims = append(claims, c); return nil })
	return claims, db.Wrap("claim due traces", err)
}

// Reminder asks for a trace to be grouped again when one of its turns will be ready.
type Reminder struct {
	record.TraceKey
	ConversationID   string
	ArrivedAt, DueAt time.Time
	// From is where to begin in a long trace.
	From time.Time
}

// Dequeue removes the claims that were dealt with, and replaces the reminders
// of the traces that were grouped.
func (t Tx) Dequeue(ctx context.Context, claims []Claim, grouped []record.TraceKey, reminders []Reminder) error {
	var batch pgx.Batch
	batch.Queue(`DELETE FROM evaluator.queue WHERE ctid = ANY($1::tid[])`,
		db.Column(claims, func(c *Claim) pgtype.TID { return c.row }))
	// A reminder that another worker has claimed is left to it: waiting for it could deadlock.
	batch.Queue(`
		DELETE FROM evaluator.queue WHERE ctid = ANY(ARRAY(
			SELECT q.ctid FROM unnest($1::text[], $2::text[]) AS k(project, trace_id), LATERAL (
				SELECT ctid FROM evaluator.queue WHERE waiting AND trace_id = k.trace_id AND project = k.project
				FOR UPDATE SKIP LOCKED) q))`, db.TraceArgs(grouped)...)
	if len(reminders) > 0 {
		batch.Queue(`
			INSERT INTO evaluator.queue (project, trace_id, conversation_key, arrived_at, due_at, from_at, waiting)
			SELECT *, true FROM unnest($1::text[], $2::text[], $3::bigint[], $4::timestamptz[], $5::timestamptz[], $6::timestamptz[])`,
			db.Column(reminders, func(r *Reminder) string { return r.Project }),
			db.Column(reminders, func(r *Reminder) string { return r.TraceID }),
			db.Column(reminders, func(r *Reminder) *int64 {
				return record.ConversationHint(record.ConversationKey{Project: r.Project, ID: r.ConversationID})
			}),
			db.Column(reminders, func(r *Reminder) time.Time { return r.ArrivedAt }),
			db.Column(reminders, func(r *Reminder) time.Time { return r.DueAt }),
			db.Column(reminders, func(r *Reminder) pgtype.Timestamptz { return pgtype.Timestamptz{Time: r.From, Valid: !r.From.IsZero()} }))
	}
	return db.Wrap("update the queue", t.tx.SendBatch(ctx, &batch).Close())
}

// Lag is how long the oldest trace and the oldest batch timer have been
// overdue. It is negative while the next is not yet due, and nil with none.
type Lag struct {
	Traces, Timers *time.Duration
}

// Lag reports how far grouping is behind.
func (s Store) Lag(ctx context.Context) (Lag, error) {
	var lag Lag
	err := s.pool.QueryRow(ctx, `
		SELECT now() - (SELECT min(due_at) FROM evaluator.queue WHERE failures = 0),
		       now() - (SELECT min(due_at) FROM evaluator.batches WHERE due_at IS NOT NULL)`).Scan(&lag.Traces, &lag.Timers)
	return lag, db.Wrap("read the grouping lag", err)
}

// DropQueued removes a trace's due entries. Its spans stay.
func (s Store) DropQueued(ctx context.Context, key record.TraceKey) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM evaluator.queue WHERE due_at <= now() AND project = $1 AND trace_id = $2`,
		key.Project, key.TraceID)
	return db.Wrap("drop a queued trace", err)
}
