package scores

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// CompactTallies merges the rows that triggers have appended to the hourly
// tallies. It changes no sum, and any replica may call it at any time.
func (s Store) CompactTallies(ctx context.Context) error {
	return db.Wrap("compact tallies", s.pool.Write(ctx, func(tx db.Tx) error {
		// Two compactions at once would be right, but could deadlock.
		mine, err := db.Compaction.Try(ctx, tx)
		if err != nil || !mine {
			return err
		}
		var batch pgx.Batch
		batch.Queue(compaction("score_tallies", "hour, project, app, app_version, odd_app, odd_app_version, scope, metric, metric_version, name, direction, threshold, category",
			`stored expired scored failed skipped errors filtered sampled_out over_budget
			weight weighted_score graded_weight passed_weight category_weight judge_tokens judge_cost`, "stored + expired"))
		batch.Queue(compaction("turn_tallies", "hour, project, app, app_version", "turns batches errors seconds tokens cost", "turns"))
		return tx.SendBatch(ctx, &batch).Close()
	}))
}

// compaction leaves one row for each key in the hours that have changed, unless it counts nothing.
func compaction(table, key, sums, count string) string {
	columns := strings.Fields(sums)
	return fmt.Sprintf(`
		WITH loose AS (
			DELETE FROM evaluator.%[1]s WHERE hour = ANY(ARRAY(SELECT DISTINCT hour FROM evaluator.%[1]s WHERE NOT compacted)) RETURNING *)
		INSERT INTO evaluator.%[1]s (compacted, %[2]s, %[3]s)
		SELECT true, %[2]s, sum(%[4]s) FROM loose GROUP BY %[2]s HAVING sum(%[5]s) <> 0`,
		table, key, strings.Join(columns, ", "), strings.Join(columns, "), sum("), count)
}

// keepOutOfTrends is for a backfill's new results. Where results of their metric's
// version have expired, the tallies still count the ones that these repeat.
func (t Tx) keepOutOfTrends(ctx context.Context, scoreIDs []string) error {
	if len(scoreIDs) == 0 {
		return nil
	}
	_, err := t.tx.Exec(ctx, `
		UPDATE evaluator.scores s SET in_trend = false WHERE id = ANY($1::uuid[])
		AND (sample_probability = 0 AND eval_span IS NOT NULL -- picked by hand, it stands for no others
		OR EXISTS (SELECT FROM evaluator.score_tallies WHERE hour = date_bin('1 hour', s.started_at, 'epoch') AND expired > 0
		            AND (project, metric, metric_version) = (s.project, s.metric, s.metric_version) OFFSET 0)
		AND NOT EXISTS (SELECT FROM evaluator.scores WHERE subject_id = s.subject_id AND metric = s.metric AND run <> s.run AND in_trend OFFSET 0))`, scoreIDs)
	return db.Wrap("keep repeated results out of the trends", err)
}
