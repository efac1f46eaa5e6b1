package evaluator

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// change is the difference between what some traces hold and what is stored for them.
type change struct {
	traces    []record.TraceKey
	links     []storage.Link
	reminders []storage.Reminder

	turns            []storage.NewTurn
	revised, retired []string
	newEnds          []storage.NewBoundary
	goneEnds         []storage.StoredEnd

	// lanes holds the earliest place at which each lane changes.
	lanes map[timeline.Key]int64
}

func (c *change) touch(key timeline.Key, at int64) {
	if earliest, ok := c.lanes[key]; key.ConversationID != "" && (!ok || at < earliest) {
		c.lanes[key] = at
	}
}

// reconcile compares the groups with the stored turns and end signals of their traces.
func reconcile(ctx context.Context, tx *storage.Tx, groups []group) (*change, error) {
	c := &change{lanes: map[timeline.Key]int64{}, turns: make([]storage.NewTurn, 0, len(groups))}
	for _, g := range groups {
		c.traces = append(c.traces, g.traces...)
	}
	groups, err := withoutErased(ctx, tx, groups, c.traces)
	if err != nil {
		return nil, err
	}
	heads, err := tx.TurnHeads(ctx, c.traces)
	if err != nil {
		return nil, err
	}
	ends, err := tx.EndsOf(ctx, c.traces)
	if err != nil {
		return nil, err
	}
	headsOf := map[record.TraceKey][]storage.TurnHead{}
	for _, head := range heads {
		key := record.TraceKey{Project: head.Project, TraceID: head.TraceID}
		headsOf[key] = append(headsOf[key], head)
	}
	endsOf := map[record.TraceKey][]storage.StoredEnd{}
	for _, end := range ends {
		key := record.TraceKey{Project: end.Project, TraceID: end.TraceID}
		endsOf[key] = append(endsOf[key], end)
	}

	for _, g := range groups {
		c.links = append(c.links, g.newLinks...)
		stored := map[string]storage.TurnHead{}
		for _, trace := range g.traces {
			for _, head := range headsOf[trace] {
				stored[head.ID] = head
			}
			c.compareEnds(trace, g.ends[trace], endsOf[trace])
		}
		if err := c.compareTurns(g, stored, tx.Now); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *change) compareTurns(g group, stored map[string]storage.TurnHead, now time.Time) error {
	var frozen []storage.TurnHead
	for _, head := range stored {
		if head.Current && head.Frozen() {
			frozen = append(frozen, head)
		}
	}
	var unready []*grouping.Turn
	for i := range g.turns {
		turn := &g.turns[i]
		id := ids.Derive("turn", g.project, turn.Root.TraceID, turn.Root.SpanID)
		head := stored[id]
		delete(stored, id)
		if head.Frozen() || !head.Current && remainsOf(frozen, turn) {
			continue
		}

		digest, err := digestOf(turn)
		if err != nil {
			return err
		}
		switch {
		case head.Current && head.Digest == digest:
			continue
		case turn.ReadyAt.After(now):
			unready = append(unready, turn)
			c.reminders = append(c.reminders, storage.Reminder{
				TraceKey:       record.TraceKey{Project: g.project, TraceID: turn.Root.TraceID},
				ConversationID: turn.ConversationID, ArrivedAt: turn.ArrivedAt, DueAt: turn.ReadyAt,
			})
			continue
		case head.Current:
			c.revised = append(c.revised, id)
			c.touch(head.Key, head.StartedNS)
		}
		turn.ID, turn.Revision = id, head.Revision+1
		key := timeline.Key{Project: g.project, ConversationID: turn.ConversationID, Context: turn.BatchID}
		c.turns = append(c.turns, storage.NewTurn{Turn: turn.Turn, Lane: key, Goal: turn.Goal, Digest: digest, ArrivedAt: turn.ArrivedAt})
		c.touch(key, turn.StartedAt.UnixNano())
	}

	for id, head := range stored {
		// A turn stays until its replacement is ready, or its batch would be scored without either.
		replaces := func(t *grouping.Turn) bool {
			return t.StartedAt.Before(head.EndedAt.Add(time.Microsecond)) && t.EndedAt.UnixNano() >= head.StartedNS
		}
		if head.Current && !head.Frozen() && !slices.ContainsFunc(unready, replaces) {
			c.retired = append(c.retired, id)
			c.touch(head.Key, head.StartedNS)
		}
	}
	return nil
}

// remainsOf says whether what looks like a new turn is a late or re-sent part of a frozen one.
func remainsOf(frozen []storage.TurnHead, turn *grouping.Turn) bool {
	rootless := slices.Contains(turn.Flags, conversation.FlagRootMissing)
	return slices.ContainsFunc(frozen, func(head storage.TurnHead) bool {
		overlaps := turn.StartedAt.Before(head.EndedAt) && turn.EndedAt.UnixNano() > head.StartedNS
		orphaned := rootless && head.FrozenAt != nil && head.TraceID == turn.Root.TraceID && turn.StartedAt.Before(*head.FrozenAt)
		return overlaps || orphaned
	})
}

func (c *change) compareEnds(trace record.TraceKey, found []grouping.End, stored []storage.StoredEnd) {
	if len(found)+len(stored) == 0 {
		return
	}
	known, present := map[int64]bool{}, map[int64]bool{}
	for _, end := range stored {
		known[end.Digest] = true
	}
	for _, end := range found {
		count := "none"
		if end.TurnCount != nil {
			count = fmt.Sprint(*end.TurnCount)
		}
		digest := ids.Hash(end.ConversationID, end.BatchID, end.Goal, count, fmt.Sprint(end.At.UnixNano(), end.Failed))
		present[digest] = true
		if known[digest] || end.ConversationID == "" {
			continue
		}
		known[digest] = true
		key := timeline.Key{Project: trace.Project, ConversationID: end.ConversationID, Context: end.BatchID}
		c.newEnds = append(c.newEnds, storage.NewBoundary{Lane: key, TraceID: trace.TraceID, Digest: digest, Boundary: timeline.Boundary{
			Cause: timeline.ByEnd, Place: timeline.PlaceAfter(end.At), ArrivedAt: end.ArrivedAt,
			Failed: end.Failed, TurnCount: end.TurnCount, Goal: end.Goal,
		}})
		c.touch(key, end.At.UnixNano())
	}
	for _, end := range stored {
		if !present[end.Digest] {
			c.goneEnds = append(c.goneEnds, end)
			c.touch(end.Key, end.At)
		}
	}
}

// digestOf changes with anything of a turn. Its long texts skip the JSON encoder, for speed.
func digestOf(turn *grouping.Turn) (int64, error) {
	rest := turn.Turn
	rest.Input, rest.Output, rest.SystemPrompt, rest.Context = "", "", "", nil
	if len(rest.Messages) > 0 {
		// The messages say as much, and turns were stored without the flag.
		rest.Flags = slices.DeleteFunc(slices.Clone(rest.Flags), func(flag conversation.Flag) bool { return flag == conversation.FlagNoReply })
	}
	encoded, err := json.Marshal(&rest)
	if err != nil {
		return 0, fmt.Errorf("%w: encode a turn: %w", db.ErrBadData, err)
	}
	return ids.Hash(append([]string{string(encoded), turn.BatchID, turn.Goal, turn.Input, turn.Output, turn.SystemPrompt}, turn.Context...)...), nil
}
