package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/collector-evaluator/collector-evaluator/internal/erasure"
	"github.com/collector-evaluator/collector-evaluator/internal/lane"
	"github.com/collector-evaluator/collector-evaluator/internal/telemetry"
)

// maxNameLength cuts the copy of a span's name that SQL shows. Its body has all of it.
const maxNameLength = 1024

// Arrival is spans and log records made ready to be stored.
type Arrival struct {
	spans []spanRow
	logs  []logRow
	bytes int
}

type record struct {
	TraceKey
	conversation *int64
	body         []byte
}

type spanRow struct {
	record
	spanID, parentID, name string
	startedAt, endedAt     time.Time
	user                   *int64
	references             *string
}

type logRow struct {
	record
	digest int64
	spanID string
}

// AddSpan adds a span, with the ids it bears, if any, and its encoded body.
// A nil body means that the span shares that of the one before.
func (a *Arrival) AddSpan(project, conversationID, userID string, span telemetry.Span, body []byte) {
	name := span.Name()
	var user *int64
	if userID != "" {
		user = new(int64(UserOwner(project, userID)))
	}
	a.bytes += len(body)
	a.spans = append(a.spans, spanRow{
		record: record{TraceKey{project, span.TraceID().String()}, ConversationKey{project, conversationID}.hint(), body},
		spanID: span.SpanID().String(), parentID: span.ParentSpanID().String(),
		name:      text(name[:min(len(name), maxNameLength)]),
		startedAt: span.StartTimestamp().AsTime(), endedAt: span.EndTimestamp().AsTime(), user: user,
		references: referencesLiteral(project, erasure.References(span, conversationID)),
	})
}

// AddLogs adds the encoded records of one span.
func (a *Arrival) AddLogs(trace TraceKey, spanID, conversationID string, body []byte) {
	a.bytes += len(body)
	a.logs = append(a.logs, logRow{
		record{trace, ConversationKey{trace.Project, conversationID}.hint(), body}, lane.Hash(string(body)), spanID,
	})
}

// Merge adds all of b, so that one commit serves both.
func (a *Arrival) Merge(b *Arrival) {
	a.spans, a.logs, a.bytes = append(a.spans, b.spans...), append(a.logs, b.logs...), a.bytes+b.bytes
}

// Bytes is the size of the encoded bodies.
func (a *Arrival) Bytes() int { return a.bytes }

// enqueueFresh queues each trace that gained a row, once for each conversation
// its new rows name. What was stored before restarts no timer.
const enqueueFresh = `
	RETURNING project, trace_id, conversation_key)
	INSERT INTO evaluator.queue (project, trace_id, conversation_key, arrived_at, due_at)
	SELECT project, trace_id,
	       unnest(coalesce(array_agg(DISTINCT conversation_key) FILTER (WHERE conversation_key IS NOT NULL), '{NULL}')),
	       now(), now() + $1::interval
	FROM fresh GROUP BY project, trace_id`

// unlessErased leaves out a row r that was erased before. Until the first
// erasure it is one look for the whole statement.
func unlessErased(spanID string) string {
	return ` WHERE (SELECT min(trace_id) IS NULL FROM evaluator.erased_spans) OR NOT EXISTS (
		SELECT FROM evaluator.erased_spans WHERE trace_id = r.trace_id AND span_id = ` + spanID + ` AND project = r.project OFFSET 0)`
}

// Ingest commits what arrived, and queues its traces for grouping after settle.
//
// Spans can share a body only if every one of them is stored. So it first tries
// to store all, which mostly works, and otherwise gives each a body of its own.
func (s *Store) Ingest(ctx context.Context, a *Arrival, settle time.Duration) error {
	spans := a.spans
	if slices.ContainsFunc(spans, func(r spanRow) bool { return r.body == nil }) {
		stored, err := s.ingest(ctx, spans, allOrNone, a.logs, settle)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); (!ok || refusal.Code != uniqueViolation) && (stored || err != nil) {
			return err
		}
		if spans, err = withOwnBodies(spans); err != nil {
			return err
		}
	}
	_, err := s.ingest(ctx, spans, unlessErased("r.span_id")+` ON CONFLICT DO NOTHING`, a.logs, settle)
	return err
}

// allOrNone stores no span if one of their traces has had an erasure. Without
// ON CONFLICT, a span that is stored already fails the statement.
const allOrNone = ` WHERE NOT EXISTS (SELECT FROM evaluator.erased_spans WHERE trace_id = ANY($3))`

const uniqueViolation = "23505"

// ingest reports whether any of the spans was stored.
func (s *Store) ingest(ctx context.Context, spans []spanRow, spanCondition string, logs []logRow, settle time.Duration) (stored bool, _ error) {
	// Two writers with the same rows in different orders would deadlock.
	spans = slices.Clone(spans)
	slices.SortFunc(spans, func(x, y spanRow) int {
		if c := strings.Compare(x.TraceID, y.TraceID); c != 0 {
			return c
		}
		return cmp.Or(strings.Compare(x.spanID, y.spanID), strings.Compare(x.Project, y.Project))
	})
	slices.SortStableFunc(logs, func(x, y logRow) int { return strings.Compare(x.TraceID, y.TraceID) })

	var batch pgx.Batch
	if rows := spans; len(rows) > 0 {
		batch.Queue(`
			WITH fresh AS (
			INSERT INTO evaluator.spans (project, trace_id, conversation_key, body, span_id, parent_span_id, name, started_at, ended_at, user_key, refers_to)
			SELECT project, trace_id, conversation_key, body, span_id, nullif(parent, ''), name, started_at, ended_at, user_key, refers_to::bigint[]
			FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bytea[], $6::text[], $7::text[], $8::text[], $9::timestamptz[], $10::timestamptz[], $11::bigint[], $12::text[])
			     AS r(project, trace_id, conversation_key, body, span_id, parent, name, started_at, ended_at, user_key, refers_to)`+
			spanCondition+enqueueFresh,
			settle,
			column(rows, func(r *spanRow) string { return r.Project }),
			column(rows, func(r *spanRow) string { return r.TraceID }),
			column(rows, func(r *spanRow) *int64 { return r.conversation }),
			column(rows, func(r *spanRow) []byte { return r.body }),
			column(rows, func(r *spanRow) string { return r.spanID }),
			column(rows, func(r *spanRow) string { return r.parentID }),
			column(rows, func(r *spanRow) string { return r.name }),
			column(rows, func(r *spanRow) time.Time { return r.startedAt }),
			column(rows, func(r *spanRow) time.Time { return r.endedAt }),
			column(rows, func(r *spanRow) *int64 { return r.user }),
			column(rows, func(r *spanRow) *string { return r.references })).
			Exec(func(tag pgconn.CommandTag) error { stored = tag.RowsAffected() > 0; return nil })
	}
	if rows := logs; len(rows) > 0 {
		batch.Queue(`
			WITH fresh AS (
			INSERT INTO evaluator.logs (project, trace_id, conversation_key, body, digest, span_id)
			SELECT project, trace_id, conversation_key, body, digest, nullif(span_id, '')
			FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bytea[], $6::bigint[], $7::text[])
			     AS r(project, trace_id, conversation_key, body, digest, span_id)`+
			unlessErased("coalesce(nullif(r.span_id, ''), r.digest::text)")+` ON CONFLICT DO NOTHING`+enqueueFresh,
			settle,
			column(rows, func(r *logRow) string { return r.Project }),
			column(rows, func(r *logRow) string { return r.TraceID }),
			column(rows, func(r *logRow) *int64 { return r.conversation }),
			column(rows, func(r *logRow) []byte { return r.body }),
			column(rows, func(r *logRow) int64 { return r.digest }),
			column(rows, func(r *logRow) string { return r.spanID }))
	}
	err := s.pool.SendBatch(ctx, &batch).Close()
	return stored, wrap("store spans and logs", classify(err))
}
