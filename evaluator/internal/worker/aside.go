package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/incident"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// A chunk of traces that fails is set aside whole, so that the queue moves on. Each of its
// entries is then tried alone, as a suspect, and nearly all succeed. One that fails again
// is named, and retried with back-off and more time. Nothing is ever dropped.

const (
	suspect = 1
	// patientTimeout is the time that an entry gets once it has failed alone.
	patientTimeout = 10 * time.Minute
)

// IsOutage says whether any other item would have failed too.
func IsOutage(ctx context.Context, store *storage.Store, err error) bool {
	if errors.Is(err, db.ErrBadData) {
		return false
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code[:2] {
		case "25", "40", "42", "53", "55": // read-only, a deadlock, rights or schema, resources, a lock
			return refusal.Code != "25P03" // the item kept its transaction idle for too long
		}
	} else if !errors.Is(err, context.DeadlineExceeded) {
		return true
	}
	// A timeout is an item's own only if the database answers and nobody holds a table.
	ctx, cancel := context.WithTimeout(ctx, ChunkTimeout)
	defer cancel()
	return inner.Of(store).Write(ctx, func(tx db.Tx) error {
		var locked bool
		err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pg_locks JOIN pg_class ON oid = relation
			               WHERE mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock') AND locktype = 'relation'
			                 AND relnamespace::regnamespace::text IN ('evaluator', $1)
			                 AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`, jobs.Schema).Scan(&locked)
		if locked {
			return errors.New("a table is locked")
		}
		return err
	}) != nil
}

// SetAside makes suspects of the traces' due entries.
func SetAside(ctx context.Context, store *storage.Store, traces []record.TraceKey) error {
	_, err := inner.Of(store).Exec(ctx, `
		UPDATE evaluator.queue SET failures = $3 WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM evaluator.queue WHERE due_at <= now() AND failures = 0
			AND (project, trace_id) IN (SELECT * FROM unnest($1::text[], $2::text[])) FOR UPDATE SKIP LOCKED))`, append(db.TraceArgs(traces), suspect)...)
	return db.Wrap("set traces aside", err)
}

// Side retries the entries that were set aside.
type Side struct {
	incident.Log
	// Write runs a transaction.
	Write func(context.Context, func(*storage.Tx) error) error
	// Group takes a trace through the stages, and reports whether it could get at it.
	Group func(context.Context, *storage.Tx, storage.Claim) (bool, error)
}

// Run works until ctx ends. Suspects do not wait behind the entries that are known to be slow.
func (s Side) Run(ctx context.Context) {
	var wg sync.WaitGroup
	for _, named := range []bool{false, true} {
		wg.Go(func() {
			for s.retry(ctx, named) || wait.Sleep(ctx, maxPause) {
			}
		})
	}
	wg.Wait()
}

// retry takes one entry, and reports whether there may be more. The workers log outages.
func (s Side) retry(ctx context.Context, named bool) bool {
	timeout := ChunkTimeout
	if named {
		timeout = patientTimeout
	}
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var claim storage.Claim
	var failures int
	var conversation *int64
	err := s.Write(bounded, func(tx *storage.Tx) error {
		var row pgtype.TID
		err := inner.Of(tx).QueryRow(bounded, `
			SELECT ctid, project, trace_id, coalesce(from_at, $2), failures, conversation_key FROM evaluator.queue
			WHERE failures > 0 AND due_at <= now() AND (failures > 1) = $1 ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED`, named, time.Time{},
		).Scan(&row, &claim.Project, &claim.TraceID, &claim.From, &failures, &conversation)
		if err != nil {
			return err
		}
		// It goes first, so that it does not keep its own batch open.
		if _, err := inner.Of(tx).Exec(bounded, `DELETE FROM evaluator.queue WHERE ctid = $1`, row); err != nil {
			return err
		}
		grouped, err := s.Group(bounded, tx, claim)
		if err == nil && !grouped {
			return errHeld
		}
		return err
	})
	if errors.Is(err, errHeld) {
		return s.sendBack(ctx, claim.TraceKey)
	}
	if err == nil || failures == 0 || IsOutage(ctx, s.Store, err) {
		return err == nil
	}
	return s.postpone(ctx, claim.TraceKey, conversation, failures+1, err)
}

var errHeld = errors.New("the trace has to wait")

// sendBack lets the other entries pass those of a trace that has to wait, since a patient retry may hold it for minutes.
func (s Side) sendBack(ctx context.Context, key record.TraceKey) bool {
	ctx, cancel := context.WithTimeout(ctx, ChunkTimeout)
	defer cancel()
	_, err := inner.Of(s.Store).Exec(ctx, `
		UPDATE evaluator.queue SET due_at = now() + $3::interval WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM evaluator.queue WHERE failures > 0 AND due_at <= now() AND project = $1 AND trace_id = $2 FOR UPDATE SKIP LOCKED))`,
		key.Project, key.TraceID, maxPause)
	return err == nil
}

// postpone names a trace that has failed alone. If it was slow, the other traces of its conversation will be too.
func (s Side) postpone(ctx context.Context, key record.TraceKey, conversation *int64, failures int, cause error) bool {
	ctx, cancel := context.WithTimeout(ctx, ChunkTimeout)
	defer cancel()
	if errors.Is(cause, db.ErrBadData) {
		conversation = nil
	}
	retryIn := wait.Backoff(failures + 1).Round(time.Second)
	s.Logger.Error("set aside a trace that cannot be grouped", "project", key.Project, "trace_id", key.TraceID, "retry_in", retryIn, "error", cause)
	s.Record(ctx, key.Project, record.TraceSetAside, key.TraceID, cause.Error())
	_, err := inner.Of(s.Store).Exec(ctx, `
		UPDATE evaluator.queue SET failures = CASE WHEN trace_id = $2 THEN $4 ELSE 2 END, due_at = now() + $5::interval WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM evaluator.queue
			WHERE project = $1 AND (failures > 0 AND trace_id = $2 OR conversation_key = $3 AND failures < 2) FOR UPDATE SKIP LOCKED))`,
		key.Project, key.TraceID, conversation, failures, retryIn)
	return err == nil
}
