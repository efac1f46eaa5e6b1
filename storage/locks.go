package storage

import (
	"context"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// Advisory locks come in spaces, numbered so as not to meet an application's own.
const (
	migrationLocks int32 = 0x65766c00 + iota
	wholeSpaceLocks
	traceLocks
	linkLocks
	conversationLocks
)

// maxLocks bounds what one call adds to Postgres's small, shared lock table.
// Past it the whole space is locked instead.
const maxLocks = 512

// TraceKey names a trace.
type TraceKey struct {
	Project string
	TraceID string
}

// ConversationKey names a conversation.
type ConversationKey struct {
	Project string
	ID      string
}

func (k TraceKey) hash() int64        { return ids.Hash(k.Project, k.TraceID) }
func (k ConversationKey) hash() int64 { return ids.Hash(k.Project, k.ID) }

// hint is the key by which queued spans are known to belong to a conversation.
func (k ConversationKey) hint() *int64 {
	if k.ID == "" {
		return nil
	}
	return new(k.hash())
}

// TryLockTraces locks the traces that are free, and says which those were.
func (t *Tx) TryLockTraces(ctx context.Context, keys []TraceKey) ([]bool, error) {
	return t.tryLock(ctx, traceLocks, column(keys, (*TraceKey).hash))
}

// TryLockLinks locks the link keys that are free, and says which those were.
func (t *Tx) TryLockLinks(ctx context.Context, keys []int64) ([]bool, error) {
	return t.tryLock(ctx, linkLocks, keys)
}

// TryLockConversations locks the conversations that are free, and says which those were.
func (t *Tx) TryLockConversations(ctx context.Context, keys []ConversationKey) ([]bool, error) {
	return t.tryLock(ctx, conversationLocks, column(keys, (*ConversationKey).hash))
}

// LockTraces waits for the traces' locks.
func (t *Tx) LockTraces(ctx context.Context, keys ...TraceKey) error {
	return t.lock(ctx, traceLocks, column(keys, (*TraceKey).hash))
}

// LockConversations waits for the conversations' locks.
func (t *Tx) LockConversations(ctx context.Context, keys ...ConversationKey) error {
	return t.lock(ctx, conversationLocks, column(keys, (*ConversationKey).hash))
}

// lockIDs shortens keys to Postgres's 32 bits. A collision only costs a wait.
func lockIDs(keys []int64) []int32 {
	return column(keys, func(key *int64) int32 { return int32(*key >> 32) })
}

func (t *Tx) tryLock(ctx context.Context, space int32, keys []int64) ([]bool, error) {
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
	return locked, wrap("try locks", err)
}

func (t *Tx) lock(ctx context.Context, space int32, keys []int64) error {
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
	return wrap("wait for locks", err)
}
