-- +goose Up

-- Why the evaluator left a subject out: filtered, sampled_out or over_budget.
-- The reason says so too, but expires with the transcript.
ALTER TABLE evaluator.scores ADD left_out text;

-- What a judge with a budget has used in a UTC day. A call's worst case is
-- reserved before it is made and replaced by what it used afterwards, so a
-- crash in between leaves it charged in full.
CREATE TABLE evaluator.judge_days (
    day             date NOT NULL,
    calls           bigint NOT NULL DEFAULT 0,
    tokens          bigint NOT NULL DEFAULT 0,
    reserved_tokens bigint NOT NULL DEFAULT 0,
    -- When the last call in flight will have timed out.
    reserved_until  timestamptz NOT NULL DEFAULT 'epoch',
    -- The latest call's place in the request rate's schedule.
    paced_at        timestamptz NOT NULL DEFAULT 'epoch',
    judge           text NOT NULL,
    -- numeric, so that settling takes back exactly what was reserved.
    cost            numeric NOT NULL DEFAULT 0,
    reserved_cost   numeric NOT NULL DEFAULT 0,
    PRIMARY KEY (judge, day)
);

CREATE VIEW eval.spend AS
SELECT judge, day, calls, tokens, cost::float8, reserved_tokens, reserved_cost::float8
FROM evaluator.judge_days;
COMMENT ON VIEW eval.spend IS 'What a judge with a budget used in a UTC day, over all projects and replicas.';
COMMENT ON COLUMN eval.spend.cost IS '0 for a judge without prices.';
COMMENT ON COLUMN eval.spend.reserved_tokens IS 'The worst case of calls in flight, and of those cut off by a crash. It counts against the cap.';

CREATE VIEW eval.deferred AS
SELECT args->>'project' AS project, args->>'conversation_id' AS conversation_id, args->>'scope' AS scope,
       args->>'metric' AS metric, metadata->'deferral'->>'judge' AS judge, metadata->'deferral'->>'reason' AS reason,
       created_at AS requested_at, scheduled_at AS retry_at, (metadata->'deferral'->>'expires_at')::timestamptz AS expires_at
FROM evaluator_jobs.river_job
WHERE metadata @> '{"deferral": {}}' AND scheduled_at > now();
COMMENT ON VIEW eval.deferred IS 'An evaluation that waits for its judge''s budget.';
COMMENT ON COLUMN eval.deferred.expires_at IS 'When it is recorded as skipped, if there is still no budget.';

CREATE VIEW eval.daily AS
SELECT project, day, app, app_version, scope, metric, metric_version, name, direction,
       subjects, scored, skipped, errors, filtered, sampled_out, over_budget,
       -- A metric that gives several results records what it left out once, under its own name.
       scored::float8 / (subjects + CASE WHEN name = metric THEN 0 ELSE coalesce(sum(subjects - scored) FILTER (WHERE name = metric)
           OVER (PARTITION BY project, day, app, app_version, scope, metric, metric_version), 0) END) AS coverage,
       mean, pass_rate, weight
FROM (
    SELECT project, day, app, app_version, scope, metric, metric_version, name, max(direction) AS direction,
           count(*) AS subjects, count(score) AS scored,
           count(*) FILTER (WHERE status = 'skipped') AS skipped,
           count(*) FILTER (WHERE status = 'error') AS errors,
           count(*) FILTER (WHERE left_out = 'filtered') AS filtered,
           count(*) FILTER (WHERE left_out = 'sampled_out') AS sampled_out,
           count(*) FILTER (WHERE left_out = 'over_budget') AS over_budget,
           sum(weight * score) / sum(weight) AS mean,
           sum(weight * passed::int) / sum(weight) FILTER (WHERE passed IS NOT NULL) AS pass_rate,
           coalesce(sum(weight), 0) AS weight
    FROM (SELECT project, (started_at AT TIME ZONE 'UTC')::date AS day, app, app_version, scope, metric, metric_version, name,
                 direction, status, left_out, score, passed,
                 CASE WHEN status = 'ok' THEN 1 / nullif(sample_probability, 0) END AS weight
          FROM evaluator.scores WHERE is_current) s
    GROUP BY project, day, app, app_version, scope, metric, metric_version, name
) d;
COMMENT ON VIEW eval.daily IS 'The current results of one metric version and app version, by the UTC day on which their subjects started.';
COMMENT ON COLUMN eval.daily.subjects IS 'scored + skipped + errors. filtered, sampled_out and over_budget are among the skipped.';
COMMENT ON COLUMN eval.daily.coverage IS 'The share of subjects that have a score.';
COMMENT ON COLUMN eval.daily.mean IS 'Each score weighs 1 / sample_probability, here and in pass_rate.';
COMMENT ON COLUMN eval.daily.weight IS 'How many subjects the scores stand for. Weigh rows by it to combine them.';
