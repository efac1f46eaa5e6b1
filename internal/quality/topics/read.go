package topics

import (
	"cmp"
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// window is how far back a sample reaches from an app's latest conversation. It is longer if that would leave it short.
const window = 30 * 24 * time.Hour

// opening is the start of a stored batch. Its ID is the batch's own.
type opening struct {
	Conversation
	conversationID, batchID string
	revision                int
	arrivedAt               time.Time
	open                    bool
	// expired says that some of it is gone, so Said is empty.
	expired bool
}

func (o *opening) digest(embedder string) int64 { return ids.Hash(embedder, o.Said) }

func (k *Keeper) read(ctx context.Context, a app, batches []string) (all []opening, err error) {
	err = k.Pool.ReadPage(ctx, a.Project, func(tx db.Reader) (err error) {
		all, err = readOpenings(ctx, tx, batches, k.embedder())
		return err
	})
	return all, err
}

// readOpenings returns those of the batches that are still there, in order, with the meanings that were paid for.
func readOpenings(ctx context.Context, tx db.Querier, batches []string, embedder string) (all []opening, err error) {
	var o opening
	var inputs []string
	var digest int64
	err = db.Each(ctx, tx, `
		SELECT b.id::text, b.conversation_id, b.batch_id, b.user_id, b.revision, b.arrived_at, b.state = 'open',
		       t.inputs, coalesce(t.expired, true), coalesce(m.digest, 0), m.meaning
		FROM unnest($1::uuid[]) WITH ORDINALITY AS k(id, n)
		CROSS JOIN LATERAL (SELECT * FROM evaluator.batches WHERE id = k.id OFFSET 0) b
		CROSS JOIN LATERAL (
			SELECT array_agg(left(input, $2) ORDER BY position) AS inputs, bool_or('expired' = ANY(flags)) AS expired FROM eval.turns
			WHERE conversation_id = b.conversation_id AND batch_id = b.batch_id AND project = b.project AND position <= $3) t
		LEFT JOIN LATERAL (SELECT * FROM evaluator.topic_meanings WHERE $4 AND batch = k.id OFFSET 0) m ON true
		ORDER BY k.n`,
		[]any{batches, openingBytes, openingTurns, embedder != ""},
		[]any{&o.ID, &o.conversationID, &o.batchID, &o.User, &o.revision, &o.arrivedAt, &o.open, &inputs, &o.expired, &digest, (*[]byte)(&o.Meaning)},
		func() error {
			if o.User = cmp.Or(o.User, o.conversationID); !o.expired {
				o.Said = said(inputs)
			}
			if o.Meaning != nil && digest != o.digest(embedder) {
				o.Meaning = nil
			}
			all, o = append(all, o), opening{}
			return nil
		})
	return all, db.Wrap("read what users said", err)
}

// drawSample counts the app's conversations, and returns some, newest first. Half are the latest to arrive, so that a
// new subject shows at once. The rest are spread over the window, so that a
// weekly one stays, and are much the same each time, since ids are hashes.
func drawSample(ctx context.Context, tx db.Reader, a app) (conversations int64, batches []string, err error) {
	var since time.Time
	err = tx.QueryRow(ctx, `
		WITH hours AS (
			SELECT hour, sum(batches) AS batches, coalesce(sum(sum(batches)) OVER (ORDER BY hour DESC ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW), 0) AS later
			FROM evaluator.turn_tallies WHERE project = $1 AND app = $2 GROUP BY hour HAVING sum(batches) > 0)
		SELECT coalesce(sum(batches), 0), least(min(hour) FILTER (WHERE later < $3), least(max(hour), now()) - $4::interval)
		FROM hours`, a.Project, a.Name, sampleSize, window).Scan(&conversations, &since)
	if err != nil {
		return conversations, nil, db.Wrap("count conversations", err)
	}
	err = tx.QueryRow(ctx, `
		WITH pool AS (
			SELECT id, arrived_at FROM evaluator.batches b
			WHERE started_at >= $3 AND project = $1 AND `+appOfBatch+` = $2 AND turn_count > 0),
		latest AS (SELECT * FROM pool ORDER BY arrived_at DESC, id LIMIT $4 / 2),
		spread AS (SELECT * FROM (SELECT * FROM pool ORDER BY id LIMIT $4) s WHERE id NOT IN (SELECT id FROM latest) ORDER BY id LIMIT $4 / 2)
		SELECT array_agg(id::text ORDER BY arrived_at DESC, id) FROM (TABLE latest UNION ALL TABLE spread) s`,
		a.Project, a.Name, since, sampleSize).Scan(&batches)
	return conversations, batches, db.Wrap("draw a sample", err)
}
