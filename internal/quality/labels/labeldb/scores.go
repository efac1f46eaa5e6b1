package labeldb

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// LabelQuery chooses labels and the results to set beside them.
type LabelQuery struct {
	Label string
	// App, if not empty, limits the subjects.
	App string
	// Latest, if not zero, takes only so many of the newest labels that are matched.
	Latest int
}

const latestMatched = `(SELECT * FROM evaluator.matched_labels WHERE project = $1 AND name = $2 AND subject_id IS NOT NULL ORDER BY created_at DESC LIMIT $4)`

// LabelledScores returns every current result that one of the labels bears on.
func (r Reader) LabelledScores(ctx context.Context, q LabelQuery) ([]record.LabelledScore, error) {
	if q.Latest == 0 {
		if err := r.tx.LiftTimeout(ctx); err != nil {
			return nil, err
		}
	}
	scores, err := db.Collect[record.LabelledScore](ctx, r.tx, `
		SELECT l.id::text, coalesce(l.value, 0), s.id::text, s.metric, s.name, s.metric_version, s.status,
		       s.score, s.threshold, s.passed, coalesce(s.direction, ''),
		       coalesce(s.judge_input_tokens + s.judge_output_tokens, 0), s.judge_cost, s.created_at,
		       coalesce(l.conversation_id, ''), coalesce(l.batch_id, ''),
		       coalesce(CASE WHEN subject.id = l.turn_id THEN l.turn_id::text END, ''), coalesce(subject.position, 0),
		       coalesce(s.category, ''), coalesce(l.category, ''), l.value IS NULL, l.scope = 'turn'
		FROM `+latestMatched+` l,
		LATERAL (
			SELECT id, position FROM evaluator.turns WHERE id = l.turn_id AND is_current
			UNION ALL
			SELECT id, NULL FROM evaluator.turns
			WHERE l.scope = 'conversation' AND (conversation_id, batch_id, project) = (l.conversation_id, l.batch_id, l.project) AND is_current
			UNION ALL
			SELECT id, NULL FROM evaluator.batches WHERE (conversation_id, batch_id, project) = (l.conversation_id, l.batch_id, l.project)
		) subject,
		LATERAL (SELECT * FROM evaluator.scores WHERE subject_id = subject.id AND is_current OFFSET 0) s
		WHERE $3::text IS NULL OR s.app = $3`,
		r.tx.Project, db.Text(q.Label), db.OrNull(db.Text(q.App)), db.OrNull(q.Latest))
	return scores, db.Wrap("read labels and their scores", err)
}

// Answers returns what each author said of each subject.
func (r Reader) Answers(ctx context.Context, q LabelQuery) ([]record.Answer, error) {
	answers, err := db.Collect[record.Answer](ctx, r.tx, `
		SELECT coalesce(l.conversation_id, ''), coalesce(l.batch_id, ''), coalesce(l.turn_id::text, ''), coalesce(t.position, 0),
		       coalesce(author, ''), coalesce(value, 0), coalesce(category, '')
		FROM `+latestMatched+` l LEFT JOIN LATERAL (SELECT position, app FROM evaluator.turns WHERE id = l.turn_id AND is_current OFFSET 0) t ON true
		WHERE $3::text IS NULL OR $3 = coalesce(t.app, (SELECT app FROM evaluator.batches WHERE id = l.subject_id))
		ORDER BY created_at`,
		r.tx.Project, db.Text(q.Label), db.OrNull(db.Text(q.App)), db.OrNull(q.Latest))
	return answers, db.Wrap("read labels", err)
}

// Subjects returns the ids of the turns, or of the batches, whose results a label bears on.
func (r Reader) Subjects(ctx context.Context, name string, scope conversation.Scope) (ids []string, _ error) {
	if err := r.tx.LiftTimeout(ctx); err != nil {
		return nil, err
	}
	const inBatch = ` WHERE (conversation_id, batch_id, project) = (l.conversation_id, l.batch_id, l.project)`
	subjects := `SELECT id FROM evaluator.batches` + inBatch
	if scope == conversation.ScopeTurn {
		subjects = `SELECT l.turn_id AS id UNION ALL SELECT id FROM evaluator.turns` + inBatch + ` AND l.turn_id IS NULL AND is_current`
	}
	err := r.tx.QueryRow(ctx, `
		SELECT ARRAY(SELECT DISTINCT s.id::text FROM evaluator.matched_labels l, LATERAL (`+subjects+` OFFSET 0) s
		             WHERE project = $1 AND name = $2 AND subject_id IS NOT NULL AND s.id IS NOT NULL)`, r.tx.Project, db.Text(name)).Scan(&ids)
	return ids, db.Wrap("list what is labelled", err)
}
