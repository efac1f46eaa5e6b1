package db

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrBadData marks a failure that the data caused, so that trying the same
// data again cannot help.
var ErrBadData = errors.New("bad data")

// Classify marks the database's refusals of particular values.
func Classify(err error) error {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch pgErr.Code[:2] {
		case "22", "23", "54": // bad value, broken constraint, past a limit
			return fmt.Errorf("%w: %w", ErrBadData, err)
		}
	}
	return err
}

// IsDeadlock says whether Postgres rolled a transaction back to let another go on.
func IsDeadlock(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == "40P01"
}

// Wrap names the operation that failed, if one did.
func Wrap(operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", operation, err)
}
