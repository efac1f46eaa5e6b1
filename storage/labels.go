package storage

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/conversation"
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

// LabelNames returns the names of a project's labels, the commonest first.
func (s *Store) LabelNames(ctx context.Context, project string) ([]string, error) {
	var names []string
	err := s.pool.QueryRow(ctx, `
		SELECT ARRAY(SELECT name FROM evaluator.labels WHERE project = $1 GROUP BY 1 ORDER BY count(*) DESC, 1)`, project).Scan(&names)
	return names, wrap("list labels", err)
}

// LabelledScore is a current result beside a label. One of them may be about a
// turn and the other about its batch.
type LabelledScore struct {
	LabelID string
	Label   float64

	ScoreID, Metric, Name, Version string
	Status                         conversation.Status
	Score, Threshold               *float64
	Passed                         *bool
	Direction                      conversation.Direction
	Tokens                         int64
	Cost                           *float64
	CreatedAt                      time.Time

	ConversationID, BatchID string
	// TurnID and Position are set if both are about a turn.
	TurnID   string
	Position int
}

// LabelQuery chooses labels and the results to set beside them.
type LabelQuery struct {
	Project, Label string
	// App, Since and Until, where not zero, limit the subjects.
	App          string
	Since, Until time.Time
	// Latest, if not zero, takes only so many of the newest labels.
	Latest int
}

// LabelledScores returns every current result that one of the labels bears on.
func (s *Store) LabelledScores(ctx context.Context, q LabelQuery) ([]LabelledScore, error) {
	scores, err := collect[LabelledScore](ctx, s.pool, `
		SELECT l.id::text, l.value, s.id::text, s.metric, s.name, s.metric_version, s.status,
		       s.score, s.threshold, s.passed, coalesce(s.direction, ''),
		       coalesce(s.judge_input_tokens + s.judge_output_tokens, 0), s.judge_cost, s.created_at,
		       coalesce(l.conversation_id, ''), coalesce(l.batch_id, ''),
		       coalesce(CASE WHEN subject.id = l.turn_id THEN l.turn_id::text END, ''), coalesce(subject.position, 0)
		FROM (SELECT * FROM evaluator.matched_labels WHERE project = $1 AND name = $2 ORDER BY created_at DESC LIMIT $6) l,
		LATERAL (
			SELECT id, position FROM evaluator.turns WHERE id = l.turn_id AND is_current
			UNION ALL
			SELECT id, NULL FROM evaluator.turns
			WHERE l.scope = 'conversation' AND (conversation_id, batch_id, project) = (l.conversation_id, l.batch_id, l.project) AND is_current
			UNION ALL
			SELECT id, NULL FROM evaluator.batches WHERE (conversation_id, batch_id, project) = (l.conversation_id, l.batch_id, l.project)
		) subject,
		LATERAL (SELECT * FROM evaluator.scores WHERE subject_id = subject.id AND is_current OFFSET 0) s
		WHERE l.subject_id IS NOT NULL AND ($3::text IS NULL OR s.app = $3)
		  AND s.started_at >= coalesce($4::timestamptz, '-infinity') AND s.started_at < coalesce($5::timestamptz, 'infinity')`,
		q.Project, text(q.Label), orNull(text(q.App)), orNull(q.Since), orNull(q.Until), orNull(q.Latest))
	return scores, wrap("read labels and their scores", err)
}
