package labeldb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

const (
	labelsAtOnce = 500
	// keptFor is how long a hidden label can come back.
	keptFor      = `interval '1 hour'`
	afterKeeping = `clock_timestamp() + ` + keptFor
	// responsesKeptFor is how late feedback may name a response.
	responsesKeptFor = `interval '7 days'`
)

// Changed is what a round of grouping has touched.
type Changed struct {
	Traces                          []record.TraceKey
	ConversationIDs, RetiredTurnIDs []string
}

// Follow binds the labels that a change bears on. For projects without labels it is one look into an index.
func Follow(ctx context.Context, tx db.Tx, c Changed) error {
	if len(c.Traces) == 0 {
		return nil
	}
	labels, err := c.labels(ctx, tx, `turn_id IS NULL AND NOT hidden OR `+mayMove)
	if err == nil && len(labels) > 0 {
		if err = lock(ctx, tx); err == nil {
			err = bind(ctx, tx, labels, nil)
		}
	}
	return db.Wrap("bind labels", err)
}

// labels returns those on retired turns, and those at the conversations and traces that meet a condition.
func (c Changed) labels(ctx context.Context, tx db.Tx, condition string) (ids []string, _ error) {
	projects := db.Column(c.Traces, func(k *record.TraceKey) string { return k.Project })
	slices.Sort(projects)
	err := tx.QueryRow(ctx, `
		SELECT CASE WHEN EXISTS (SELECT FROM evaluator.labels WHERE project = ANY($1)) THEN ARRAY(
			SELECT id::text FROM (
				(SELECT * FROM evaluator.labels WHERE conversation_id = ANY($2) OFFSET 0)
				UNION ALL (SELECT * FROM evaluator.labels WHERE trace_id = ANY($3) OFFSET 0)) l
			WHERE project = ANY($1) AND (`+condition+`)
			UNION SELECT id::text FROM evaluator.labels WHERE turn_id = ANY($4::uuid[])) END`,
		slices.Compact(projects), c.ConversationIDs, db.Column(c.Traces, func(k *record.TraceKey) string { return k.TraceID }), c.RetiredTurnIDs).Scan(&ids)
	return ids, err
}

// BindDue looks again at the labels that are due: those of earlier releases, those saved while their
// spans were being grouped, and those that waited for spans which changed nothing. It deletes what was hidden long enough.
func (s Store) BindDue(ctx context.Context) error {
	const oldResponses = ` FROM evaluator.responses WHERE received_at < now() - ` + responsesKeptFor
	for {
		var due bool
		err := s.pool.QueryRow(ctx, `SELECT coalesce((SELECT min(due_at) FROM evaluator.labels) <= now(), false)
			OR coalesce((SELECT min(received_at) FROM evaluator.responses) < now() - `+responsesKeptFor+` - interval '1 minute', false)`).Scan(&due)
		if !due || err != nil {
			return db.Wrap("look for labels that are due", err)
		}
		err = s.write(ctx, "bind labels", func(tx db.Tx) error {
			var labels []string
			err := tx.QueryRow(ctx, `
				WITH due AS MATERIALIZED (SELECT id, hidden FROM evaluator.labels WHERE due_at <= now() ORDER BY due_at LIMIT $1),
				gone AS (DELETE FROM evaluator.labels WHERE id = ANY(ARRAY(SELECT id FROM due WHERE hidden))),
				responses AS (DELETE FROM evaluator.responses WHERE ctid = ANY(ARRAY(SELECT ctid`+oldResponses+` LIMIT 10 * $1)))
				SELECT ARRAY(SELECT id::text FROM due WHERE NOT hidden)`, labelsAtOnce).Scan(&labels)
			if err != nil {
				return err
			}
			return bind(ctx, tx, labels, nil)
		})
		if err != nil {
			return err
		}
	}
}

// Expire deletes up to limit of the labels that came before cutoff, and says whether there may be more.
func Expire(ctx context.Context, tx db.Tx, cutoff time.Time, limit int) (more bool, err error) {
	err = tx.QueryRow(ctx, `
		WITH labels AS (DELETE FROM evaluator.labels WHERE id = ANY(ARRAY(
			SELECT id FROM evaluator.labels WHERE created_at < $1 LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING 1),
		responses AS (DELETE FROM evaluator.responses WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM evaluator.responses WHERE received_at < $1 LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING 1)
		SELECT $2::bigint IN ((SELECT count(*) FROM labels), (SELECT count(*) FROM responses))`, cutoff, limit).Scan(&more)
	return more, db.Wrap("expire labels", err)
}

// QueueErasure deletes the labels of conversations and turns. It must run while their turns are still stored.
func QueueErasure(batch *pgx.Batch, project string, conversationIDs, turnIDs []string) {
	batch.Queue(`
		DELETE FROM evaluator.labels WHERE project || '' = $1 AND id = ANY(ARRAY(
			SELECT id FROM evaluator.labels WHERE conversation_id = ANY($2)
			UNION ALL SELECT id FROM evaluator.labels WHERE turn_id IS NULL AND else_conversation_id = ANY($2)
			UNION ALL SELECT id FROM evaluator.labels WHERE turn_id = ANY($3::uuid[] || ARRAY(
				SELECT id FROM evaluator.turns WHERE conversation_id = ANY($2) AND project = $1))))`, project, conversationIDs, turnIDs)
}

// QueueSpanErasure deletes what is kept of the spans of db.SpanArgs.
func QueueSpanErasure(batch *pgx.Batch, spans []any) {
	const ofSpans = ` WHERE trace_id = ANY($2) AND project || '' = $1 AND (span_id IS NULL OR span_id = ANY($3))`
	// A label on a whole trace may be about the erased part of it.
	batch.Queue(`DELETE FROM evaluator.labels`+ofSpans, spans...)
	batch.Queue(`DELETE FROM evaluator.responses`+ofSpans, spans...)
}
