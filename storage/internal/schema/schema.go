// Package schema migrates the database, and lets users query it.
package schema

import "github.com/collector-evaluator/collector-evaluator/internal/platform/db"

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }
