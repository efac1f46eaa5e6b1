-- +goose Up

-- CATEGORIES

-- A result that is ok has a score, a category or both. The stored rows meet the
-- stricter rule that this one replaces, so they are not read again.
ALTER TABLE evaluator.scores
    ADD category text,
    DROP CONSTRAINT only_ok_has_a_score,
    ADD CONSTRAINT only_ok_has_a_result CHECK ((status = 'ok') = (score IS NOT NULL OR category IS NOT NULL)) NOT VALID;

-- scored counts every result that is ok. weight is that of the results with a
-- score, so a category without one bends no mean.
ALTER TABLE evaluator.score_tallies
    ADD category        text,
    ADD category_weight numeric;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION evaluator.tally_scores() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sign integer := TG_ARGV[0];
    expiring boolean := TG_OP = 'DELETE' AND evaluator.is_expiring();
BEGIN
    INSERT INTO evaluator.score_tallies (compacted, hour, project, app, app_version, odd_app, odd_app_version,
        scope, metric, metric_version, name, direction, threshold, category,
        stored, expired, scored, failed, skipped, errors, filtered, sampled_out, over_budget,
        weight, weighted_score, graded_weight, passed_weight, category_weight, judge_tokens, judge_cost)
    SELECT false, hour, project, coalesce(left(app, 200), '(none)'), coalesce(left(app_version, 200), '(none)'),
           evaluator.odd_name(app), evaluator.odd_name(app_version),
           scope, metric, metric_version, name, coalesce(direction, ''), threshold, category,
           sign * count(*),
           count(*) FILTER (WHERE expiring),
           sign * count(weight),
           sign * count(*) FILTER (WHERE counts AND NOT passed),
           sign * count(*) FILTER (WHERE counts AND status = 'skipped'),
           sign * count(*) FILTER (WHERE counts AND status = 'error'),
           sign * count(*) FILTER (WHERE counts AND left_out = 'filtered'),
           sign * count(*) FILTER (WHERE counts AND left_out = 'sampled_out'),
           sign * count(*) FILTER (WHERE counts AND left_out = 'over_budget'),
           sign * sum(weight) FILTER (WHERE score IS NOT NULL),
           sign * sum(weight * score::numeric),
           sign * sum(weight) FILTER (WHERE passed IS NOT NULL),
           sign * sum(weight) FILTER (WHERE passed),
           sign * sum(weight) FILTER (WHERE category IS NOT NULL),
           sign * (NOT expiring)::int * (coalesce(sum(judge_input_tokens), 0) + coalesce(sum(judge_output_tokens), 0)),
           sign * (NOT expiring)::int * sum(judge_cost::numeric)
    FROM (SELECT *, date_bin('1 hour', started_at, 'epoch') AS hour,
                 CASE WHEN NOT counts OR status <> 'ok' THEN NULL
                      WHEN sample_probability IN (0, 1) THEN 1
                      ELSE round(1 / sample_probability::numeric, 9) END AS weight
          FROM (SELECT *, is_current AND in_trend AND NOT expiring AS counts FROM changed) s) s
    GROUP BY hour, project, app, app_version, scope, metric, metric_version, name, direction, threshold, category;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE OR REPLACE VIEW eval.score_history AS
SELECT s.id, s.project, s.conversation_id, coalesce(s.batch_id, t.batch_id) AS batch_id, s.revision, s.turn_id,
       s.app, s.app_version, s.started_at, s.metric, s.metric_version, s.name, s.scope, s.status,
       s.score, s.passed, s.threshold, s.direction, s.reason, s.details,
       s.judge_model, s.judge_input_tokens, s.judge_output_tokens, s.judge_cached_tokens, s.judge_cost,
       s.sample_probability, s.attempts,
       encode(substring(s.eval_span FOR 16), 'hex') AS eval_trace_id,
       encode(substring(s.eval_span FROM 17), 'hex') AS eval_span_id,
       s.created_at, s.is_current, s.category
FROM evaluator.scores s
LEFT JOIN evaluator.turns t ON t.id = s.subject_id AND t.revision = s.revision;

CREATE OR REPLACE VIEW eval.scores AS
SELECT id, project, conversation_id, batch_id, revision, turn_id, app, app_version, started_at,
       metric, metric_version, name, scope, status, score, passed, threshold, direction, reason, details,
       judge_model, judge_input_tokens, judge_output_tokens, judge_cached_tokens, judge_cost,
       sample_probability, attempts, eval_trace_id, eval_span_id, created_at, category
FROM eval.score_history
WHERE is_current;
COMMENT ON COLUMN eval.scores.status IS 'ok, skipped or error. Only ok has a score or a category; reason gives the cause of the others.';
COMMENT ON COLUMN eval.scores.category IS 'The class that the subject was put in. score is NULL if the class carries none.';

COMMENT ON COLUMN eval.daily.coverage IS 'The share of subjects that have a score or a category.';

CREATE VIEW eval.daily_categories AS
SELECT project, day, app, app_version, scope, metric, metric_version, name, category, scored, weight::float8,
       (weight / sum(weight) OVER (PARTITION BY project, day, app, app_version, scope, metric, metric_version, name))::float8 AS share
FROM (
    SELECT project, (hour AT TIME ZONE 'UTC')::date AS day,
           coalesce(odd_app, nullif(app, '(none)')) AS app, coalesce(odd_app_version, nullif(app_version, '(none)')) AS app_version,
           scope, metric, metric_version, name, category, sum(scored)::bigint AS scored, sum(category_weight) AS weight
    FROM evaluator.score_tallies WHERE category IS NOT NULL
    GROUP BY 1, 2, 3, 4, scope, metric, metric_version, name, category
    HAVING sum(scored) > 0
) d;
COMMENT ON VIEW eval.daily_categories IS 'The results of eval.daily that have a category, by category.';
COMMENT ON COLUMN eval.daily_categories.weight IS 'How many subjects the results stand for. Each weighs 1 / sample_probability.';
COMMENT ON COLUMN eval.daily_categories.share IS 'This category''s part of the weight of all categories of its row in eval.daily.';

-- JUDGES

-- What a judge lately said of a subject, so that a retry or a revision pays only
-- for the questions that are new. It quotes the subject, and goes with its text.
CREATE TABLE evaluator.answers (
    subject_id      uuid NOT NULL,
    saved_at        timestamptz NOT NULL DEFAULT now(),
    metric          text NOT NULL,
    project         text NOT NULL,
    conversation_id text,
    sheet           bytea NOT NULL,
    PRIMARY KEY (subject_id, metric)
);
CREATE INDEX answers_by_conversation ON evaluator.answers (conversation_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX answers_by_age ON evaluator.answers (saved_at);

-- The metrics and judges of the working server that started last, without secrets.
CREATE TABLE evaluator.suite (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    started_at timestamptz NOT NULL DEFAULT now(),
    metrics    jsonb NOT NULL
);
