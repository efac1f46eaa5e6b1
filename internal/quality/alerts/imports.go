package alerts

import (
	"context"
	"errors"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// wasImported is true of a turn, as t, that arrived while import was writing.
// No write takes as long as the bound, which is there for the index.
const wasImported = `EXISTS (
	SELECT FROM evaluator.import_writes i WHERE i.began_at BETWEEN t.arrived_at - interval '5 minutes' AND t.arrived_at
	AND i.ended_at >= t.arrived_at AND i.project = t.project)`

// AsHistory runs a write of spans so that they fire no alert. Timestamps cannot
// tell, since a transcript has none and is given the present. Live spans that
// arrive in the same moments are taken for history too, which only thins them.
func AsHistory(ctx context.Context, pool *db.Pool, project string, write func() error) error {
	var began time.Time
	if err := pool.QueryRow(ctx, `
		INSERT INTO evaluator.import_writes (project, began_at, ended_at) VALUES ($1, now(), 'infinity') RETURNING began_at`, project).Scan(&began); err != nil {
		return db.Wrap("note an import", err)
	}
	err := write()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_, noteErr := pool.Exec(ctx, `UPDATE evaluator.import_writes SET ended_at = now() WHERE began_at = $2 AND project = $1`, project, began)
	return errors.Join(err, db.Wrap("note an import", noteErr))
}
