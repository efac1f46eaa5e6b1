package erase

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/batch"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/compare"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/redact"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// sharedConversation is one that many users share, and of which one user is erased.
type sharedConversation struct {
	Eraser
	key    record.ConversationKey
	userID string
	// copies replaces what only this user said or was told. It is nil if there is no such text.
	copies *redact.Redactor
}

// ifShared returns nil for a conversation of a few people. Found are the user's turns that may not be stored yet.
func (e Eraser) ifShared(ctx context.Context, key record.ConversationKey, userID string, found []conversation.Turn) (c *sharedConversation, err error) {
	err = e.write(ctx, func(tx *storage.Tx) error {
		// Once found shared, an id stays so, however many of its users have been erased.
		mark := ids.Hash(key.Project, "", "", "", key.ID)
		var users int
		var statements pgx.Batch
		// Spans count too, since they may not be grouped yet. Only a bitmap scan can use their index.
		statements.Queue(`SET LOCAL enable_bitmapscan = on`)
		statements.Queue(`
			SELECT greatest(
				(SELECT count(DISTINCT user_id) FROM evaluator.turns WHERE conversation_id = $2 AND project = $1),
				(SELECT count(DISTINCT user_key) FROM evaluator.span_rows WHERE conversation_key = $3),
				(SELECT $5::int FROM evaluator.erasures WHERE key = $4))`,
			key.Project, key.ID, record.ConversationHash(key), mark, erasure.ManyUsers+1).QueryRow(func(row pgx.Row) error { return row.Scan(&users) })
		statements.Queue(`SET LOCAL enable_bitmapscan = off`)
		if err := inner.Of(tx).SendBatch(ctx, &statements).Close(); err != nil || users <= erasure.ManyUsers {
			return db.Wrap("count a conversation's users", err)
		}
		if _, err := inner.Of(tx).Exec(ctx, `INSERT INTO evaluator.erasures (key) VALUES ($1) ON CONFLICT DO NOTHING`, mark); err != nil {
			return db.Wrap("note a shared id", err)
		}
		c = &sharedConversation{Eraser: e, key: key, userID: userID}
		return c.findTexts(ctx, inner.Of(tx), found)
	})
	return c, err
}

// removeTurns takes the user's turns, whose text has been erased, out of their batches and deletes them.
func (c *sharedConversation) removeTurns(ctx context.Context, own []record.TraceKey) (storage.Erased, error) {
	erased, err := c.removeCopiesIn(ctx, own) // they may serve others too
	if err != nil {
		return erased, err
	}
	erased.Shared = 1
	err = c.write(ctx, func(tx *storage.Tx) error {
		if err := cmp.Or(tx.LockTraces(ctx, own...), tx.LockConversations(ctx, c.key)); err != nil {
			return err
		}
		change := &compare.Change{Timelines: map[timeline.Key]int64{}}
		key := timeline.Key{Project: c.key.Project, ConversationID: c.key.ID}
		var turnIDs []string
		var from int64
		err := db.Each(ctx, inner.Of(tx), `
			SELECT context_id, min(started_ns), array_agg(DISTINCT id::text) FROM evaluator.turns
			WHERE conversation_id = $2 AND project = $1 AND user_id = $3 AND expired GROUP BY 1`,
			[]any{c.key.Project, c.key.ID, c.userID}, []any{&key.Context, &from, &turnIDs},
			func() error {
				change.Timelines[key], change.Retired = from, append(change.Retired, turnIDs...)
				return nil
			})
		if err != nil {
			return db.Wrap("find a user's turns", err)
		}
		closed, err := batch.Store(ctx, tx, change, c.Grouping)
		if err != nil {
			return err
		}
		// A waiting evaluation finds its turn gone, and ends.
		err = inner.Of(tx).QueryRow(ctx, `
			WITH scores AS (DELETE FROM evaluator.scores WHERE subject_id = ANY($4::uuid[]) RETURNING 1),
			turns AS (DELETE FROM evaluator.turns WHERE id = ANY($4::uuid[]) RETURNING id),
			batches AS (UPDATE evaluator.batches SET user_id = '' WHERE conversation_id = $2 AND project = $1 AND user_id = $3 AND turn_count = 0)
			SELECT (SELECT count(DISTINCT id) FROM turns), (SELECT count(*) FROM scores)`,
			c.key.Project, c.key.ID, c.userID, change.Retired).Scan(&erased.Turns, &erased.Scores)
		if err != nil {
			return db.Wrap("delete a user's turns", err)
		}
		return c.Closed(ctx, tx, closed)
	})
	return erased, err
}
