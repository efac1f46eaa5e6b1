package storage

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// PageReader reads what one web page shows: one project, at one moment.
type PageReader struct {
	tx      pgx.Tx
	project string
}

// A page reads little, so compiling or parallelising its queries only delays it.
const beginPage = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
	SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0;
	SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL work_mem = '32MB'; SET LOCAL statement_timeout = '30s'`

// ReadPage runs fn in a read-only transaction.
func (s *Store) ReadPage(ctx context.Context, project string, fn func(*PageReader) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: beginPage}, func(tx pgx.Tx) error {
		return fn(&PageReader{tx, project})
	})
}

// firstRow returns the first of the rows that a query gave, or nil without any.
func firstRow[T any](rows []T) *T {
	if len(rows) == 0 {
		return nil
	}
	return &rows[0]
}

// liftTimeout is for a command that reads more than a page's worth, which takes as long as it takes.
func (r *PageReader) liftTimeout(ctx context.Context) error {
	_, err := r.tx.Exec(ctx, `SET LOCAL statement_timeout = 0`)
	return err
}
