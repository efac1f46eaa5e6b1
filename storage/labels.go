package storage

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/lane"
)

// Label is what someone said of a turn or a batch. Its address is either a
// conversation id, perhaps with a batch id and a turn's position, or the trace
// id of a turn's root, perhaps with its span id.
type Label struct {
	ConversationID, BatchID string
	Turn                    int
	TraceID, SpanID         string

	Name string
	// Value, if nil, withdraws the label.
	Value           *float64
	Author, Comment string
}

// SaveLabels stores labels. Each replaces any with its address, name and
// author. One about something that was erased is left out.
func (s *Store) SaveLabels(ctx context.Context, project string, labels []Label) error {
	var batch pgx.Batch
	for _, l := range labels {
		id := lane.DeriveID("label", project, l.ConversationID, l.BatchID, strconv.Itoa(l.Turn), l.TraceID, l.SpanID, l.Name, l.Author)
		if l.Value == nil {
			batch.Queue(`DELETE FROM evaluator.labels WHERE id = $1`, id)
			continue
		}
		batch.Queue(`
			INSERT INTO evaluator.labels AS l (id, project, conversation_id, batch_id, turn, trace_id, span_id, name, value, author, comment)
			SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11
			WHERE NOT EXISTS (SELECT FROM evaluator.erasures WHERE key = $12) AND NOT EXISTS (
				SELECT FROM evaluator.erased_spans WHERE trace_id = $6 AND span_id = coalesce($7, span_id) AND project = $2)
			ON CONFLICT (id) DO UPDATE SET value = excluded.value, comment = excluded.comment, created_at = now()
			WHERE (l.value, l.comment) IS DISTINCT FROM (excluded.value, excluded.comment)`,
			id, project, orNull(text(l.ConversationID)), orNull(text(l.BatchID)), orNull(l.Turn), orNull(l.TraceID), orNull(l.SpanID),
			text(l.Name), l.Value, orNull(text(l.Author)), orNull(text(l.Comment)), ConversationKey{project, l.ConversationID}.hint())
	}
	return wrap("store labels", s.pool.SendBatch(ctx, &batch).Close())
}

// WithdrawLabel removes a label, if the project has it.
func (s *Store) WithdrawLabel(ctx context.Context, project, id string) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM evaluator.labels WHERE id = $1 AND project = $2`, binaryID(id), project)
	return wrap("withdraw a label", err)
}

// LabelNames returns the names of the project's labels, the last used first.
func (r *PageReader) LabelNames(ctx context.Context) ([]string, error) {
	var names []string
	// Each step skips to the next name in the index, however many labels bear this one.
	err := r.tx.QueryRow(ctx, `
		WITH RECURSIVE names (name) AS (
			SELECT min(name) FROM evaluator.labels WHERE project = $1
			UNION ALL
			SELECT (SELECT min(name) FROM evaluator.labels WHERE project = $1 AND name > names.name) FROM names WHERE name IS NOT NULL)
		SELECT ARRAY(SELECT name FROM names WHERE name IS NOT NULL
		             ORDER BY (SELECT max(created_at) FROM evaluator.labels WHERE project = $1 AND name = names.name) DESC, name)`,
		r.project).Scan(&names)
	return names, wrap("list labels", err)
}

// ShownLabel is a stored label. TurnID is empty for one about a whole batch.
type ShownLabel struct {
	ID, TurnID, Name, Author, Comment string
	Value                             float64
}

// LabelsOf returns the latest labels of a batch and of its turns, whose roots are in the given traces.
func (r *PageReader) LabelsOf(ctx context.Context, conversationID, batchID string, traceIDs []string, limit int) ([]ShownLabel, error) {
	labels, err := collect[ShownLabel](ctx, r.tx, `
		SELECT id::text, coalesce(turn_id::text, ''), name, coalesce(author, ''), coalesce(comment, ''), value
		FROM evaluator.matched_labels
		WHERE id = ANY(ARRAY(SELECT id FROM evaluator.labels WHERE conversation_id = $2 OR trace_id = ANY($4)))
		  AND (project, conversation_id, batch_id) = ($1, $2, $3) AND subject_id IS NOT NULL
		ORDER BY created_at DESC, name LIMIT $5`, r.project, conversationID, batchID, traceIDs, limit)
	return labels, wrap("read labels", err)
}
