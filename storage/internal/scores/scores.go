// Package scores keeps results, decides which of them are current, and sums them by the hour.
package scores

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }

const Retire = `UPDATE evaluator.scores SET is_current = false WHERE subject_id = ANY($1::uuid[]) AND is_current`

// InsertScores stores results as current. Where the subject may have other
// results of the metric, ElectScores must follow. The caller holds the
// subjects' locks.
func (t Tx) InsertScores(ctx context.Context, evaluations []record.Evaluation) error {
	type score struct {
		*record.Evaluation
		*conversation.Result
	}
	var scores []score
	var backfilled []string
	for i := range evaluations {
		for j := range evaluations[i].Results {
			scores = append(scores, score{&evaluations[i], &evaluations[i].Results[j]})
			if e := &evaluations[i]; e.Run != 0 {
				backfilled = append(backfilled, e.ScoreID(e.Results[j].Name))
			}
		}
	}
	const columns = `id subject_id turn_id revision attempts run started_at requested_at score threshold sample_probability
		judge_input_tokens judge_output_tokens judge_cached_tokens judge_cost eval_started_at eval_ended_at passed is_current
		project conversation_id batch_id app app_version scope metric metric_version name status direction judge_model
		eval_span links reason details left_out category`
	err := db.Copy(ctx, t.tx, "scores", columns, scores, func(s *score) ([]any, error) {
		details, err := db.JSONB(s.Details)
		if err != nil {
			return nil, err
		}
		span, err := record.PackSpans(s.Span)
		if err != nil {
			return nil, err
		}
		links, err := record.PackSpans(s.Links...)
		origin, usage := s.Origin, s.JudgeUsage
		return []any{
			db.UUID(s.ScoreID(s.Name)), db.UUID(s.Subject.ID), db.UUID(origin.TurnID), s.Subject.Revision, s.Attempts, s.Run,
			origin.StartedAt, s.RequestedAt, s.Score, s.Threshold, s.Probability,
			db.OrNull(usage.InputTokens), db.OrNull(usage.OutputTokens), db.OrNull(usage.CachedTokens), usage.Cost,
			db.OrNull(s.StartedAt), db.OrNull(s.EndedAt), s.Passed, true,
			s.Project, db.OrNull(origin.ConversationID), db.OrNull(origin.BatchID), db.OrNull(origin.App), db.OrNull(origin.AppVersion),
			string(s.Scope), s.Metric, s.Version, db.Text(s.Name), string(s.Status), db.OrNull(string(s.Direction)), db.OrNull(db.Text(s.JudgeModel)),
			span, links, db.OrNull(db.Text(s.Reason)), details, db.OrNull(string(s.LeftOut)), db.OrNull(db.Text(s.Category)),
		}, err
	})
	if err != nil {
		return err
	}
	return t.keepOutOfTrends(ctx, backfilled)
}

// ElectScores decides which results of the subjects are current: for each
// metric, those of the highest revision that were requested last, and none if
// the subject is retired. One evaluation supersedes all results of another,
// whatever their names, or a repaired error would stay beside its repair.
func (t Tx) ElectScores(ctx context.Context, subjectIDs []string) error {
	if len(subjectIDs) == 0 {
		return nil
	}
	_, err := t.tx.Exec(ctx, `
		UPDATE evaluator.scores SET is_current = NOT is_current WHERE id = ANY(ARRAY(
			SELECT id FROM (
				SELECT id, is_current,
				       rank() OVER (PARTITION BY subject_id, metric ORDER BY revision DESC, requested_at DESC, run DESC) = 1
				       AND (EXISTS (SELECT FROM evaluator.turns t WHERE t.id = subject_id AND t.is_current OFFSET 0)
				            OR EXISTS (SELECT FROM evaluator.batches b WHERE b.id = subject_id AND b.turn_count > 0 OFFSET 0)) AS elected
				FROM evaluator.scores WHERE subject_id = ANY($1)
			) s WHERE is_current <> elected))`,
		db.Column(subjectIDs, func(id *string) pgtype.UUID { return db.UUID(*id) }))
	return db.Wrap("elect current scores", err)
}

const isDone = `
	SELECT EXISTS (SELECT FROM evaluator.scores
	               WHERE subject_id = $1 AND revision = $2 AND metric = $3 AND metric_version = $4 AND run = $5)
	       OR NOT (EXISTS (SELECT FROM evaluator.turns WHERE id = $1 AND revision = $2)
	               OR EXISTS (SELECT FROM evaluator.batch_revisions WHERE batch = $1 AND revision = $2))`

// Settled reports whether a request needs nothing more: its results are
// stored, or its subject is gone.
func (s Store) Settled(ctx context.Context, r record.Request) (done bool, err error) {
	err = s.pool.QueryRow(ctx, isDone, r.Subject.ID, r.Subject.Revision, r.Metric, r.Version, r.Run).Scan(&done)
	return done, db.Wrap("look for a stored result", err)
}

// Settled is Store.Settled for a caller that holds the subject's lock, and so
// can rely on the answer.
func (t Tx) Settled(ctx context.Context, r record.Request) (done bool, err error) {
	err = t.tx.QueryRow(ctx, isDone, r.Subject.ID, r.Subject.Revision, r.Metric, r.Version, r.Run).Scan(&done)
	return done, db.Wrap("look for a stored result", err)
}
