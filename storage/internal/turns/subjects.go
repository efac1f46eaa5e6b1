package turns

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/locks"
)

// EachSubject reads the subjects in order, holding one in memory at a time.
// One that is erased, or of which any text has expired, is left out. fn must
// not use the transaction.
func (t Tx) EachSubject(ctx context.Context, scope conversation.Scope, refs []record.SubjectRef, fn func(record.Subject) error) error {
	return eachSubject(ctx, t.tx, scope, refs, func(subject record.Subject) error {
		if subject.Expired {
			return nil
		}
		return fn(subject)
	})
}

// Subject reads one subject, also an expired one. It returns nil if that is erased.
func (s Store) Subject(ctx context.Context, scope conversation.Scope, ref record.SubjectRef) (*record.Subject, error) {
	return oneSubject(ctx, s.pool, scope, ref)
}

// Subject is Store.Subject within the transaction.
func (t Tx) Subject(ctx context.Context, scope conversation.Scope, ref record.SubjectRef) (*record.Subject, error) {
	return oneSubject(ctx, t.tx, scope, ref)
}

func oneSubject(ctx context.Context, q db.Querier, scope conversation.Scope, ref record.SubjectRef) (*record.Subject, error) {
	var found *record.Subject
	err := eachSubject(ctx, q, scope, []record.SubjectRef{ref}, func(subject record.Subject) error {
		found = &subject
		return nil
	})
	return found, err
}

func eachSubject(ctx context.Context, q db.Querier, scope conversation.Scope, refs []record.SubjectRef, fn func(record.Subject) error) error {
	if len(refs) == 0 {
		return nil
	}
	const fromRefs = ` FROM unnest($1::uuid[], $2::int[]) WITH ORDINALITY AS k(id, revision, n)`
	query := `
		SELECT k.n, t.project, '', coalesce(t.goal, ''), false, NOT t.is_current, t.expired, NULL::text[], ` + turnrow.Summary + `, ` + turnrow.Content + fromRefs + `,
		LATERAL (SELECT * FROM evaluator.turns WHERE id = k.id AND revision = k.revision OFFSET 0) t`
	if scope == conversation.ScopeConversation {
		query = `
		SELECT k.n, b.project, b.batch_id, r.goal, r.aborted, b.revision > r.revision OR b.turn_count = 0, t.expired, b.assigned, ` +
			turnrow.Summary + `, ` + turnrow.Content + fromRefs + `,
		LATERAL (SELECT * FROM evaluator.batches WHERE id = k.id OFFSET 0) b,
		LATERAL (SELECT * FROM evaluator.batch_revisions WHERE batch = k.id AND revision = k.revision OFFSET 0) r,
		LATERAL unnest(r.turn_ids, r.turn_revisions) WITH ORDINALITY AS m(id, revision, position),
		LATERAL (SELECT * FROM evaluator.turns WHERE id = m.id AND revision = m.revision OFFSET 0) t
		ORDER BY k.n, m.position`
	}

	var (
		n, reading   int
		row, subject record.Subject
		scanner      turnrow.Scanner
		turnExpired  bool
		assigned     []string
	)
	finish := func() error {
		if reading == 0 {
			return nil
		}
		return fn(subject)
	}
	err := db.Each(ctx, q, query,
		[]any{
			db.Column(refs, func(r *record.SubjectRef) pgtype.UUID { return db.UUID(r.ID) }),
			db.Column(refs, func(r *record.SubjectRef) int { return r.Revision }),
		},
		append([]any{&n, &row.Project, &row.Batch.ID, &row.Batch.Goal, &row.Aborted, &row.Superseded, &turnExpired, &assigned}, scanner.Whole()...),
		func() error {
			turn := scanner.Take()
			turn.Dimensions = append(turn.Dimensions, assigned...)
			if n != reading {
				if err := finish(); err != nil {
					return err
				}
				reading, subject = n, row
				subject.SubjectRef, subject.Scope, subject.Batch.ConversationID = refs[n-1], scope, turn.ConversationID
				if scope == conversation.ScopeConversation {
					subject.Batch.Revision = subject.Revision
				}
			}
			subject.Batch.Turns, subject.Expired = append(subject.Batch.Turns, turn), subject.Expired || turnExpired
			return nil
		})
	if err != nil {
		return db.Wrap("read what is to be scored", err)
	}
	return finish()
}

// LockSubject waits for the lock that guards a subject's scores.
func (t Tx) LockSubject(ctx context.Context, s *record.Subject) error {
	if s.Scope == conversation.ScopeTurn {
		return locks.In(t.tx).LockTraces(ctx, record.TraceKey{Project: s.Project, TraceID: s.Batch.Turns[0].Root.TraceID})
	}
	return locks.In(t.tx).LockConversations(ctx, record.ConversationKey{Project: s.Project, ID: s.Batch.ConversationID})
}
