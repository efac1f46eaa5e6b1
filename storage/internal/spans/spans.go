// Package spans keeps spans and log records whole, as they arrived, and the links between their traces.
package spans

import "github.com/collector-evaluator/collector-evaluator/internal/platform/db"

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }
