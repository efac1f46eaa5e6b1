// Package spans keeps spans and log records whole, as they arrived.
//
// Spans lie in evaluator.bodies, which is partitioned by time of arrival and
// stores each text once (package pack). The first release wrote evaluator.spans
// instead, which is still read, erased and expired. The views evaluator.span_rows
// and evaluator.all_spans cover both.
package spans

import (
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/spans/pack"
)

// memory serves every database of the process, so that its bound holds for the process.
var memory pack.Memory

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }
