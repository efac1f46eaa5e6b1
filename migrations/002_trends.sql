-- +goose Up

-- The hourly tallies outlive the scores and turns that they sum, and eval.daily reads them.

-- False for a backfill's result whose expired predecessor is still in the tallies.
ALTER TABLE evaluator.scores ADD in_trend boolean NOT NULL DEFAULT true;

ALTER TABLE evaluator.score_tallies
    ADD filtered    bigint NOT NULL DEFAULT 0,
    ADD sampled_out bigint NOT NULL DEFAULT 0,
    ADD over_budget bigint NOT NULL DEFAULT 0,
    -- The results that are summed here, but that retention has removed. They are not among stored.
    ADD expired     bigint NOT NULL DEFAULT 0,
    -- The names as they were sent, where app and app_version do not tell.
    ADD odd_app         text,
    ADD odd_app_version text;

CREATE FUNCTION evaluator.odd_name(name text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN name = '(none)' OR length(name) > 200 THEN name END;

-- Retention sets evaluator.expiring for its transaction.
CREATE FUNCTION evaluator.is_expiring() RETURNS boolean LANGUAGE sql STABLE
    RETURN coalesce(current_setting('evaluator.expiring', true) = 'on', false);

ALTER FUNCTION evaluator.tally_scores() RENAME TO tally_scores_1;

-- +goose StatementBegin
CREATE FUNCTION evaluator.tally_scores() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sign integer := TG_ARGV[0];
    expiring boolean := TG_OP = 'DELETE' AND evaluator.is_expiring();
BEGIN
    INSERT INTO evaluator.score_tallies (compacted, hour, project, app, app_version, odd_app, odd_app_version,
        scope, metric, metric_version, name, direction, threshold,
        stored, expired, scored, failed, skipped, errors, filtered, sampled_out, over_budget,
        weight, weighted_score, graded_weight, passed_weight, judge_tokens, judge_cost)
    SELECT false, hour, project, coalesce(left(app, 200), '(none)'), coalesce(left(app_version, 200), '(none)'),
           evaluator.odd_name(app), evaluator.odd_name(app_version),
           scope, metric, metric_version, name, coalesce(direction, ''), threshold,
           sign * count(*),
           count(*) FILTER (WHERE expiring),
           sign * count(weight),
           sign * count(*) FILTER (WHERE counts AND NOT passed),
           sign * count(*) FILTER (WHERE counts AND status = 'skipped'),
           sign * count(*) FILTER (WHERE counts AND status = 'error'),
           sign * count(*) FILTER (WHERE counts AND left_out = 'filtered'),
           sign * count(*) FILTER (WHERE counts AND left_out = 'sampled_out'),
           sign * count(*) FILTER (WHERE counts AND left_out = 'over_budget'),
           sign * sum(weight),
           sign * sum(weight * score::numeric),
           sign * sum(weight) FILTER (WHERE passed IS NOT NULL),
           sign * sum(weight) FILTER (WHERE passed),
           sign * (NOT expiring)::int * (coalesce(sum(judge_input_tokens), 0) + coalesce(sum(judge_output_tokens), 0)),
           sign * (NOT expiring)::int * sum(judge_cost::numeric)
    FROM (SELECT *, date_bin('1 hour', started_at, 'epoch') AS hour,
                 CASE WHEN NOT counts OR status <> 'ok' THEN NULL
                      WHEN sample_probability IN (0, 1) THEN 1
                      ELSE round(1 / sample_probability::numeric, 9) END AS weight
          FROM (SELECT *, is_current AND in_trend AND NOT expiring AS counts FROM changed) s) s
    GROUP BY hour, project, app, app_version, scope, metric, metric_version, name, direction, threshold;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- The stored scores are read, to add what the tallies lacked. The few with an odd
-- name are updated in place, which takes them out the old way and puts them in the new.
CREATE OR REPLACE TRIGGER tally_updated AFTER UPDATE ON evaluator.scores REFERENCING NEW TABLE AS changed EXECUTE FUNCTION evaluator.tally_scores('1');
UPDATE evaluator.scores SET in_trend = true WHERE coalesce(evaluator.odd_name(app), evaluator.odd_name(app_version)) IS NOT NULL;

INSERT INTO evaluator.score_tallies (compacted, hour, project, app, app_version, scope, metric, metric_version, name, direction, threshold,
    stored, scored, failed, skipped, errors, filtered, sampled_out, over_budget)
SELECT false, date_bin('1 hour', started_at, 'epoch'), project, coalesce(app, '(none)'), coalesce(app_version, '(none)'),
       scope, metric, metric_version, name, coalesce(direction, ''), threshold, 0, 0, 0, 0, 0,
       count(*) FILTER (WHERE left_out = 'filtered'), count(*) FILTER (WHERE left_out = 'sampled_out'), count(*) FILTER (WHERE left_out = 'over_budget')
FROM evaluator.scores
WHERE is_current AND left_out IS NOT NULL AND coalesce(evaluator.odd_name(app), evaluator.odd_name(app_version)) IS NULL
GROUP BY 2, 3, 4, 5, 6, 7, 8, 9, 10, 11;

CREATE OR REPLACE TRIGGER tally_inserted AFTER INSERT ON evaluator.scores REFERENCING NEW TABLE AS changed EXECUTE FUNCTION evaluator.tally_scores('1');
CREATE OR REPLACE TRIGGER tally_replaced AFTER UPDATE ON evaluator.scores REFERENCING OLD TABLE AS changed EXECUTE FUNCTION evaluator.tally_scores('-1');
CREATE OR REPLACE TRIGGER tally_deleted  AFTER DELETE ON evaluator.scores REFERENCING OLD TABLE AS changed EXECUTE FUNCTION evaluator.tally_scores('-1');
DROP FUNCTION evaluator.tally_scores_1();

CREATE OR REPLACE TRIGGER tally_deleted AFTER DELETE ON evaluator.turns REFERENCING OLD TABLE AS changed
    WHEN (NOT evaluator.is_expiring()) EXECUTE FUNCTION evaluator.tally_turns('-1');

-- A replica of the first release would compact the new columns away. This makes its compaction fail instead.
ALTER TABLE evaluator.score_tallies ALTER expired DROP DEFAULT;

CREATE OR REPLACE VIEW eval.daily AS
SELECT project, day, app, app_version, scope, metric, metric_version, name, direction,
       subjects, scored, skipped, errors, filtered, sampled_out, over_budget,
       -- A metric that gives several results records what it left out once, under its own name.
       scored::float8 / (subjects + CASE WHEN name = metric THEN 0 ELSE coalesce(sum(subjects - scored) FILTER (WHERE name = metric)
           OVER (PARTITION BY project, day, app, app_version, scope, metric, metric_version), 0) END) AS coverage,
       mean, pass_rate, weight
FROM (
    SELECT project, (hour AT TIME ZONE 'UTC')::date AS day,
           coalesce(odd_app, nullif(app, '(none)')) AS app, coalesce(odd_app_version, nullif(app_version, '(none)')) AS app_version,
           scope, metric, metric_version, name, nullif(max(direction), '') AS direction,
           sum(scored + skipped + errors)::bigint AS subjects, sum(scored)::bigint AS scored, sum(skipped)::bigint AS skipped, sum(errors)::bigint AS errors,
           sum(filtered)::bigint AS filtered, sum(sampled_out)::bigint AS sampled_out, sum(over_budget)::bigint AS over_budget,
           (sum(weighted_score) / nullif(sum(weight), 0))::float8 AS mean,
           (coalesce(sum(passed_weight), 0) / nullif(sum(graded_weight), 0))::float8 AS pass_rate,
           coalesce(sum(weight), 0)::float8 AS weight
    FROM evaluator.score_tallies
    GROUP BY 1, 2, 3, 4, scope, metric, metric_version, name
    HAVING sum(scored + skipped + errors) > 0
) d;
COMMENT ON VIEW eval.daily IS 'The current results of one metric version and app version, by the UTC day on which their subjects started. It keeps those that retention has removed.';

COMMENT ON COLUMN eval.turns.flags IS 'What is doubtful: root_missing, truncated, no_content, guessed, guessed_reply, no_reply, repaired. expired: retention has removed its text.';
