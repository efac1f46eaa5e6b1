package evaluator

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// setAsideFor is how long the timers of a lane that cannot be batched are left alone.
const setAsideFor = time.Hour

// closeDue looks again at the batches whose timers have run out.
func (e *Evaluator) closeDue(ctx context.Context, limit int) (outcome, error) {
	var result outcome
	err := e.write(ctx, func(tx *storage.Tx) error {
		due, err := tx.DueLanes(ctx, limit)
		if err != nil || len(due) == 0 {
			return err
		}
		result.setAside = e.laneSetAside(due[0].Key)
		locked, err := tx.TryLockConversations(ctx, conversationsOf(due))
		if err != nil {
			return err
		}
		due = kept(due, locked)
		result.more = len(due) > limit/2

		scores := e.newScoring(tx)
		if err := e.rebatch(ctx, tx, due, &change{}, scores); err != nil {
			return err
		}
		return scores.store(ctx)
	})
	return result, err
}

func (e *Evaluator) laneSetAside(key timeline.Key) func(context.Context, error) error {
	return func(ctx context.Context, cause error) error {
		e.Logger.Error("set aside a conversation that cannot be closed", "project", key.Project,
			"conversation_id", key.ConversationID, "retry_in", setAsideFor, "error", cause)
		e.record(ctx, key.Project, record.ConversationSetAside, key.ConversationID, cause.Error())
		return e.Store.Write(ctx, func(tx *storage.Tx) error {
			return tx.PostponeLane(ctx, key, tx.Now.Add(setAsideFor))
		})
	}
}
