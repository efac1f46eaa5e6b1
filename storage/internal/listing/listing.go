// Package listing walks the stored turns and batches of a period, for backfills.
package listing

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/locks"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }

// Selection chooses part of a project's history. Its other fields choose all if they are zero.
type Selection struct {
	Project string
	// Since and Until bound when a subject started. Until is not included.
	Since, Until    time.Time
	ConversationIDs []string
	// SubjectIDs are those of turns or batches. Regrouping does not heed them.
	SubjectIDs []string
}

// SelectionArgs come with a mode that plans each query for the filters it is given.
func SelectionArgs(f Selection, more ...any) []any {
	return append([]any{pgx.QueryExecModeDescribeExec, f.Project, db.OrNull(f.Since), db.OrNull(f.Until), f.ConversationIDs}, more...)
}

const InProjectAndTime = ` project = $1
	AND ($2::timestamptz IS NULL OR started_at >= $2) AND ($3::timestamptz IS NULL OR started_at < $3)`

// selected is the current turns or closed batches of a Selection.
func selected(scope conversation.Scope) string {
	const chosen = InProjectAndTime + ` AND ($4::text[] IS NULL OR conversation_id = ANY($4)) AND ($5::uuid[] IS NULL OR id = ANY($5))`
	if scope == conversation.ScopeTurn {
		return `(SELECT id, revision, started_at, project, trace_id AS guard, 1 AS turns
			FROM evaluator.turns WHERE is_current AND` + chosen + `) s`
	}
	return `(SELECT id, revision, started_at, project, conversation_id AS guard, turn_count AS turns
		FROM evaluator.batches WHERE turn_count > 0 AND state <> 'open' AND` + chosen + `) s`
}

// Listed is a subject's place in the stored history.
type Listed struct {
	record.SubjectRef
	StartedAt time.Time
	Project   string
	// Guard is the trace id or conversation id whose lock guards its scores.
	Guard string
	Turns int
}

// CountSubjects counts what ListSubjects would list.
func (s Store) CountSubjects(ctx context.Context, scope conversation.Scope, f Selection) (count int, err error) {
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM `+selected(scope), SelectionArgs(f, f.SubjectIDs)...).Scan(&count)
	return count, db.Wrap("count stored history", err)
}

// ListSubjects lists the selected subjects that follow after, oldest first. The zero Listed precedes all.
func (s Store) ListSubjects(ctx context.Context, scope conversation.Scope, f Selection, after Listed, limit int) ([]Listed, error) {
	listed, err := db.Collect[Listed](ctx, s.pool, `SELECT * FROM `+selected(scope)+`
		WHERE $7::uuid IS NULL OR started_at >= $6 AND (started_at, id) > ($6, $7)
		ORDER BY started_at, id LIMIT $8`, SelectionArgs(f, f.SubjectIDs, after.StartedAt, db.UUID(after.ID), limit)...)
	return listed, db.Wrap("list stored history", err)
}

// LockListed waits for the locks that guard the subjects' scores.
func (t Tx) LockListed(ctx context.Context, scope conversation.Scope, listed []Listed) error {
	if scope == conversation.ScopeTurn {
		return locks.In(t.tx).LockTraces(ctx, db.Column(listed, func(l *Listed) record.TraceKey { return record.TraceKey{Project: l.Project, TraceID: l.Guard} })...)
	}
	return locks.In(t.tx).LockConversations(ctx, db.Column(listed, func(l *Listed) record.ConversationKey { return record.ConversationKey{Project: l.Project, ID: l.Guard} })...)
}
