package remote

import (
	"context"
	"fmt"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func (w *Worker) work(ctx context.Context, job *river.Job[score.Job]) error {
	switch {
	case job.Attempt > 1+jobs.MaxRescues: // River does not count a job that was put off
		return w.giveUp(ctx, job.Args)
	case job.Args.IsHeavy():
		return w.Store.Write(ctx, func(tx *storage.Tx) error { return w.Heavy(ctx, tx, job.Args) })
	}
	return w.workEvaluation(ctx, job)
}

// giveUp stores an error for a job whose process keeps dying. It does not read the subject, which may be the cause.
func (w *Worker) giveUp(ctx context.Context, job score.Job) error {
	cause := fmt.Sprintf("gave up after the process that evaluated it died %d times", 1+jobs.MaxRescues)
	w.Logger.Error(cause, "project", job.Project, "conversation_id", job.ConversationID, "metric", job.Metric)
	return w.Store.Write(ctx, func(tx *storage.Tx) error {
		if err := tx.LockConversations(ctx, record.ConversationKey{Project: job.Project, ID: job.ConversationID}); err != nil {
			return err
		}
		origins, err := db.Collect[record.Origin](ctx, inner.Of(tx), `
			SELECT coalesce(conversation_id, ''), '', id::text, coalesce(app, ''), coalesce(app_version, ''), started_at
			FROM evaluator.turns WHERE id = $1 AND revision = $2
			UNION ALL
			SELECT conversation_id, batch_id, turn_ids[cardinality(turn_ids)]::text, app, app_version, started_at
			FROM evaluator.batches b JOIN evaluator.batch_revisions r ON r.batch = b.id WHERE b.id = $1 AND r.revision = $2`,
			db.UUID(job.Subject.ID), job.Subject.Revision)
		if len(origins) == 0 || err != nil {
			return db.Wrap("read where a turn or batch is from", err)
		}
		requests := []record.Request{job.Request}
		if job.IsHeavy() {
			requests = nil
			for _, metric := range w.Metrics {
				if info, r := metric.Info(), job.Request; info.Scope == r.Scope {
					r.Metric, r.Version, r.Probability = info.Name, info.Version, 1
					requests = append(requests, r)
				}
			}
		}
		round := w.Begin(tx)
		round.Rescored = []string{job.Subject.ID}
		for _, request := range requests {
			if done, err := tx.Settled(ctx, request); err != nil {
				return err
			} else if !done {
				failed := conversation.Result{Name: request.Metric, Status: conversation.StatusError, Reason: cause}
				round.Evaluations = append(round.Evaluations, record.Evaluation{Request: request, Origin: origins[0], Results: []conversation.Result{failed}})
			}
		}
		return round.Store(ctx)
	})
}
