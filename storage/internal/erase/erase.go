// Package erase removes conversations and users from every table, and remembers that it has.
package erase

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/review"
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/locks"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/retention"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }

// Erased counts what an erasure removed. Turns are counted once, whatever their revisions.
type Erased struct {
	Conversations int64 `json:"-"`
	Spans         int64 `json:"spans"`
	Turns         int64 `json:"turns"`
	Scores        int64 `json:"scores"`
	// Shared counts the conversations that many users share, which lost only one user's turns.
	// Copies counts the others' spans and turns in which that user's text was replaced.
	Shared, Copies int64 `json:"-"`
}

// Add adds other's counts.
func (e *Erased) Add(other Erased) {
	*e = Erased{
		e.Conversations + other.Conversations, e.Spans + other.Spans, e.Turns + other.Turns, e.Scores + other.Scores,
		e.Shared + other.Shared, e.Copies + other.Copies,
	}
}

// Erase removes spans, the turns rooted in them, whole conversations, and all
// that was made of these. The caller holds the locks of the spans' traces.
func (t Tx) Erase(ctx context.Context, project string, going []erasure.Span, conversationIDs ...string) (Erased, error) {
	var erased Erased
	rooted := db.SpanArgs(project, going)
	if err := spans.Lock(ctx, t.tx); err != nil {
		return erased, err
	}

	// An earlier revision may have stood in another conversation, before a late span named its own.
	type share struct {
		ConversationID string
		TurnIDs        []string
		Whole          bool
	}
	shares, err := db.Collect[share](ctx, t.tx, `
		SELECT coalesce(conversation_id, ''), ids::text[], conversation_id IS NOT NULL AND NOT EXISTS (
			SELECT FROM evaluator.turns WHERE conversation_id = s.conversation_id AND project = $1 AND id <> ALL(ids) OFFSET 0)
		FROM (SELECT conversation_id, array_agg(DISTINCT id) AS ids FROM `+db.OfSpans("turns", "r.span_id")+` GROUP BY 1) s`, rooted...)
	if err != nil {
		return erased, db.Wrap("find the turns to erase", err)
	}
	var turnIDs, blanked []string
	involved := db.Column(conversationIDs, func(id *string) record.ConversationKey { return record.ConversationKey{Project: project, ID: *id} })
	for _, s := range shares {
		switch {
		case s.ConversationID == "", slices.Contains(conversationIDs, s.ConversationID):
			turnIDs = append(turnIDs, s.TurnIDs...)
			continue
		case s.Whole:
			conversationIDs = append(conversationIDs, s.ConversationID)
		default:
			// The other conversation's batches still count these turns.
			blanked = append(blanked, s.TurnIDs...)
		}
		involved = append(involved, record.ConversationKey{Project: project, ID: s.ConversationID})
	}
	if err := locks.In(t.tx).LockConversations(ctx, involved...); err != nil {
		return erased, err
	}
	var periods []time.Time
	err = t.tx.QueryRow(ctx, `
		SELECT array_agg(DISTINCT `+turnrow.Period+`) FROM (
			SELECT * FROM evaluator.turns WHERE conversation_id = ANY($2) AND project = $1
			UNION ALL SELECT * FROM evaluator.turns WHERE id = ANY($3::uuid[])) t
		WHERE coalesce(system_prompt_id, tools_id) IS NOT NULL`, project, conversationIDs, slices.Concat(turnIDs, blanked)).Scan(&periods)
	if err != nil {
		return erased, db.Wrap("find the texts to erase", err)
	}
	if err := rollup.Forget(ctx, t.tx, project, conversationIDs, slices.Concat(turnIDs, blanked)); err != nil {
		return erased, err
	}
	sets, err := dimensiondb.Release(ctx, t.tx, project, conversationIDs, turnIDs, blanked)
	if err != nil {
		return erased, err
	}
	if err := retention.BlankTurns(ctx, t.tx, blanked, nil); err != nil {
		return erased, err
	}

	var batch pgx.Batch
	if len(conversationIDs)+len(turnIDs) > 0 {
		queueSubjectErasure(&batch, &erased, project, conversationIDs, turnIDs)
	}
	// A span that has come since these were chosen is left to the worker that groups it, which finds it recorded as erased.
	erased.Spans, err = t.eachStored(ctx, project, going, func(ptrace.Traces) spans.Fate { return spans.Dropped })
	if err != nil {
		return erased, err
	}
	queueSpanErasure(&batch, rooted, going)
	if err := t.tx.SendBatch(ctx, &batch).Close(); err != nil {
		return erased, db.Wrap("erase", err)
	}
	if err := dimensiondb.Prune(ctx, t.tx, sets); err != nil {
		return erased, err
	}
	return erased, turnrow.RemoveUnusedTexts(ctx, t.tx, periods)
}

// eachStored lets fn decide the fate of those of the spans that are stored, and counts those that it does not keep.
func (t Tx) eachStored(ctx context.Context, project string, among []erasure.Span, fn func(single ptrace.Traces) spans.Fate) (int64, error) {
	wanted, traces := map[conversation.SpanRef]bool{}, map[record.TraceKey]bool{}
	for _, span := range among {
		if span.Stored {
			wanted[span.SpanRef], traces[record.TraceKey{Project: project, TraceID: span.TraceID}] = true, true
		}
	}
	return spans.Rewrite(ctx, t.tx, slices.Collect(maps.Keys(traces)), func(ref conversation.SpanRef, single ptrace.Traces) spans.Fate {
		if !wanted[ref] {
			return spans.Kept
		}
		return fn(single)
	})
}

func counted(into *int64) func(pgconn.CommandTag) error {
	return func(tag pgconn.CommandTag) error {
		*into += tag.RowsAffected()
		return nil
	}
}

// queueSubjectErasure must cover every table that holds something of a turn or a conversation.
func queueSubjectErasure(batch *pgx.Batch, erased *Erased, project string, conversationIDs, turnIDs []string) {
	const ofConversations = ` WHERE conversation_id = ANY($2) AND project = $1`
	labeldb.QueueErasure(batch, project, conversationIDs, turnIDs)
	review.QueueErasure(batch, project, conversationIDs, turnIDs)
	// Export jobs hold only the ids of scores.
	batch.Queue(jobs.Delete(`
		SELECT id FROM `+jobs.Evaluations+` j WHERE coalesce(conversation_id = ANY($2), true) AND subject_id = ANY($3::text[] || ARRAY(
			SELECT id::text FROM evaluator.turns`+ofConversations+` UNION SELECT id::text FROM evaluator.batches`+ofConversations+`))`),
		project, conversationIDs, turnIDs)
	batch.Queue(`DELETE FROM evaluator.scores`+ofConversations, project, conversationIDs).Exec(counted(&erased.Scores))
	batch.Queue(`DELETE FROM evaluator.answers`+ofConversations, project, conversationIDs)
	batch.Queue(`DELETE FROM evaluator.answers WHERE subject_id = ANY($1::uuid[])`, turnIDs)
	// A turn that stays in another conversation keeps its rows there.
	batch.Queue(`DELETE FROM evaluator.scores WHERE subject_id = ANY($1::uuid[]) AND conversation_id IS NULL`, turnIDs).Exec(counted(&erased.Scores))
	batch.Queue(`
		WITH named AS (DELETE FROM evaluator.turns`+ofConversations+` RETURNING id),
		     loose AS (DELETE FROM evaluator.turns WHERE id = ANY($3::uuid[]) AND conversation_id IS NULL RETURNING id)
		SELECT count(*) FROM (TABLE named UNION TABLE loose) t`, project, conversationIDs, turnIDs).
		QueryRow(func(row pgx.Row) error { return row.Scan(&erased.Turns) })
	batch.Queue(`
		WITH gone AS (DELETE FROM evaluator.batches`+ofConversations+` RETURNING id)
		DELETE FROM evaluator.batch_revisions WHERE batch = ANY(ARRAY(TABLE gone))`, project, conversationIDs)
	batch.Queue(`DELETE FROM evaluator.boundaries`+ofConversations, project, conversationIDs)
	batch.Queue(`DELETE FROM evaluator.incidents WHERE project = $1 AND kind = $2 AND subject = ANY($3)`,
		project, string(record.ConversationSetAside), conversationIDs)
	// A judge's error may quote its prompt, and does not say whose that was.
	batch.Queue(`UPDATE evaluator.incidents SET detail = '' WHERE project = $1 AND kind = $2 AND detail <> ''`, project, string(record.EvaluationDelayed))
}

// queueSpanErasure records the spans as erased, and removes what is kept beside them.
func queueSpanErasure(batch *pgx.Batch, rooted []any, going []erasure.Span) {
	batch.Queue(`
		INSERT INTO evaluator.erased_spans (project, trace_id, span_id, started_at, ended_at, sealed)
		SELECT $1, * FROM unnest($2::text[], $3::text[], $4::timestamptz[], $5::timestamptz[], $6::boolean[]) ON CONFLICT DO NOTHING`,
		append(rooted[:3:3],
			db.Column(going, func(s *erasure.Span) time.Time { return s.StartedAt }),
			db.Column(going, func(s *erasure.Span) time.Time { return s.EndedAt }),
			db.Column(going, func(s *erasure.Span) bool { return s.Sealed }))...)
	batch.Queue(`DELETE FROM evaluator.logs WHERE ctid = ANY(ARRAY(SELECT place FROM `+db.OfSpans("logs", logSpan)+`))`, rooted...)
	labeldb.QueueSpanErasure(batch, rooted)
	// An entry that a worker has claimed is left to it, and one whose trace has rows left is needed.
	batch.Queue(`
		DELETE FROM evaluator.queue WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM evaluator.queue q WHERE trace_id = ANY($2) AND project = $1
			AND NOT EXISTS (SELECT FROM evaluator.span_rows WHERE trace_id = q.trace_id AND project = $1 OFFSET 0)
			AND NOT EXISTS (SELECT FROM evaluator.logs WHERE trace_id = q.trace_id AND project = $1 OFFSET 0)
			FOR UPDATE SKIP LOCKED))`, rooted[:2]...)
	// Link keys are hashes of text. Grouping makes those of what remains again.
	batch.Queue(`DELETE FROM evaluator.links WHERE trace_id = ANY($2) AND project = $1`, rooted[:2]...)
	batch.Queue(`DELETE FROM evaluator.incidents WHERE project = $1 AND subject = ANY($2)`, rooted[:2]...)
}
