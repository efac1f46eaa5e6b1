package schema

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Query runs one statement of a user's in a read-only transaction. It calls
// begin with the column names, and the function that returns with each row.
func (s Store) Query(ctx context.Context, sql string, begin func(columns []string) func(values ...any) error) error {
	return pgx.BeginTxFunc(ctx, s.pool.Readers, pgx.TxOptions{AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		// The extended protocol takes one statement, so none can follow a COMMIT.
		rows, err := tx.Query(ctx, sql, pgx.QueryExecModeDescribeExec)
		if err != nil {
			return err
		}
		defer rows.Close()
		fields := rows.FieldDescriptions()
		row := begin(db.Column(fields, func(f *pgconn.FieldDescription) string { return f.Name }))
		for rows.Next() {
			values, err := rows.Values()
			if err != nil {
				return err
			}
			// Decoded JSON would lose the digits of large integers.
			for i, raw := range rows.RawValues() {
				if oid := fields[i].DataTypeOID; raw != nil && (oid == pgtype.JSONOID || oid == pgtype.JSONBOID) {
					values[i] = json.RawMessage(slices.Clone(raw))
				}
			}
			if err := row(values...); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}
