package spans

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// ForgetAll empties the process's memory of a database's bodies.
func ForgetAll(ctx context.Context, q db.Querier) {
	var ids []int64
	_ = q.QueryRow(ctx, `SELECT array_agg(id) FROM evaluator.bodies`).Scan(&ids) // the reading that follows reports a fault
	memory.Forget(ids...)
}
