package retention

import "context"

// expireModels removes the models of which every example has expired, except those in use.
func (t Tx) expireModels(ctx context.Context, s *sweep) (more bool, err error) {
	_, err = t.tx.Exec(ctx, `
		DELETE FROM evaluator.models WHERE trained_at < $1 AND (project, id) NOT IN (SELECT project, id FROM eval.models WHERE in_use)`, s.cutoff)
	return false, err
}
