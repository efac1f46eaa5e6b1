// Package reference reads, subject by subject, what is taken as right (a label or a
// judge's result) and the scores that stand beside it. Training and corrected rates start here.
package reference

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Value is what was said of one turn or batch.
type Value struct {
	SubjectID string
	Value     float64
	// Chance is that of being chosen, and 0 if it is not known.
	Chance float64
}

// Labels returns the mean label of the latest subjects that have one. As in agreement, a batch
// without a label of its own has that of its turns. queued keeps to labels from review queues.
func Labels(ctx context.Context, tx db.Reader, name string, scope conversation.Scope, queued bool, limit int) ([]Value, error) {
	subject := `CASE WHEN scope = 'conversation' THEN subject_id
		ELSE (SELECT id FROM evaluator.batches WHERE (conversation_id, batch_id, project) = (l.conversation_id, l.batch_id, l.project)) END`
	if scope == conversation.ScopeTurn {
		subject = `turn_id`
	}
	values, err := db.Collect[Value](ctx, tx, `
		SELECT subject::text, coalesce(avg(value) FILTER (WHERE scope = 'conversation'), avg(value)), coalesce(max(chance), 0)
		FROM (SELECT *, `+subject+` AS subject FROM evaluator.matched_labels l
		      WHERE project = $1 AND name = $2 AND subject_id IS NOT NULL AND value IS NOT NULL AND (chance IS NOT NULL OR NOT $3) OFFSET 0) l
		WHERE subject IS NOT NULL GROUP BY subject ORDER BY max(created_at) DESC, subject LIMIT $4`, tx.Project, db.Text(name), queued, limit)
	return values, db.Wrap("read labels", err)
}

// UsualScope is that of most of a label's values. unscored says that they are all categories without a score.
func UsualScope(ctx context.Context, tx db.Reader, name string) (scope conversation.Scope, unscored bool, _ error) {
	err := tx.QueryRow(ctx, `
		SELECT coalesce(mode() WITHIN GROUP (ORDER BY scope), 'conversation'), count(value) = 0 AND count(category) > 0
		FROM evaluator.matched_labels WHERE project = $1 AND name = $2`, tx.Project, db.Text(name)).Scan(&scope, &unscored)
	return scope, unscored, db.Wrap("read labels", err)
}

// resultName is SQL for what a row of scores is called: METRIC, or METRIC.NAME for one of several results.
const resultName = `CASE WHEN name = metric THEN metric ELSE metric || '.' || name END`

// Metric is a metric as it last scored.
type Metric struct {
	Metric, Name, Version string
	Scope                 conversation.Scope
	Direction             conversation.Direction
	Threshold             *float64
}

// Latest returns the version of a metric that has scored the latest traffic, or nil if none has.
func Latest(ctx context.Context, tx db.Reader, name string) (*Metric, error) {
	// The tallies name the hour, so that few scores are read.
	found, err := db.Collect[Metric](ctx, tx, `
		WITH latest AS (
			SELECT metric, name, hour FROM evaluator.score_tallies WHERE project = $1 AND `+resultName+` = $2
			GROUP BY 1, 2, 3 HAVING sum(weight) > 0 ORDER BY hour DESC LIMIT 1)
		SELECT s.* FROM latest l, LATERAL (
			SELECT metric, name, metric_version, scope, coalesce(direction, ''), threshold FROM evaluator.scores
			WHERE started_at >= l.hour AND started_at < l.hour + interval '1 hour' AND (project, metric, name) = ($1, l.metric, l.name)
			  AND is_current AND score IS NOT NULL ORDER BY started_at DESC LIMIT 1) s`, tx.Project, db.Text(name))
	return db.First(found), db.Wrap("look up a metric", err)
}

// Results returns the scores that one version of a metric gave the latest subjects.
func Results(ctx context.Context, tx db.Reader, m Metric, limit int) ([]Value, error) {
	values, err := db.Collect[Value](ctx, tx, `
		SELECT subject_id::text, score, sample_probability FROM evaluator.scores
		WHERE (project, metric, name, metric_version) = ($1, $2, $3, $4) AND is_current AND score IS NOT NULL
		ORDER BY started_at DESC, subject_id LIMIT $5`, tx.Project, m.Metric, m.Name, m.Version, limit)
	return values, db.Wrap("read a metric's results", err)
}

// Score is what one metric gave a subject. For a batch and a turn metric, that is the mean, which passes if every turn does.
type Score struct {
	SubjectID, Metric string
	Score             float64
	Passed            *bool
	Direction         conversation.Direction
	// Probability is the least chance that any of it had of being evaluated.
	Probability float64
}

// Scores returns the current scores of turns or batches: of one metric, or for "" of all.
func Scores(ctx context.Context, tx db.Reader, subjectIDs []string, metric string) ([]Score, error) {
	scores, err := db.Collect[Score](ctx, tx, `
		SELECT k.id::text, s.* FROM unnest(@subjects::uuid[]) AS k(id), LATERAL (
			SELECT `+resultName+`, avg(score), bool_and(passed), coalesce(max(direction), ''), min(sample_probability)
			FROM (SELECT k.id UNION ALL
			      SELECT t.id FROM evaluator.batches b JOIN evaluator.turns t USING (conversation_id, batch_id, project)
			      WHERE b.id = k.id AND t.is_current AND NOT EXISTS (
			          SELECT FROM evaluator.scores WHERE subject_id = k.id AND is_current AND `+resultName+` = @metric OFFSET 0)) part,
			     LATERAL (SELECT * FROM evaluator.scores WHERE subject_id = part.id AND is_current OFFSET 0) s
			WHERE project = @project AND score IS NOT NULL AND @metric IN ('', `+resultName+`) GROUP BY 1) s`,
		pgx.NamedArgs{"project": tx.Project, "subjects": subjectIDs, "metric": db.Text(metric)})
	return scores, db.Wrap("read scores", err)
}
