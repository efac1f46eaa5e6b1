package spans

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Link says that a trace may share a turn with the others that have its key.
type Link struct {
	Key int64
	record.TraceKey
}

// LinksOf returns the stored links of the traces.
func (t Tx) LinksOf(ctx context.Context, keys []record.TraceKey) ([]Link, error) {
	links, err := db.Collect[Link](ctx, t.tx, `SELECT key, r.project, r.trace_id`+db.OfTraces("trace_links"), db.TraceArgs(keys)...)
	return links, db.Wrap("read the links of traces", err)
}

// LinksByKey returns the stored links that have the keys.
func (t Tx) LinksByKey(ctx context.Context, keys []int64) ([]Link, error) {
	links, err := db.Collect[Link](ctx, t.tx, `SELECT key, project, trace_id FROM evaluator.trace_links WHERE key = ANY($1)`, keys)
	return links, db.Wrap("read linked traces", err)
}

// AddLinks stores new links. The caller holds the locks of their keys and traces.
func (t Tx) AddLinks(ctx context.Context, links []Link) error {
	return db.Copy(ctx, t.tx, "trace_links", "key project trace_id", links, func(l *Link) ([]any, error) {
		return []any{l.Key, l.Project, l.TraceID}, nil
	})
}
