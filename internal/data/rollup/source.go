package rollup

import (
	"context"
	"fmt"
	"math"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// A cursor fetches so many turns or scores, or parts of rollups.
const rowsAtOnce, partsAtOnce = 2000, 2

// key orders what a build reads: the number of the period from 1, and below it the conversation's hash.
type key int64

const end key = math.MaxInt64

func (k key) period() int          { return int(k>>32) - 1 }
func (k key) conversation() uint32 { return uint32(k) }

// keyed begins the rows of a source.
type keyed struct{ Key key }

func (k keyed) key() key { return k.Key }

// source adds its rows up to a key to a build, and returns the key of its next row.
type source func(through key) (next key, err error)

// sourceOf reads rows in the order of their keys, until more gives none or fails.
func sourceOf[T interface{ key() key }](more func() ([]T, error), add func(*T)) source {
	var rows []T
	ended := false
	return func(through key) (_ key, err error) {
		for !ended {
			switch {
			case len(rows) == 0:
				rows, err = more()
				ended = len(rows) == 0 || err != nil
			case rows[0].key() > through:
				return rows[0].key(), nil
			default:
				add(&rows[0])
				rows = rows[1:]
			}
		}
		return end, err
	}
}

// cursor returns a function that fetches the next rows of a query.
// The query sees the tables as they are at the first call. A name stands for one query, since pgx remembers its columns.
func cursor[T any](ctx context.Context, tx db.Tx, name string, size int, sql string, args ...any) func() ([]T, error) {
	declared, ended := false, false
	return func() ([]T, error) {
		if ended {
			return nil, nil
		}
		if !declared {
			declared = true
			if _, err := tx.Exec(ctx, `DECLARE `+name+` NO SCROLL CURSOR FOR `+sql, args...); err != nil {
				return nil, err
			}
		}
		rows, err := db.Collect[T](ctx, tx, fmt.Sprintf(`FETCH %d FROM %s`, size, name))
		ended = len(rows) < size
		return rows, err
	}
}

// closeCursors frees their names for the rest of the transaction. If that fails, so will its next statement.
func closeCursors(ctx context.Context, tx db.Tx) { _, _ = tx.Exec(ctx, `CLOSE ALL`) }
