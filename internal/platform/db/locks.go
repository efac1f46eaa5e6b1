package db

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// LockSpace is a kind of advisory lock. The numbers are shared with other releases,
// and are chosen so as not to meet an application's own.
type LockSpace = int32

// The spaces.
const (
	taskLocks LockSpace = 0x65766c00 + iota
	WholeSpaceLocks
	TraceLocks
	LinkLocks
	ConversationLocks
	IngestLocks
	TextLocks
)

// maxLocks bounds what one call adds to Postgres's small, shared lock table.
// Past it the whole space is locked instead.
const maxLocks = 512

// lockIDs shortens keys to Postgres's 32 bits. A collision only costs a wait.
func lockIDs(keys []int64) []int32 {
	return Column(keys, func(key *int64) int32 { return int32(*key >> 32) })
}

// TryLock takes the locks that are free, and says which those were.
func TryLock(ctx context.Context, tx Tx, space LockSpace, keys []int64) ([]bool, error) {
	var locked []bool
	var err error
	switch {
	case len(keys) > maxLocks:
		var all bool
		err = tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1, $2)`, WholeSpaceLocks, space).Scan(&all)
		locked = slices.Repeat([]bool{all}, len(keys))
	case len(keys) > 0:
		err = tx.QueryRow(ctx, `
			SELECT array_agg(shared AND pg_try_advisory_xact_lock($2, id) ORDER BY n)
			FROM pg_try_advisory_xact_lock_shared($1, $2) AS shared, unnest($3::int[]) WITH ORDINALITY AS k(id, n)`,
			WholeSpaceLocks, space, lockIDs(keys)).Scan(&locked)
	}
	return locked, Wrap("try locks", err)
}

// Lock waits for the locks, in an order that all writers share.
func Lock(ctx context.Context, tx Tx, space LockSpace, keys []int64) error {
	var batch pgx.Batch
	if QueueLocks(&batch, space, keys); batch.Len() == 0 {
		return nil
	}
	return Wrap("wait for locks", tx.SendBatch(ctx, &batch).Close())
}

// QueueLocks is Lock as part of a batch.
func QueueLocks(batch *pgx.Batch, space LockSpace, keys []int64) {
	ids := lockIDs(keys)
	slices.Sort(ids)
	switch ids = slices.Compact(ids); {
	case len(ids) > maxLocks:
		batch.Queue(`SELECT pg_advisory_xact_lock($1, $2)`, WholeSpaceLocks, space)
	case len(ids) > 0:
		batch.Queue(`
			WITH shared AS MATERIALIZED (SELECT $3::int[] AS ids FROM pg_advisory_xact_lock_shared($1, $2))
			SELECT count(pg_advisory_xact_lock($2, id)) FROM shared, unnest(ids) AS id`, WholeSpaceLocks, space, ids)
	}
}

// Task is work that one process does at a time.
type Task int32

// The tasks. Their numbers are shared with other releases.
const (
	Migration Task = iota
	Compaction
	Retention
	Removal
	Rollups
)

// Key returns the arguments of Postgres's advisory lock functions.
func (t Task) Key() []any { return []any{taskLocks, int32(t)} }

// Try takes the task's lock until the transaction ends, unless another process has it.
func (t Task) Try(ctx context.Context, tx Tx) (ours bool, err error) {
	err = tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1, $2)`, t.Key()...).Scan(&ours)
	return ours, Wrap("try a lock", err)
}

// Wait takes the task's lock until the transaction ends.
func (t Task) Wait(ctx context.Context, tx Tx) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, $2)`, t.Key()...)
	return Wrap("wait for a lock", err)
}
