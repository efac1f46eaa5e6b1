package remote

import (
	"context"
	"errors"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/answers"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/reuse"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// keep stores the tasks' results and the judge's answers. A result that the database refuses becomes an error.
func (w *Worker) keep(ctx context.Context, subject *record.Subject, tasks []*task, book answers.Book) error {
	err := w.write(ctx, subject, tasks, book)
	if !errors.Is(err, db.ErrBadData) {
		return err
	}
	if len(tasks) > 1 {
		// The first comes last, since its job must outlive the others.
		for _, t := range slices.Backward(tasks) {
			if err := w.keep(ctx, subject, []*task{t}, book); err != nil {
				return err
			}
		}
		return nil
	}
	t, first := tasks[0], tasks[0].result.Results[0]
	t.result.Results = []conversation.Result{{
		Name: t.request.Metric, Status: conversation.StatusError, Reason: "the database refused the result: " + err.Error(),
		JudgeModel: first.JudgeModel, JudgeUsage: first.JudgeUsage,
	}}
	return w.write(ctx, subject, tasks, nil)
}

// write leaves out what another attempt has stored, and all if the subject was erased while the judge was at work.
func (w *Worker) write(ctx context.Context, subject *record.Subject, tasks []*task, book answers.Book) error {
	sheets := map[string][]byte{}
	for _, t := range tasks {
		if sheet := book[t.request.Metric]; sheet != nil {
			if encoded := sheet.Encode(t.failure == nil); encoded != nil {
				sheets[t.request.Metric] = encoded
			}
		}
	}
	finished := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.failure != nil })
	if len(finished)+len(sheets) == 0 {
		return nil
	}
	return w.Store.Write(ctx, func(tx *storage.Tx) error {
		if err := tx.LockSubject(ctx, subject); err != nil {
			return err
		}
		now, err := tx.Subject(ctx, subject.Scope, subject.SubjectRef)
		if now == nil || err != nil {
			return err
		}
		// A batch also loses text when one user's turns are erased from it.
		now.Expired = now.Expired || len(now.Batch.Turns) < len(subject.Batch.Turns)
		for metric, sheet := range sheets {
			if now.Expired {
				break
			}
			if err := reuse.Save(ctx, inner.Of(tx), subject, metric, sheet); err != nil {
				return err
			}
		}
		return w.store(ctx, tx, now, finished)
	})
}

func (w *Worker) store(ctx context.Context, tx *storage.Tx, subject *record.Subject, finished []*task) error {
	scores := w.Begin(tx)
	var dropped []int64
	for _, t := range finished {
		if t.follows {
			dropped = append(dropped, t.jobID)
		}
		if done, err := tx.Settled(ctx, t.request); err != nil {
			return err
		} else if done {
			continue
		}
		// What was said of a text expires with it. The number stays.
		if subject.Expired && t.result.Span != (conversation.SpanRef{}) {
			for i := range t.result.Results {
				t.result.Results[i].Reason, t.result.Results[i].Details = "", nil
			}
		}
		scores.Evaluations, scores.Rescored = append(scores.Evaluations, t.result), []string{subject.ID}
	}
	if err := jobs.Remove(ctx, inner.Of(tx), dropped); err != nil {
		return err
	}
	return scores.Store(ctx)
}
