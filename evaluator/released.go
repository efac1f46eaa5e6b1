package evaluator

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/backfill"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/batch"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/export"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// These names were released here and now live with their stage.
type (
	// Backfill is one run of some metrics over stored subjects.
	Backfill = backfill.Backfill
	// Tally counts the subjects of one metric in a Backfill.
	Tally = backfill.Tally
	// Export says where evaluation spans are sent.
	Export = export.Config
)

// ErrUnknownConversation says that nothing of a conversation has arrived.
var ErrUnknownConversation = batch.ErrUnknownConversation

// EraseConversation is Erase for a conversation.
func (e *Evaluator) EraseConversation(ctx context.Context, key record.ConversationKey) (storage.Erased, error) {
	return e.Erase(ctx, erasure.Request{Project: key.Project, ConversationID: key.ID})
}

// EraseUser is Erase for a user.
func (e *Evaluator) EraseUser(ctx context.Context, project, id string) (storage.Erased, error) {
	return e.Erase(ctx, erasure.Request{Project: project, UserID: id})
}
