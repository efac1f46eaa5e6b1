package queue

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/listing"
)

// StoredKey is a trace that still has spans.
type StoredKey struct {
	record.TraceKey
	Conversation *int64
	ArrivedAt    time.Time
	// Total is how many traces the selection has.
	Total int
}

// EachStoredTrace passes to fn, a page at a time, the traces that have a
// selected span. Those of one conversation come together, so that regrouping
// them revises it once. fn may take as long as it likes.
func (s Store) EachStoredTrace(ctx context.Context, f listing.Selection, pageSize int, fn func([]StoredKey) error) error {
	// A held cursor keeps no snapshot. Closing its own connection is a sure release.
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return db.Wrap("list stored traces", err)
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	_, err = conn.Exec(ctx, `
		DECLARE traces NO SCROLL CURSOR WITH HOLD FOR
		SELECT project, trace_id, min(conversation_key), max(received_at), count(*) OVER ()
		FROM evaluator.all_spans WHERE`+listing.InProjectAndTime+` AND ($4::text[] IS NULL OR conversation_key = ANY($5)
			OR (project, trace_id) IN (SELECT project, trace_id FROM evaluator.turns WHERE conversation_id = ANY($4)))
		GROUP BY 1, 2 ORDER BY 3, min(started_at)`,
		listing.SelectionArgs(f, conversationHashes(f.Project, f.ConversationIDs))...)
	if err != nil {
		return db.Wrap("list stored traces", err)
	}
	for {
		page, err := db.Collect[StoredKey](ctx, conn, fmt.Sprintf(`FETCH %d FROM traces`, pageSize), pgx.QueryExecModeDescribeExec)
		if err != nil || len(page) == 0 {
			return db.Wrap("list stored traces", err)
		}
		if err := fn(page); err != nil {
			return err
		}
	}
}

func conversationHashes(project string, ids []string) []int64 {
	return db.Column(ids, func(id *string) int64 {
		return record.ConversationHash(record.ConversationKey{Project: project, ID: *id})
	})
}

// Requeue has the traces grouped again, unless their spans have gone meanwhile.
func (s Store) Requeue(ctx context.Context, traces []StoredKey) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO evaluator.queue (project, trace_id, conversation_key, arrived_at, due_at)
		SELECT *, now() FROM unnest($1::text[], $2::text[], $3::bigint[], $4::timestamptz[]) AS k(project, trace_id)
		WHERE EXISTS (SELECT FROM evaluator.span_rows WHERE trace_id = k.trace_id AND project = k.project OFFSET 0)`,
		db.Column(traces, func(k *StoredKey) string { return k.Project }),
		db.Column(traces, func(k *StoredKey) string { return k.TraceID }),
		db.Column(traces, func(k *StoredKey) *int64 { return k.Conversation }),
		db.Column(traces, func(k *StoredKey) time.Time { return k.ArrivedAt }))
	return db.Wrap("queue traces", err)
}

// Requeue has the traces grouped again at once, if anything is stored of them.
func (t Tx) Requeue(ctx context.Context, keys []record.TraceKey) error {
	const inTrace = ` WHERE trace_id = k.trace_id AND project = k.project OFFSET 0)`
	_, err := t.tx.Exec(ctx, `
		INSERT INTO evaluator.queue (project, trace_id, arrived_at, due_at)
		SELECT project, trace_id, now(), now() FROM unnest($1::text[], $2::text[]) AS k(project, trace_id)
		WHERE EXISTS (SELECT FROM evaluator.span_rows`+inTrace+` OR EXISTS (SELECT FROM evaluator.logs`+inTrace+`
		   OR EXISTS (SELECT FROM evaluator.boundaries`+inTrace, db.TraceArgs(keys)...)
	return db.Wrap("queue what an erasure left", err)
}
