package labeldb

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// LabelQuery chooses labels and the results to set beside them.
type LabelQuery struct {
	Label string
	// App, if not empty, limits the subjects.
	App string
	// Latest, if not zero, takes only so many of the newest labels.
	Latest int
}

// LabelledScores returns every current result that one of the labels bears on.
func (r Reader) LabelledScores(ctx context.Context, q LabelQuery) ([]record.LabelledScore, error) {
	if q.Latest == 0 {
		if err := r.tx.LiftTimeout(ctx); err != nil {
			return nil, err
		}
	}
	scores, err := db.Collect[record.LabelledScore](ctx, r.tx, `
		SELECT l.id::text, l.value, s.id::text, s.metric, s.name, s.metric_version, s.status,
		       s.score, s.threshold, s.passed, coalesce(s.direction, ''),
		       coalesce(s.judge_input_tokens + s.judge_output_tokens, 0), s.judge_cost, s.created_at,
		       coalesce(l.conversation_id, ''), coalesce(l.batch_id, ''),
		       coalesce(CASE WHEN subject.id = l.turn_id THEN l.turn_id::text END, ''), coalesce(subject.position, 0)
		FROM (SELECT * FROM evaluator.matched_labels WHERE project = $1 AND name = $2 ORDER BY created_at DESC LIMIT $4) l,
		LATERAL (
			SELECT id, position FROM evaluator.turns WHERE id = l.turn_id AND is_current
			UNION ALL
			SELECT id, NULL FROM evaluator.turns
			WHERE l.scope = 'conversation' AND (conversation_id, batch_id, project) = (l.conversation_id, l.batch_id, l.project) AND is_current
			UNION ALL
			SELECT id, NULL FROM evaluator.batches WHERE (conversation_id, batch_id, project) = (l.conversation_id, l.batch_id, l.project)
		) subject,
		LATERAL (SELECT * FROM evaluator.scores WHERE subject_id = subject.id AND is_current OFFSET 0) s
		WHERE l.subject_id IS NOT NULL AND ($3::text IS NULL OR s.app = $3)`,
		r.tx.Project, db.Text(q.Label), db.OrNull(db.Text(q.App)), db.OrNull(q.Latest))
	return scores, db.Wrap("read labels and their scores", err)
}
