package retention

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/review"
)

func (t Tx) expireLabels(ctx context.Context, s *sweep) (more bool, err error) {
	if err := review.Expire(ctx, t.tx, s.cutoff); err != nil {
		return false, err
	}
	return labeldb.Expire(ctx, t.tx, s.cutoff, rowsAtOnce)
}
