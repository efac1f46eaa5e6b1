package batches

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// NewBoundary is an end signal or a cut, to be stored.
type NewBoundary struct {
	timeline.Boundary
	Lane timeline.Key
	// TraceID and Digest identify an end signal.
	TraceID string
	Digest  int64
}

// AddBoundaries stores boundaries. An API close applies to every timeline of its conversation.
func (t Tx) AddBoundaries(ctx context.Context, boundaries []NewBoundary) error {
	const columns = `project conversation_id context_id cause place_ns place_tie arrived_at failed turn_count goal trace_id digest`
	return db.Copy(ctx, t.tx, "boundaries", columns, boundaries, func(b *NewBoundary) ([]any, error) {
		contextID := &b.Lane.Context
		if b.Cause == timeline.ByAPI {
			contextID = nil
		}
		return []any{b.Lane.Project, b.Lane.ConversationID, contextID, string(b.Cause), b.Place.At, b.Place.Tie,
			b.ArrivedAt, b.Failed, b.TurnCount, b.Goal, db.OrNull(b.TraceID), db.OrNull(b.Digest)}, nil
	})
}

// StoredEnd is an end signal that an earlier grouping of its trace found.
type StoredEnd struct {
	timeline.Key
	TraceID string
	Digest  int64
	At      int64
	// Frozen says that its span has expired.
	Frozen bool
}

// EndsOf returns the stored end signals of the traces.
func (t Tx) EndsOf(ctx context.Context, keys []record.TraceKey) ([]StoredEnd, error) {
	ends, err := db.Collect[StoredEnd](ctx, t.tx, `
		SELECT r.project, conversation_id, context_id, r.trace_id, digest, place_ns,
		       frozen OR coalesce(arrived_at <= (SELECT evaluator.dropped_until()), false)`+db.OfTraces("boundaries"),
		db.TraceArgs(keys)...)
	return ends, db.Wrap("read end signals", err)
}

// RemoveEnds deletes end signals that a late span has changed.
func (t Tx) RemoveEnds(ctx context.Context, ends []StoredEnd) error {
	if len(ends) == 0 {
		return nil
	}
	_, err := t.tx.Exec(ctx, `
		DELETE FROM evaluator.boundaries b USING unnest($1::text[], $2::text[], $3::bigint[]) AS k(project, trace_id, digest)
		WHERE b.trace_id = ANY($2) AND b.trace_id = k.trace_id AND b.project = k.project AND b.digest = k.digest`,
		db.Column(ends, func(e *StoredEnd) string { return e.Project }),
		db.Column(ends, func(e *StoredEnd) string { return e.TraceID }),
		db.Column(ends, func(e *StoredEnd) int64 { return e.Digest }))
	return db.Wrap("remove end signals", err)
}
