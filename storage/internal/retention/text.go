package retention

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/batches"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/locks"
)

// expireTranscripts blanks old turns. Those of an open batch wait for it to close.
func (t Tx) expireTranscripts(ctx context.Context, s *sweep) (bool, error) {
	keys, err := s.next(ctx, t, "turns WHERE NOT expired", "arrived_at")
	if err != nil {
		return false, err
	}
	if len(keys) == 0 {
		return t.expireTexts(ctx, s)
	}
	ids, err := t.lockOldTurns(ctx, keys, s.cutoff, `NOT expired AND NOT EXISTS (
		SELECT FROM evaluator.batches b WHERE b.conversation_id = r.conversation_id AND b.context_id = r.context_id
		AND b.project = r.project AND b.batch_id = r.batch_id AND b.state = 'open' AND b.turn_count > 0 OFFSET 0)`)
	if err != nil {
		return false, err
	}
	return true, BlankTurns(ctx, t.tx, ids, &s.cutoff)
}

// expireTexts removes the old shared texts that no turn has any more. It takes
// a few periods at a time, since their locks hold up the writers of new turns.
func (t Tx) expireTexts(ctx context.Context, s *sweep) (more bool, err error) {
	const periodsAtOnce = 32
	var periods []time.Time
	err = t.tx.QueryRow(ctx, `
		SELECT ARRAY(SELECT DISTINCT period FROM evaluator.texts WHERE period > $1 AND period < $2 ORDER BY 1 LIMIT $3)`,
		s.period, s.cutoff, periodsAtOnce).Scan(&periods)
	if len(periods) == 0 || err != nil {
		return false, err
	}
	s.period = periods[len(periods)-1]
	return len(periods) == periodsAtOnce, turnrow.RemoveUnusedTexts(ctx, t.tx, periods)
}

// lockOldTurns returns the traces' turns, as r, that arrived before cutoff and
// meet a condition. It takes the locks of their scores and their batches'.
func (t Tx) lockOldTurns(ctx context.Context, keys []record.TraceKey, cutoff time.Time, condition string) ([]string, error) {
	if err := locks.In(t.tx).LockTraces(ctx, keys...); err != nil {
		return nil, err
	}
	var ids []string
	var conversations []record.ConversationKey
	var id string
	var key record.ConversationKey
	seen := map[record.ConversationKey]bool{}
	err := db.Each(ctx, t.tx, `SELECT id::text, r.project, coalesce(conversation_id, '')`+db.OfTraces("turns")+` WHERE arrived_at < $3 AND `+condition,
		append(db.TraceArgs(keys), cutoff), []any{&id, &key.Project, &key.ID},
		func() error {
			if ids = append(ids, id); key.ID != "" && !seen[key] {
				seen[key], conversations = true, append(conversations, key)
			}
			return nil
		})
	if err != nil {
		return nil, err
	}
	return ids, locks.In(t.tx).LockConversations(ctx, conversations...)
}

// BlankTurns removes the text of the turns' revisions that arrived before a
// time, or of all, and whatever may quote it. The caller holds the locks of
// their traces and conversations.
func BlankTurns(ctx context.Context, tx db.Tx, ids []string, before *time.Time) error {
	if len(ids) == 0 {
		return nil
	}
	// A result without a span was never evaluated, and its reason is ours, unless it quotes what a rule met.
	const blankScores = `UPDATE evaluator.scores SET reason = NULL, details = NULL
		WHERE (eval_span IS NOT NULL OR left_out = 'filtered' OR status = 'error')
		  AND (reason IS NOT NULL OR details IS NOT NULL) AND id = ANY(ARRAY(`
	batches, err := db.Collect[struct{ ID string }](ctx, tx, `
		WITH blanked AS (
			UPDATE evaluator.turns SET expired = true, flags = flags || 'expired'::text, input = '', output = '',
				error = CASE WHEN error IS NOT NULL THEN '(expired)' END, goal = NULL, system_prompt = NULL,
				tool_calls = NULL, own_tools = NULL, context = NULL, metadata = NULL, messages = NULL, attributes = NULL,
				system_prompt_id = NULL, tools_id = NULL
			WHERE id = ANY($1::uuid[]) AND NOT expired AND ($2::timestamptz IS NULL OR arrived_at < $2)
			RETURNING id, revision, project, conversation_id, context_id),
		timelines AS (SELECT project, conversation_id, context_id, array_agg(id) AS ids FROM blanked GROUP BY 1, 2, 3),
		revisions AS (
			SELECT r.batch, r.revision FROM timelines k,
			LATERAL (SELECT id FROM evaluator.batches b WHERE`+batches.InTimeline+` OFFSET 0) b,
			LATERAL (SELECT batch, revision FROM evaluator.batch_revisions WHERE batch = b.id AND turn_ids && k.ids OFFSET 0) r),
		answers AS (DELETE FROM evaluator.answers WHERE subject_id = ANY(ARRAY(SELECT id FROM blanked UNION ALL SELECT batch FROM revisions))),
		scores AS (`+blankScores+`
			SELECT s.id FROM (SELECT id, revision FROM blanked UNION ALL TABLE revisions) k,
			LATERAL (SELECT id FROM evaluator.scores WHERE subject_id = k.id AND revision = k.revision OFFSET 0) s)))
		SELECT DISTINCT b.id::text FROM timelines k, LATERAL (
			SELECT id FROM evaluator.batches b WHERE`+batches.InTimeline+` AND (turn_count = 0 OR id IN (SELECT batch FROM revisions)) OFFSET 0) b`,
		ids, before)
	if err != nil {
		return db.Wrap("blank turns", err)
	}
	return In(tx).blankBatches(ctx, db.Column(batches, func(b *struct{ ID string }) string { return b.ID }), before)
}

// blankBatches removes the goals of those batches that have gained no turn since a time, or of all.
func (t Tx) blankBatches(ctx context.Context, ids []string, before *time.Time) error {
	const isOld = ` id = ANY($1::uuid[]) AND ($2::timestamptz IS NULL OR arrived_at < $2)`
	type goal struct {
		ID, Goal     string
		State        timeline.State
		Turns        int
		ClosedDigest int64
	}
	goals, err := db.Collect[goal](ctx, t.tx, `
		SELECT id::text, goal, state, turn_count, closed_digest FROM evaluator.batches
		WHERE`+isOld+` AND (goal <> '' OR turn_goal <> '')`, ids, before)
	if err != nil {
		return db.Wrap("read goals", err)
	}
	var batch pgx.Batch
	for _, g := range goals {
		// The goal is part of what a batch closed with. Losing it must not look like a new revision.
		closedWith := func(goal string) int64 { return timeline.ClosingDigest(goal, g.State, g.Turns) }
		batch.Queue(`UPDATE evaluator.batches SET goal = '', turn_goal = '', closed_digest = $2 WHERE id = $1`,
			db.UUID(g.ID), g.ClosedDigest-closedWith(g.Goal)+closedWith(""))
	}
	batch.Queue(`
		UPDATE evaluator.batch_revisions SET goal = ''
		WHERE goal <> '' AND batch = ANY(ARRAY(SELECT id FROM evaluator.batches WHERE`+isOld+`))`, ids, before)
	// A topic's name goes with any text that it rests on.
	batch.Queue(`DELETE FROM evaluator.topic_examples WHERE batch = ANY($1::uuid[])`, ids)
	batch.Queue(`DELETE FROM evaluator.topic_meanings WHERE batch = ANY($1::uuid[])`, ids)
	return db.Wrap("blank goals", t.tx.SendBatch(ctx, &batch).Close())
}

// expireGoals blanks the goals of old end signals, which may have come without
// turns or after their expiry, and what incidents and labels may quote.
func (t Tx) expireGoals(ctx context.Context, s *sweep) (bool, error) {
	keys, err := db.Collect[record.ConversationKey](ctx, t.tx, `
		SELECT project, conversation_id FROM evaluator.boundaries WHERE goal <> '' AND arrived_at < $1 ORDER BY arrived_at LIMIT $2`,
		s.cutoff, tracesAtOnce)
	if err != nil {
		return false, err
	}
	if len(keys) == 0 {
		_, err := t.tx.Exec(ctx, `
			WITH labels AS (UPDATE evaluator.labels SET comment = NULL WHERE created_at < $1 AND comment IS NOT NULL)
			UPDATE evaluator.incidents SET detail = '' WHERE minute < $1::timestamptz - interval '1 minute' AND detail <> ''`, s.cutoff)
		return false, err
	}
	if err := locks.In(t.tx).LockConversations(ctx, keys...); err != nil {
		return false, err
	}
	const inConversations = ` WHERE conversation_id = ANY($2) AND (project, conversation_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))`
	var ids []string
	err = t.tx.QueryRow(ctx, `
		WITH ends AS (UPDATE evaluator.boundaries SET goal = ''`+inConversations+` AND goal <> '' AND arrived_at < $3)
		SELECT array_agg(id::text) FROM evaluator.batches`+inConversations+` AND goal <> ''`,
		db.Column(keys, func(k *record.ConversationKey) string { return k.Project }),
		db.Column(keys, func(k *record.ConversationKey) string { return k.ID }), s.cutoff).Scan(&ids)
	if err != nil {
		return false, err
	}
	return true, t.blankBatches(ctx, ids, &s.cutoff)
}
