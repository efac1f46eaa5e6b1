package storage

import "context"

// AllScored reports whether every stored span has been grouped, every batch
// has closed, and no evaluation is outstanding.
func (s *Store) AllScored(ctx context.Context) (done bool, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT NOT (EXISTS (SELECT FROM evaluator.queue)
		            OR EXISTS (SELECT FROM evaluator.batches WHERE due_at IS NOT NULL)
		            OR EXISTS (SELECT FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND finalized_at IS NULL))`).Scan(&done)
	return done, wrap("look for outstanding work", err)
}

// Digest is one metric's outcome for one conversation.
type Digest struct {
	ConversationID, Metric string
	// Score is the mean over turns for a turn metric, and nil if none is ok.
	Score *float64
	// Passed is false if any result failed.
	Passed *bool
	// Reason is that of a result that failed, if one did.
	Reason *string
}

// Digests sums up the current scores of the conversations, in the order given.
func (s *Store) Digests(ctx context.Context, conversationIDs []string) ([]Digest, error) {
	digests, err := collect[Digest](ctx, s.pool, `
		SELECT conversation_id, name, round(avg(score)::numeric, 2)::float8, bool_and(passed),
		       (array_agg(reason ORDER BY passed, started_at))[1]
		FROM eval.scores WHERE conversation_id = ANY($1)
		GROUP BY 1, 2 ORDER BY array_position($1, conversation_id), name`, conversationIDs)
	return digests, wrap("read scores", err)
}
