package evaluator

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// rebatch gives the change's turns their places and stores them, brings the
// lanes' batches up to date, and adds those that closed anew to scores. The
// caller holds the conversations' locks.
func (e *Evaluator) rebatch(ctx context.Context, tx *storage.Tx, lanes []storage.LaneChange, c *change, scores *scoring) error {
	tails, err := tx.Tails(ctx, lanes)
	if err != nil {
		return err
	}
	p := newPlacement(c)
	for _, tail := range tails {
		p.place(tail, tx.Now, e.Grouping)
	}

	if err := tx.SupersedeTurns(ctx, c.revised, c.retired); err != nil {
		return err
	}
	if err := tx.InsertTurns(ctx, c.turns); err != nil {
		return err
	}
	if err := tx.MoveTurns(ctx, p.moves); err != nil {
		return err
	}
	if err := tx.AddBoundaries(ctx, p.cuts); err != nil {
		return err
	}
	if err := tx.SaveBatches(ctx, p.updates); err != nil {
		return err
	}

	var closed []record.SubjectRef
	for i := range p.updates {
		if p.updates[i].Revised {
			closed = append(closed, p.updates[i].Subject())
		}
	}
	return tx.EachSubject(ctx, conversation.ScopeConversation, closed, func(subject record.Subject) error {
		scores.add(ctx, subject)
		return nil
	})
}

// placement turns grouping's plans for lanes into the rows to write.
type placement struct {
	joining map[timeline.Key][]*storage.NewTurn
	leaving map[string]bool

	moves   []storage.Move
	cuts    []storage.NewBoundary
	updates []storage.BatchUpdate
}

func newPlacement(c *change) *placement {
	p := &placement{joining: map[timeline.Key][]*storage.NewTurn{}, leaving: map[string]bool{}}
	for i := range c.turns {
		turn := &c.turns[i]
		p.joining[turn.Lane] = append(p.joining[turn.Lane], turn)
	}
	for _, id := range slices.Concat(c.revised, c.retired) {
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
