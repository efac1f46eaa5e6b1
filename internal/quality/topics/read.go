package topics

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

const (
	// window is how far back a sample reaches from an app's latest conversation. It is longer if that would leave it short.
	window = 30 * 24 * time.Hour
	// mostRevised is how many of an app's latest conversations are given their topics again when the topics change.
	mostRevised = 100_000
	readAtOnce  = 1000
)

// opening is the start of a stored batch. Its ID is the batch's own.
type opening struct {
	Conversation
	revision  int
	arrivedAt time.Time
	open      bool
	// expired says that some of it is gone, so Said is empty.
	expired bool
}

func (o *opening) digest(embedder string) int64 { return ids.Hash(embedder, o.Said) }

// readOpenings returns those of the batches that are still there, in order, with the meanings that were paid for.
func readOpenings(ctx context.Context, pool *db.Pool, project string, batches []string, embedder string) (all []opening, err error) {
	for chunk := range slices.Chunk(batches, readAtOnce) {
		var o opening
		var conversationID string
		var inputs []string
		var digest int64
		err := pool.ReadPage(ctx, project, func(tx db.Reader) error {
			return db.Each(ctx, tx, `
				SELECT b.id::text, b.conversation_id, b.user_id, b.revision, b.arrived_at, b.state = 'open',
				       t.inputs, coalesce(t.expired, true), coalesce(m.digest, 0), m.meaning
				FROM unnest($1::uuid[]) WITH ORDINALITY AS k(id, n)
				CROSS JOIN LATERAL (SELECT * FROM evaluator.batches WHERE id = k.id OFFSET 0) b
				CROSS JOIN LATERAL (
					SELECT array_agg(left(input, $2) ORDER BY position) AS inputs, bool_or('expired' = ANY(flags)) AS expired FROM eval.turns
					WHERE conversation_id = b.conversation_id AND batch_id = b.batch_id AND project = b.project AND position <= $3) t
				LEFT JOIN LATERAL (SELECT * FROM evaluator.topic_meanings WHERE $4 AND batch = k.id OFFSET 0) m ON true
				ORDER BY k.n`,
				[]any{chunk, openingBytes, openingTurns, embedder != ""},
				[]any{&o.ID, &conversationID, &o.User, &o.revision, &o.arrivedAt, &o.open, &inputs, &o.expired, &digest, (*[]byte)(&o.Meaning)},
				func() error {
					if o.User = cmp.Or(o.User, conversationID); !o.expired {
						o.Said = said(inputs)
					}
					if o.Meaning != nil && digest != o.digest(embedder) {
						o.Meaning = nil
					}
					all, o = append(all, o), opening{}
					return nil
				})
		})
		if err != nil {
			return nil, db.Wrap("read what users said", err)
		}
	}
	return all, nil
}

// extent is how much traffic an app has had.
type extent struct {
	Conversations int64
	// A sample is drawn from SampleSince on, and topics are revised from ReviseSince on.
	SampleSince, ReviseSince time.Time
}

// drawSample returns batches, newest first. Half are the latest to arrive, so that a
// new subject shows at once. The rest are spread over the window, so that a
// weekly one stays, and are much the same each time, since ids are hashes.
func drawSample(ctx context.Context, tx db.Reader, a app) (e extent, batches []string, err error) {
	err = tx.QueryRow(ctx, `
		WITH hours AS (
			SELECT hour, sum(batches) AS batches, coalesce(sum(sum(batches)) OVER (ORDER BY hour DESC ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW), 0) AS later
			FROM evaluator.turn_tallies WHERE project = $1 AND app = $2 GROUP BY hour HAVING sum(batches) > 0)
		SELECT coalesce(sum(batches), 0), least(min(hour) FILTER (WHERE later < $3), least(max(hour), now()) - $4::interval),
		       coalesce(min(hour) FILTER (WHERE later < $5), now())
		FROM hours`, a.Project, a.Name, sampleSize, window, mostRevised).Scan(&e.Conversations, &e.SampleSince, &e.ReviseSince)
	if err != nil {
		return e, nil, db.Wrap("count conversations", err)
	}
	err = tx.QueryRow(ctx, `
		WITH pool AS (
			SELECT id, arrived_at FROM evaluator.batches b
			WHERE started_at >= $3 AND project = $1 AND `+appOfBatch+` = $2 AND turn_count > 0),
		latest AS (SELECT * FROM pool ORDER BY arrived_at DESC, id LIMIT $4 / 2),
		spread AS (SELECT * FROM (SELECT * FROM pool ORDER BY id LIMIT $4) s WHERE id NOT IN (SELECT id FROM latest) ORDER BY id LIMIT $4 / 2)
		SELECT array_agg(id::text ORDER BY arrived_at DESC, id) FROM (TABLE latest UNION ALL TABLE spread) s`,
		a.Project, a.Name, e.SampleSince, sampleSize).Scan(&batches)
	return e, batches, db.Wrap("draw a sample", err)
}
