// Package reuse stores a judge's answers for a few days, for the retries and
// revisions that would otherwise pay for them again. They quote the subject,
// so erasure and retention remove them with its text.
package reuse

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/answers"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// keptFor outlasts the default waits for a judge and for its budget.
const keptFor = 72 * time.Hour

// Load returns a subject's sheets for these metrics.
func Load(ctx context.Context, q db.Querier, subjectID string, metrics []string) (answers.Book, error) {
	book := answers.Book{}
	var metric string
	var encoded []byte
	err := db.Each(ctx, q, `
		SELECT m, (SELECT sheet FROM evaluator.answers WHERE subject_id = $1 AND metric = m) FROM unnest($2::text[]) m`,
		[]any{db.UUID(subjectID), metrics}, []any{&metric, &encoded},
		func() error { book[metric] = answers.NewSheet(encoded); return nil })
	return book, db.Wrap("read a judge's earlier answers", err)
}

// Save stores an encoded sheet. The caller holds the subject's lock, and has seen that its text is still there.
func Save(ctx context.Context, tx db.Tx, subject *record.Subject, metric string, sheet []byte) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO evaluator.answers (subject_id, metric, project, conversation_id, sheet) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (subject_id, metric) DO UPDATE SET (conversation_id, sheet, saved_at) = (excluded.conversation_id, excluded.sheet, now())`,
		db.UUID(subject.ID), metric, subject.Project, db.OrNull(subject.Batch.ConversationID), sheet)
	return db.Wrap("keep a judge's answers", err)
}

// Forget deletes the answers that are too old to be asked for again.
func Forget(ctx context.Context, pool *db.Pool) error {
	const atOnce = 5000
	for {
		tag, err := pool.Exec(ctx, `
			DELETE FROM evaluator.answers WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM evaluator.answers WHERE saved_at < now() - $1::interval LIMIT $2 FOR UPDATE SKIP LOCKED))`, keptFor, atOnce)
		if err != nil || tag.RowsAffected() < atOnce {
			return db.Wrap("forget old answers", err)
		}
	}
}
