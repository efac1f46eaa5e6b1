package ingest

import (
	"context"
	"fmt"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
)

// admit refuses a request, before any work is spent on it, while its project is behind.
func (w *Writer) admit(project string) error {
	if behind := w.behind.Load(); behind != nil && (*behind)[project] > 0 {
		return fmt.Errorf("grouping is %s behind, past limits.max_lag of %s", (*behind)[project].Round(time.Second), w.MaxLag)
	}
	return nil
}

// readLag finds the projects that must wait. One project's flood delays the traces of all, so those
// are only the late ones that have at least an even share of what is due. What is set aside delays nobody.
func (w *Writer) readLag(ctx context.Context) error {
	behind := map[string]time.Duration{}
	var project string
	var lag time.Duration
	err := db.Each(ctx, inner.Of(w.Store), `
		SELECT project, lag FROM (
			SELECT project, now() - min(due_at) AS lag, count(*) >= avg(count(*)) OVER () AS has_share FROM evaluator.queue
			WHERE due_at <= now() AND failures = 0 AND (SELECT min(due_at) FROM evaluator.queue WHERE failures = 0) < now() - $1::interval
			GROUP BY 1) p
		WHERE lag > $1 AND has_share`, []any{w.MaxLag}, []any{&project, &lag}, func() error { behind[project] = lag; return nil })
	if err == nil {
		w.behind.Store(&behind)
	}
	return err
}
