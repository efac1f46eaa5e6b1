package storage

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// The incidents of the export. Their subject is the backend.
const (
	ExportDelayed IncidentKind = "export_delayed"
	ExportDropped IncidentKind = "export_dropped"
)

// EvaluationsOf returns what an evaluation span tells of the scores, which
// must have one. A score that is no longer stored is left out.
func (s *Store) EvaluationsOf(ctx context.Context, scoreIDs []string) ([]Evaluation, error) {
	var (
		evaluations []Evaluation
		e           Evaluation
		r           conversation.Result
		span, links SpanList
	)
	err := each(ctx, s.pool, `
		SELECT project, scope, subject_id, revision, metric, metric_version, run,
		       coalesce(conversation_id, ''), coalesce(batch_id, ''), turn_id, coalesce(app, ''), coalesce(app_version, ''),
		       eval_span, links, eval_started_at, eval_ended_at,
		       name, status, score, passed, coalesce(reason, ''), coalesce(judge_model, '')
		FROM unnest($1::uuid[]) WITH ORDINALITY AS k(id, n), LATERAL (SELECT * FROM evaluator.scores WHERE id = k.id OFFSET 0) s
		ORDER BY k.n`,
		[]any{column(scoreIDs, func(id *string) pgtype.UUID { return binaryID(*id) })},
		[]any{
			&e.Project, &e.Scope, &e.Subject.ID, &e.Subject.Revision, &e.Metric, &e.Version, &e.Run,
			&e.Origin.ConversationID, &e.Origin.BatchID, &e.Origin.TurnID, &e.Origin.App, &e.Origin.AppVersion,
			&span, &links, &e.StartedAt, &e.EndedAt,
			&r.Name, &r.Status, &r.Score, &r.Passed, &r.Reason, &r.JudgeModel,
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
	return evaluations, wrap("read evaluations", err)
}
