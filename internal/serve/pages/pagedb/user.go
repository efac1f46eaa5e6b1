package pagedb

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// User sums one user's conversations.
type User struct {
	ID              string
	ConversationIDs []string
	Turns           int64
	// First and Last are nil without any.
	First, Last *time.Time
	Cost        *float64
}

// User reads the batches, which are far smaller than the turns. Neither has an index of users, which ingest would pay for.
func (r Reader) User(ctx context.Context, id string) (User, error) {
	u := User{ID: id}
	if _, err := r.tx.Exec(ctx, `SET LOCAL enable_seqscan = on`); err != nil {
		return u, db.Wrap("plan a search", err)
	}
	err := r.tx.QueryRow(ctx, `
		SELECT array_agg(DISTINCT conversation_id), coalesce(sum(turn_count), 0), min(started_at), max(ended_at), sum(cost)
		FROM evaluator.batches WHERE user_id = $2 AND project = $1 AND turn_count > 0`, r.tx.Project, id).
		Scan(&u.ConversationIDs, &u.Turns, &u.First, &u.Last, &u.Cost)
	if err == nil {
		_, err = r.tx.Exec(ctx, `SET LOCAL enable_seqscan = off`)
	}
	return u, db.Wrap("find a user's conversations", err)
}

// Within keeps a search to some conversations, so that it reads no others.
func (s *Search) Within(conversationIDs []string) {
	s.Args["within"] = conversationIDs
	if s.Rows == s.Table {
		s.Rows, s.sorted = `(SELECT * FROM `+s.Table+` WHERE conversation_id = ANY(@within) OFFSET 0)`, true
	}
}

// Dimensions returns those of a batch, as the views have them.
func (r Reader) Dimensions(ctx context.Context, conversationID, batchID string) (pairs []string, err error) {
	err = r.tx.QueryRow(ctx, `
		SELECT array_agg(key || '=' || (item #>> '{}') ORDER BY key, item)
		FROM jsonb_each(evaluator.batch_dimensions($1, $2, $3)), jsonb_array_elements('[]'::jsonb || value) item`,
		r.tx.Project, conversationID, batchID).Scan(&pairs)
	return pairs, db.Wrap("read a conversation's dimensions", err)
}
