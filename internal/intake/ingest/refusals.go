package ingest

import (
	"context"
	"sync"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// refusals counts what the receiver turned away, until the counts are stored.
// Projects and causes are both few, so it stays small through an outage.
type refusals struct {
	mu     sync.Mutex
	counts map[record.Incident]int64
}

// Refused counts items that the receiver turned away, so that inspect can tell of them.
func (w *Writer) Refused(project, cause string, items int) {
	w.refusals.add(record.Incident{Project: project, Kind: record.Refused, Subject: cause}, int64(max(items, 1)))
}

func (r *refusals) add(key record.Incident, count int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[record.Incident]int64{}
	}
	r.counts[key] += count
}

func (r *refusals) flush(ctx context.Context, store *storage.Store) {
	r.mu.Lock()
	counts := r.counts
	r.counts = nil
	r.mu.Unlock()
	for key, count := range counts {
		incident := key
		incident.Count = count
		if store.RecordIncidents(ctx, incident) != nil {
			r.add(key, count)
		}
	}
}
