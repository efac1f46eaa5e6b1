package compare

import (
	"cmp"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// remind has a turn's trace grouped again when the turn is ready. The turns of a long one share a reminder.
func (c *Change) remind(g gather.Group, turn *grouping.Turn) {
	r := storage.Reminder{
		TraceKey:       record.TraceKey{Project: g.Project, TraceID: turn.Root.TraceID},
		ConversationID: turn.ConversationID, ArrivedAt: turn.ArrivedAt, DueAt: turn.ReadyAt,
	}
	if g.Parts[r.TraceKey] != nil {
		r.From = turn.StartedAt
		if n := len(c.Reminders) - 1; n >= 0 && c.Reminders[n].TraceKey == r.TraceKey && c.Reminders[n].ConversationID == r.ConversationID && !c.Reminders[n].DueAt.After(r.DueAt) {
			return
		}
	}
	c.Reminders = append(c.Reminders, r)
}

// goOn asks for the next part of each long trace that has more.
func (c *Change) goOn(g gather.Group, now time.Time) {
	for trace, part := range g.Parts {
		if r := (storage.Reminder{TraceKey: trace, From: part.Until, ArrivedAt: cmp.Or(g.FirstArrivedAt, now), DueAt: now}); !part.Until.IsZero() {
			if len(g.Turns) > 0 {
				r.ConversationID = g.Turns[len(g.Turns)-1].ConversationID
			}
			c.Reminders = append(c.Reminders, r)
		}
	}
}
