// Package apidb holds the SQL of the API, and the JSON form of its rows.
package apidb

import (
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Reader reads one project at one moment.
type Reader struct{ tx db.Reader }

// In returns the Reader of a transaction.
func In(tx db.Reader) Reader { return Reader{tx} }

// Now is the moment that is read, by the database's clock.
func (s Reader) Now() time.Time { return s.tx.Now }
