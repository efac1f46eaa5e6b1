package batches

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Closable is what closing a conversation needs to know of it.
type Closable struct {
	// LatestNS is the latest start among its turns and its queued spans. It is
	// nil if nothing of the conversation has arrived.
	LatestNS *int64
	// Contexts are the timelines that have a batch which a close can change.
	Contexts []string
}

// Closable reads a conversation whose lock the caller holds.
func (t Tx) Closable(ctx context.Context, key record.ConversationKey) (Closable, error) {
	var c Closable
	// A queued trace of log records alone has no spans. A span's start has lost its nanoseconds.
	err := t.tx.QueryRow(ctx, `
		SELECT greatest(max(last_ns), (
		           SELECT max(coalesce((SELECT least(extract(epoch FROM max(started_at)) * 1e9 + 999, 9e18)::bigint
		                                FROM evaluator.all_spans s WHERE s.trace_id = q.trace_id AND s.project = q.project
		                                HAVING count(*) > 0), 0))
		           FROM evaluator.queue q WHERE conversation_key = $3 AND project = $1)),
		       array_agg(DISTINCT context_id) FILTER (WHERE closed_by IN ('', 'idle'))
		FROM evaluator.batches WHERE conversation_id = $2 AND project = $1 AND turn_count > 0`,
		key.Project, key.ID, record.ConversationHash(key)).Scan(&c.LatestNS, &c.Contexts)
	return c, db.Wrap("read the conversation to close", err)
}
