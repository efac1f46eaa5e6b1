// Package links keeps the keys by which traces that may share a turn find each other.
package links

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }

// Link says that a trace may share a turn with the others that have its key.
type Link struct {
	Key int64
	record.TraceKey
}

// LinksOf returns the stored links of the traces.
func (t Tx) LinksOf(ctx context.Context, keys []record.TraceKey) ([]Link, error) {
	found, err := db.Collect[Link](ctx, t.tx, `SELECT key, r.project, r.trace_id`+db.OfTraces("links"), db.TraceArgs(keys)...)
	return found, db.Wrap("read the links of traces", err)
}

// LinksByKey returns the stored links that have the keys.
func (t Tx) LinksByKey(ctx context.Context, keys []int64) ([]Link, error) {
	found, err := db.Collect[Link](ctx, t.tx, `SELECT key, project, trace_id FROM evaluator.links WHERE key = ANY($1)`, keys)
	return found, db.Wrap("read linked traces", err)
}

// AddLinks stores new links. The caller holds the locks of their keys and traces.
func (t Tx) AddLinks(ctx context.Context, added []Link) error {
	return db.Copy(ctx, t.tx, "links", "key project trace_id", added, func(l *Link) ([]any, error) {
		return []any{l.Key, l.Project, l.TraceID}, nil
	})
}
