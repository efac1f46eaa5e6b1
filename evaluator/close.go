package evaluator

import (
	"context"
	"errors"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// ErrUnknownConversation says that nothing of a conversation has arrived.
var ErrUnknownConversation = errors.New("unknown conversation")

// Close cuts a conversation behind every turn that has started, and scores the
// batches that this closes. One with spans still unsettled closes when they
// have settled. The Evaluator need not be running.
func (e *Evaluator) Close(ctx context.Context, key record.ConversationKey) error {
	return e.write(ctx, func(tx *storage.Tx) error {
		if err := tx.LockConversations(ctx, key); err != nil {
			return err
		}
		known, err := tx.Closable(ctx, key)
		if err != nil {
			return err
		}
		if known.LatestNS == nil {
			return ErrUnknownConversation
		}
		// The cut is stored even if all is closed, for a turn whose spans are still on their way.
		// The application's clock may be ahead of the database's.
		at := max(tx.Now.UnixNano(), *known.LatestNS)
		whole := timeline.Key{Project: key.Project, ConversationID: key.ID}
		cut := timeline.Boundary{Cause: timeline.ByAPI, Place: timeline.PlaceAfter(time.Unix(0, at)), ArrivedAt: tx.Now}
		if err := tx.AddBoundaries(ctx, []storage.NewBoundary{{Lane: whole, Boundary: cut}}); err != nil {
			return err
		}

		lanes := make([]storage.LaneChange, len(known.Contexts))
		for i, context := range known.Contexts {
			lanes[i] = storage.LaneChange{Key: whole, From: at, TurnsChanged: at}
			lanes[i].Context = context
		}
		scores := e.newScoring(tx)
		if err := e.rebatch(ctx, tx, lanes, &change{}, scores); err != nil {
			return err
		}
		return scores.store(ctx)
	})
}
