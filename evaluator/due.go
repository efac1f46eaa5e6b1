package evaluator

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/batch"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/worker"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// setAsideFor is how long the timers of a conversation that cannot be batched are left alone.
const setAsideFor = time.Minute

// work takes what falls due through the stages, until ctx ends.
func (e *Evaluator) work(ctx context.Context) {
	var wg sync.WaitGroup
	for n := range e.Workers {
		w := worker.Worker{Store: e.Store, Traces: e.grouper(n), Timers: e.closeDue, Settle: e.Grouping.Settle, Logger: e.Logger}
		wg.Go(func() { w.Run(ctx) })
	}
	worker.Side{Log: e.incidents, Write: e.write, Group: e.groupAlone}.Run(ctx)
	wg.Wait()
}

// grouper returns the nth worker's way to group. In a backlog each worker keeps to
// its own share of the conversations, or they would queue for each other's locks.
func (e *Evaluator) grouper(n int) worker.Do {
	everything := storage.Share{Of: 1}
	share := everything
	return func(ctx context.Context, limit int) (worker.Outcome, error) {
		result, err := e.groupDue(ctx, limit, share)
		if result.More && err == nil {
			share = storage.Share{N: n, Of: e.Workers}
		} else if share != everything {
			share, result.More = everything, err == nil
		}
		return result, err
	}
}

func (e *Evaluator) groupDue(ctx context.Context, limit int, share storage.Share) (result worker.Outcome, err error) {
	err = e.write(ctx, func(tx *storage.Tx) error {
		claims, err := tx.ClaimDue(ctx, limit, share)
		if err != nil || len(claims) == 0 {
			return err
		}
		traces := db.Column(claims, func(c *storage.Claim) record.TraceKey { return c.TraceKey })
		result.All, result.SetAside = true, func(ctx context.Context, _ error) error { return worker.SetAside(ctx, e.Store, traces) }
		found, err := e.group(ctx, tx, claims)
		result.Heavy, result.More = found.Heavy, len(traces) == limit && len(found.Groups) > 0
		return err
	})
	return result, err
}

func (e *Evaluator) groupAlone(ctx context.Context, tx *storage.Tx, claim storage.Claim) (grouped bool, err error) {
	found, err := e.group(ctx, tx, []storage.Claim{claim})
	return len(found.Groups) > 0, err
}

// dequeue leaves the claims of the traces that were not grouped to a later chunk.
func (e *Evaluator) dequeue(ctx context.Context, tx *storage.Tx, claims []storage.Claim, groups []gather.Group, reminders []storage.Reminder) error {
	done := map[record.TraceKey]bool{}
	var whole []record.TraceKey
	for _, g := range groups {
		for _, key := range g.Traces {
			if done[key] = true; g.Parts[key] == nil {
				whole = append(whole, key)
			} else if err := e.dequeuePart(ctx, tx, key, g.Parts[key]); err != nil {
				return err
			}
		}
	}
	return tx.Dequeue(ctx, slices.DeleteFunc(claims, func(c storage.Claim) bool { return !done[c.TraceKey] }), whole, reminders)
}

func (e *Evaluator) dequeuePart(ctx context.Context, tx *storage.Tx, key record.TraceKey, part *gather.Part) error {
	if part.Limit != "" {
		inner.Of(tx).AfterCommit(func() {
			if e.Monitor.TurnLimited(part.Limit); part.Limit == gather.LimitCut {
				e.incidents.Record(ctx, key.Project, record.TraceCut, key.TraceID, "one of its turns is too large, and was read without some of its middle")
			}
		})
	}
	return part.Dequeue(ctx, tx)
}

// closeDue looks again at the batches whose timers have run out.
func (e *Evaluator) closeDue(ctx context.Context, limit int) (result worker.Outcome, err error) {
	err = e.write(ctx, func(tx *storage.Tx) error {
		due, err := tx.DueLanes(ctx, limit)
		if err != nil || len(due) == 0 {
			return err
		}
		result.SetAside = e.timelineSetAside(due[0].Key)
		closed, done, err := batch.Timers(ctx, tx, due, e.Grouping)
		if err != nil {
			return err
		}
		result.More = done > limit/2
		return finish(ctx, e.scorer.Begin(tx), closed)
	})
	return result, err
}

func (e *Evaluator) timelineSetAside(key timeline.Key) func(context.Context, error) error {
	return func(ctx context.Context, cause error) error {
		e.Logger.Error("set aside a conversation that cannot be closed", "project", key.Project,
			"conversation_id", key.ConversationID, "retry_in", setAsideFor, "error", cause)
		e.incidents.Record(ctx, key.Project, record.ConversationSetAside, key.ConversationID, cause.Error())
		return e.Store.Write(ctx, func(tx *storage.Tx) error {
			return tx.PostponeLane(ctx, key, tx.Now.Add(setAsideFor))
		})
	}
}

// write runs fn in a transaction. A panic counts as bad data: senders retry
// and queues persist, so a crash would become a loop.
func (e *Evaluator) write(ctx context.Context, fn func(*storage.Tx) error) error {
	return e.Store.Write(ctx, func(tx *storage.Tx) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				e.Logger.Error("grouping panicked", "cause", cause, "stack", string(debug.Stack()))
				err = fmt.Errorf("%w: panic: %v", db.ErrBadData, cause)
			}
		}()
		return fn(tx)
	})
}

// tellErased shows operators what was dropped because of an earlier erasure.
func (e *Evaluator) tellErased(ctx context.Context) func(string, int) {
	return func(project string, spans int) {
		e.Monitor.SpansErased(spans)
		e.incidents.Count(ctx, record.Incident{Project: project, Kind: record.Erased, Subject: "spans", Count: int64(spans)})
	}
}
