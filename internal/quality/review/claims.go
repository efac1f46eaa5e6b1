package review

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// State is how far a reviewer has come with an item.
type State string

// The states. An item that was never handed to the reviewer has none.
const (
	Open     State = "open"
	Answered State = "answered"
	Skipped  State = "skipped"
)

// heldFor is how long an open item is kept for a reviewer who has gone away.
const heldFor = `interval '30 minutes'`

// Next returns the position of a reviewer's open item, or else hands them the
// first that still needs an answer. It returns 0 if there is none.
func (s Store) Next(ctx context.Context, queue, reviewer string) (position int, _ error) {
	err := s.Pool.Write(ctx, func(tx db.Tx) error {
		var batch pgx.Batch
		// Reviewers take turns, or two could be handed the same item.
		batch.Queue(`SELECT FROM evaluator.review_queues WHERE id = $1 AND project = $2 FOR NO KEY UPDATE`, db.UUID(queue), s.Project)
		batch.Queue(`
			WITH next AS (
				SELECT i.queue, i.position FROM evaluator.review_queues q JOIN evaluator.review_items i ON i.queue = q.id, LATERAL (
					SELECT min(state) FILTER (WHERE reviewer = $3) AS own,
					       count(*) FILTER (WHERE reviewer <> $3 AND (state = 'answered' OR state = 'open' AND seen_at > now() - `+heldFor+`)) AS others`+claimsOfItem+`) c
				WHERE q.id = $1 AND q.project = $2 AND coalesce(own, 'open') = 'open' AND others < q.overlap AND `+canBeShown+`
				ORDER BY own IS NULL, i.position LIMIT 1),
			claimed AS (
				INSERT INTO evaluator.review_claims (queue, position, reviewer, state) SELECT *, $3, 'open' FROM next
				ON CONFLICT (queue, position, reviewer) DO UPDATE SET seen_at = now())
			SELECT coalesce((SELECT position FROM next), 0)`, db.UUID(queue), s.Project, reviewer).
			QueryRow(func(row pgx.Row) error { return row.Scan(&position) })
		return tx.SendBatch(ctx, &batch).Close()
	})
	return position, db.Wrap("hand out an item", err)
}

// Mark records that a reviewer answered or skipped an item. A skip takes back no answer.
func (s Store) Mark(ctx context.Context, queue string, position int, reviewer string, state State) error {
	_, err := s.Pool.Exec(ctx, `
		INSERT INTO evaluator.review_claims AS c (queue, position, reviewer, state)
		SELECT queue, position, $4, $5 FROM evaluator.review_items JOIN evaluator.review_queues q ON q.id = queue
		WHERE queue = $1 AND project = $2 AND position = $3
		ON CONFLICT (queue, position, reviewer) DO UPDATE SET state = excluded.state WHERE c.state <> 'answered'`,
		db.UUID(queue), s.Project, position, reviewer, string(state))
	return db.Wrap("record a reviewer's progress", err)
}

// Item is a batch or a turn in a queue, as one reviewer finds it.
type Item struct {
	Position int
	Chance   float64
	// ConversationID and BatchID are empty for a turn without a conversation.
	TurnID, TraceID, SpanID, ConversationID, BatchID string
	State                                            State
	// Previous is the position that the reviewer was at before, or 0.
	Previous int
}

// ItemAt returns an item, or nil if it cannot be shown.
func ItemAt(ctx context.Context, tx db.Reader, queue string, position int, reviewer string) (*Item, error) {
	items, err := db.Collect[Item](ctx, tx, `
		SELECT i.position, i.chance, t.id::text, t.trace_id, t.span_id, coalesce(t.conversation_id, ''), coalesce(t.batch_id, ''), coalesce(own.state, ''),
		       coalesce((SELECT c.position FROM evaluator.review_claims c JOIN evaluator.review_items i USING (queue, position)
		                 WHERE c.queue = $2 AND reviewer = $4 AND state <> 'open' AND sequence < coalesce(own.sequence, sequence + 1) AND `+canBeShown+`
		                 ORDER BY sequence DESC LIMIT 1), 0)
		FROM evaluator.review_items i
		JOIN evaluator.turns t ON t.id = i.turn_id AND t.is_current AND NOT t.expired AND t.project = $1
		LEFT JOIN LATERAL (SELECT state, sequence`+claimsOfItem+` AND reviewer = $4) own ON true
		WHERE i.queue = $2 AND i.position = $3`, tx.Project, db.UUID(queue), position, reviewer)
	return db.First(items), db.Wrap("read an item", err)
}

// Passed returns the position of the last item that a reviewer answered or skipped, and of the first that
// they skipped and that still needs an answer. Either may be 0.
func Passed(ctx context.Context, tx db.Reader, q Queue, reviewer string) (last, skipped int, _ error) {
	err := tx.QueryRow(ctx, `
		SELECT coalesce((array_agg(position ORDER BY sequence DESC))[1], 0),
		       coalesce(min(position) FILTER (WHERE c.state = 'skipped' AND $3 > (SELECT count(*)`+claimsOfItem+` AND state = 'answered')), 0)
		FROM evaluator.review_claims c JOIN evaluator.review_items i USING (queue, position)
		WHERE queue = $1 AND reviewer = $2 AND c.state <> 'open' AND `+canBeShown, db.UUID(q.ID), reviewer, q.Overlap).Scan(&last, &skipped)
	return last, skipped, db.Wrap("read a reviewer's progress", err)
}

// Release gives back a reviewer's open items, in every queue.
func (s Store) Release(ctx context.Context, reviewer string) error {
	_, err := s.Pool.Exec(ctx, `
		DELETE FROM evaluator.review_claims
		WHERE queue IN (SELECT id FROM evaluator.review_queues WHERE project = $1) AND reviewer = $2 AND state = 'open'`, s.Project, reviewer)
	return db.Wrap("give back items", err)
}

// EraseReviewer gives a reviewer's items to a stand-in, and counts them.
func (s Store) EraseReviewer(ctx context.Context, reviewer, standIn string, dryRun bool) (items int64, _ error) {
	const theirs = ` WHERE queue IN (SELECT id FROM evaluator.review_queues WHERE project = $1) AND reviewer = $2`
	err := s.Pool.QueryRow(ctx, `
		WITH erased AS (UPDATE evaluator.review_claims SET reviewer = $3`+theirs+` AND NOT $4)
		SELECT count(*) FROM evaluator.review_claims`+theirs, s.Project, db.Text(reviewer), standIn, dryRun).Scan(&items)
	return items, db.Wrap("erase a reviewer", err)
}
