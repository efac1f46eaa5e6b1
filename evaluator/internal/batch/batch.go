// Package batch gives turns their places in batches, and stores both.
package batch

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/compare"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Store writes a change, and returns the batches that it closes. It waits for
// the conversations' locks.
func Store(ctx context.Context, tx *storage.Tx, c *compare.Change, options grouping.Options) (closed []record.SubjectRef, err error) {
	if err := tx.AddLinks(ctx, c.Links); err != nil {
		return nil, err
	}
	var changed []storage.LaneChange
	for key, at := range c.Timelines {
		changed = append(changed, storage.LaneChange{Key: key, From: at, TurnsChanged: at})
	}
	if err := tx.LockConversations(ctx, conversationsOf(changed)...); err != nil {
		return nil, err
	}
	if err := tx.RemoveEnds(ctx, c.GoneEnds); err != nil {
		return nil, err
	}
	if err := tx.AddBoundaries(ctx, c.NewEnds); err != nil {
		return nil, err
	}
	return update(ctx, tx, changed, c, options)
}

func conversationsOf(changed []storage.LaneChange) []record.ConversationKey {
	return db.Column(changed, func(c *storage.LaneChange) record.ConversationKey {
		return record.ConversationKey{Project: c.Project, ID: c.ConversationID}
	})
}

// update brings the timelines' batches up to date, with the change's turns in
// them. The caller holds the conversations' locks.
func update(ctx context.Context, tx *storage.Tx, changed []storage.LaneChange, c *compare.Change, options grouping.Options) (closed []record.SubjectRef, err error) {
	tails, err := tx.Tails(ctx, changed)
	if err != nil {
		return nil, err
	}
	p := newPlacement(c)
	for _, tail := range tails {
		p.place(tail, tx.Now, options)
	}

	if err := tx.SupersedeTurns(ctx, c.Revised, c.Retired); err != nil {
		return nil, err
	}
	if err := tx.InsertTurns(ctx, c.Turns); err != nil {
		return nil, err
	}
	if err := dimensiondb.Restamp(ctx, inner.Of(tx), c.Stamps); err != nil {
		return nil, err
	}
	if err := tx.MoveTurns(ctx, p.moves); err != nil {
		return nil, err
	}
	if err := tx.AddBoundaries(ctx, p.cuts); err != nil {
		return nil, err
	}
	for i := range p.updates {
		if p.updates[i].Revised {
			closed = append(closed, p.updates[i].Subject())
		}
	}
	return closed, tx.SaveBatches(ctx, p.updates)
}

// placement turns grouping's plans for timelines into the rows to write.
type placement struct {
	joining map[timeline.Key][]*storage.NewTurn
	leaving map[string]bool

	moves   []storage.Move
	cuts    []storage.NewBoundary
	updates []storage.BatchUpdate
}

func newPlacement(c *compare.Change) *placement {
	p := &placement{joining: map[timeline.Key][]*storage.NewTurn{}, leaving: map[string]bool{}}
	for i := range c.Turns {
		turn := &c.Turns[i]
		p.joining[turn.Lane] = append(p.joining[turn.Lane], turn)
	}
	for _, id := range slices.Concat(c.Revised, c.Retired) {
		p.leaving[id] = true
	}
	return p
}

func (p *placement) place(tail timeline.Tail, now time.Time, options grouping.Options) {
	stood := map[string]timeline.Member{}
	for _, m := range tail.Members {
		stood[m.TurnID] = m
	}
	tail.Members = slices.DeleteFunc(tail.Members, func(m timeline.Member) bool { return p.leaving[m.TurnID] })
	joining := map[string]*storage.NewTurn{}
	for _, turn := range p.joining[tail.Key] {
		member := timeline.MemberOf(&turn.Turn, turn.Goal, turn.ArrivedAt)
		member.Part = stood[turn.ID].Part
		tail.Members, joining[turn.ID] = append(tail.Members, member), turn
	}

	plan := grouping.Batches(tail, now, options)

	for _, m := range plan.Members {
		if turn := joining[m.TurnID]; turn != nil {
			turn.BatchID, turn.Position = tail.BatchID(m.Part), m.Position
		} else if was := stood[m.TurnID]; m.TurnID != "" && (was.Part != m.Part || was.Position != m.Position) {
			p.moves = append(p.moves, storage.Move{TurnID: m.TurnID, BatchID: tail.BatchID(m.Part), Position: m.Position})
		}
	}
	for _, cut := range plan.Cuts {
		p.cuts = append(p.cuts, storage.NewBoundary{Lane: tail.Key, Boundary: cut})
	}
	stored := map[int]timeline.Batch{}
	for _, b := range tail.Batches {
		stored[b.Part] = b
	}
	for _, b := range plan.Batches {
		was := stored[b.Part]
		// A timer that fires early only sets itself again, which is cheaper than moving it with every turn.
		if was.DueAt.After(now) && was.DueAt.Before(b.DueAt) {
			b.DueAt = was.DueAt
		}
		if !reflect.DeepEqual(b, was) {
			p.updates = append(p.updates, storage.BatchUpdate{Lane: tail.Key, Batch: b, Revised: b.Revision > was.Revision})
		}
	}
}
