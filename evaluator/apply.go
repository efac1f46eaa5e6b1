package evaluator

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// apply stores a change, and scores the turns and batches that it makes due.
func (e *Evaluator) apply(ctx context.Context, tx *storage.Tx, c *change) error {
	// Turns are scored before the conversations are locked, to hold those briefly.
	scores := e.newScoring(tx)
	for i := range c.turns {
		turn := &c.turns[i]
		scores.add(ctx, record.TurnSubject(turn.Lane.Project, turn.Turn, turn.Goal))
	}
	if err := tx.AddLinks(ctx, c.links); err != nil {
		return err
	}

	var lanes []storage.LaneChange
	for key, at := range c.lanes {
		lanes = append(lanes, storage.LaneChange{Key: key, From: at, TurnsChanged: at})
	}
	if err := tx.LockConversations(ctx, conversationsOf(lanes)...); err != nil {
		return err
	}
	if err := tx.RemoveEnds(ctx, c.goneEnds); err != nil {
		return err
	}
	if err := tx.AddBoundaries(ctx, c.newEnds); err != nil {
		return err
	}
	if err := e.rebatch(ctx, tx, lanes, c, scores); err != nil {
		return err
	}
	return scores.store(ctx)
}

func conversationsOf(lanes []storage.LaneChange) []record.ConversationKey {
	keys := make([]record.ConversationKey, len(lanes))
	for i, l := range lanes {
		keys[i] = record.ConversationKey{Project: l.Project, ID: l.ConversationID}
	}
	return keys
}
