// Package locks gives each trace and each conversation one writer at a time. Package storage states the protocol.
package locks

import (
	"context"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }

// Advisory locks come in spaces, numbered so as not to meet an application's own.
const (
	taskLocks int32 = 0x65766c00 + iota
	wholeSpaceLocks
	traceLocks
	linkLocks
	conversationLocks
)

// maxLocks bounds what one call adds to Postgres's small, shared lock table.
// Past it the whole space is locked instead.
const maxLocks = 512

func traceHash(k *record.TraceKey) int64               { return ids.Hash(k.Project, k.TraceID) }
func conversationHash(k *record.ConversationKey) int64 { return record.ConversationHash(*k) }

// TryLockTraces locks the traces that are free, and says which those were.
func (t Tx) TryLockTraces(ctx context.Context, keys []record.TraceKey) ([]bool, error) {
	return t.tryLock(ctx, traceLocks, db.Column(keys, traceHash))
}

// TryLockLinks locks the link keys that are free, and says which those were.
func (t Tx) TryLockLinks(ctx context.Context, keys []int64) ([]bool, error) {
	return t.tryLock(ctx, linkLocks, keys)
}

// TryLockConversations locks the conversations that are free, and says which those were.
func (t Tx) TryLockConversations(ctx context.Context, keys []record.ConversationKey) ([]bool, error) {
	return t.tryLock(ctx, conversationLocks, db.Column(keys, conversationHash))
}

// LockTraces waits for the traces' locks.
func (t Tx) LockTraces(ctx context.Context, keys ...record.TraceKey) error {
	return t.lock(ctx, traceLocks, db.Column(keys, traceHash))
}

// LockConversations waits for the conversations' locks.
func (t Tx) LockConversations(ctx context.Context, keys ...record.ConversationKey) error {
	return t.lock(ctx, conversationLocks, db.Column(keys, conversationHash))
}

// lockIDs shortens keys to Postgres's 32 bits. A collision only costs a wait.
func lockIDs(keys []int64) []int32 {
	return db.Column(keys, func(key *int64) int32 { return int32(*key >> 32) })
}

func (t Tx) tryLock(ctx context.Context, space int32, keys []int64) ([]bool, error) {
	var locked []bool
	var err error
	switch {
	case len(keys) > maxLocks:
		var all bool
		err = t.tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1, $2)`, wholeSpaceLocks, space).Scan(&all)
		locked = slices.Repeat([]bool{all}, len(keys))
	case len(keys) > 0:
		err = t.tx.QueryRow(ctx, `
			SELECT array_agg(shared AND pg_try_advisory_xact_lock($2, id) ORDER BY n)
			FROM pg_try_advisory_xact_lock_shared($1, $2) AS shared, unnest($3::int[]) WITH ORDINALITY AS k(id, n)`,
			wholeSpaceLocks, space, lockIDs(keys)).Scan(&locked)
	}
	return locked, db.Wrap("try locks", err)
}

func (t Tx) lock(ctx context.Context, space int32, keys []int64) error {
	ids := lockIDs(keys)
	slices.Sort(ids)
	ids = slices.Compact(ids)
	var err error
	switch {
	case len(ids) > maxLocks:
		_, err = t.tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, $2)`, wholeSpaceLocks, space)
	case len(ids) > 0:
		_, err = t.tx.Exec(ctx, `
			WITH shared AS MATERIALIZED (SELECT $3::int[] AS ids FROM pg_advisory_xact_lock_shared($1, $2))
			SELECT count(pg_advisory_xact_lock($2, id)) FROM shared, unnest(ids) AS id`,
			wholeSpaceLocks, space, ids)
	}
	return db.Wrap("wait for locks", err)
}

// Task is work that one process does at a time.
type Task int32

// The tasks. Their numbers are shared with other releases.
const (
	Migration Task = iota
	Compaction
	Retention
)

// Key returns the arguments of Postgres's advisory lock functions.
func (t Task) Key() []any { return []any{taskLocks, int32(t)} }

// Try takes the task's lock until the transaction ends, unless another process has it.
func (t Task) Try(ctx context.Context, tx db.Tx) (ours bool, err error) {
	err = tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1, $2)`, t.Key()...).Scan(&ours)
	return ours, db.Wrap("try a lock", err)
}
