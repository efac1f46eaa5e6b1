package grouping

import (
	"cmp"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
)

// recheckAfter is how soon a close that waits for unsettled spans looks again.
// Spans that become a turn prompt that look themselves; this is for the rest.
const recheckAfter = 500 * time.Millisecond

// clock answers whether a wait is over. It runs on arrival time.
type clock struct {
	now, unsettledSince time.Time
	Options
}

// when returns the cause once t has come and everything that arrived by then
// has been grouped, so that a backlog or a restart delays a close rather than
// causing a false one. Until then it returns the time to ask again.
func (c clock) when(cause timeline.Cause, t time.Time) (timeline.Cause, time.Time) {
	switch {
	case c.now.Before(t):
		return "", t
	case !c.unsettledSince.IsZero() && !c.unsettledSince.After(t):
		return "", c.now.Add(recheckAfter)
	default:
		return cause, time.Time{}
	}
}

// signal merges the end signals that follow the segment. A later one whose
// count does not fit belongs to a context whose turns have not come.
func (s segment) signal(turns int) *timeline.Boundary {
	var merged *timeline.Boundary
	for _, end := range s.ends {
		if merged == nil {
			merged = &end
			continue
		}
		if end.TurnCount != nil && *end.TurnCount != turns && end.Place != merged.Place {
			continue
		}
		merged.Failed = merged.Failed || end.Failed
		merged.Goal = cmp.Or(merged.Goal, end.Goal)
		merged.TurnCount = cmp.Or(merged.TurnCount, end.TurnCount)
	}
	return merged
}

// decide returns the batch with its state, revision and next deadline.
func (s segment) decide(batch timeline.Batch, named bool, c clock) timeline.Batch {
	turns := batch.Prior + batch.Turns
	// A count too small to include the turns before the cut is that of a new context.
	if !named && len(s.ends) > 0 && s.ends[0].TurnCount != nil && *s.ends[0].TurnCount <= batch.Prior {
		turns = batch.Turns
	}
	end := s.signal(turns)
	missing := end != nil && end.TurnCount != nil && turns < *end.TurnCount
	cause, dueAt := s.closedBy(end, missing, c)

	state, goal := timeline.Closed, batch.Goal
	if end != nil {
		goal = cmp.Or(end.Goal, goal)
		if end.Failed {
			state = timeline.Aborted
		}
	}
	digest := batch.Digest + timeline.ClosingDigest(goal, state, batch.Turns)
	unchanged := batch.Revision > 0 && digest == batch.ClosedDigest

	batch.FinalGoal, batch.DueAt = goal, dueAt
	switch {
	case cause != "":
		batch.State, batch.ClosedBy, batch.Incomplete = state, cause, missing
		if !unchanged {
			batch.Revision++
			batch.ClosedDigest = digest
		}
	case !unchanged:
		batch.State, batch.ClosedBy, batch.Incomplete = timeline.Open, "", false
	}
	return batch
}

// closedBy says what has closed the segment, or else when something might.
func (s segment) closedBy(end *timeline.Boundary, missing bool, c clock) (timeline.Cause, time.Time) {
	switch {
	case s.cut != nil && s.cut.Cause == timeline.ByLimit:
		return timeline.ByLimit, time.Time{}
	case s.cut != nil && (end == nil || missing || s.cut.Place.Compare(end.Place) < 0):
		return c.when(timeline.ByAPI, s.cut.ArrivedAt)
	case end == nil:
		return c.when(timeline.ByIdle, s.run.ArrivedAt.Add(c.Idle))
	case missing:
		return c.when(timeline.ByEnd, timeline.Later(s.run.ArrivedAt, end.ArrivedAt).Add(c.Idle))
	case end.TurnCount == nil:
		return c.when(timeline.ByEnd, end.ArrivedAt.Add(c.Settle))
	default:
		return timeline.ByEnd, time.Time{}
	}
}
