package turnrow

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

const (
	// minSharedText is the length from which a system prompt or a list of tools is kept once for many turns.
	minSharedText = 128
	// textPeriod is how long turns go on sharing one copy.
	textPeriod = 10 * time.Minute
	// Period is that of a row of turns, in SQL.
	Period = `date_bin('10 minutes', arrived_at, 'epoch')`
)

type sharedText struct {
	project, text string
	period        time.Time
	isJSON        bool
}

// Texts are those of some new turns, with their ids.
type Texts map[sharedText]string

// Share returns what to store in the turn's own column, and in that of the text's id.
func (s Texts) Share(project string, arrivedAt time.Time, text string, isJSON bool) (own, id any) {
	if len(text) < minSharedText {
		return db.OrNull(text), nil
	}
	key := sharedText{project, text, arrivedAt.Truncate(textPeriod).UTC(), isJSON}
	if s[key] == "" {
		s[key] = ids.Derive("text", key.project, fmt.Sprint(key.period.Unix(), isJSON), text)
	}
	return nil, db.UUID(s[key])
}

// periodLocks selects, in order, the advisory locks of the periods in $2. Writers share them, and RemoveUnusedTexts
// waits for the writers. The numbers wrap around, since months of periods would overflow Postgres's lock table.
const periodLocks = ` FROM (SELECT DISTINCT (extract(epoch FROM period) / 600)::int % 256 AS id FROM unnest($2::timestamptz[]) AS period ORDER BY 1) p`

// Store must be in the transaction that stores the turns.
func (s Texts) Store(ctx context.Context, tx db.Tx) error {
	if len(s) == 0 {
		return nil
	}
	texts := slices.Collect(maps.Keys(s))
	periods := db.Column(texts, func(t *sharedText) time.Time { return t.period })
	var batch pgx.Batch
	batch.Queue(`SELECT pg_advisory_xact_lock_shared($1, id)`+periodLocks, db.TextLocks, periods)
	batch.Queue(`
		INSERT INTO evaluator.texts (id, period, text, json)
		SELECT id, period, CASE WHEN NOT is_json THEN text END, CASE WHEN is_json THEN text::jsonb END
		FROM unnest($1::uuid[], $2::timestamptz[], $3::text[], $4::boolean[]) AS t(id, period, text, is_json)
		WHERE NOT EXISTS (SELECT FROM evaluator.texts WHERE id = t.id OFFSET 0) ORDER BY id ON CONFLICT DO NOTHING`,
		db.Column(texts, func(t *sharedText) pgtype.UUID { return db.UUID(s[*t]) }), periods,
		db.Column(texts, func(t *sharedText) string { return t.text }),
		db.Column(texts, func(t *sharedText) bool { return t.isJSON }))
	return db.Wrap("store shared texts", tx.SendBatch(ctx, &batch).Close())
}

// RemoveUnusedTexts deletes the texts of these periods that no turn has any more.
func RemoveUnusedTexts(ctx context.Context, tx db.Tx, periods []time.Time) error {
	if len(periods) == 0 {
		return nil
	}
	var batch pgx.Batch
	batch.Queue(`SELECT pg_advisory_xact_lock($1, id)`+periodLocks, db.TextLocks, periods)
	for _, period := range periods {
		batch.Queue(`
			DELETE FROM evaluator.texts WHERE id = ANY(ARRAY(
				SELECT id FROM evaluator.texts WHERE period = $1
				EXCEPT
				SELECT unnest(ARRAY[system_prompt_id, tools_id]) FROM evaluator.turns WHERE NOT expired AND arrived_at >= $1 AND arrived_at < $2))`,
			period, period.Add(textPeriod))
	}
	return db.Wrap("remove shared texts", tx.SendBatch(ctx, &batch).Close())
}
