// Package jobs is the job queue. It alone knows River's tables.
package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }

// Leads reports whether a job client is the one that River has elected. The
// first to start stays so, which tells a command whether a server came before it.
func (s Store) Leads(ctx context.Context, jobs *Jobs) (leads bool, err error) {
	err = s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM evaluator_jobs.river_leader WHERE leader_id = $1)`, jobs.ID()).Scan(&leads)
	return leads, db.Wrap("look for a running server", err)
}

// Schema holds River's tables.
const Schema = "evaluator_jobs"

// Jobs is the River client for this database.
type Jobs = river.Client[pgx.Tx]

// NewJobs returns a River client whose jobs live beside our tables.
func (s Store) NewJobs(config river.Config) (*Jobs, error) {
	config.Schema = Schema
	return river.NewClient(riverpgxv5.New(s.pool.Pool), &config)
}

// Enqueue adds jobs that exist only if the transaction commits.
func (t Tx) Enqueue(ctx context.Context, client *Jobs, jobs []river.InsertManyParams) error {
	if len(jobs) == 0 {
		return nil
	}
	_, err := client.InsertManyTx(ctx, t.tx.Tx, jobs)
	return db.Wrap("enqueue jobs", err)
}

// MaxRescues is how often a job is begun again after its process died. The job may be what
// kills it, so past that its worker must give up. One that does not is soon discarded.
const MaxRescues = 4

// RenewJobs says that the running jobs are alive, and frees those that nobody
// has renewed within the lease. River's own rescue goes by a job's total time,
// which would have to allow for the longest conversation at the slowest judge.
// Jobs that die together again come back apart, so that only the one at fault runs out of rescues.
func (s Store) RenewJobs(ctx context.Context, running []int64, lease time.Duration) error {
	var batch pgx.Batch
	batch.Queue(`
		UPDATE evaluator_jobs.river_job SET attempted_at = now() WHERE id IN (
			SELECT id FROM evaluator_jobs.river_job WHERE id = ANY($1) AND state = 'running' FOR UPDATE SKIP LOCKED)`, running)
	batch.Queue(`
		UPDATE evaluator_jobs.river_job SET max_attempts = max_attempts + 1, scheduled_at = now() + $1::interval * (attempt - 1) * random(),
			state = CASE WHEN attempt > $2 THEN 'discarded' ELSE 'available' END::evaluator_jobs.river_job_state,
			finalized_at = CASE WHEN attempt > $2 THEN now() END
		WHERE id IN (
			SELECT id FROM evaluator_jobs.river_job
			WHERE state = 'running' AND attempted_at < now() - $1::interval FOR UPDATE SKIP LOCKED)`, lease, MaxRescues+2)
	return db.Wrap("renew jobs", s.pool.SendBatch(ctx, &batch).Close())
}

// AdoptJobs moves to the default queue the jobs of a kind whose own queue no
// replica has served for a while, as happens when a judge leaves the config.
func (s Store) AdoptJobs(ctx context.Context, kind string, unservedFor time.Duration) error {
	_, err := s.pool.Exec(ctx, `
		UPDATE evaluator_jobs.river_job SET queue = $3
		WHERE state = 'available' AND kind = $1 AND queue <> $3 AND scheduled_at < now() - $2::interval
		  AND queue NOT IN (SELECT name FROM evaluator_jobs.river_queue WHERE updated_at > now() - $2::interval)`,
		kind, unservedFor, river.QueueDefault)
	return db.Wrap("adopt jobs", err)
}

// Migrate brings River's tables up to date.
func Migrate(ctx context.Context, pool *db.Pool) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(pool.Pool), &rivermigrate.Config{
		Schema: Schema, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
