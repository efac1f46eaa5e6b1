package storage

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// SubjectRef names one revision of a turn or a batch.
type SubjectRef struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
}

// Subject is what a metric scores: a revision of a batch, or of one turn.
type Subject struct {
	SubjectRef
	Project string
	Scope   conversation.Scope
	// Batch has at least one turn, and for turn scope exactly one.
	Batch   conversation.Batch
	Aborted bool
	// Superseded says that it has a later revision or was retired.
	Superseded bool
	// Expired says that some of its text is gone, so that it cannot be scored.
	Expired bool
}

// TurnSubject returns a turn as something to score. It leaves out the turn's
// batch, on which a turn's score must not depend.
func TurnSubject(project string, turn conversation.Turn, goal string) Subject {
	return Subject{
		SubjectRef: SubjectRef{turn.ID, turn.Revision}, Project: project, Scope: conversation.ScopeTurn,
		Batch: conversation.Batch{ConversationID: turn.ConversationID, Goal: goal, Turns: []conversation.Turn{turn}},
	}
}

// EachSubject reads the subjects in order, holding one in memory at a time.
// One that is erased, or of which any text has expired, is left out. fn must
// not use the transaction.
func (t *Tx) EachSubject(ctx context.Context, scope conversation.Scope, refs []SubjectRef, fn func(Subject) error) error {
	return eachSubject(ctx, t.tx, scope, refs, func(subject Subject) error {
		if subject.Expired {
			return nil
		}
		return fn(subject)
	})
}

// Subject reads one subject, also an expired one. It returns nil if that is erased.
func (s *Store) Subject(ctx context.Context, scope conversation.Scope, ref SubjectRef) (*Subject, error) {
	return oneSubject(ctx, s.pool, scope, ref)
}

// Subject is Store.Subject within the transaction.
func (t *Tx) Subject(ctx context.Context, scope conversation.Scope, ref SubjectRef) (*Subject, error) {
	return oneSubject(ctx, t.tx, scope, ref)
}

func oneSubject(ctx context.Context, q querier, scope conversation.Scope, ref SubjectRef) (*Subject, error) {
	var found *Subject
	err := eachSubject(ctx, q, scope, []SubjectRef{ref}, func(subject Subject) error {
		found = &subject
		return nil
	})
	return found, err
}

func eachSubject(ctx context.Context, q querier, scope conversation.Scope, refs []SubjectRef, fn func(Subject) error) error {
	if len(refs) == 0 {
		return nil
	}
	const fromRefs = ` FROM unnest($1::uuid[], $2::int[]) WITH ORDINALITY AS k(id, revision, n)`
	query := `
		SELECT k.n, t.project, '', coalesce(t.goal, ''), false, NOT t.is_current, t.expired, ` + turnSummary + `, ` + turnContent + fromRefs + `,
		LATERAL (SELECT * FROM evaluator.turns WHERE id = k.id AND revision = k.revision OFFSET 0) t`
	if scope == conversation.ScopeConversation {
		query = `
		SELECT k.n, b.project, b.batch_id, r.goal, r.aborted, b.revision > r.revision OR b.turn_count = 0, t.expired, ` +
			turnSummary + `, ` + turnContent + fromRefs + `,
		LATERAL (SELECT * FROM evaluator.batches WHERE id = k.id OFFSET 0) b,
		LATERAL (SELECT * FROM evaluator.batch_revisions WHERE batch = k.id AND revision = k.revision OFFSET 0) r,
		LATERAL unnest(r.turn_ids, r.turn_revisions) WITH ORDINALITY AS m(id, revision, position),
		LATERAL (SELECT * FROM evaluator.turns WHERE id = m.id AND revision = m.revision OFFSET 0) t
		ORDER BY k.n, m.position`
	}

	var (
		n, reading   int
		row, subject Subject
		scanner      turnScanner
		turnExpired  bool
	)
	finish := func() error {
		if reading == 0 {
			return nil
		}
		return fn(subject)
	}
	err := each(ctx, q, query,
		[]any{
			column(refs, func(r *SubjectRef) pgtype.UUID { return binaryID(r.ID) }),
			column(refs, func(r *SubjectRef) int { return r.Revision }),
		},
		append([]any{&n, &row.Project, &row.Batch.ID, &row.Batch.Goal, &row.Aborted, &row.Superseded, &turnExpired}, scanner.whole()...),
		func() error {
			turn := scanner.take()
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
		return wrap("read what is to be scored", err)
	}
	return finish()
}

// LockSubject waits for the lock that guards a subject's scores.
func (t *Tx) LockSubject(ctx context.Context, s *Subject) error {
	if s.Scope == conversation.ScopeTurn {
		return t.LockTraces(ctx, TraceKey{s.Project, s.Batch.Turns[0].Root.TraceID})
	}
	return t.LockConversations(ctx, ConversationKey{s.Project, s.Batch.ConversationID})
}
