// Package compare finds the difference between the turns that some traces hold and those that are stored.
// It writes nothing.
package compare

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Change is the difference between what some traces hold and what is stored for them.
type Change struct {
	Links []storage.Link
	// Reminders are for the turns that are not ready.
	Reminders []storage.Reminder

	Turns []storage.NewTurn
	// Revised turns are among Turns. Retired ones are no longer turns.
	Revised, Retired []string
	NewEnds          []storage.NewBoundary
	GoneEnds         []storage.StoredEnd
	// Stamps are for the turns that are unchanged, but perhaps for their dimensions.
	Stamps []dimensiondb.Stamp

	// Timelines holds the earliest place at which each changes.
	Timelines map[timeline.Key]int64
}

func (c *Change) touch(key timeline.Key, at int64) {
	if earliest, ok := c.Timelines[key]; key.ConversationID != "" && (!ok || at < earliest) {
		c.Timelines[key] = at
	}
}

// Groups compares the groups with the stored turns and end signals of their traces.
func Groups(ctx context.Context, tx *storage.Tx, groups []gather.Group) (*Change, error) {
	c := &Change{Timelines: map[timeline.Key]int64{}, Turns: make([]storage.NewTurn, 0, len(groups))}
	traces := gather.TracesOf(groups)
	heads, err := headsOf(ctx, tx, groups)
	if err != nil {
		return nil, err
	}
	ends, err := tx.EndsOf(ctx, traces)
	if err != nil {
		return nil, err
	}
	headsIn := map[record.TraceKey][]storage.TurnHead{}
	for _, head := range heads {
		key := record.TraceKey{Project: head.Project, TraceID: head.TraceID}
		headsIn[key] = append(headsIn[key], head)
	}
	endsOf := map[record.TraceKey][]storage.StoredEnd{}
	for _, end := range ends {
		key := record.TraceKey{Project: end.Project, TraceID: end.TraceID}
		endsOf[key] = append(endsOf[key], end)
	}

	for _, g := range groups {
		c.Links = append(c.Links, g.NewLinks...)
		stored := map[string]storage.TurnHead{}
		for _, trace := range g.Traces {
			for _, head := range headsIn[trace] {
				stored[head.ID] = head
			}
			c.compareEnds(trace, g.Parts[trace], g.Ends[trace], endsOf[trace])
		}
		if err := c.compareTurns(g, stored, tx.Now); err != nil {
			return nil, err
		}
		c.goOn(g, tx.Now)
	}
	return c, nil
}

// headsOf reads the stored turns of the groups' traces. Of a long one it reads those from its part on, and those that were found again.
func headsOf(ctx context.Context, tx *storage.Tx, groups []gather.Group) (heads []storage.TurnHead, err error) {
	var whole []record.TraceKey
	for _, g := range groups {
		for _, trace := range g.Traces {
			part := g.Parts[trace]
			if part == nil {
				whole = append(whole, trace)
				continue
			}
			some, err := db.Collect[storage.TurnHead](ctx, inner.Of(tx), turnrow.Heads+` FROM evaluator.turns r WHERE id = ANY(ARRAY(
				SELECT id FROM evaluator.turns WHERE trace_id = $2 AND project = $1 AND (ended_at >= $3 OR span_id IN (SELECT unnest($4::text[])))))
				ORDER BY id, revision DESC`,
				trace.Project, trace.TraceID, part.From, db.Column(g.Turns, func(t *grouping.Turn) string { return t.Root.SpanID }))
			if err != nil {
				return nil, db.Wrap("read stored turns", err)
			}
			heads = append(heads, some...)
		}
	}
	rest, err := tx.TurnHeads(ctx, whole)
	return append(heads, rest...), err
}

func (c *Change) compareTurns(g gather.Group, stored map[string]storage.TurnHead, now time.Time) error {
	var frozen []storage.TurnHead
	for _, head := range stored {
		if head.Current && head.Frozen() {
			frozen = append(frozen, head)
		}
	}
	var unready []*grouping.Turn
	for i := range g.Turns {
		turn := &g.Turns[i]
		id := idOf(g.Project, turn)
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
			c.Stamps = append(c.Stamps, stampOf(id, g.Project, turn))
			continue
		case turn.ReadyAt.After(now):
			unready = append(unready, turn)
			c.remind(g, turn)
			continue
		case head.Current:
			c.Revised = append(c.Revised, id)
			c.touch(head.Key, head.StartedNS)
		}
		turn.ID, turn.Revision = id, head.Revision+1
		key := timeline.Key{Project: g.Project, ConversationID: turn.ConversationID, Context: turn.BatchID}
		c.Turns = append(c.Turns, storage.NewTurn{Turn: turn.Turn, Lane: key, Goal: turn.Goal, Digest: digest, ArrivedAt: turn.ArrivedAt, FirstArrivedAt: g.FirstArrivedAt})
		c.touch(key, turn.StartedAt.UnixNano())
	}

	for id, head := range stored {
		// A turn stays until its replacement is ready, or its batch would be scored without either.
		replaces := func(t *grouping.Turn) bool {
			return t.StartedAt.Before(head.EndedAt.Add(time.Microsecond)) && t.EndedAt.UnixNano() >= head.StartedNS
		}
		part := g.Parts[record.TraceKey{Project: g.Project, TraceID: head.TraceID}]
		if head.Current && !head.Frozen() && part.Holds(time.Unix(0, head.StartedNS)) && !slices.ContainsFunc(unready, replaces) {
			c.Retired = append(c.Retired, id)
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

func (c *Change) compareEnds(trace record.TraceKey, part *gather.Part, found []grouping.End, stored []storage.StoredEnd) {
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
		c.NewEnds = append(c.NewEnds, storage.NewBoundary{Lane: key, TraceID: trace.TraceID, Digest: digest, Boundary: timeline.Boundary{
			Cause: timeline.ByEnd, Place: timeline.PlaceAfter(end.At), ArrivedAt: end.ArrivedAt,
			Failed: end.Failed, TurnCount: end.TurnCount, Goal: end.Goal,
		}})
		c.touch(key, end.At.UnixNano())
	}
	for _, end := range stored {
		if !present[end.Digest] && !end.Frozen && part.Holds(time.Unix(0, end.At)) {
			c.GoneEnds = append(c.GoneEnds, end)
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
