package scores

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// RunErrors counts, by metric, the evaluations of a run that ended in an error.
func (s Store) RunErrors(ctx context.Context, run int64, since time.Time) (map[string]int, error) {
	counts, err := s.byMetric(ctx, `
		SELECT metric, count(DISTINCT subject_id) FROM evaluator.scores
		WHERE run = $1 AND status = 'error' AND started_at >= $2 GROUP BY 1`, run, since)
	return counts, db.Wrap("count failed evaluations", err)
}

// MeanOutputTokens returns, by metric, what judges have lately written for one evaluation.
func (s Store) MeanOutputTokens(ctx context.Context) (map[string]int, error) {
	means, err := s.byMetric(ctx, `
		SELECT metric, avg(judge_output_tokens)::int
		FROM (SELECT metric, status, judge_output_tokens FROM evaluator.scores ORDER BY started_at DESC LIMIT 10000) s
		WHERE status = 'ok' AND judge_output_tokens > 0 GROUP BY 1`)
	return means, db.Wrap("read the judges' usage", err)
}

func (s Store) byMetric(ctx context.Context, sql string, args ...any) (map[string]int, error) {
	values := map[string]int{}
	var metric string
	var value int
	return values, db.Each(ctx, s.pool, sql, args, []any{&metric, &value}, func() error { values[metric] = value; return nil })
}

// Digest is one metric's outcome for one conversation.
type Digest struct {
	ConversationID, Metric string
	// Score is the mean over turns for a turn metric, and nil if none is ok.
	Score *float64
	// Passed is false if any result failed.
	Passed *bool
	// Reason is that of a result that failed, if one did.
	Reason *string
}

// Digests sums up the current scores of the conversations, in the order given.
func (s Store) Digests(ctx context.Context, conversationIDs []string) ([]Digest, error) {
	digests, err := db.Collect[Digest](ctx, s.pool, `
		SELECT conversation_id, name, round(avg(score)::numeric, 2)::float8, bool_and(passed),
		       (array_agg(reason ORDER BY passed, started_at))[1]
		FROM eval.scores WHERE conversation_id = ANY($1)
		GROUP BY 1, 2 ORDER BY array_position($1, conversation_id), name`, conversationIDs)
	return digests, db.Wrap("read scores", err)
}

// EvaluationsOf returns what an evaluation span tells of the scores, which
// must have one. A score that is no longer stored is left out.
func (s Store) EvaluationsOf(ctx context.Context, scoreIDs []string) ([]record.Evaluation, error) {
	var (
		evaluations []record.Evaluation
		e           record.Evaluation
		r           conversation.Result
		span, links record.SpanList
	)
	err := db.Each(ctx, s.pool, `
		SELECT project, scope, subject_id, revision, metric, metric_version, run,
		       coalesce(conversation_id, ''), coalesce(batch_id, ''), turn_id, coalesce(app, ''), coalesce(app_version, ''),
		       eval_span, links, eval_started_at, eval_ended_at,
		       name, status, score, coalesce(category, ''), passed, coalesce(reason, ''), coalesce(judge_model, '')
		FROM unnest($1::uuid[]) WITH ORDINALITY AS k(id, n), LATERAL (SELECT * FROM evaluator.scores WHERE id = k.id OFFSET 0) s
		ORDER BY k.n`,
		[]any{db.Column(scoreIDs, func(id *string) pgtype.UUID { return db.UUID(*id) })},
		[]any{
			&e.Project, &e.Scope, &e.Subject.ID, &e.Subject.Revision, &e.Metric, &e.Version, &e.Run,
			&e.Origin.ConversationID, &e.Origin.BatchID, &e.Origin.TurnID, &e.Origin.App, &e.Origin.AppVersion,
			&span, &links, &e.StartedAt, &e.EndedAt,
			&r.Name, &r.Status, &r.Score, &r.Category, &r.Passed, &r.Reason, &r.JudgeModel,
		},
		func() error {
			if len(evaluations) == 0 || evaluations[len(evaluations)-1].Span != span[0] {
				e.Span, e.Links = span[0], links
				evaluations = append(evaluations, e)
			}
			last := &evaluations[len(evaluations)-1]
			last.Results, r = append(last.Results, r), conversation.Result{}
			return nil
		})
	return evaluations, db.Wrap("read evaluations", err)
}
