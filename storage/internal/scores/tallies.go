package scores

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/locks"
)

// CompactTallies merges the rows that triggers have appended to the hourly
// tallies. It changes no sum, and any replica may call it at any time.
func (s Store) CompactTallies(ctx context.Context) error {
	return db.Wrap("compact tallies", s.pool.Write(ctx, func(tx db.Tx) error {
		// Two compactions at once would be right, but could deadlock.
		mine, err := locks.Compaction.Try(ctx, tx)
		if err != nil || !mine {
			return err
		}
		var batch pgx.Batch
		batch.Queue(`
			WITH loose AS (
				DELETE FROM evaluator.score_tallies
				WHERE hour = ANY(ARRAY(SELECT DISTINCT hour FROM evaluator.score_tallies WHERE NOT compacted)) RETURNING *)
			INSERT INTO evaluator.score_tallies (compacted, hour, project, app, app_version, scope, metric, metric_version, name,
				direction, threshold, stored, scored, failed, skipped, errors,
				weight, weighted_score, graded_weight, passed_weight, judge_tokens, judge_cost)
			SELECT true, hour, project, app, app_version, scope, metric, metric_version, name, direction, threshold,
			       sum(stored), sum(scored), sum(failed), sum(skipped), sum(errors),
			       sum(weight), sum(weighted_score), sum(graded_weight), sum(passed_weight), sum(judge_tokens), sum(judge_cost)
			FROM loose GROUP BY hour, project, app, app_version, scope, metric, metric_version, name, direction, threshold
			HAVING sum(stored) <> 0`)
		batch.Queue(`
			WITH loose AS (
				DELETE FROM evaluator.turn_tallies
				WHERE hour = ANY(ARRAY(SELECT DISTINCT hour FROM evaluator.turn_tallies WHERE NOT compacted)) RETURNING *)
			INSERT INTO evaluator.turn_tallies (compacted, hour, project, app, app_version, turns, batches, errors, seconds, tokens, cost)
			SELECT true, hour, project, app, app_version, sum(turns), sum(batches), sum(errors), sum(seconds), sum(tokens), sum(cost)
			FROM loose GROUP BY hour, project, app, app_version
			HAVING sum(turns) <> 0`)
		return tx.SendBatch(ctx, &batch).Close()
	}))
}
