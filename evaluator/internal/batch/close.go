package batch

import (
	"context"
	"errors"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/compare"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Timers looks again at those of the due timelines that no other worker holds. It
// returns the batches that close, and how many timelines it looked at.
func Timers(ctx context.Context, tx *storage.Tx, due []storage.LaneChange, options grouping.Options) (closed []record.SubjectRef, done int, err error) {
	locked, err := tx.TryLockConversations(ctx, conversationsOf(due))
	if err != nil {
		return nil, 0, err
	}
	due = gather.Held(due, locked)
	closed, err = update(ctx, tx, due, &compare.Change{}, options)
	return closed, len(due), err
}

// ErrUnknownConversation says that nothing of a conversation has arrived.
var ErrUnknownConversation = errors.New("unknown conversation")

// Close cuts a conversation behind every turn that has started, and returns the
// batches that this closes. One with spans still unsettled closes when they have settled.
func Close(ctx context.Context, tx *storage.Tx, key record.ConversationKey, options grouping.Options) (closed []record.SubjectRef, err error) {
	if err := tx.LockConversations(ctx, key); err != nil {
		return nil, err
	}
	known, err := tx.Closable(ctx, key)
	if err != nil {
		return nil, err
	}
	if known.LatestNS == nil {
		return nil, ErrUnknownConversation
	}
	// The cut is stored even if all is closed, for a turn whose spans are still on their way.
	// The application's clock may be ahead of the database's.
	at := max(tx.Now.UnixNano(), *known.LatestNS)
	whole := timeline.Key{Project: key.Project, ConversationID: key.ID}
	cut := timeline.Boundary{Cause: timeline.ByAPI, Place: timeline.PlaceAfter(time.Unix(0, at)), ArrivedAt: tx.Now}
	if err := tx.AddBoundaries(ctx, []storage.NewBoundary{{Lane: whole, Boundary: cut}}); err != nil {
		return nil, err
	}
	changed := make([]storage.LaneChange, len(known.Contexts))
	for i, context := range known.Contexts {
		changed[i] = storage.LaneChange{Key: whole, From: at, TurnsChanged: at}
		changed[i].Context = context
	}
	return update(ctx, tx, changed, &compare.Change{}, options)
}
