// Package locks gives each trace and each conversation one writer at a time. Package storage states the protocol.
package locks

import (
	"context"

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

func traceHash(k *record.TraceKey) int64               { return ids.Hash(k.Project, k.TraceID) }
func conversationHash(k *record.ConversationKey) int64 { return record.ConversationHash(*k) }

// TryLockTraces locks the traces that are free, and says which those were.
func (t Tx) TryLockTraces(ctx context.Context, keys []record.TraceKey) ([]bool, error) {
	return db.TryLock(ctx, t.tx, db.TraceLocks, db.Column(keys, traceHash))
}

// TryLockLinks locks the link keys that are free, and says which those were.
func (t Tx) TryLockLinks(ctx context.Context, keys []int64) ([]bool, error) {
	return db.TryLock(ctx, t.tx, db.LinkLocks, keys)
}

// TryLockConversations locks the conversations that are free, and says which those were.
func (t Tx) TryLockConversations(ctx context.Context, keys []record.ConversationKey) ([]bool, error) {
	return db.TryLock(ctx, t.tx, db.ConversationLocks, db.Column(keys, conversationHash))
}

// LockTraces waits for the traces' locks.
func (t Tx) LockTraces(ctx context.Context, keys ...record.TraceKey) error {
	return db.Lock(ctx, t.tx, db.TraceLocks, db.Column(keys, traceHash))
}

// LockConversations waits for the conversations' locks.
func (t Tx) LockConversations(ctx context.Context, keys ...record.ConversationKey) error {
	return db.Lock(ctx, t.tx, db.ConversationLocks, db.Column(keys, conversationHash))
}
