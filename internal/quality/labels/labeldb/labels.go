// Package labeldb holds the SQL of labels.
//
// A label is stored with the address that it was given, and bound to a turn as
// soon as that is known: when it is saved, when grouping stores the turn, or
// when it falls due. Only then is it clear which earlier label it replaces.
package labeldb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Reader reads one project at one moment.
type Reader struct{ tx db.Reader }

// In returns the Reader of a transaction.
func In(tx db.Reader) Reader { return Reader{tx} }

// isShown is true of a row that is a label, and not one's replaced form or withdrawal.
const isShown = `NOT hidden AND (value IS NOT NULL OR category IS NOT NULL)`

// LabelNames returns the names of the project's labels, the last used first.
func (r Reader) LabelNames(ctx context.Context) ([]string, error) {
	var names []string
	// Each step skips to the next name in the index, however many labels bear this one.
	err := r.tx.QueryRow(ctx, `
		WITH RECURSIVE names (name) AS (
			SELECT min(name) FROM evaluator.labels WHERE project = $1
			UNION ALL
			SELECT (SELECT min(name) FROM evaluator.labels WHERE project = $1 AND name > names.name) FROM names WHERE name IS NOT NULL)
		SELECT ARRAY(SELECT name FROM names, LATERAL (
			SELECT created_at FROM evaluator.labels WHERE project = $1 AND name = names.name AND `+isShown+` ORDER BY 1 DESC LIMIT 1) latest
			ORDER BY created_at DESC, name)`,
		r.tx.Project).Scan(&names)
	return names, db.Wrap("list labels", err)
}

// RequireLabel returns an error that lists the project's labels, unless it has this one.
func (r Reader) RequireLabel(ctx context.Context, name string) error {
	names, err := r.LabelNames(ctx)
	if err != nil || slices.Contains(names, name) {
		return err
	}
	if len(names) == 0 {
		return fmt.Errorf("project %s has no label named %q, nor any other: add some on the Review page, or with import --labels", r.tx.Project, name)
	}
	return fmt.Errorf("project %s has no label named %q; it has %.500s", r.tx.Project, name, table.Printable(strings.Join(names, ", ")))
}

// ShownLabel is a stored label. TurnID is empty for one about a whole batch.
type ShownLabel struct {
	ID, TurnID, Name, Author, Comment string
	Value                             float64
	// Unscored says that it has a Category and no Value.
	Category string
	Unscored bool
}

const shownLabel = `id::text, coalesce(turn_id::text, ''), name, coalesce(author, ''), coalesce(comment, ''), coalesce(value, 0), coalesce(category, ''), value IS NULL`

// LabelsOf returns the latest labels of a batch and of its turns, whose roots are in the given traces.
// Both ids are empty for turns without a conversation.
func (r Reader) LabelsOf(ctx context.Context, conversationID, batchID string, traceIDs []string, limit int) ([]ShownLabel, error) {
	labels, err := db.Collect[ShownLabel](ctx, r.tx, `
		SELECT `+shownLabel+` FROM evaluator.matched_labels
		WHERE id = ANY(ARRAY(SELECT id FROM evaluator.labels WHERE conversation_id = $2 OR trace_id = ANY($4) OR turn_id = ANY(ARRAY(
			SELECT id FROM evaluator.turns WHERE trace_id = ANY($4) AND is_current))))
		  AND (project, coalesce(conversation_id, ''), coalesce(batch_id, '')) = ($1, $2, $3) AND subject_id IS NOT NULL
		ORDER BY created_at DESC, name LIMIT $5`, r.tx.Project, conversationID, batchID, traceIDs, limit)
	return labels, db.Wrap("read labels", err)
}

// Thread is a conversation, or a turn without one.
type Thread struct{ ConversationID, TurnID string }

// Summary is a thread's labels of one name, by the latest of them.
type Summary struct {
	ShownLabel
	Count int
	// Differ says that they are not all the same.
	Differ bool
}

// Summaries returns what each thread is labelled. A label on a batch goes before those on turns.
func (r Reader) Summaries(ctx context.Context, threads []Thread) ([][]Summary, error) {
	type row struct {
		N int
		Summary
	}
	rows, err := db.Collect[row](ctx, r.tx, `
		SELECT n, s.* FROM unnest($2::text[], $3::uuid[]) WITH ORDINALITY AS k(conversation, turn, n), LATERAL (
			SELECT DISTINCT ON (name) `+shownLabel+`, count(*) OVER same, min(concat(value, category)) OVER same <> max(concat(value, category)) OVER same
			FROM evaluator.matched_labels
			WHERE id = ANY(ARRAY(SELECT id FROM evaluator.labels WHERE conversation_id = k.conversation OR turn_id = ANY(k.turn || ARRAY(
				SELECT id FROM evaluator.turns WHERE conversation_id = k.conversation AND project = $1 AND is_current))))
			  AND project || '' = $1 AND subject_id IS NOT NULL
			WINDOW same AS (PARTITION BY name, scope) ORDER BY name, scope, created_at DESC) s`, r.tx.Project,
		db.Column(threads, func(t *Thread) string { return t.ConversationID }), db.Column(threads, func(t *Thread) pgtype.UUID { return db.UUID(t.TurnID) }))
	summaries := make([][]Summary, len(threads))
	for _, row := range rows {
		summaries[row.N-1] = append(summaries[row.N-1], row.Summary)
	}
	return summaries, db.Wrap("read the labels of conversations", err)
}

// Unbound counts the labels of a name that have found no turn yet, up to most. Unlike UnmatchedLabels it reads no others.
func (r Reader) Unbound(ctx context.Context, name string, most int) (int, error) {
	return db.Count(ctx, r.tx, "unmatched labels", `
		SELECT count(*) FROM evaluator.matched_labels WHERE subject_id IS NULL AND id = ANY(ARRAY(
			SELECT id FROM evaluator.labels WHERE turn_id IS NULL AND project = $1 AND name = $2 AND `+isShown+` LIMIT $3))`, r.tx.Project, db.Text(name), most)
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
