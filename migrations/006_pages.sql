-- +goose Up

-- The tallies sum scores and turns by the hour, so that the overview reads
-- neither. Triggers append each statement's difference, which makes writers
-- wait for no shared row; readers add the rows up, and compaction keeps them
-- few. Sums are numeric so that a deletion takes back exactly what was added.
CREATE TABLE evaluator.score_tallies (
    hour           timestamptz NOT NULL,
    threshold      double precision,
    -- stored and the judge's spend count superseded results too; the rest only current ones.
    stored         bigint NOT NULL,
    scored         bigint NOT NULL,
    failed         bigint NOT NULL,
    skipped        bigint NOT NULL,
    errors         bigint NOT NULL,
    compacted      boolean NOT NULL,
    project        text NOT NULL,
    -- '(none)' stands for no app or version, and '' for no direction. Names are cut to fit an index.
    app            text NOT NULL,
    app_version    text NOT NULL,
    scope          text NOT NULL,
    metric         text NOT NULL,
    metric_version text NOT NULL,
    name           text NOT NULL,
    direction      text NOT NULL,
    -- A result weighs 1 / sample_probability.
    weight         numeric,
    weighted_score numeric,
    graded_weight  numeric,
    passed_weight  numeric,
    judge_tokens   numeric,
    judge_cost     numeric
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);
CREATE INDEX score_tallies_by_hour ON evaluator.score_tallies (hour);
CREATE INDEX score_tallies_by_name ON evaluator.score_tallies (project, app, app_version, metric, direction, hour);
CREATE INDEX score_tallies_loose ON evaluator.score_tallies (hour) WHERE NOT compacted;

CREATE TABLE evaluator.turn_tallies (
    hour        timestamptz NOT NULL,
    turns       bigint NOT NULL,
    -- A batch counts where its first turn does.
    batches     bigint NOT NULL,
    errors      bigint NOT NULL,
    compacted   boolean NOT NULL,
    project     text NOT NULL,
    app         text NOT NULL,
    app_version text NOT NULL,
    seconds     numeric,
    tokens      numeric,
    cost        numeric
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);
CREATE INDEX turn_tallies_by_hour ON evaluator.turn_tallies (hour);
CREATE INDEX turn_tallies_by_name ON evaluator.turn_tallies (project, app, app_version, hour);
CREATE INDEX turn_tallies_loose ON evaluator.turn_tallies (hour) WHERE NOT compacted;

-- Both functions take 1 for rows that come and -1 for rows that go. An update is both.
-- +goose StatementBegin
CREATE FUNCTION evaluator.tally_scores() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE sign integer := TG_ARGV[0];
BEGIN
    INSERT INTO evaluator.score_tallies (compacted, hour, project, app, app_version, scope, metric, metric_version, name,
        direction, threshold, stored, scored, failed, skipped, errors,
        weight, weighted_score, graded_weight, passed_weight, judge_tokens, judge_cost)
    SELECT false, hour, project, coalesce(left(app, 200), '(none)'), coalesce(left(app_version, 200), '(none)'),
           scope, metric, metric_version, name, coalesce(direction, ''), threshold,
           sign * count(*),
           sign * count(weight),
           sign * count(*) FILTER (WHERE is_current AND NOT passed),
           sign * count(*) FILTER (WHERE is_current AND status = 'skipped'),
           sign * count(*) FILTER (WHERE is_current AND status = 'error'),
           sign * sum(weight),
           sign * sum(weight * score::numeric),
           sign * sum(weight) FILTER (WHERE passed IS NOT NULL),
           sign * sum(weight) FILTER (WHERE passed),
           sign * (coalesce(sum(judge_input_tokens), 0) + coalesce(sum(judge_output_tokens), 0)),
           sign * sum(judge_cost::numeric)
    FROM (SELECT *, date_bin('1 hour', started_at, 'epoch') AS hour,
                 CASE WHEN NOT is_current OR status <> 'ok' THEN NULL
                      WHEN sample_probability IN (0, 1) THEN 1
                      ELSE round(1 / sample_probability::numeric, 9) END AS weight
          FROM changed) s
    GROUP BY hour, project, app, app_version, scope, metric, metric_version, name, direction, threshold;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION evaluator.tally_turns() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE sign integer := TG_ARGV[0];
BEGIN
    INSERT INTO evaluator.turn_tallies (compacted, hour, project, app, app_version, turns, batches, errors, seconds, tokens, cost)
    SELECT false, date_bin('1 hour', started_at, 'epoch'), project,
           coalesce(left(app, 200), '(none)'), coalesce(left(app_version, 200), '(none)'),
           sign * count(*),
           sign * count(*) FILTER (WHERE position = 1),
           sign * count(error),
           sign * sum(extract(epoch FROM ended_at - started_at)),
           sign * (coalesce(sum(input_tokens), 0) + coalesce(sum(output_tokens), 0)),
           sign * sum(cost::numeric)
    FROM changed WHERE is_current
    GROUP BY 2, 3, 4, 5;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER tally_inserted AFTER INSERT ON evaluator.scores REFERENCING NEW TABLE AS changed EXECUTE FUNCTION evaluator.tally_scores('1');
CREATE TRIGGER tally_updated  AFTER UPDATE ON evaluator.scores REFERENCING NEW TABLE AS changed EXECUTE FUNCTION evaluator.tally_scores('1');
CREATE TRIGGER tally_replaced AFTER UPDATE ON evaluator.scores REFERENCING OLD TABLE AS changed EXECUTE FUNCTION evaluator.tally_scores('-1');
CREATE TRIGGER tally_deleted  AFTER DELETE ON evaluator.scores REFERENCING OLD TABLE AS changed EXECUTE FUNCTION evaluator.tally_scores('-1');

CREATE TRIGGER tally_inserted AFTER INSERT ON evaluator.turns REFERENCING NEW TABLE AS changed EXECUTE FUNCTION evaluator.tally_turns('1');
CREATE TRIGGER tally_updated  AFTER UPDATE ON evaluator.turns REFERENCING NEW TABLE AS changed EXECUTE FUNCTION evaluator.tally_turns('1');
CREATE TRIGGER tally_replaced AFTER UPDATE ON evaluator.turns REFERENCING OLD TABLE AS changed EXECUTE FUNCTION evaluator.tally_turns('-1');
CREATE TRIGGER tally_deleted  AFTER DELETE ON evaluator.turns REFERENCING OLD TABLE AS changed EXECUTE FUNCTION evaluator.tally_turns('-1');

-- How far a score is on the bad side of its threshold, which orders "worst first"
-- across metrics. Without a threshold, the bad end of 0 to 1 stands in for it.
CREATE FUNCTION evaluator.shortfall(score float8, threshold float8, direction text) RETURNS float8
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE direction WHEN 'lower_is_better' THEN score - coalesce(threshold, 1) ELSE coalesce(threshold, 0) - score END;

CREATE INDEX scores_by_shortfall ON evaluator.scores (evaluator.shortfall(score, threshold, direction), started_at, metric)
    WHERE status = 'ok' AND direction IS NOT NULL;
CREATE INDEX scores_in_error ON evaluator.scores (started_at) WHERE status = 'error';
