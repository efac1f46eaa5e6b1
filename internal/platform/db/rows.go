package db

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// First returns the first of the rows that a query gave, or nil without any.
func First[T any](rows []T) *T {
	if len(rows) == 0 {
		return nil
	}
	return &rows[0]
}

// Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Each runs a query and calls fn after scanning each row into dest.
func Each(ctx context.Context, q Querier, sql string, args, dest []any, fn func() error) error {
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return err
	}
	_, err = pgx.ForEachRow(rows, dest, fn)
	return err
}

// Collect runs a query whose columns are the fields of T, in order.
func Collect[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// Copy inserts one row for each item.
func Copy[T any](ctx context.Context, tx pgx.Tx, table, columns string, items []T, row func(*T) ([]any, error)) error {
	if len(items) == 0 {
		return nil
	}
	// An error inside COPY would come back as the server's, without its type.
	rows := make([][]any, len(items))
	for i := range items {
		var err error
		if rows[i], err = row(&items[i]); err != nil {
			return fmt.Errorf("%w: encode a row of %s: %w", ErrBadData, table, err)
		}
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"evaluator", table}, strings.Fields(columns), pgx.CopyFromRows(rows))
	return Wrap("insert "+table, err)
}

// Count runs a query for one number, which is of what.
func Count(ctx context.Context, q Querier, what, sql string, args ...any) (count int, err error) {
	err = q.QueryRow(ctx, sql, args...).Scan(&count)
	return count, Wrap("count "+what, err)
}

// Upsert returns a statement that inserts a row from named arguments or, if its
// id is taken, sets the changing columns.
func Upsert(table, fixed, changing string) string {
	all, set := strings.Fields(fixed+" "+changing), strings.Fields(changing)
	return fmt.Sprintf(`INSERT INTO evaluator.%s (%s) VALUES (@%s) ON CONFLICT (id) DO UPDATE SET (%s) = ROW(excluded.%s)`,
		table, strings.Join(all, ", "), strings.Join(all, ", @"), strings.Join(set, ", "), strings.Join(set, ", excluded."))
}
