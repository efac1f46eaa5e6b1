package evaluator

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/batch"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/compare"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/erase"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// group takes claimed traces through every stage, from spans to scores.
func (e *Evaluator) group(ctx context.Context, tx *storage.Tx, claims []storage.Claim) (gather.Found, error) {
	// 1. Read the traces, with those that may share a turn with them, and find the turns.
	found, err := gather.Traces(ctx, tx, claims, e.Grouping)
	if err != nil {
		return found, err
	}
	// 2. Remove what has arrived of erased conversations and users.
	groups, err := erase.Arrivals(ctx, tx, found.Groups, e.tellErased(ctx))
	if err != nil {
		return found, err
	}
	// 3. Compare the turns with those that are stored, and go on with what changed.
	change, err := compare.Groups(ctx, tx, groups)
	if err != nil {
		return found, err
	}
	// 4. Take the traces off the queue, so that they no longer keep their batches open.
	if err := e.dequeue(ctx, tx, claims, found.Groups, change.Reminders); err != nil {
		return found, err
	}
	// 5. Score the turns. No conversation is locked yet, so nobody waits for this.
	scores := e.scorer.Begin(tx)
	scores.AddTurns(ctx, change.Turns)
	// 6. Place the turns in batches, and store both.
	closed, err := batch.Store(ctx, tx, change, e.Grouping)
	if err != nil {
		return found, err
	}
	// The labels that waited for these turns, or were on one that is retired, go to theirs.
	if err := bindLabels(ctx, tx, groups, change); err != nil {
		return found, err
	}
	return found, finish(ctx, scores, closed)
}

// finish is also where a timer, or a close through the API, joins in.
func finish(ctx context.Context, scores *score.Round, closed []record.SubjectRef) error {
	// 7. Score the batches that closed.
	if err := scores.AddBatches(ctx, closed); err != nil {
		return err
	}
	// 8. Store the results, with a job for each judged metric (package remote) and for the export (package deliver).
	return scores.Store(ctx)
}
