// Package pagedb holds the SQL of the pages.
package pagedb

import "github.com/collector-evaluator/collector-evaluator/internal/platform/db"

// Reader reads one project at one moment.
type Reader struct{ tx db.Reader }

// In returns the Reader of a transaction.
func In(tx db.Reader) Reader { return Reader{tx} }
