package evaluator

import (
	"context"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/backfill"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/batch"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/compare"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/erase"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// What a command or the API asks for. None of it needs the Evaluator to be running.

// Close cuts a conversation behind every turn that has started, and scores the
// batches that this closes. One with spans still unsettled closes when they have settled.
func (e *Evaluator) Close(ctx context.Context, key record.ConversationKey) error {
	return e.write(ctx, func(tx *storage.Tx) error {
		closed, err := batch.Close(ctx, tx, key, e.Grouping)
		if err != nil {
			return err
		}
		return finish(ctx, e.scorer.Begin(tx), closed)
	})
}

// Erase removes all that is stored of a conversation, and all that comes later; or each
// conversation of a user, and the user's other spans and turns. It is safe to repeat.
func (e *Evaluator) Erase(ctx context.Context, r erasure.Request) (storage.Erased, error) {
	return erase.Eraser{Store: e.Store, Grouping: e.Grouping, Closed: func(ctx context.Context, tx *storage.Tx, closed []record.SubjectRef) error {
		return finish(ctx, e.scorer.Begin(tx), closed)
	}}.Do(ctx, r)
}

// FillDimensions gives the stored turns of some traces the dimensions that their
// spans bear, and changes nothing else. A trace that a worker holds is left to it.
func (e *Evaluator) FillDimensions(ctx context.Context, traces []record.TraceKey) (err error) {
	for more := true; more && err == nil; {
		err = e.write(ctx, func(tx *storage.Tx) error {
			found, err := gather.Traces(ctx, tx, gather.Whole(traces...), e.Grouping)
			if err != nil {
				return err
			}
			stamps, err := compare.Stamps(ctx, tx, found.Groups)
			if err != nil {
				return err
			}
			done := gather.TracesOf(found.Groups)
			traces, more = slices.DeleteFunc(traces, func(key record.TraceKey) bool { return slices.Contains(done, key) }), found.Heavy && len(done) > 0
			return dimensiondb.Restamp(ctx, inner.Of(tx), stamps)
		})
	}
	return err
}

// BackfillPage scores subjects of one scope in one transaction, and returns how
// many jobs it queued. After an error the tallies are of no use.
func (e *Evaluator) BackfillPage(ctx context.Context, b *Backfill, scope conversation.Scope, listed []storage.Listed) (jobs int, err error) {
	err = e.write(ctx, func(tx *storage.Tx) (err error) {
		jobs, err = backfill.Page(ctx, tx, e.scorer, b, scope, listed)
		return err
	})
	return jobs, err
}
