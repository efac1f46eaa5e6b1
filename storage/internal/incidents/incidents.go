// Package incidents counts what went wrong, by the minute, for operators.
package incidents

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// incidentsKeptFor is how long operators can look back.
const incidentsKeptFor = 7 * 24 * time.Hour

// RecordIncidents adds to the present minute's counts.
func (s Store) RecordIncidents(ctx context.Context, incidents ...record.Incident) error {
	var batch pgx.Batch
	for _, i := range incidents {
		batch.Queue(db.RecordIncident,
			i.Project, string(i.Kind), db.Text(i.Subject), i.Count, db.Text(i.Detail))
	}
	return db.Wrap("record incidents", s.pool.SendBatch(ctx, &batch).Close())
}

// ForgetIncidents deletes the incidents that are too old to matter.
func (s Store) ForgetIncidents(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM evaluator.incidents WHERE minute < now() - $1::interval`, incidentsKeptFor)
	return db.Wrap("forget old incidents", err)
}
