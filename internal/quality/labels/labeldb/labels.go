// Package labeldb holds the SQL of labels.
package labeldb

import (
	"cmp"
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Reader reads one project at one moment.
type Reader struct{ tx db.Reader }

// In returns the Reader of a transaction.
func In(tx db.Reader) Reader { return Reader{tx} }

// An address without a batch id comes to mean another batch when one begins.
// The label that was given there gives up its id, and so stays with its own.
const keepLabelOfEarlierBatch = `
	UPDATE evaluator.labels SET id = gen_random_uuid() WHERE id = $1 AND EXISTS (
		SELECT FROM evaluator.matched_labels l, LATERAL (
			SELECT batch_id, started_at FROM evaluator.batches
			WHERE conversation_id = l.conversation_id AND project = l.project AND turn_count > 0 OFFSET 0) b
		WHERE l.id = $1 AND b.batch_id <> l.batch_id AND b.started_at BETWEEN l.created_at AND now())`

// A subject has several addresses: a transcript names its batch and the
// conversation page a turn's root, where a correction may name neither. A subject
// is in one project, and naming that too would let the planner scan all its labels.
const removeLabelsOfSameSubject = `
	DELETE FROM evaluator.labels WHERE id = ANY(ARRAY(
		SELECT other.id FROM evaluator.matched_labels given,
		LATERAL (
			SELECT id, name, author FROM evaluator.labels WHERE conversation_id = given.conversation_id
			UNION ALL
			SELECT id, name, author FROM evaluator.labels WHERE trace_id = (SELECT trace_id FROM evaluator.turns WHERE id = given.turn_id AND is_current)
			OFFSET 0) other
		WHERE given.id = $1 AND other.id <> $1 AND other.name = given.name AND other.author IS NOT DISTINCT FROM given.author
		  AND given.subject_id = (SELECT subject_id FROM evaluator.matched_labels WHERE id = other.id)))`

// SaveLabels stores labels. Each replaces any with its name and author on the same
// subject. One about something that was erased is left out.
func (s Store) SaveLabels(ctx context.Context, project string, labels []record.Label) error {
	if len(labels) == 0 {
		return nil
	}
	var batch pgx.Batch
	// Every step is a look-up by key. Plan it once, and as one even while the tables are still small.
	batch.Queue(`SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`)
	for _, l := range labels {
		id := ids.Derive("label", project, l.ConversationID, l.BatchID, strconv.Itoa(l.Turn), l.TraceID, l.SpanID, l.Name, l.Author)
		if l.TraceID == "" && l.BatchID == "" {
			batch.Queue(keepLabelOfEarlierBatch, id)
		}
		// A withdrawal is stored too for a moment, to find its subject.
		batch.Queue(`
			INSERT INTO evaluator.labels AS l (id, project, conversation_id, batch_id, turn, trace_id, span_id, name, value, author, comment)
			SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11
			WHERE NOT EXISTS (SELECT FROM evaluator.erasures WHERE key = $12) AND NOT EXISTS (
				SELECT FROM evaluator.erased_spans WHERE trace_id = $6 AND span_id = coalesce($7, span_id) AND project = $2)
			ON CONFLICT (id) DO UPDATE SET value = excluded.value, comment = excluded.comment, created_at = now()
			WHERE (l.value, l.comment) IS DISTINCT FROM (excluded.value, excluded.comment)`,
			id, project, db.OrNull(db.Text(l.ConversationID)), db.OrNull(db.Text(l.BatchID)), db.OrNull(l.Turn), db.OrNull(l.TraceID), db.OrNull(l.SpanID),
			db.Text(l.Name), cmp.Or(l.Value, new(0.0)), db.OrNull(db.Text(l.Author)), db.OrNull(db.Text(l.Comment)), record.ConversationHint(record.ConversationKey{Project: project, ID: l.ConversationID}))
		batch.Queue(removeLabelsOfSameSubject, id)
		if l.Value == nil {
			batch.Queue(`DELETE FROM evaluator.labels WHERE id = $1`, id)
		}
	}
	return db.Wrap("store labels", s.pool.SendBatch(ctx, &batch).Close())
}

// WithdrawLabel removes a label, if the project has it.
func (s Store) WithdrawLabel(ctx context.Context, project, id string) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM evaluator.labels WHERE id = $1 AND project = $2`, db.UUID(id), project)
	return db.Wrap("withdraw a label", err)
}

// LabelNames returns the names of the project's labels, the last used first.
func (r Reader) LabelNames(ctx context.Context) ([]string, error) {
	var names []string
	// Each step skips to the next name in the index, however many labels bear this one.
	err := r.tx.QueryRow(ctx, `
		WITH RECURSIVE names (name) AS (
			SELECT min(name) FROM evaluator.labels WHERE project = $1
			UNION ALL
			SELECT (SELECT min(name) FROM evaluator.labels WHERE project = $1 AND name > names.name) FROM names WHERE name IS NOT NULL)
		SELECT ARRAY(SELECT name FROM names WHERE name IS NOT NULL
		             ORDER BY (SELECT max(created_at) FROM evaluator.labels WHERE project = $1 AND name = names.name) DESC, name)`,
		r.tx.Project).Scan(&names)
	return names, db.Wrap("list labels", err)
}

// ShownLabel is a stored label. TurnID is empty for one about a whole batch.
type ShownLabel struct {
	ID, TurnID, Name, Author, Comment string
	Value                             float64
}

// LabelsOf returns the latest labels of a batch and of its turns, whose roots are in the given traces.
// Both ids are empty for turns without a conversation.
func (r Reader) LabelsOf(ctx context.Context, conversationID, batchID string, traceIDs []string, limit int) ([]ShownLabel, error) {
	labels, err := db.Collect[ShownLabel](ctx, r.tx, `
		SELECT id::text, coalesce(turn_id::text, ''), name, coalesce(author, ''), coalesce(comment, ''), value
		FROM evaluator.matched_labels
		WHERE id = ANY(ARRAY(SELECT id FROM evaluator.labels WHERE conversation_id = $2 OR trace_id = ANY($4)))
		  AND (project, coalesce(conversation_id, ''), coalesce(batch_id, '')) = ($1, $2, $3) AND subject_id IS NOT NULL
		ORDER BY created_at DESC, name LIMIT $5`, r.tx.Project, conversationID, batchID, traceIDs, limit)
	return labels, db.Wrap("read labels", err)
}

// UnmatchedLabels are those whose address fits no stored batch or turn.
type UnmatchedLabels struct {
	Count int
	// Example is the conversation id or trace id of one of them.
	Example string
}

// UnmatchedLabels counts them among the labels with these names.
func (r Reader) UnmatchedLabels(ctx context.Context, names ...string) (u UnmatchedLabels, _ error) {
	if err := r.tx.LiftTimeout(ctx); err != nil {
		return u, db.Wrap("count unmatched labels", err)
	}
	stored := db.Column(names, func(name *string) string { return db.Text(*name) })
	err := r.tx.QueryRow(ctx, `
		SELECT count(*), coalesce(min(coalesce(m.conversation_id, (SELECT trace_id FROM evaluator.labels WHERE id = m.id))), '')
		FROM evaluator.matched_labels m WHERE project = $1 AND name = ANY($2) AND subject_id IS NULL`, r.tx.Project, stored).Scan(&u.Count, &u.Example)
	return u, db.Wrap("count unmatched labels", err)
}
