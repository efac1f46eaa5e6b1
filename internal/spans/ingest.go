package spans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/spans/pack"
)

// The timeout frees the locks of a replica that has vanished, for its senders' retries.
// Every statement goes by index, however small its table was when it was planned.
const beginIngest = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s';
	SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan`

var errSourceGone = errors.New("a text to copy from has just been removed")

// Ingest commits what arrived, and queues its traces for grouping after settle.
// A span that is stored already, or was erased, is left out and restarts no timer.
func (s Store) Ingest(ctx context.Context, a *Arrival, settle time.Duration) error {
	for {
		batch := memory.Begin()
		err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: beginIngest}, func(tx pgx.Tx) error {
			return s.ingest(ctx, tx, a, batch, settle)
		})
		batch.End(err == nil)
		// Each try forgets some sources, so the tries come to an end.
		if !errors.Is(err, errSourceGone) {
			return db.Wrap("store spans and logs", s.pool.Wrote(err))
		}
	}
}

func (s Store) ingest(ctx context.Context, tx pgx.Tx, a *Arrival, batch *pack.Batch, settle time.Duration) error {
	known, err := lookUp(ctx, tx, a)
	if err != nil {
		return err
	}
	fresh, erased := known.sift(a.spans)
	rows := rowsOf(fresh)
	projects := map[string]string{}
	var content []byte
	for _, r := range rows {
		scope := fmt.Sprintf("%p/%d/%s", s.pool, known.part, r.Project)
		content, projects[scope] = r.content(content[:0]), r.Project
		r.body = batch.Pack(scope, cmp.Or(r.conversation, int64(xxhash.Sum64String(r.TraceID))), content)
	}
	texts := db.Column(batch.Texts, func(text *pack.Text) *row {
		return &row{TraceKey: record.TraceKey{Project: projects[text.Scope]}, size: text.Size, body: text.Body}
	})
	var rest pgx.Batch
	// The bulk goes first: until Postgres has one whole statement, the session is idle and its timeout runs.
	queueInsert(&rest, known.part, known.now, slices.Concat(rows, texts))
	queueTraces(&rest, rows, known, settle)
	queueLogs(&rest, a.logs, known, settle)
	holdSources(&rest, known.part, batch.Needs)
	a.erased = 0
	// In order, or two writers could deadlock on the projects' counts.
	for _, project := range slices.Sorted(maps.Keys(erased)) {
		a.erased += erased[project]
		rest.Queue(db.RecordIncident, project, string(record.Erased), "spans", erased[project], "")
	}
	// Those have all their traces' locks already, so they cannot be waiting for ours.
	for ended := range batch.After {
		select {
		case <-ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return tx.SendBatch(ctx, &rest).Close()
}

// holdSources keeps the sources from being removed before the commit, as a foreign
// key would. It waits for none: one that is locked is being removed, and one that is missing was never stored.
func holdSources(batch *pgx.Batch, part int, needs map[pack.ID]bool) {
	if len(needs) == 0 {
		return
	}
	batch.Queue(`SELECT ARRAY(SELECT id FROM evaluator.bodies WHERE part = $1 AND id = ANY($2) FOR KEY SHARE SKIP LOCKED)`,
		part, slices.Sorted(maps.Keys(needs))).QueryRow(func(row pgx.Row) error {
		var held []pack.ID
		if err := row.Scan(&held); err != nil || len(held) == len(needs) {
			return err
		}
		for _, id := range held {
			delete(needs, id)
		}
		memory.Forget(slices.Collect(maps.Keys(needs))...)
		return errSourceGone
	})
}

// enqueueFresh follows a table named fresh, of new rows. It queues each of their traces, once
// for each conversation they name. Those of a conversation that keeps failing go to the side at once.
const enqueueFresh = `
	INSERT INTO evaluator.queue (project, trace_id, conversation_key, arrived_at, due_at, from_at, failures)
	SELECT project, trace_id, key, now(), now() + $1::interval, from_at,
	       coalesce(key = ANY(ARRAY(SELECT conversation_key FROM evaluator.queue WHERE failures > 1 ORDER BY due_at)), false)::int
	FROM (SELECT project, trace_id, min(from_at) AS from_at,
	             unnest(coalesce(array_agg(DISTINCT conversation_key) FILTER (WHERE conversation_key IS NOT NULL), '{NULL}')) AS key
	      FROM fresh GROUP BY project, trace_id) t`

func queueTraces(batch *pgx.Batch, rows []*row, known *lookedUp, settle time.Duration) {
	if len(rows) == 0 {
		return
	}
	batch.Queue(`
		WITH fresh AS (SELECT project, trace_id, nullif(key, 0) AS conversation_key, from_at
		               FROM unnest($2::text[], $3::text[], $4::bigint[], $5::timestamptz[]) AS r(project, trace_id, key, from_at))`+enqueueFresh,
		settle,
		db.Column(rows, func(r **row) string { return (*r).Project }),
		db.Column(rows, func(r **row) string { return (*r).TraceID }),
		db.Column(rows, func(r **row) int64 { return (*r).conversation }),
		db.Column(rows, func(r **row) *time.Time { return known.traces[(*r).TraceKey].newFrom() }))
}

// queueLogs leaves out what is stored, and what was erased: until the first erasure, with one look for the whole statement.
func queueLogs(batch *pgx.Batch, rows []logRow, known *lookedUp, settle time.Duration) {
	if len(rows) == 0 {
		return
	}
	batch.Queue(`
		WITH sent AS (
			SELECT * FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bytea[], $6::bigint[], $7::text[], $8::timestamptz[])
			     AS r(project, trace_id, conversation_key, body, digest, span_id, from_at)),
		stored AS (
			INSERT INTO evaluator.logs (project, trace_id, conversation_key, body, digest, span_id)
			SELECT project, trace_id, conversation_key, body, digest, nullif(span_id, '') FROM sent r
			WHERE (SELECT min(trace_id) IS NULL FROM evaluator.erased_spans) OR NOT EXISTS (
				SELECT FROM evaluator.erased_spans
				WHERE trace_id = r.trace_id AND span_id = coalesce(nullif(r.span_id, ''), r.digest::text) AND project = r.project OFFSET 0)
			ON CONFLICT DO NOTHING RETURNING digest),
		fresh AS (SELECT project, trace_id, conversation_key, from_at FROM sent WHERE digest IN (TABLE stored))`+enqueueFresh,
		settle,
		db.Column(rows, func(r *logRow) string { return r.Project }),
		db.Column(rows, func(r *logRow) string { return r.TraceID }),
		db.Column(rows, func(r *logRow) *int64 { return r.conversation }),
		db.Column(rows, func(r *logRow) []byte { return r.body }),
		db.Column(rows, func(r *logRow) int64 { return r.digest }),
		db.Column(rows, func(r *logRow) string { return r.spanID }),
		db.Column(rows, func(r *logRow) *time.Time { return known.traces[r.TraceKey].newFrom() }))
}
