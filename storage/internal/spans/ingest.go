package spans

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// enqueueFresh follows a table named fresh, of new rows. It queues each of their
// traces, once for each conversation they name. What was stored before restarts no timer.
const enqueueFresh = `
	INSERT INTO evaluator.queue (project, trace_id, conversation_key, arrived_at, due_at)
	SELECT project, trace_id,
	       unnest(coalesce(array_agg(DISTINCT conversation_key) FILTER (WHERE conversation_key IS NOT NULL), '{NULL}')),
	       now(), now() + $1::interval
	FROM fresh GROUP BY project, trace_id`

// onlyIfNew ends the insert of rows r into a table named fresh. It leaves out what
// is stored, and what was erased: until the first erasure, one look for the whole statement.
func onlyIfNew(spanID string) string {
	return ` WHERE (SELECT min(trace_id) IS NULL FROM evaluator.erased_spans) OR NOT EXISTS (
		SELECT FROM evaluator.erased_spans WHERE trace_id = r.trace_id AND span_id = ` + spanID + ` AND project = r.project OFFSET 0)
	ON CONFLICT DO NOTHING RETURNING project, trace_id, conversation_key)`
}

// errNotAllNew says that a span is stored already, or may have been erased.
var errNotAllNew = errors.New("not every span is new")

const uniqueViolation = "23505"

// Ingest commits what arrived, and queues its traces for grouping after settle.
//
// Spans can share a body only if every one of them is stored. So it first tries
// to store all, which mostly works, and otherwise gives each a body of its own.
func (s Store) Ingest(ctx context.Context, a *Arrival, settle time.Duration) (err error) {
	defer func() { err = db.Wrap("store spans and logs", db.Classify(err)) }()
	spans := a.spans
	if slices.ContainsFunc(spans, func(r spanRow) bool { return r.body == nil }) {
		if err := s.ingestAll(ctx, a, settle); !errors.Is(err, errNotAllNew) {
			return err
		}
		if spans, err = withOwnBodies(spans); err != nil {
			return err
		}
	}
	var batch pgx.Batch
	queueNewSpans(&batch, inKeyOrder(spans), settle)
	queueNewLogs(&batch, a.logs, settle)
	return s.pool.SendBatch(ctx, &batch).Close()
}

// inKeyOrder returns a sorted copy. Two writers with the same rows in different orders would deadlock.
func inKeyOrder(rows []spanRow) []spanRow {
	rows = slices.Clone(rows)
	slices.SortFunc(rows, func(x, y spanRow) int {
		if c := strings.Compare(x.TraceID, y.TraceID); c != 0 {
			return c
		}
		return cmp.Or(strings.Compare(x.spanID, y.spanID), strings.Compare(x.Project, y.Project))
	})
	return rows
}

// The timeout frees the rows of a replica that has vanished, for its senders' retries.
const beginIngest = `BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'`

// ingestAll stores everything, or nothing.
func (s Store) ingestAll(ctx context.Context, a *Arrival, settle time.Duration) error {
	rows := inKeyOrder(a.spans)
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: beginIngest}, func(tx pgx.Tx) error {
		const columns = `project trace_id conversation_key body span_id parent_span_id name started_at ended_at user_key refers_to`
		err := db.Copy(ctx, tx, "spans", columns, rows, func(r *spanRow) ([]any, error) {
			return []any{r.Project, r.TraceID, r.conversation, r.body, r.spanID, db.OrNull(r.parentID), r.name, r.startedAt, r.endedAt, r.user, db.OrNone(r.references)}, nil
		})
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == uniqueViolation {
			return errNotAllNew
		} else if err != nil {
			return err
		}
		traces := slices.CompactFunc(rows, func(x, y spanRow) bool {
			return x.TraceKey == y.TraceKey && *cmp.Or(x.conversation, new(int64)) == *cmp.Or(y.conversation, new(int64))
		})
		var batch pgx.Batch
		batch.Queue(`
			WITH fresh AS (SELECT * FROM unnest($2::text[], $3::text[], $4::bigint[]) AS r(project, trace_id, conversation_key)),
			queued AS (`+enqueueFresh+`)
			SELECT EXISTS (SELECT FROM evaluator.erased_spans WHERE trace_id = ANY($3))`,
			settle,
			db.Column(traces, func(r *spanRow) string { return r.Project }),
			db.Column(traces, func(r *spanRow) string { return r.TraceID }),
			db.Column(traces, func(r *spanRow) *int64 { return r.conversation }),
		).QueryRow(func(row pgx.Row) error {
			var erased bool
			if err := row.Scan(&erased); err != nil || !erased {
				return err
			}
			return errNotAllNew
		})
		queueNewLogs(&batch, a.logs, settle)
		return tx.SendBatch(ctx, &batch).Close()
	})
}

func queueNewSpans(batch *pgx.Batch, rows []spanRow, settle time.Duration) {
	if len(rows) == 0 {
		return
	}
	batch.Queue(`
		WITH fresh AS (
		INSERT INTO evaluator.spans (project, trace_id, conversation_key, body, span_id, parent_span_id, name, started_at, ended_at, user_key, refers_to)
		SELECT project, trace_id, conversation_key, body, span_id, nullif(parent, ''), name, started_at, ended_at, user_key, refers_to::bigint[]
		FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bytea[], $6::text[], $7::text[], $8::text[], $9::timestamptz[], $10::timestamptz[], $11::bigint[], $12::text[])
		     AS r(project, trace_id, conversation_key, body, span_id, parent, name, started_at, ended_at, user_key, refers_to)`+
		onlyIfNew("r.span_id")+enqueueFresh,
		settle,
		db.Column(rows, func(r *spanRow) string { return r.Project }),
		db.Column(rows, func(r *spanRow) string { return r.TraceID }),
		db.Column(rows, func(r *spanRow) *int64 { return r.conversation }),
		db.Column(rows, func(r *spanRow) []byte { return r.body }),
		db.Column(rows, func(r *spanRow) string { return r.spanID }),
		db.Column(rows, func(r *spanRow) string { return r.parentID }),
		db.Column(rows, func(r *spanRow) string { return r.name }),
		db.Column(rows, func(r *spanRow) time.Time { return r.startedAt }),
		db.Column(rows, func(r *spanRow) time.Time { return r.endedAt }),
		db.Column(rows, func(r *spanRow) *int64 { return r.user }),
		db.Column(rows, func(r *spanRow) *string { return db.ArrayLiteral(r.references) }))
}

func queueNewLogs(batch *pgx.Batch, rows []logRow, settle time.Duration) {
	if len(rows) == 0 {
		return
	}
	slices.SortStableFunc(rows, func(x, y logRow) int { return strings.Compare(x.TraceID, y.TraceID) })
	batch.Queue(`
		WITH fresh AS (
		INSERT INTO evaluator.logs (project, trace_id, conversation_key, body, digest, span_id)
		SELECT project, trace_id, conversation_key, body, digest, nullif(span_id, '')
		FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bytea[], $6::bigint[], $7::text[])
		     AS r(project, trace_id, conversation_key, body, digest, span_id)`+
		onlyIfNew("coalesce(nullif(r.span_id, ''), r.digest::text)")+enqueueFresh,
		settle,
		db.Column(rows, func(r *logRow) string { return r.Project }),
		db.Column(rows, func(r *logRow) string { return r.TraceID }),
		db.Column(rows, func(r *logRow) *int64 { return r.conversation }),
		db.Column(rows, func(r *logRow) []byte { return r.body }),
		db.Column(rows, func(r *logRow) int64 { return r.digest }),
		db.Column(rows, func(r *logRow) string { return r.spanID }))
}
