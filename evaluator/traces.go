package evaluator

import (
	"context"
	"fmt"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// grouper returns the nth worker's stage. In a backlog each worker keeps to its
// own share of the conversations, or they would queue for each other's locks.
func (e *Evaluator) grouper(n int) func(context.Context, int) (outcome, error) {
	everything := storage.Share{Of: 1}
	share := everything
	return func(ctx context.Context, limit int) (outcome, error) {
		result, err := e.groupDue(ctx, limit, share)
		if result.more && err == nil {
			share = storage.Share{N: n, Of: e.Workers}
		} else if share != everything {
			share, result.more = everything, err == nil
		}
		return result, err
	}
}

// groupDue rebuilds the turns of due traces and carries the changes through
// to batches and scores.
func (e *Evaluator) groupDue(ctx context.Context, limit int, share storage.Share) (outcome, error) {
	var result outcome
	var cut []record.TraceKey
	err := e.write(ctx, func(tx *storage.Tx) error {
		claims, err := tx.ClaimDue(ctx, limit, share)
		if err != nil || len(claims) == 0 {
			return err
		}
		result.setAside = e.traceSetAside(claims[0].TraceKey)
		full := len(claims) == limit

		g := newGathering(e.Grouping)
		if err := g.gather(ctx, tx, claims); err != nil {
			return err
		}
		groups := g.groups()
		claims = slices.DeleteFunc(claims, func(c storage.Claim) bool { return !g.traces[c.TraceKey].grouped })
		result.heavy, result.more = g.heavy, g.heavy || full && len(claims) > 0

		change, err := reconcile(ctx, tx, groups)
		if err != nil {
			return err
		}
		for _, group := range groups {
			cut = append(cut, group.cut...)
		}
		// First, so that these spans no longer count as unsettled.
		if err := tx.Dequeue(ctx, claims, change.traces, change.reminders); err != nil {
			return err
		}
		return e.apply(ctx, tx, change)
	})
	if err != nil {
		return result, err
	}
	for _, key := range cut {
		e.record(ctx, key.Project, record.TraceCut, key.TraceID, fmt.Sprintf(
			"only its first %d spans or %d MiB are grouped", e.Grouping.MaxSpans, maxTraceBytes>>20))
	}
	return result, nil
}

// traceSetAside leaves a trace stored but ungrouped, until it gains a span or
// a backfill regroups it.
func (e *Evaluator) traceSetAside(key record.TraceKey) func(context.Context, error) error {
	return func(ctx context.Context, cause error) error {
		e.Logger.Error("set aside a trace that cannot be grouped", "project", key.Project, "trace_id", key.TraceID, "error", cause)
		e.record(ctx, key.Project, record.TraceSetAside, key.TraceID, cause.Error())
		return e.Store.DropQueued(ctx, key)
	}
}
