package locks

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// EndStalledWriters ends the sessions of replicas that vanished in the middle
// of a statement, so that the others can have their rows and locks. Postgres
// does that itself only between statements: while it waits for the rest of a
// COPY, not even statement_timeout applies.
//
// It touches only sessions of this role and application name that have written
// or locked something. A COPY has 10 s, and a second more for each MiB it has
// sent; any other statement has 60 s. A replica that was only slow tries again.
func (s Store) EndStalledWriters(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `
		SELECT pg_terminate_backend(a.pid)
		FROM pg_stat_activity a LEFT JOIN pg_stat_progress_copy c ON c.pid = a.pid AND c.command = 'COPY FROM'
		WHERE a.datname = current_database() AND usename = session_user AND application_name = current_setting('application_name')
		  AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite')
		  AND now() - query_start > interval '1 second' * coalesce(10 + (c.bytes_processed >> 20), 60)
		  AND (c.pid IS NOT NULL OR backend_xid IS NOT NULL OR EXISTS (
		      SELECT FROM pg_locks WHERE pid = a.pid AND locktype = 'advisory' AND classid::bigint = $1))`, int64(db.WholeSpaceLocks))
	return db.Wrap("end stalled writers", err)
}
