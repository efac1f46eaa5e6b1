package db

import "context"

// Reader is a transaction that reads one project as it stood at one moment.
type Reader struct {
	Tx
	Project string
}

const (
	// Filters are optional, so each query is planned for the values it is given.
	beginReading = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
		SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off; SET LOCAL statement_timeout = '30s'`
	// A page reads little, so scanning or parallel workers only delay it.
	beginPage = beginReading + `; SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL work_mem = '32MB'`
)

// Read runs fn on a consistent view of a project.
func (p *Pool) Read(ctx context.Context, project string, fn func(Reader) error) error {
	return run(ctx, p.Readers, beginReading, func(tx Tx) error { return fn(Reader{tx, project}) })
}

// ReadPage is Read for queries that all go by index.
func (p *Pool) ReadPage(ctx context.Context, project string, fn func(Reader) error) error {
	return run(ctx, p.Readers, beginPage, func(tx Tx) error { return fn(Reader{tx, project}) })
}

// LiftTimeout is for a command that reads more than a page's worth, which takes as long as it takes.
func (r Reader) LiftTimeout(ctx context.Context) error {
	_, err := r.Exec(ctx, `SET LOCAL statement_timeout = 0`)
	return err
}
