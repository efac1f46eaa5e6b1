package storage

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

const jobSchema = "evaluator_jobs"

// Jobs is the River client for this database.
type Jobs = river.Client[pgx.Tx]

// NewJobs returns a River client whose jobs live beside our tables.
func (s *Store) NewJobs(config river.Config) (*Jobs, error) {
	config.Schema = jobSchema
	return river.NewClient(riverpgxv5.New(s.pool), &config)
}

// Enqueue adds jobs that exist only if the transaction commits.
func (t *Tx) Enqueue(ctx context.Context, client *Jobs, jobs []river.InsertManyParams) error {
	if len(jobs) == 0 {
		return nil
	}
	_, err := client.InsertManyTx(ctx, t.tx, jobs)
	return wrap("enqueue jobs", err)
}

// RenewJobs says that the running jobs are alive, and frees those that nobody
// has renewed within the lease. River's own rescue goes by a job's total time,
// which would have to allow for the longest conversation at the slowest judge.
func (s *Store) RenewJobs(ctx context.Context, running []int64, lease time.Duration) error {
	var batch pgx.Batch
	batch.Queue(`
		UPDATE evaluator_jobs.river_job SET attempted_at = now() WHERE id IN (
			SELECT id FROM evaluator_jobs.river_job WHERE id = ANY($1) AND state = 'running' FOR UPDATE SKIP LOCKED)`, running)
	batch.Queue(`
		UPDATE evaluator_jobs.river_job SET state = 'available', max_attempts = max_attempts + 1 WHERE id IN (
			SELECT id FROM evaluator_jobs.river_job
			WHERE state = 'running' AND attempted_at < now() - $1::interval FOR UPDATE SKIP LOCKED)`, lease)
	return wrap("renew jobs", s.pool.SendBatch(ctx, &batch).Close())
}

// AdoptJobs moves to the default queue the jobs of a kind whose own queue no
// replica has served for a while, as happens when a judge leaves the config.
func (s *Store) AdoptJobs(ctx context.Context, kind string, unservedFor time.Duration) error {
	_, err := s.pool.Exec(ctx, `
		UPDATE evaluator_jobs.river_job SET queue = $3
		WHERE state = 'available' AND kind = $1 AND queue <> $3 AND scheduled_at < now() - $2::interval
		  AND queue NOT IN (SELECT name FROM evaluator_jobs.river_queue WHERE updated_at > now() - $2::interval)`,
		kind, unservedFor, river.QueueDefault)
	return wrap("adopt jobs", err)
}
