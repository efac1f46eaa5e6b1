package score

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	// heavyBytes of text make a batch too slow to score in a transaction that others wait on.
	heavyBytes = 256 << 10
	// HeavyQueue has one worker in each replica, which bounds the memory that such batches take.
	HeavyQueue = "heavy"
)

// IsHeavy says whether the job stands for all metrics of a heavy batch, rather than for one.
func (j Job) IsHeavy() bool { return j.Metric == "" }

// queueHeavy gives each heavy batch a job, and returns the others.
func (s *Round) queueHeavy(ctx context.Context, closed []record.SubjectRef) ([]record.SubjectRef, error) {
	if len(closed) == 0 {
		return nil, nil
	}
	closed = slices.Clone(closed)
	job := Job{Request: record.Request{Scope: conversation.ScopeConversation, RequestedAt: s.tx.Now}}
	var n int
	err := db.Each(ctx, inner.Of(s.tx), `
		SELECT n, b.project, b.conversation_id FROM unnest($1::uuid[]) WITH ORDINALITY AS k(id, n),
		LATERAL (SELECT * FROM evaluator.batches WHERE id = k.id OFFSET 0) b
		WHERE $2 < (
			SELECT sum(octet_length(input) + octet_length(output) + coalesce(pg_column_size(tool_calls), 0) + coalesce(pg_column_size(messages), 0))
			FROM evaluator.turns WHERE (conversation_id, batch_id, project) = (b.conversation_id, b.batch_id, b.project) AND is_current)`,
		[]any{db.Column(closed, func(r *record.SubjectRef) pgtype.UUID { return db.UUID(r.ID) }), heavyBytes}, []any{&n, &job.Project, &job.ConversationID},
		func() error {
			job.Subject, closed[n-1] = closed[n-1], record.SubjectRef{}
			s.Queued = append(s.Queued, river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{Queue: HeavyQueue, Priority: jobs.Live}})
			return nil
		})
	return slices.DeleteFunc(closed, func(r record.SubjectRef) bool { return r.ID == "" }), db.Wrap("weigh the batches that closed", err)
}

// Heavy works such a job. It locks the conversation only to store the results.
func (s *Scorer) Heavy(ctx context.Context, tx *storage.Tx, job Job) error {
	round := s.Begin(tx)
	round.Rescored = []string{job.Subject.ID} // a later revision may have been scored first
	if err := round.addStored(ctx, []record.SubjectRef{job.Subject}); err != nil {
		return err
	}
	if err := tx.LockConversations(ctx, record.ConversationKey{Project: job.Project, ID: job.ConversationID}); err != nil {
		return err
	}
	// Meanwhile it or one of its turns may have been erased or have expired, or an earlier attempt may have scored it.
	var due bool
	err := inner.Of(tx).QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM evaluator.batch_revisions r WHERE batch = $1 AND revision = $2
		               AND cardinality(r.turn_ids) = (
		                   SELECT count(*) FROM unnest(r.turn_ids, r.turn_revisions) AS m(id, revision),
		                   LATERAL (SELECT FROM evaluator.turns WHERE id = m.id AND revision = m.revision AND NOT expired OFFSET 0) t))
		       AND NOT EXISTS (SELECT FROM evaluator.scores WHERE subject_id = $1 AND revision = $2 AND run = 0)`,
		job.Subject.ID, job.Subject.Revision).Scan(&due)
	if !due || err != nil {
		return db.Wrap("look for a stored result", err)
	}
	return round.Store(ctx)
}
