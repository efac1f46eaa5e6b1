SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA eval;


COMMENT ON SCHEMA eval IS 'The stable SQL interface of collector-evaluator. Later releases only add views and columns.';


CREATE SCHEMA evaluator;


CREATE SCHEMA evaluator_jobs;


CREATE TYPE evaluator_jobs.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);


CREATE FUNCTION evaluator.shortfall(score double precision, threshold double precision, direction text) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE direction WHEN 'lower_is_better'::text THEN (score - COALESCE(threshold, (1)::double precision)) ELSE (COALESCE(threshold, (0)::double precision) - score) END;


CREATE FUNCTION evaluator.tally_scores() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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


CREATE FUNCTION evaluator.tally_turns() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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


CREATE FUNCTION evaluator_jobs.river_job_state_in_bitmask(bitmask bit, state evaluator_jobs.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE evaluator.batches (
    id uuid NOT NULL,
    part integer NOT NULL,
    revision integer NOT NULL,
    turn_count integer NOT NULL,
    prior_turns integer NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone NOT NULL,
    arrived_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone,
    first_ns bigint NOT NULL,
    last_ns bigint NOT NULL,
    digest bigint NOT NULL,
    closed_digest bigint NOT NULL,
    latency_ns bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost double precision,
    incomplete boolean NOT NULL,
    project text NOT NULL,
    conversation_id text NOT NULL,
    context_id text NOT NULL,
    batch_id text NOT NULL,
    state text NOT NULL,
    closed_by text NOT NULL,
    first_tie text NOT NULL,
    last_tie text NOT NULL,
    app text NOT NULL,
    app_version text NOT NULL,
    user_id text NOT NULL,
    turn_flags text[] NOT NULL,
    turn_goal text NOT NULL,
    goal text NOT NULL,
    CONSTRAINT batches_state_check CHECK ((state = ANY (ARRAY['open'::text, 'closed'::text, 'aborted'::text])))
)
WITH (fillfactor='70');


CREATE VIEW eval.conversations AS
 SELECT batches.project,
    batches.conversation_id,
    batches.batch_id,
    batches.state,
    NULLIF(batches.closed_by, ''::text) AS closed_by,
    batches.revision,
    batches.turn_count,
    NULLIF(batches.app, ''::text) AS app,
    NULLIF(batches.app_version, ''::text) AS app_version,
    NULLIF(batches.user_id, ''::text) AS user_id,
    NULLIF(batches.goal, ''::text) AS goal,
    batches.started_at,
    batches.ended_at,
        CASE
            WHEN batches.incomplete THEN ('incomplete'::text || batches.turn_flags)
            ELSE batches.turn_flags
        END AS flags,
    ((batches.latency_ns)::double precision / ('1000000'::numeric)::double precision) AS latency_ms,
    NULLIF(batches.input_tokens, 0) AS input_tokens,
    NULLIF(batches.output_tokens, 0) AS output_tokens,
    batches.cost
   FROM evaluator.batches
  WHERE (batches.turn_count > 0);


COMMENT ON VIEW eval.conversations IS 'A batch: the run of turns that conversation metrics see, one recording context or one sitting.';


COMMENT ON COLUMN eval.conversations.state IS 'open, closed or aborted.';


COMMENT ON COLUMN eval.conversations.closed_by IS 'end, api, limit or idle; NULL while open.';


COMMENT ON COLUMN eval.conversations.revision IS '0 until the first close; rises when it closes with other turns, goal or abortedness.';


COMMENT ON COLUMN eval.conversations.flags IS 'incomplete if counted turns never came, and the flags of its turns.';


COMMENT ON COLUMN eval.conversations.latency_ms IS 'The summed duration of its turns.';


CREATE TABLE evaluator.scores (
    id uuid NOT NULL,
    subject_id uuid NOT NULL,
    turn_id uuid NOT NULL,
    revision integer NOT NULL,
    attempts integer NOT NULL,
    run bigint NOT NULL,
    started_at timestamp with time zone NOT NULL,
    requested_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    score double precision,
    threshold double precision,
    sample_probability double precision NOT NULL,
    judge_input_tokens bigint,
    judge_output_tokens bigint,
    judge_cached_tokens bigint,
    judge_cost double precision,
    eval_started_at timestamp with time zone,
    eval_ended_at timestamp with time zone,
    passed boolean,
    is_current boolean NOT NULL,
    project text NOT NULL,
    conversation_id text,
    batch_id text,
    app text,
    app_version text,
    scope text NOT NULL,
    metric text NOT NULL,
    metric_version text NOT NULL,
    name text NOT NULL,
    status text NOT NULL,
    left_out text,
    direction text,
    judge_model text,
    eval_span bytea,
    links bytea,
    reason text,
    details jsonb,
    CONSTRAINT only_ok_has_a_score CHECK (((status = 'ok'::text) = (score IS NOT NULL)))
);


CREATE VIEW eval.daily AS
 SELECT d.project,
    d.day,
    d.app,
    d.app_version,
    d.scope,
    d.metric,
    d.metric_version,
    d.name,
    d.direction,
    d.subjects,
    d.scored,
    d.skipped,
    d.errors,
    d.filtered,
    d.sampled_out,
    d.over_budget,
    ((d.scored)::double precision / (((d.subjects)::numeric +
        CASE
            WHEN (d.name = d.metric) THEN (0)::numeric
            ELSE COALESCE(sum((d.subjects - d.scored)) FILTER (WHERE (d.name = d.metric)) OVER (PARTITION BY d.project, d.day, d.app, d.app_version, d.scope, d.metric, d.metric_version), (0)::numeric)
        END))::double precision) AS coverage,
    d.mean,
    d.pass_rate,
    d.weight
   FROM ( SELECT s.project,
            s.day,
            s.app,
            s.app_version,
            s.scope,
            s.metric,
            s.metric_version,
            s.name,
            max(s.direction) AS direction,
            count(*) AS subjects,
            count(s.score) AS scored,
            count(*) FILTER (WHERE (s.status = 'skipped'::text)) AS skipped,
            count(*) FILTER (WHERE (s.status = 'error'::text)) AS errors,
            count(*) FILTER (WHERE (s.left_out = 'filtered'::text)) AS filtered,
            count(*) FILTER (WHERE (s.left_out = 'sampled_out'::text)) AS sampled_out,
            count(*) FILTER (WHERE (s.left_out = 'over_budget'::text)) AS over_budget,
            (sum((s.weight * s.score)) / sum(s.weight)) AS mean,
            (sum((s.weight * ((s.passed)::integer)::double precision)) / sum(s.weight) FILTER (WHERE (s.passed IS NOT NULL))) AS pass_rate,
            COALESCE(sum(s.weight), (0)::double precision) AS weight
           FROM ( SELECT scores.project,
                    ((scores.started_at AT TIME ZONE 'UTC'::text))::date AS day,
                    scores.app,
                    scores.app_version,
                    scores.scope,
                    scores.metric,
                    scores.metric_version,
                    scores.name,
                    scores.direction,
                    scores.status,
                    scores.left_out,
                    scores.score,
                    scores.passed,
                        CASE
                            WHEN (scores.status = 'ok'::text) THEN ((1)::double precision / NULLIF(scores.sample_probability, (0)::double precision))
                            ELSE NULL::double precision
                        END AS weight
                   FROM evaluator.scores
                  WHERE scores.is_current) s
          GROUP BY s.project, s.day, s.app, s.app_version, s.scope, s.metric, s.metric_version, s.name) d;


COMMENT ON VIEW eval.daily IS 'The current results of one metric version and app version, by the UTC day on which their subjects started.';


COMMENT ON COLUMN eval.daily.subjects IS 'scored + skipped + errors. filtered, sampled_out and over_budget are among the skipped.';


COMMENT ON COLUMN eval.daily.coverage IS 'The share of subjects that have a score.';


COMMENT ON COLUMN eval.daily.mean IS 'Each score weighs 1 / sample_probability, here and in pass_rate.';


COMMENT ON COLUMN eval.daily.weight IS 'How many subjects the scores stand for. Weigh rows by it to combine them.';


CREATE TABLE evaluator_jobs.river_job (
    id bigint NOT NULL,
    state evaluator_jobs.river_job_state DEFAULT 'available'::evaluator_jobs.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::evaluator_jobs.river_job_state, 'completed'::evaluator_jobs.river_job_state, 'discarded'::evaluator_jobs.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::evaluator_jobs.river_job_state, 'completed'::evaluator_jobs.river_job_state, 'discarded'::evaluator_jobs.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);


CREATE VIEW eval.deferred AS
 SELECT (river_job.args ->> 'project'::text) AS project,
    (river_job.args ->> 'conversation_id'::text) AS conversation_id,
    (river_job.args ->> 'scope'::text) AS scope,
    (river_job.args ->> 'metric'::text) AS metric,
    ((river_job.metadata -> 'deferral'::text) ->> 'judge'::text) AS judge,
    ((river_job.metadata -> 'deferral'::text) ->> 'reason'::text) AS reason,
    river_job.created_at AS requested_at,
    river_job.scheduled_at AS retry_at,
    (((river_job.metadata -> 'deferral'::text) ->> 'expires_at'::text))::timestamp with time zone AS expires_at
   FROM evaluator_jobs.river_job
  WHERE ((river_job.metadata @> '{"deferral": {}}'::jsonb) AND (river_job.scheduled_at > now()));


COMMENT ON VIEW eval.deferred IS 'An evaluation that waits for its judge''s budget.';


COMMENT ON COLUMN eval.deferred.expires_at IS 'When it is recorded as skipped, if there is still no budget.';


CREATE TABLE evaluator.labels (
    id uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    value double precision NOT NULL,
    turn integer,
    project text NOT NULL,
    conversation_id text,
    batch_id text,
    trace_id text COLLATE pg_catalog."C",
    span_id text COLLATE pg_catalog."C",
    name text NOT NULL,
    author text,
    comment text,
    CONSTRAINT labels_check CHECK (((conversation_id IS NULL) <> (trace_id IS NULL)))
);


CREATE TABLE evaluator.turns (
    id uuid NOT NULL,
    revision integer NOT NULL,
    "position" integer,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone NOT NULL,
    started_ns bigint NOT NULL,
    arrived_at timestamp with time zone NOT NULL,
    digest bigint NOT NULL,
    input_tokens bigint,
    output_tokens bigint,
    cost double precision,
    frozen_at timestamp with time zone,
    expired boolean DEFAULT false NOT NULL,
    is_current boolean DEFAULT true NOT NULL,
    project text NOT NULL,
    trace_id text NOT NULL COLLATE pg_catalog."C",
    span_id text NOT NULL COLLATE pg_catalog."C",
    conversation_id text,
    context_id text NOT NULL,
    batch_id text,
    app text,
    app_version text,
    user_id text,
    flags text[] NOT NULL,
    goal text,
    input text NOT NULL,
    output text NOT NULL,
    error text,
    system_prompt text,
    tool_calls jsonb,
    tools jsonb,
    context text[],
    metadata jsonb,
    messages jsonb,
    attributes jsonb
)
WITH (toast_tuple_target='2700');


CREATE VIEW evaluator.matched_labels AS
 SELECT l.id,
    l.project,
    COALESCE(l.conversation_id, t.conversation_id) AS conversation_id,
    COALESCE(t.batch_id, b.batch_id, l.batch_id) AS batch_id,
    t.id AS turn_id,
        CASE
            WHEN ((l.turn IS NULL) AND (l.trace_id IS NULL)) THEN 'conversation'::text
            ELSE 'turn'::text
        END AS scope,
    l.name,
    l.value,
    l.author,
    l.comment,
    l.created_at,
        CASE
            WHEN ((l.turn IS NULL) AND (l.trace_id IS NULL)) THEN b.id
            ELSE t.id
        END AS subject_id
   FROM ((evaluator.labels l
     LEFT JOIN LATERAL ( SELECT batches.id,
            batches.batch_id
           FROM evaluator.batches
          WHERE ((batches.conversation_id = l.conversation_id) AND (batches.project = l.project) AND (batches.turn_count > 0) AND (batches.batch_id = COALESCE(l.batch_id, batches.batch_id)))
          ORDER BY (batches.started_at > l.created_at), GREATEST((batches.started_at - l.created_at), (l.created_at - batches.started_at)), batches.id
         LIMIT 1) b ON (true))
     LEFT JOIN LATERAL ( SELECT fitting.id,
            fitting.conversation_id,
            fitting.batch_id,
            fitting.started_at
           FROM ( SELECT turns.id,
                    turns.conversation_id,
                    turns.batch_id,
                    turns.started_at
                   FROM evaluator.turns
                  WHERE ((l.turn IS NOT NULL) AND (turns.conversation_id = l.conversation_id) AND (turns.batch_id = b.batch_id) AND (turns."position" = l.turn) AND (turns.project = l.project) AND turns.is_current)
                UNION ALL
                 SELECT turns.id,
                    turns.conversation_id,
                    turns.batch_id,
                    turns.started_at
                   FROM evaluator.turns
                  WHERE ((turns.trace_id = l.trace_id) AND (turns.span_id = COALESCE(l.span_id, turns.span_id)) AND (turns.project = l.project) AND turns.is_current)) fitting
          ORDER BY (fitting.started_at > l.created_at), GREATEST((fitting.started_at - l.created_at), (l.created_at - fitting.started_at)), fitting.id
         LIMIT 1) t ON (true));


CREATE VIEW eval.labels AS
 SELECT matched_labels.id,
    matched_labels.project,
    matched_labels.conversation_id,
    matched_labels.batch_id,
    matched_labels.turn_id,
    matched_labels.scope,
    matched_labels.name,
    matched_labels.value,
    matched_labels.author,
    matched_labels.comment,
    matched_labels.created_at,
    (matched_labels.subject_id IS NOT NULL) AS is_matched
   FROM evaluator.matched_labels;


COMMENT ON VIEW eval.labels IS 'What someone said of a turn or a batch: a thumb, a rating or a verdict.';


COMMENT ON COLUMN eval.labels.turn_id IS 'NULL for a label on a whole batch.';


COMMENT ON COLUMN eval.labels.value IS 'A number; yes and no are 1 and 0.';


COMMENT ON COLUMN eval.labels.is_matched IS 'False while no stored turn or batch has the label''s address.';


CREATE VIEW eval.score_history AS
 SELECT s.id,
    s.project,
    s.conversation_id,
    COALESCE(s.batch_id, t.batch_id) AS batch_id,
    s.revision,
    s.turn_id,
    s.app,
    s.app_version,
    s.started_at,
    s.metric,
    s.metric_version,
    s.name,
    s.scope,
    s.status,
    s.score,
    s.passed,
    s.threshold,
    s.direction,
    s.reason,
    s.details,
    s.judge_model,
    s.judge_input_tokens,
    s.judge_output_tokens,
    s.judge_cached_tokens,
    s.judge_cost,
    s.sample_probability,
    s.attempts,
    encode(SUBSTRING(s.eval_span FROM 1 FOR 16), 'hex'::text) AS eval_trace_id,
    encode(SUBSTRING(s.eval_span FROM 17), 'hex'::text) AS eval_span_id,
    s.created_at,
    s.is_current
   FROM (evaluator.scores s
     LEFT JOIN evaluator.turns t ON (((t.id = s.subject_id) AND (t.revision = s.revision))));


COMMENT ON VIEW eval.score_history IS 'Every result, superseded ones too. Columns are as in eval.scores.';


CREATE VIEW eval.score_links AS
 SELECT s.project,
    s.id AS score_id,
    n.n AS "position",
    encode(SUBSTRING(s.links FROM ((n.n * 24) - 23) FOR 16), 'hex'::text) AS trace_id,
    encode(SUBSTRING(s.links FROM ((n.n * 24) - 7) FOR 8), 'hex'::text) AS span_id
   FROM evaluator.scores s,
    LATERAL generate_series(1, (length(s.links) / 24)) n(n);


COMMENT ON VIEW eval.score_links IS 'A root span that a result was computed from, in turn order from 1.';


CREATE VIEW eval.scores AS
 SELECT score_history.id,
    score_history.project,
    score_history.conversation_id,
    score_history.batch_id,
    score_history.revision,
    score_history.turn_id,
    score_history.app,
    score_history.app_version,
    score_history.started_at,
    score_history.metric,
    score_history.metric_version,
    score_history.name,
    score_history.scope,
    score_history.status,
    score_history.score,
    score_history.passed,
    score_history.threshold,
    score_history.direction,
    score_history.reason,
    score_history.details,
    score_history.judge_model,
    score_history.judge_input_tokens,
    score_history.judge_output_tokens,
    score_history.judge_cached_tokens,
    score_history.judge_cost,
    score_history.sample_probability,
    score_history.attempts,
    score_history.eval_trace_id,
    score_history.eval_span_id,
    score_history.created_at
   FROM eval.score_history
  WHERE score_history.is_current;


COMMENT ON VIEW eval.scores IS 'The current result of a metric for a turn or a batch.';


COMMENT ON COLUMN eval.scores.revision IS 'The revision of the turn or batch that was scored.';


COMMENT ON COLUMN eval.scores.turn_id IS 'The scored turn, or the last turn of the scored batch.';


COMMENT ON COLUMN eval.scores.started_at IS 'When the turn or batch started.';


COMMENT ON COLUMN eval.scores.metric_version IS 'A hash of all that decides the result. Compare scores within one version.';


COMMENT ON COLUMN eval.scores.name IS 'The metric''s name, unless it gives several results.';


COMMENT ON COLUMN eval.scores.status IS 'ok, skipped or error. Only ok has a score; reason gives the cause of the others.';


COMMENT ON COLUMN eval.scores.direction IS 'higher_is_better, lower_is_better, or NULL for a plain measure.';


COMMENT ON COLUMN eval.scores.sample_probability IS 'The chance that the subject had of being evaluated.';


COMMENT ON COLUMN eval.scores.attempts IS 'How many times the evaluation was started.';


CREATE TABLE evaluator.spans (
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    conversation_key bigint,
    user_key bigint,
    project text NOT NULL,
    trace_id text NOT NULL COLLATE pg_catalog."C",
    span_id text NOT NULL COLLATE pg_catalog."C",
    parent_span_id text COLLATE pg_catalog."C",
    name text NOT NULL,
    refers_to bigint[],
    body bytea
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY evaluator.spans ALTER COLUMN body SET STORAGE EXTERNAL;


CREATE VIEW eval.spans AS
 SELECT spans.project,
    spans.trace_id,
    spans.span_id,
    spans.parent_span_id,
    spans.name,
    spans.started_at,
    spans.ended_at,
    spans.received_at
   FROM evaluator.spans;


COMMENT ON VIEW eval.spans IS 'A stored span. Ids are lower-case hex.';


COMMENT ON COLUMN eval.spans.received_at IS 'First arrival, by the database''s clock.';


CREATE TABLE evaluator.judge_days (
    day date NOT NULL,
    calls bigint DEFAULT 0 NOT NULL,
    tokens bigint DEFAULT 0 NOT NULL,
    reserved_tokens bigint DEFAULT 0 NOT NULL,
    reserved_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    paced_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    judge text NOT NULL,
    cost numeric DEFAULT 0 NOT NULL,
    reserved_cost numeric DEFAULT 0 NOT NULL
);


CREATE VIEW eval.spend AS
 SELECT judge_days.judge,
    judge_days.day,
    judge_days.calls,
    judge_days.tokens,
    (judge_days.cost)::double precision AS cost,
    judge_days.reserved_tokens,
    (judge_days.reserved_cost)::double precision AS reserved_cost
   FROM evaluator.judge_days;


COMMENT ON VIEW eval.spend IS 'What a judge with a budget used in a UTC day, over all projects and replicas.';


COMMENT ON COLUMN eval.spend.cost IS '0 for a judge without prices.';


COMMENT ON COLUMN eval.spend.reserved_tokens IS 'The worst case of calls in flight, and of those cut off by a crash. It counts against the cap.';


CREATE VIEW eval.turns AS
 SELECT turns.id,
    turns.revision,
    turns.project,
    turns.conversation_id,
    turns.batch_id,
    turns."position",
    turns.trace_id,
    turns.span_id,
    turns.app,
    turns.app_version,
    turns.user_id,
    turns.started_at,
    turns.ended_at,
    turns.input,
    turns.output,
    turns.error,
    COALESCE(turns.tool_calls, '[]'::jsonb) AS tool_calls,
    COALESCE(to_jsonb(turns.context), '[]'::jsonb) AS context,
    turns.system_prompt,
    turns.metadata,
    turns.input_tokens,
    turns.output_tokens,
    turns.cost,
    turns.flags,
    COALESCE(turns.attributes, '{}'::jsonb) AS attributes
   FROM evaluator.turns
  WHERE turns.is_current;


COMMENT ON VIEW eval.turns IS 'One user input and the reply the user saw, in its latest revision.';


COMMENT ON COLUMN eval.turns.revision IS 'From 1; rises when a late span changes the turn.';


COMMENT ON COLUMN eval.turns."position" IS 'From 1 in its batch. NULL, like batch_id, without a conversation id.';


COMMENT ON COLUMN eval.turns.span_id IS 'The root span, which scores link to.';


COMMENT ON COLUMN eval.turns.tool_calls IS 'Array of {name, arguments, result}, in the order the model asked for them.';


COMMENT ON COLUMN eval.turns.context IS 'Array of retrieved passages.';


COMMENT ON COLUMN eval.turns.flags IS 'What is doubtful: root_missing, truncated, no_content, guessed, repaired. expired: retention has removed its text.';


COMMENT ON COLUMN eval.turns.attributes IS 'The root span''s attributes, less those that hold content.';


CREATE TABLE evaluator.batch_revisions (
    batch uuid NOT NULL,
    revision integer NOT NULL,
    aborted boolean NOT NULL,
    closed_at timestamp with time zone DEFAULT now() NOT NULL,
    goal text NOT NULL,
    turn_ids uuid[] NOT NULL,
    turn_revisions integer[] NOT NULL
);


CREATE TABLE evaluator.boundaries (
    place_ns bigint NOT NULL,
    arrived_at timestamp with time zone NOT NULL,
    digest bigint,
    turn_count bigint,
    failed boolean NOT NULL,
    project text NOT NULL,
    conversation_id text NOT NULL,
    context_id text,
    cause text NOT NULL,
    place_tie text NOT NULL,
    goal text NOT NULL,
    trace_id text COLLATE pg_catalog."C",
    CONSTRAINT boundaries_cause_check CHECK ((cause = ANY (ARRAY['end'::text, 'api'::text, 'limit'::text])))
);


CREATE TABLE evaluator.erased_spans (
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone NOT NULL,
    erased_at timestamp with time zone DEFAULT now() NOT NULL,
    sealed boolean NOT NULL,
    project text NOT NULL,
    trace_id text NOT NULL COLLATE pg_catalog."C",
    span_id text NOT NULL COLLATE pg_catalog."C"
);


CREATE TABLE evaluator.erasures (
    key bigint NOT NULL,
    erased_at timestamp with time zone DEFAULT now() NOT NULL
);


CREATE TABLE evaluator.incidents (
    minute timestamp with time zone NOT NULL,
    project text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    count bigint NOT NULL,
    detail text NOT NULL
);


CREATE TABLE evaluator.logs (
    sequence bigint NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    conversation_key bigint,
    digest bigint NOT NULL,
    project text NOT NULL,
    trace_id text NOT NULL COLLATE pg_catalog."C",
    span_id text COLLATE pg_catalog."C",
    body bytea NOT NULL
);
ALTER TABLE ONLY evaluator.logs ALTER COLUMN body SET STORAGE EXTERNAL;


ALTER TABLE evaluator.logs ALTER COLUMN sequence ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME evaluator.logs_sequence_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE evaluator.migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);


ALTER TABLE evaluator.migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME evaluator.migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE evaluator.queue (
    due_at timestamp with time zone NOT NULL,
    arrived_at timestamp with time zone NOT NULL,
    conversation_key bigint,
    waiting boolean DEFAULT false NOT NULL,
    project text NOT NULL,
    trace_id text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', vacuum_truncate='false');


CREATE TABLE evaluator.redaction_key (
    only_row boolean DEFAULT true NOT NULL,
    key bytea NOT NULL,
    CONSTRAINT redaction_key_only_row_check CHECK (only_row)
);


CREATE TABLE evaluator.score_tallies (
    hour timestamp with time zone NOT NULL,
    threshold double precision,
    stored bigint NOT NULL,
    scored bigint NOT NULL,
    failed bigint NOT NULL,
    skipped bigint NOT NULL,
    errors bigint NOT NULL,
    compacted boolean NOT NULL,
    project text NOT NULL,
    app text NOT NULL,
    app_version text NOT NULL,
    scope text NOT NULL,
    metric text NOT NULL,
    metric_version text NOT NULL,
    name text NOT NULL,
    direction text NOT NULL,
    weight numeric,
    weighted_score numeric,
    graded_weight numeric,
    passed_weight numeric,
    judge_tokens numeric,
    judge_cost numeric
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', vacuum_truncate='false');


CREATE TABLE evaluator.steps (
    key text NOT NULL,
    steps text[] NOT NULL
);


CREATE TABLE evaluator.trace_links (
    key bigint NOT NULL,
    project text NOT NULL,
    trace_id text NOT NULL COLLATE pg_catalog."C"
);


CREATE TABLE evaluator.turn_tallies (
    hour timestamp with time zone NOT NULL,
    turns bigint NOT NULL,
    batches bigint NOT NULL,
    errors bigint NOT NULL,
    compacted boolean NOT NULL,
    project text NOT NULL,
    app text NOT NULL,
    app_version text NOT NULL,
    seconds numeric,
    tokens numeric,
    cost numeric
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', vacuum_truncate='false');


CREATE SEQUENCE evaluator_jobs.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE evaluator_jobs.river_job_id_seq OWNED BY evaluator_jobs.river_job.id;


CREATE UNLOGGED TABLE evaluator_jobs.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);


CREATE TABLE evaluator_jobs.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);


CREATE TABLE evaluator_jobs.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);


CREATE SEQUENCE evaluator_jobs.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE evaluator_jobs.river_notification_id_seq OWNED BY evaluator_jobs.river_notification.id;


CREATE TABLE evaluator_jobs.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


ALTER TABLE ONLY evaluator_jobs.river_job ALTER COLUMN id SET DEFAULT nextval('evaluator_jobs.river_job_id_seq'::regclass);


ALTER TABLE ONLY evaluator_jobs.river_notification ALTER COLUMN id SET DEFAULT nextval('evaluator_jobs.river_notification_id_seq'::regclass);


INSERT INTO evaluator.batch_revisions VALUES
	('cf6bc3f4-5b0e-84ea-9826-f2329d3ee800', 1, false, '2026-12-27 10:47:25.944782+00', '', '{22030fc9-f30a-8363-998e-1bcc1cd58d4a,96b06083-d34a-88aa-b45c-a631b341dc8d}', '{1,1}'),
	('89578b45-73b4-8746-88d5-d7a7b1cd0759', 1, false, '2026-12-27 10:47:26.532507+00', 'see Zanzibar', '{f14983e1-7345-83da-afb3-b7eefbe904df,72899576-b05f-8d37-9ee2-ec78ae7e9f7e}', '{1,1}'),
	('f41feba4-298a-823f-8063-a60945284fb9', 1, true, '2026-12-27 10:47:27.128478+00', '', '{16485026-c5ed-8000-8cd1-7ce3e3f8aa2b}', '{1}'),
	('0ac07f10-1e92-899b-8404-6878e27e875c', 1, false, '2026-12-27 10:47:27.128478+00', 'see Zanzibar', '{28f08730-4520-8aa3-9386-e434fa6e1d9a,3a203942-2eb5-8811-89df-1335e4e98dfe}', '{1,1}'),
	('a93de30d-2221-8e24-a6e2-fb966300bb9b', 1, false, '2026-12-27 10:47:27.128478+00', '', '{bd45fbe3-1590-87ad-a559-654460dd0d81,0a3fab2b-9735-899f-ac92-5863c6c022a0}', '{1,1}'),
	('3c68b0e6-8a36-827f-a16d-bf6c6d2b3290', 1, false, '2026-12-27 10:47:27.128478+00', '', '{a1c54107-521c-8f77-b6ab-c2e490284cf0}', '{1}'),
	('6a812c78-a534-84b1-8e30-747d9b2bf21d', 1, false, '2026-12-27 10:47:27.169609+00', '', '{b0b96086-1063-84f7-a857-46e0af82825b}', '{1}'),
	('0ac07f10-1e92-899b-8404-6878e27e875c', 2, false, '2026-12-27 10:47:27.696828+00', 'see Zanzibar', '{28f08730-4520-8aa3-9386-e434fa6e1d9a,3a203942-2eb5-8811-89df-1335e4e98dfe}', '{2,1}'),
	('57a79daa-4b58-8031-8a0c-bf5e5a497541', 1, false, '2026-12-27 10:47:28.09305+00', '', '{4ffdfb28-6d00-8238-808b-ce25bd7280cf,4e66ae10-330d-8ae4-a47e-c36574ddb4c6}', '{1,1}');


INSERT INTO evaluator.batches VALUES
	('cf6bc3f4-5b0e-84ea-9826-f2329d3ee800', 1, 1, 2, 0, '2026-01-05 09:00:10+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:25.8759+00', NULL, 1767603610000000000, 1767603620000000000, 6195572019972627538, 3446554553918110139, 2000000000, 30, 7, NULL, false, 'default', 'old-expired', 'context', 'context', 'closed', 'end', 'd296d589abfd1431416a90e555509dc59c78c451bcdd5bcb', 'c560d05525d77a11df937fd4a556b398c9954decdcdac4f9', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', '', ''),
	('89578b45-73b4-8746-88d5-d7a7b1cd0759', 1, 1, 2, 0, '2026-01-05 09:00:10+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:26.47551+00', NULL, 1767603610000000000, 1767603620000000000, 4574641881527515456, 3601231448066672886, 2000000000, 30, 7, NULL, false, 'default', 'old-frozen', 'context', 'context', 'closed', 'end', 'a5e742ea0261f0da9adf9095e714b9414abd313ec821dbc2', 'f8ea7763d4ff6535c6a3ef25b488e062c59eb1c4ccde1575', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', 'reach Zanzibar', 'see Zanzibar'),
	('f41feba4-298a-823f-8063-a60945284fb9', 1, 1, 1, 0, '2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', '2026-12-27 10:47:27.076288+00', NULL, 1767603610000000000, 1767603610000000000, -3197143701480602534, -5715784232856377503, 1000000000, 0, 0, NULL, false, 'default', 'old-aborted', '', '228a20344dd2f96f', 'aborted', 'end', '5f69d0930747648b122d4e1dfb7fd91f28bc17bd7cb1a4a8', '5f69d0930747648b122d4e1dfb7fd91f28bc17bd7cb1a4a8', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', '', ''),
	('a93de30d-2221-8e24-a6e2-fb966300bb9b', 1, 1, 2, 0, '2026-01-05 09:00:10+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:27.057617+00', NULL, 1767603610000000000, 1767603620000000000, -1456953310681023374, -4205970776735540773, 2000000000, 0, 0, NULL, false, 'shop', 'old-full', '', 'd7d7e3dd9f7c0b28', 'closed', 'end', 'e22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189ba', 'aea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', '', ''),
	('3c68b0e6-8a36-827f-a16d-bf6c6d2b3290', 1, 1, 1, 0, '2026-01-05 09:00:00+00', '2026-01-05 09:00:03+00', '2026-12-27 10:47:27.064682+00', NULL, 1767603600000000000, 1767603600000000000, -8062689778387046069, 868483609778833565, 3000000000, 0, 0, NULL, false, 'default', 'old-linked', '', '4a30a39122274c49', 'closed', 'end', '5984ffdc99c09272e4bba0ec563c1af1334f3737d766c29f', '5984ffdc99c09272e4bba0ec563c1af1334f3737d766c29f', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', '', ''),
	('6a812c78-a534-84b1-8e30-747d9b2bf21d', 1, 1, 1, 0, '2026-01-05 09:00:00+00', '2026-01-05 09:00:01+00', '2026-12-27 10:47:27.080831+00', NULL, 1767603600000000000, 1767603600000000000, 1828011726298914622, -7687558959244757360, 1000000000, 0, 0, NULL, false, 'default', 'old-logged', '', '8ed187b862e585d2', 'closed', 'end', '886d1c994a60f5d6d7e3b35d83b2da41838acb80211a33a7', '886d1c994a60f5d6d7e3b35d83b2da41838acb80211a33a7', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', '', ''),
	('0ac07f10-1e92-899b-8404-6878e27e875c', 1, 2, 2, 0, '2026-01-05 09:00:10+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:27.644397+00', NULL, 1767603610000000000, 1767603620000000000, -514315190726275125, -1487725624187117695, 2000000000, 30, 7, NULL, false, 'default', 'old-full', 'context', 'context', 'closed', 'end', 'e22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189ba', 'aea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', 'reach Zanzibar', 'see Zanzibar'),
	('57a79daa-4b58-8031-8a0c-bf5e5a497541', 1, 1, 2, 0, '2026-01-05 09:00:10+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:28.000622+00', NULL, 1767603610000000000, 1767603620000000000, -5902980552358028671, -8651998018412546070, 2000000000, 0, 0, NULL, false, 'default', 'old-unjudged', '', '4391006057e3015b', 'closed', 'end', 'c910754c5ea9e352de6c6e13c9f08a9afa3961daa2f3e240', 'de88820395980fa0e34d7b5fd9d5dfd241f6c1deb4bdb6e7', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', '', ''),
	('23903f2e-2755-89fd-8bc6-aa02ab952714', 1, 0, 2, 0, '2026-01-05 09:00:10+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:28.000622+00', '2026-12-27 10:47:43.000622+00', 1767603610000000000, 1767603620000000000, 4576830718388516173, 0, 2000000000, 0, 0, NULL, false, 'default', 'old-open', '', '44c14e08ff29b44e', 'open', '', 'd9aaeabebaa6c7ef63f2386df6e7a9d793f5060b0f471d2b', 'cfca1b6a7f5114ebf53ec47ef71478ab54429019ff7ac865', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', '', '');


INSERT INTO evaluator.boundaries VALUES
	(1767603626000000000, '2026-12-27 10:47:25.8759+00', 7855704752378806530, 2, false, 'default', 'old-expired', 'context', 'end', '~', '', NULL),
	(1767603626000000000, '2026-12-27 10:47:26.47551+00', -6975893181103218895, 2, false, 'default', 'old-frozen', 'context', 'end', '~', 'see Zanzibar', NULL),
	(1767603626000000000, '2026-12-27 10:47:27.046278+00', 2428458438706579087, 2, false, 'default', 'old-full', 'context', 'end', '~', 'see Zanzibar', '48c6b6ca76fd2ffc9e33df1492d55cb4'),
	(1767603626000000000, '2026-12-27 10:47:27.057617+00', -2056594759843475968, 2, false, 'shop', 'old-full', '', 'end', '~', '', '48c6b6ca76fd2ffc9e33df1492d55cb4'),
	(1767603616000000000, '2026-12-27 10:47:27.064682+00', -3788385657980154034, NULL, false, 'default', 'old-linked', '', 'end', '~', '', '9d1c990300595ea642b7b52d576e4d24'),
	(1767603616000000000, '2026-12-27 10:47:27.076288+00', -5035471773434497619, NULL, true, 'default', 'old-aborted', '', 'end', '~', '', 'd764fe9c80ee76578e3a560484f2b481'),
	(1767603616000000000, '2026-12-27 10:47:27.080831+00', 7055557251215035894, NULL, false, 'default', 'old-logged', '', 'end', '~', '', 'c77cba022c5199d51e3c424e34b0edf1'),
	(1767603626000000000, '2026-12-27 10:47:28.000622+00', 5355035654640503900, 2, false, 'default', 'old-unjudged', '', 'end', '~', '', 'a582409814cd34de32791e96dfb84373');


INSERT INTO evaluator.erased_spans VALUES
	('2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:27.964551+00', true, 'default', 'eab9cd13c430d27d8d0f921d5a36ff9f', 'c1999abdf2c6af8a'),
	('2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', '2026-12-27 10:47:27.964551+00', true, 'default', 'ee11b75c17ebe0bdf1dff49c9d5d59b9', 'e2c76f96397e1fde'),
	('2026-01-05 09:00:25+00', '2026-01-05 09:00:26+00', '2026-12-27 10:47:27.964551+00', true, 'default', '6fb0c48952a635acff1918401c662e7e', '44bbe87a4068993c');


INSERT INTO evaluator.erasures VALUES
	(8379448035070763175, '2026-12-27 10:47:27.961655+00'),
	(-6251115943637425059, '2026-12-27 10:47:27.964551+00'),
	(-5534634336964905296, '2026-12-27 10:47:27.964551+00'),
	(6808955274677757113, '2026-12-27 10:47:27.964551+00');


INSERT INTO evaluator.judge_days VALUES
	('2026-12-27', 25, 6504, 5506, '2026-12-27 10:48:38.112905+00', '2026-12-27 10:47:28.062906+00', 'default', 0.006738, 0.009602);


INSERT INTO evaluator.labels VALUES
	('1b1a954f-a037-8c0a-9953-dcfd7cf5458b', '2026-12-27 10:47:26.215707+00', 0, NULL, 'default', 'old-expired', NULL, NULL, NULL, 'rating', 'on old-expired 0', NULL),
	('1e4557f4-fa8d-842e-bf2b-3f213ee400f6', '2026-12-27 10:47:26.222121+00', 1, NULL, 'default', 'old-expired', 'context', NULL, NULL, 'rating', 'on old-expired 1', NULL),
	('2ccc5cce-986b-8152-b82a-a06e09b01222', '2026-12-27 10:47:26.226109+00', 2, 1, 'default', 'old-expired', NULL, NULL, NULL, 'rating', 'on old-expired 2', NULL),
	('7e5670f4-f156-8389-987d-ab089ebb3011', '2026-12-27 10:47:26.227575+00', 3, 1, 'default', 'old-expired', 'context', NULL, NULL, 'rating', 'on old-expired 3', NULL),
	('38313bf0-884d-8a21-b55d-82d531faf96e', '2026-12-27 10:47:26.228365+00', 4, NULL, 'default', NULL, NULL, 'd296d589abfd1431416a90e555509dc5', NULL, 'rating', 'on old-expired 4', NULL),
	('7111c4ea-e2ce-870d-8223-e54ee1eba495', '2026-12-27 10:47:26.229467+00', 5, NULL, 'default', NULL, NULL, 'd296d589abfd1431416a90e555509dc5', '9c78c451bcdd5bcb', 'rating', 'on old-expired 5', NULL),
	('9169024f-3d99-8098-9b1c-6943f38022b5', '2026-12-27 10:47:26.776033+00', 0, NULL, 'default', 'old-frozen', NULL, NULL, NULL, 'rating', 'on old-frozen 0', 'on old-frozen'),
	('30880e44-06ad-8f46-bbaa-31af66140b37', '2026-12-27 10:47:26.783586+00', 1, NULL, 'default', 'old-frozen', 'context', NULL, NULL, 'rating', 'on old-frozen 1', 'on old-frozen'),
	('c836193e-a9eb-8fa4-bd88-8440249bbaf9', '2026-12-27 10:47:26.784778+00', 2, 1, 'default', 'old-frozen', NULL, NULL, NULL, 'rating', 'on old-frozen 2', 'on old-frozen'),
	('de33929d-ca88-8662-944b-ff473fca4567', '2026-12-27 10:47:26.789294+00', 3, 1, 'default', 'old-frozen', 'context', NULL, NULL, 'rating', 'on old-frozen 3', 'on old-frozen'),
	('10e32c07-dddb-8539-883f-2d39e9c1fe06', '2026-12-27 10:47:26.790972+00', 4, NULL, 'default', NULL, NULL, 'a5e742ea0261f0da9adf9095e714b941', NULL, 'rating', 'on old-frozen 4', 'on old-frozen'),
	('a1a7b072-0811-830e-8c75-6ae20be35cd0', '2026-12-27 10:47:26.796269+00', 5, NULL, 'default', NULL, NULL, 'a5e742ea0261f0da9adf9095e714b941', '4abd313ec821dbc2', 'rating', 'on old-frozen 5', 'on old-frozen'),
	('29e556bc-c01c-8f38-a173-af9b4560cfcd', '2026-12-27 10:47:27.871299+00', 0, NULL, 'default', 'old-full', NULL, NULL, NULL, 'rating', 'Zanzibar 0', 'Zanzibar'),
	('4647e127-c501-8d93-a284-6a4d0b088626', '2026-12-27 10:47:27.875692+00', 1, NULL, 'default', 'old-full', 'context', NULL, NULL, 'rating', 'Zanzibar 1', 'Zanzibar'),
	('056794f5-42e6-8cb1-ba1a-e89077e71cdb', '2026-12-27 10:47:27.876513+00', 2, 1, 'default', 'old-full', NULL, NULL, NULL, 'rating', 'Zanzibar 2', 'Zanzibar'),
	('a59484e8-dfdd-81b5-a36e-8ded19122056', '2026-12-27 10:47:27.877639+00', 3, 1, 'default', 'old-full', 'context', NULL, NULL, 'rating', 'Zanzibar 3', 'Zanzibar'),
	('b68c1975-0020-8e68-a500-ce5bccf5bb56', '2026-12-27 10:47:27.878957+00', 4, NULL, 'default', NULL, NULL, 'e22b79b88a471a59bbf3143e0e2261cb', NULL, 'rating', 'Zanzibar 4', 'Zanzibar'),
	('4f3b9cd1-8c05-85d3-a509-04ed35b4801b', '2026-12-27 10:47:27.880355+00', 5, NULL, 'default', NULL, NULL, 'e22b79b88a471a59bbf3143e0e2261cb', '377ef54cdf9189ba', 'rating', 'Zanzibar 5', 'Zanzibar'),
	('354715c2-b527-8271-9b00-c738710d3535', '2026-12-27 10:47:28.256804+00', 0, NULL, 'default', 'old-queued', NULL, NULL, NULL, 'rating', 'Zanzibar 0', 'Zanzibar'),
	('30f6807c-a7ee-811e-b5de-8dd6d078a8fa', '2026-12-27 10:47:28.26184+00', 1, NULL, 'default', 'old-queued', 'context', NULL, NULL, 'rating', 'Zanzibar 1', 'Zanzibar'),
	('e25507bc-3694-89b9-8737-6f831bb6cccb', '2026-12-27 10:47:28.263071+00', 2, 1, 'default', 'old-queued', NULL, NULL, NULL, 'rating', 'Zanzibar 2', 'Zanzibar'),
	('4bf191c5-2a84-8425-865c-ecd37beaf3f8', '2026-12-27 10:47:28.264186+00', 3, 1, 'default', 'old-queued', 'context', NULL, NULL, 'rating', 'Zanzibar 3', 'Zanzibar'),
	('aded30a1-3d0b-861d-8cac-e0b24e3b150e', '2026-12-27 10:47:28.265055+00', 4, NULL, 'default', NULL, NULL, 'ee63fe18b438d03965b4e1e4cb559ddc', NULL, 'rating', 'Zanzibar 4', 'Zanzibar'),
	('5ed1882b-5957-8d91-9a9d-0d77472e1390', '2026-12-27 10:47:28.265937+00', 5, NULL, 'default', NULL, NULL, 'ee63fe18b438d03965b4e1e4cb559ddc', 'b3df8d36d85ed618', 'rating', 'Zanzibar 5', 'Zanzibar');


INSERT INTO evaluator.logs OVERRIDING SYSTEM VALUE VALUES
	(1, '2026-12-27 10:47:27.078657+00', NULL, 4847906963100041894, 'default', '886d1c994a60f5d6d7e3b35d83b2da41', '838acb80211a33a7', '\x28b52ffd00000103000a5e125a1256621367656e5f61692e757365722e6d6573736167655208838acb80211a33a74a10886d1c994a60f5d6d7e3b35d83b2da412a2332210a1f12140a125768657265206973205a616e7a696261723f0a07636f6e74656e740a000a00'),
	(2, '2026-12-27 10:47:28.248999+00', NULL, -3819239677468465777, 'default', 'ac8a807bc29c0942b0d7a6af7753013c', 'e7c163fd7c05b00d', '\x28b52ffd00000103000a5e125a1256621367656e5f61692e757365722e6d6573736167655208e7c163fd7c05b00d4a10ac8a807bc29c0942b0d7a6af7753013c2a2332210a1f12140a125768657265206973205a616e7a696261723f0a07636f6e74656e740a000a00');


INSERT INTO evaluator.migrations VALUES
	(1, 0, true, '2026-12-27 10:47:25.774859'),
	(2, 1, true, '2026-12-27 10:47:25.778605');


INSERT INTO evaluator.queue VALUES
	('2026-12-27 10:47:28.288927+00', '2026-12-27 10:47:28.238927+00', -46536380842423429, false, 'default', '00f18868ed3aacd03d5e9ed6131991fd'),
	('2026-12-27 10:47:28.288927+00', '2026-12-27 10:47:28.238927+00', -46536380842423429, false, 'default', '98fb0fcc983d08f5f73317baa1ff2a4a'),
	('2026-12-27 10:47:28.288927+00', '2026-12-27 10:47:28.238927+00', -46536380842423429, false, 'default', 'ee63fe18b438d03965b4e1e4cb559ddc'),
	('2026-12-27 10:47:28.295809+00', '2026-12-27 10:47:28.245809+00', 410106612784908248, false, 'default', '020b43620d56cfba0d78c6ff082fd227'),
	('2026-12-27 10:47:28.295809+00', '2026-12-27 10:47:28.245809+00', 410106612784908248, false, 'default', 'cad7d8eec09c35f97ec3cd515901cf24'),
	('2026-12-27 10:47:28.295809+00', '2026-12-27 10:47:28.245809+00', 410106612784908248, false, 'default', 'f1546d9828cdbc939107a28d3110d065'),
	('2026-12-27 10:47:28.297365+00', '2026-12-27 10:47:28.247365+00', NULL, false, 'shop', 'aea74bd86ef1e8c21e75a3e53e9eb9fc'),
	('2026-12-27 10:47:28.298999+00', '2026-12-27 10:47:28.248999+00', NULL, false, 'default', 'ac8a807bc29c0942b0d7a6af7753013c'),
	('2026-12-27 10:47:28.302552+00', '2026-12-27 10:47:28.252552+00', 7340911345164563868, false, 'default', '6fef395eeac29c004946ae6d56db850e'),
	('2026-12-27 10:47:28.302552+00', '2026-12-27 10:47:28.252552+00', 7340911345164563868, false, 'default', 'ac8a807bc29c0942b0d7a6af7753013c');


INSERT INTO evaluator.redaction_key VALUES
	(true, '\x36544a355a5942333550415154334d463457464a414c4f444935');


INSERT INTO evaluator.score_tallies VALUES
	('2026-01-05 09:00:00+00', 0.5, 4, 4, 0, 0, 0, true, 'default', 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'lower_is_better', 4, 0, 4, 4, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 2, 2, 0, 0, 0, true, 'default', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', 2, 2, 2, 2, 669, 0.000693),
	('2026-01-05 09:00:00+00', 0.5, 4, 4, 0, 0, 0, true, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 4, 4, 4, 4, 1246, 0.001286),
	('2026-01-05 09:00:00+00', NULL, 2, 2, 0, 0, 0, true, 'default', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', '', 4.000000000, 8.000000000, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', NULL, 1, 0, 0, 1, 0, false, 'shop', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', '', NULL, NULL, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', NULL, 4, 2, 0, 2, 0, false, 'default', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', '', 4.000000000, 6.000000000, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 7, 7, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'lower_is_better', 7, 0, 7, 7, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 1, 0, 0, 1, 0, false, 'default', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', NULL, NULL, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 2, 2, 0, 0, 0, false, 'shop', 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'lower_is_better', 2, 0, 2, 2, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 336, 0.000346),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'shop', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 287, 0.000297),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 287, 0.000297),
	('2026-01-05 09:00:00+00', NULL, 1, 0, 0, 1, 0, false, 'default', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', '', NULL, NULL, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'lower_is_better', 1, 0, 1, 1, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 298, 0.000308),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'shop', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 287, 0.000297),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 287, 0.000297),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 287, 0.000297),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', 1, 1, 1, 1, 253, 0.000263),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'shop', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', 1, 1, 1, 1, 204, 0.000214),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 282, 0.000292),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', 1, 1, 1, 1, 180, 0.00019),
	('2026-01-05 09:00:00+00', NULL, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', '', 2.000000000, 4.000000000, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'lower_is_better', 1, 0, 1, 1, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, -1, -1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'lower_is_better', -1, 0, -1, -1, 0, NULL),
	('2026-01-05 09:00:00+00', NULL, -1, -1, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', '', -2.000000000, -4.000000000, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 1, 0, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'lower_is_better', NULL, NULL, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', NULL, 1, 0, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', '', NULL, NULL, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 355, 0.000365),
	('2026-01-05 09:00:00+00', 0.5, -1, -1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', -1, -1, -1, -1, -336, -0.000346),
	('2026-01-05 09:00:00+00', 0.5, 1, 0, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', NULL, NULL, NULL, NULL, 336, 0.000346),
	('2026-01-05 09:00:00+00', NULL, 1, 0, 0, 1, 0, false, 'default', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', '', NULL, NULL, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 4, 4, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'lower_is_better', 4, 0, 4, 4, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 287, 0.000297),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', 1, 1, 1, 1, 287, 0.000297),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', 1, 1, 1, 1, 196, 0.000206),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', 1, 1, 1, 1, 204, 0.000214),
	('2026-01-05 09:00:00+00', 0.5, 1, 1, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', 1, 1, 1, 1, 272, 0.000282),
	('2026-01-05 09:00:00+00', 0.5, -1, -1, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', -1, -1, -1, -1, -253, -0.000263),
	('2026-01-05 09:00:00+00', 0.5, 1, 0, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', NULL, NULL, NULL, NULL, 253, 0.000263),
	('2026-01-05 09:00:00+00', 0.5, -2, -2, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'lower_is_better', -2, 0, -2, -2, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, -1, -1, 0, 0, 0, false, 'default', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'higher_is_better', -1, -1, -1, -1, -204, -0.000214),
	('2026-01-05 09:00:00+00', NULL, -1, 0, 0, -1, 0, false, 'default', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', '', NULL, NULL, NULL, NULL, 0, NULL),
	('2026-01-05 09:00:00+00', 0.5, -2, -2, 0, 0, 0, false, 'default', 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'higher_is_better', -2, -2, -2, -2, -574, -0.000594);


INSERT INTO evaluator.scores VALUES
	('037bcbd7-377c-8e58-9be3-f4c05764f083', 'cf6bc3f4-5b0e-84ea-9826-f2329d3ee800', '96b06083-d34a-88aa-b45c-a631b341dc8d', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:25.944782+00', '2026-12-27 10:47:25.965007+00', 2, NULL, 0.5, NULL, NULL, NULL, NULL, '2026-12-27 10:47:25.963522+00', '2026-12-27 10:47:25.963539+00', NULL, true, 'default', 'old-expired', 'context', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', 'ok', NULL, NULL, NULL, '\xe7a15c02ed011d5e8418ccdbcb0c6dfcaf4c53f1c58d4bb2', '\xd296d589abfd1431416a90e555509dc59c78c451bcdd5bcbc560d05525d77a11df937fd4a556b398c9954decdcdac4f9', NULL, NULL),
	('5b29cca4-e39f-86f5-8e69-926817f4d6b7', '96b06083-d34a-88aa-b45c-a631b341dc8d', '96b06083-d34a-88aa-b45c-a631b341dc8d', 1, 1, 0, '2026-01-05 09:00:20+00', '2026-12-27 10:47:25.944782+00', '2026-12-27 10:47:25.964602+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:25.951033+00', '2026-12-27 10:47:25.951098+00', true, true, 'default', 'old-expired', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed01cbfc4890f049e02e60f8472955f6c8d41831', '\xc560d05525d77a11df937fd4a556b398c9954decdcdac4f9', NULL, NULL),
	('8d26a50d-9a1a-8fb8-a066-c653ceaaf89d', '22030fc9-f30a-8363-998e-1bcc1cd58d4a', '22030fc9-f30a-8363-998e-1bcc1cd58d4a', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:25.944782+00', '2026-12-27 10:47:25.964992+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:25.951121+00', '2026-12-27 10:47:25.951123+00', true, true, 'default', 'old-expired', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed014241f55a7ae20b4ced4be4464bb9c576a5a2', '\xd296d589abfd1431416a90e555509dc59c78c451bcdd5bcb', NULL, NULL),
	('b88e2737-18e6-8fab-9d14-b9570369d44a', 'cf6bc3f4-5b0e-84ea-9826-f2329d3ee800', '96b06083-d34a-88aa-b45c-a631b341dc8d', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:25.944782+00', '2026-12-27 10:47:25.997732+00', 1, 0.5, 1, 402, 14, NULL, 0.00043, '2026-12-27 10:47:25.992928+00', '2026-12-27 10:47:25.99687+00', true, true, 'default', 'old-expired', 'context', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01dab624fc3c16cd163c61149f25d6541c243f', '\xd296d589abfd1431416a90e555509dc59c78c451bcdd5bcbc560d05525d77a11df937fd4a556b398c9954decdcdac4f9', NULL, NULL),
	('e0e8174e-cf81-8344-a14f-af08711bc0c0', '96b06083-d34a-88aa-b45c-a631b341dc8d', '96b06083-d34a-88aa-b45c-a631b341dc8d', 1, 1, 0, '2026-01-05 09:00:20+00', '2026-12-27 10:47:25.944782+00', '2026-12-27 10:47:25.995308+00', 1, 0.5, 1, 277, 10, NULL, 0.000297, '2026-12-27 10:47:25.980392+00', '2026-12-27 10:47:25.98877+00', true, true, 'default', 'old-expired', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed016545ad97864873b2448fc947bbf0a07b909b', '\xc560d05525d77a11df937fd4a556b398c9954decdcdac4f9', NULL, NULL),
	('eab00cdf-ae38-8cb7-97c6-7af2f71f3b91', '22030fc9-f30a-8363-998e-1bcc1cd58d4a', '22030fc9-f30a-8363-998e-1bcc1cd58d4a', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:25.944782+00', '2026-12-27 10:47:25.98334+00', 1, 0.5, 1, 326, 10, NULL, 0.000346, '2026-12-27 10:47:25.972228+00', '2026-12-27 10:47:25.981788+00', true, true, 'default', 'old-expired', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed0151c114960245e75a3f67c8398033c813ef28', '\xd296d589abfd1431416a90e555509dc59c78c451bcdd5bcb', NULL, NULL),
	('4279f8e8-eb22-8d57-8967-d78ce6e7d489', 'f14983e1-7345-83da-afb3-b7eefbe904df', 'f14983e1-7345-83da-afb3-b7eefbe904df', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:26.532507+00', '2026-12-27 10:47:26.555102+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:26.538579+00', '2026-12-27 10:47:26.538645+00', true, true, 'default', 'old-frozen', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed015e44c4dba0097d84511c61d0557195a3e6f5', '\xa5e742ea0261f0da9adf9095e714b9414abd313ec821dbc2', 'The reply is an answer.', NULL),
	('3a49a8b1-a225-85f7-b929-f48b9f809a4c', '72899576-b05f-8d37-9ee2-ec78ae7e9f7e', '72899576-b05f-8d37-9ee2-ec78ae7e9f7e', 1, 1, 0, '2026-01-05 09:00:20+00', '2026-12-27 10:47:26.532507+00', '2026-12-27 10:47:26.555273+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:26.53866+00', '2026-12-27 10:47:26.538668+00', true, true, 'default', 'old-frozen', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed01f5eedcf033d4b4181a0be990a7520ccde7fa', '\xf8ea7763d4ff6535c6a3ef25b488e062c59eb1c4ccde1575', 'The reply is an answer.', NULL),
	('7d338df7-3355-8922-898b-b49a24837358', '89578b45-73b4-8746-88d5-d7a7b1cd0759', '72899576-b05f-8d37-9ee2-ec78ae7e9f7e', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:26.532507+00', '2026-12-27 10:47:26.555285+00', 2, NULL, 0.5, NULL, NULL, NULL, NULL, '2026-12-27 10:47:26.553929+00', '2026-12-27 10:47:26.553945+00', NULL, true, 'default', 'old-frozen', 'context', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', 'ok', NULL, NULL, NULL, '\xe7a15c02ed01545c79a90e2c93bf720fa38c233b44a1f95f', '\xa5e742ea0261f0da9adf9095e714b9414abd313ec821dbc2f8ea7763d4ff6535c6a3ef25b488e062c59eb1c4ccde1575', '2 of 2 turns were answered.', NULL),
	('0f4e0d1e-5b5e-8d31-8aea-63d6a8ef4fed', 'f14983e1-7345-83da-afb3-b7eefbe904df', 'f14983e1-7345-83da-afb3-b7eefbe904df', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:26.532507+00', '2026-12-27 10:47:26.578137+00', 1, 0.5, 1, 326, 10, NULL, 0.000346, '2026-12-27 10:47:26.569157+00', '2026-12-27 10:47:26.574584+00', true, true, 'default', 'old-frozen', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01212356a15ea34c2716151ec27ea701cfb47e', '\xa5e742ea0261f0da9adf9095e714b9414abd313ec821dbc2', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "4abd313ec821dbc2", "trace_id": "a5e742ea0261f0da9adf9095e714b941", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('ca448600-7589-891e-a219-ee26570fd982', '72899576-b05f-8d37-9ee2-ec78ae7e9f7e', '72899576-b05f-8d37-9ee2-ec78ae7e9f7e', 1, 1, 0, '2026-01-05 09:00:20+00', '2026-12-27 10:47:26.532507+00', '2026-12-27 10:47:26.581386+00', 1, 0.5, 1, 277, 10, NULL, 0.000297, '2026-12-27 10:47:26.57236+00', '2026-12-27 10:47:26.577222+00', true, true, 'default', 'old-frozen', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed0111acadaf98e4493772b1041e090a221c213f', '\xf8ea7763d4ff6535c6a3ef25b488e062c59eb1c4ccde1575', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "c59eb1c4ccde1575", "trace_id": "f8ea7763d4ff6535c6a3ef25b488e062", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('d422f5ea-3b8c-8cf6-b852-866ab5a27708', '89578b45-73b4-8746-88d5-d7a7b1cd0759', '72899576-b05f-8d37-9ee2-ec78ae7e9f7e', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:26.532507+00', '2026-12-27 10:47:26.600177+00', 1, 0.5, 1, 243, 10, NULL, 0.000263, '2026-12-27 10:47:26.592306+00', '2026-12-27 10:47:26.59785+00', true, true, 'default', 'old-frozen', 'context', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01e410e6b439be3b78dde63e96bc8ce6a3c3be', '\xa5e742ea0261f0da9adf9095e714b9414abd313ec821dbc2f8ea7763d4ff6535c6a3ef25b488e062c59eb1c4ccde1575', 'fine', '{"steps": ["fine"], "rating": 10, "verdicts": [{"turn": 2, "quote": "fine", "passed": true, "rating": 10, "reason": "fine", "span_id": "c59eb1c4ccde1575", "trace_id": "f8ea7763d4ff6535c6a3ef25b488e062", "quote_found": false}], "max_score": 10, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('6202a9f7-510d-86e2-8e88-379978abb87c', '3a203942-2eb5-8811-89df-1335e4e98dfe', '3a203942-2eb5-8811-89df-1335e4e98dfe', 1, 1, 0, '2026-01-05 09:00:20+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200334+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.155177+00', '2026-12-27 10:47:27.155288+00', true, true, 'default', 'old-full', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed014792a23671155985a4a43b9085ce561d5c5d', '\xaea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', 'The reply is an answer.', NULL),
	('4924b201-830c-86ac-8915-0c1e0240a521', '0a3fab2b-9735-899f-ac92-5863c6c022a0', '0a3fab2b-9735-899f-ac92-5863c6c022a0', 1, 1, 0, '2026-01-05 09:00:20+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200448+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.155342+00', '2026-12-27 10:47:27.155344+00', true, true, 'shop', 'old-full', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed01539def443081942166b0f90981f57a0242dc', '\xaea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', 'The reply is an answer.', NULL),
	('4681fd9a-afe4-84cf-962b-aa444099c580', 'bd45fbe3-1590-87ad-a559-654460dd0d81', 'bd45fbe3-1590-87ad-a559-654460dd0d81', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200456+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.155353+00', '2026-12-27 10:47:27.155355+00', true, true, 'shop', 'old-full', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed015fe65d01e3d682fb26f0d61001fce8b2ed18', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189ba', 'The reply is an answer.', NULL),
	('07de260e-e187-843f-a980-1d2b05633646', 'a1c54107-521c-8f77-b6ab-c2e490284cf0', 'a1c54107-521c-8f77-b6ab-c2e490284cf0', 1, 1, 0, '2026-01-05 09:00:00+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200474+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.155364+00', '2026-12-27 10:47:27.155372+00', true, true, 'default', 'old-linked', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed0108b094bf21d97b0ff8922b5bdf464d92106a', '\x5984ffdc99c09272e4bba0ec563c1af1334f3737d766c29f', 'The reply is an answer.', NULL),
	('deb32431-0360-884c-8f4f-63e725edb572', 'b83a3201-fb2a-89af-a9f3-746c12f8480f', 'b83a3201-fb2a-89af-a9f3-746c12f8480f', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200482+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.155379+00', '2026-12-27 10:47:27.155381+00', true, true, 'default', NULL, NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed01071d4920efdddd4a7c9997fbb85f9ac9dbeb', '\x3f294bcadec5ab2debdd599b2396041231f18717cbe86ade', 'The reply is an answer.', NULL),
	('ebf658b9-176e-8f01-9edf-130a20242c91', '16485026-c5ed-8000-8cd1-7ce3e3f8aa2b', '16485026-c5ed-8000-8cd1-7ce3e3f8aa2b', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200687+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.155401+00', '2026-12-27 10:47:27.155402+00', true, true, 'default', 'old-aborted', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed01134479c9af4b776aad3e99a9ad40af0d985c', '\x5f69d0930747648b122d4e1dfb7fd91f28bc17bd7cb1a4a8', 'The reply is an answer.', NULL),
	('1d087caf-9fcf-8583-9d8c-e7a7cabba30c', 'f41feba4-298a-823f-8063-a60945284fb9', '16485026-c5ed-8000-8cd1-7ce3e3f8aa2b', 1, 0, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200697+00', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, true, 'default', 'old-aborted', '228a20344dd2f96f', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', 'skipped', NULL, NULL, NULL, NULL, NULL, 'the conversation was aborted: its context ended with an error', NULL),
	('0158a8c6-f3ed-8dbd-a6aa-a28c059beba5', 'f41feba4-298a-823f-8063-a60945284fb9', '16485026-c5ed-8000-8cd1-7ce3e3f8aa2b', 1, 0, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200705+00', NULL, 0.5, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, true, 'default', 'old-aborted', '228a20344dd2f96f', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'skipped', NULL, 'higher_is_better', NULL, NULL, NULL, 'the conversation was aborted: its context ended with an error', NULL),
	('ca285e98-5f58-884c-ac1b-359210bcdc95', 'a93de30d-2221-8e24-a6e2-fb966300bb9b', '0a3fab2b-9735-899f-ac92-5863c6c022a0', 1, 0, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200718+00', NULL, NULL, 0.5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, true, 'shop', 'old-full', 'd7d7e3dd9f7c0b28', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', 'skipped', 'sampled_out', NULL, NULL, NULL, NULL, 'sampled out', NULL),
	('042cb600-ac0b-847b-af00-475b8f1065b3', '3c68b0e6-8a36-827f-a16d-bf6c6d2b3290', 'a1c54107-521c-8f77-b6ab-c2e490284cf0', 1, 1, 0, '2026-01-05 09:00:00+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200725+00', 1, NULL, 0.5, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.195639+00', '2026-12-27 10:47:27.195642+00', NULL, true, 'default', 'old-linked', '4a30a39122274c49', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', 'ok', NULL, NULL, NULL, '\xe7a15c02ed010a9905162bfd7506941d27ba840c43346291', '\x5984ffdc99c09272e4bba0ec563c1af1334f3737d766c29f', '1 of 1 turns were answered.', NULL),
	('ea7be409-ecc2-8b43-93fd-90c825bac82e', '0a3fab2b-9735-899f-ac92-5863c6c022a0', '0a3fab2b-9735-899f-ac92-5863c6c022a0', 1, 1, 0, '2026-01-05 09:00:20+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.25162+00', 1, 0.5, 1, 277, 10, NULL, 0.000297, '2026-12-27 10:47:27.246294+00', '2026-12-27 10:47:27.250268+00', true, true, 'shop', 'old-full', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed0174decec1cd2d6b2d0307429a11c171e8aaaf', '\xaea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "d305c47718a04998", "trace_id": "aea74bd86ef1e8c21e75a3e53e9eb9fc", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('eb7b7821-ebed-891c-aeb9-de4a12635438', '3a203942-2eb5-8811-89df-1335e4e98dfe', '3a203942-2eb5-8811-89df-1335e4e98dfe', 1, 1, 0, '2026-01-05 09:00:20+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.253382+00', 1, 0.5, 1, 277, 10, NULL, 0.000297, '2026-12-27 10:47:27.222719+00', '2026-12-27 10:47:27.244081+00', true, true, 'default', 'old-full', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed017dcb1522a4fec42120b776b2b56de08076cb', '\xaea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "d305c47718a04998", "trace_id": "aea74bd86ef1e8c21e75a3e53e9eb9fc", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('1ae5f320-fc0d-8d42-9c64-433073304d0f', 'b0b96086-1063-84f7-a857-46e0af82825b', 'b0b96086-1063-84f7-a857-46e0af82825b', 1, 1, 0, '2026-01-05 09:00:00+00', '2026-12-27 10:47:27.169609+00', '2026-12-27 10:47:27.26145+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.212214+00', '2026-12-27 10:47:27.212257+00', true, true, 'default', 'old-logged', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed011072c8c3c1c2216cb063275776395de03c4f', '\x886d1c994a60f5d6d7e3b35d83b2da41838acb80211a33a7', 'The reply is an answer.', NULL),
	('3113f1f7-b577-86e7-baba-3beb7004c760', '6a812c78-a534-84b1-8e30-747d9b2bf21d', 'b0b96086-1063-84f7-a857-46e0af82825b', 1, 0, 0, '2026-01-05 09:00:00+00', '2026-12-27 10:47:27.169609+00', '2026-12-27 10:47:27.261595+00', NULL, NULL, 0.5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, true, 'default', 'old-logged', '8ed187b862e585d2', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', 'skipped', 'sampled_out', NULL, NULL, NULL, NULL, 'sampled out', NULL),
	('93a0f419-bd77-82f8-812a-0548390ac191', 'a1c54107-521c-8f77-b6ab-c2e490284cf0', 'a1c54107-521c-8f77-b6ab-c2e490284cf0', 1, 1, 0, '2026-01-05 09:00:00+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.273256+00', 1, 0.5, 1, 288, 10, NULL, 0.000308, '2026-12-27 10:47:27.267521+00', '2026-12-27 10:47:27.269817+00', true, true, 'default', 'old-linked', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01a7369ae4599352a569aeaf5569d068d4eb6d', '\x5984ffdc99c09272e4bba0ec563c1af1334f3737d766c29f', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "334f3737d766c29f", "trace_id": "5984ffdc99c09272e4bba0ec563c1af1", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('1ef7b7ea-318d-8812-8c1a-8c8fa103b3d6', 'bd45fbe3-1590-87ad-a559-654460dd0d81', 'bd45fbe3-1590-87ad-a559-654460dd0d81', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.278148+00', 1, 0.5, 1, 277, 10, NULL, 0.000297, '2026-12-27 10:47:27.267923+00', '2026-12-27 10:47:27.275015+00', true, true, 'shop', 'old-full', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01220a87e37ed857fe0028d9249606bab4e51d', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189ba', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "377ef54cdf9189ba", "trace_id": "e22b79b88a471a59bbf3143e0e2261cb", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('b60326f3-42c1-847f-803e-d3b066ed9800', 'b83a3201-fb2a-89af-a9f3-746c12f8480f', 'b83a3201-fb2a-89af-a9f3-746c12f8480f', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.301533+00', 1, 0.5, 1, 277, 10, NULL, 0.000297, '2026-12-27 10:47:27.295009+00', '2026-12-27 10:47:27.298609+00', true, true, 'default', NULL, NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01820c77219646d6fc77e7328ec929722168d2', '\x3f294bcadec5ab2debdd599b2396041231f18717cbe86ade', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "31f18717cbe86ade", "trace_id": "3f294bcadec5ab2debdd599b23960412", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('ec679143-6782-88ba-b818-f5ff796aad3e', '16485026-c5ed-8000-8cd1-7ce3e3f8aa2b', '16485026-c5ed-8000-8cd1-7ce3e3f8aa2b', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.342701+00', 1, 0.5, 1, 277, 10, NULL, 0.000297, '2026-12-27 10:47:27.333047+00', '2026-12-27 10:47:27.337586+00', true, true, 'default', 'old-aborted', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01be61fc0d19b82a3e5750f24bf4fa14905600', '\x5f69d0930747648b122d4e1dfb7fd91f28bc17bd7cb1a4a8', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "28bc17bd7cb1a4a8", "trace_id": "5f69d0930747648b122d4e1dfb7fd91f", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('de4318c1-81b0-8520-acc2-92f473e745e6', '3c68b0e6-8a36-827f-a16d-bf6c6d2b3290', 'a1c54107-521c-8f77-b6ab-c2e490284cf0', 1, 1, 0, '2026-01-05 09:00:00+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.360107+00', 1, 0.5, 1, 186, 10, NULL, 0.000206, '2026-12-27 10:47:27.349825+00', '2026-12-27 10:47:27.352013+00', true, true, 'default', 'old-linked', '4a30a39122274c49', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01f8bba35132b59011606168b1c90e8042ef61', '\x5984ffdc99c09272e4bba0ec563c1af1334f3737d766c29f', 'fine', '{"steps": ["fine"], "rating": 10, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 10, "reason": "fine", "span_id": "334f3737d766c29f", "trace_id": "5984ffdc99c09272e4bba0ec563c1af1", "quote_found": false}], "max_score": 10, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('4b927977-0a89-81ea-be31-e7e7c84907cb', '0ac07f10-1e92-899b-8404-6878e27e875c', '3a203942-2eb5-8811-89df-1335e4e98dfe', 2, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.696828+00', '2026-12-27 10:47:27.7217+00', 1, 0.5, 1, 262, 10, NULL, 0.000282, '2026-12-27 10:47:27.718822+00', '2026-12-27 10:47:27.72076+00', true, true, 'default', 'old-full', 'context', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01641e6a957ff39464524f43edca586cee7acf', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189baaea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', 'fine', '{"steps": ["fine"], "rating": 10, "verdicts": [{"turn": 2, "quote": "fine", "passed": true, "rating": 10, "reason": "fine", "span_id": "d305c47718a04998", "trace_id": "aea74bd86ef1e8c21e75a3e53e9eb9fc", "quote_found": false}], "max_score": 10, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('81e629cf-ce7b-82c8-ac67-b61c944c54b4', 'a93de30d-2221-8e24-a6e2-fb966300bb9b', '0a3fab2b-9735-899f-ac92-5863c6c022a0', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.36337+00', 1, 0.5, 1, 194, 10, NULL, 0.000214, '2026-12-27 10:47:27.350096+00', '2026-12-27 10:47:27.35936+00', true, true, 'shop', 'old-full', 'd7d7e3dd9f7c0b28', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01f2fdb57ce99352874c998f1f95a8c08cf4f6', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189baaea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', 'fine', '{"steps": ["fine"], "rating": 10, "verdicts": [{"turn": 2, "quote": "fine", "passed": true, "rating": 10, "reason": "fine", "span_id": "d305c47718a04998", "trace_id": "aea74bd86ef1e8c21e75a3e53e9eb9fc", "quote_found": false}], "max_score": 10, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('5108b765-4a5b-81a9-9944-dd5f08729e90', 'b0b96086-1063-84f7-a857-46e0af82825b', 'b0b96086-1063-84f7-a857-46e0af82825b', 1, 1, 0, '2026-01-05 09:00:00+00', '2026-12-27 10:47:27.169609+00', '2026-12-27 10:47:27.384505+00', 1, 0.5, 1, 272, 10, NULL, 0.000292, '2026-12-27 10:47:27.372465+00', '2026-12-27 10:47:27.380856+00', true, true, 'default', 'old-logged', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01f31936a61f7c7d18d3b43a333a7b527efc4f', '\x886d1c994a60f5d6d7e3b35d83b2da41838acb80211a33a7', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "838acb80211a33a7", "trace_id": "886d1c994a60f5d6d7e3b35d83b2da41", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('ff7bbd78-04ab-8074-b075-b8f876c795bb', '6a812c78-a534-84b1-8e30-747d9b2bf21d', 'b0b96086-1063-84f7-a857-46e0af82825b', 1, 1, 0, '2026-01-05 09:00:00+00', '2026-12-27 10:47:27.169609+00', '2026-12-27 10:47:27.40308+00', 1, 0.5, 1, 170, 10, NULL, 0.00019, '2026-12-27 10:47:27.393791+00', '2026-12-27 10:47:27.395839+00', true, true, 'default', 'old-logged', '8ed187b862e585d2', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed01fdb8d3aeb9de356f19bd979b2dd7326bbf2b', '\x886d1c994a60f5d6d7e3b35d83b2da41838acb80211a33a7', 'fine', '{"steps": ["fine"], "rating": 10, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 10, "reason": "fine", "span_id": "838acb80211a33a7", "trace_id": "886d1c994a60f5d6d7e3b35d83b2da41", "quote_found": false}], "max_score": 10, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('4ee52e04-ef38-8e58-8406-9cc7df567973', '28f08730-4520-8aa3-9386-e434fa6e1d9a', '28f08730-4520-8aa3-9386-e434fa6e1d9a', 2, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.696828+00', '2026-12-27 10:47:27.714285+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.698529+00', '2026-12-27 10:47:27.698551+00', true, true, 'default', 'old-full', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed01632aa5720da8fc3cb5e4c1bd700258935060', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189ba', 'The reply is an answer.', NULL),
	('d8cae55d-d9e4-8ef9-bf3b-4ae964e04b0e', '0ac07f10-1e92-899b-8404-6878e27e875c', '3a203942-2eb5-8811-89df-1335e4e98dfe', 2, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.696828+00', '2026-12-27 10:47:27.71434+00', 2, NULL, 0.5, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.714046+00', '2026-12-27 10:47:27.714062+00', NULL, true, 'default', 'old-full', 'context', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', 'ok', NULL, NULL, NULL, '\xe7a15c02ed01432c8e92139f2666bac740ca6b1384887f14', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189baaea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', '2 of 2 turns were answered.', NULL),
	('117167ff-53b5-87e1-97d0-9c6dfd730d9c', '0ac07f10-1e92-899b-8404-6878e27e875c', '3a203942-2eb5-8811-89df-1335e4e98dfe', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200712+00', 2, NULL, 0.5, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.19554+00', '2026-12-27 10:47:27.195557+00', NULL, false, 'default', 'old-full', 'context', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', 'ok', NULL, NULL, NULL, '\xe7a15c02ed0195bbd2a296ca7e06a6a878fce893f7b07416', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189baaea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', '2 of 2 turns were answered.', NULL),
	('7873c32a-5cdb-8eb3-a9e6-c9cc529f4979', '28f08730-4520-8aa3-9386-e434fa6e1d9a', '28f08730-4520-8aa3-9386-e434fa6e1d9a', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.200438+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:27.15533+00', '2026-12-27 10:47:27.155334+00', true, false, 'default', 'old-full', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed010e2fe7e7c429392c09619d9cebed73b1a116', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189ba', 'The reply is an answer.', NULL),
	('94ce133c-b6d1-89e0-9df5-7dee17c19374', '0ac07f10-1e92-899b-8404-6878e27e875c', '3a203942-2eb5-8811-89df-1335e4e98dfe', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.345272+00', 1, 0.5, 1, 243, 10, NULL, 0.000263, '2026-12-27 10:47:27.332913+00', '2026-12-27 10:47:27.34248+00', true, false, 'default', 'old-full', 'context', 'support', '1.0', 'conversation', 'g_eval', '250a7571d177', 'g_eval', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed012ebfd106befa52bfdb47ca1c16e90368063e', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189baaea74bd86ef1e8c21e75a3e53e9eb9fcd305c47718a04998', 'fine', '{"steps": ["fine"], "rating": 10, "verdicts": [{"turn": 2, "quote": "fine", "passed": true, "rating": 10, "reason": "fine", "span_id": "d305c47718a04998", "trace_id": "aea74bd86ef1e8c21e75a3e53e9eb9fc", "quote_found": false}], "max_score": 10, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('b7ff9340-fe47-826a-8406-72bc18124401', '28f08730-4520-8aa3-9386-e434fa6e1d9a', '28f08730-4520-8aa3-9386-e434fa6e1d9a', 2, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.696828+00', '2026-12-27 10:47:27.73932+00', 1, 0.5, 1, 345, 10, NULL, 0.000365, '2026-12-27 10:47:27.721973+00', '2026-12-27 10:47:27.728546+00', true, true, 'default', 'old-full', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed0114fe01285fd16c597671e345839096808fbd', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189ba', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "377ef54cdf9189ba", "trace_id": "e22b79b88a471a59bbf3143e0e2261cb", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('b3fdae82-7424-8eed-b789-4523fede22d3', '28f08730-4520-8aa3-9386-e434fa6e1d9a', '28f08730-4520-8aa3-9386-e434fa6e1d9a', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:27.128478+00', '2026-12-27 10:47:27.231249+00', 1, 0.5, 1, 326, 10, NULL, 0.000346, '2026-12-27 10:47:27.221737+00', '2026-12-27 10:47:27.22812+00', true, false, 'default', 'old-full', NULL, 'support', '1.0', 'turn', 'answer_relevance', '1c8dc084c227', 'answer_relevance', 'ok', NULL, 'higher_is_better', 'fake', '\xe7a15c02ed010499d11dd6e58e86ca575b32e03306bc0f06', '\xe22b79b88a471a59bbf3143e0e2261cb377ef54cdf9189ba', 'fine', '{"rating": 3, "verdicts": [{"turn": 1, "quote": "fine", "passed": true, "rating": 3, "reason": "fine", "span_id": "377ef54cdf9189ba", "trace_id": "e22b79b88a471a59bbf3143e0e2261cb", "quote_found": false}], "max_score": 3, "min_score": 0, "weighting": "none", "judge_parameters": {"logprobs": true, "max_tokens": 4096, "temperature": 0, "top_logprobs": 20, "response_format": "json_schema"}}'),
	('92803b1a-b83e-889e-bb38-e4a586b0ffcb', '4ffdfb28-6d00-8238-808b-ce25bd7280cf', '4ffdfb28-6d00-8238-808b-ce25bd7280cf', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:28.09305+00', '2026-12-27 10:47:28.107339+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:28.101474+00', '2026-12-27 10:47:28.101499+00', true, true, 'default', 'old-unjudged', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed01b9506bea3e1d777432a8c3ba3e915926b11d', '\xc910754c5ea9e352de6c6e13c9f08a9afa3961daa2f3e240', 'The reply is an answer.', NULL),
	('f9acbf89-9fb3-838b-ae91-4b6b872cf7cc', '8f1a2063-87c5-8846-8c92-fc9bea6cd5e3', '8f1a2063-87c5-8846-8c92-fc9bea6cd5e3', 1, 1, 0, '2026-01-05 09:00:20+00', '2026-12-27 10:47:28.09305+00', '2026-12-27 10:47:28.107439+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:28.101515+00', '2026-12-27 10:47:28.101531+00', true, true, 'default', 'old-open', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed01559dfd66b45cf2736c549df5970f6503b956', '\xcfca1b6a7f5114ebf53ec47ef71478ab54429019ff7ac865', 'The reply is an answer.', NULL),
	('a1f25b08-08c8-8fbc-828a-223cddcd33a7', 'f5ee24e4-ffce-894f-97ff-3ac0a0b2ed89', 'f5ee24e4-ffce-894f-97ff-3ac0a0b2ed89', 1, 1, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:28.09305+00', '2026-12-27 10:47:28.107452+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:28.101536+00', '2026-12-27 10:47:28.101544+00', true, true, 'default', 'old-open', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed01aff026dcb0c795d04450ad16c42b96f14462', '\xd9aaeabebaa6c7ef63f2386df6e7a9d793f5060b0f471d2b', 'The reply is an answer.', NULL),
	('9a6259aa-6e09-830d-9d8f-2dd01a235d3c', '4e66ae10-330d-8ae4-a47e-c36574ddb4c6', '4e66ae10-330d-8ae4-a47e-c36574ddb4c6', 1, 1, 0, '2026-01-05 09:00:20+00', '2026-12-27 10:47:28.09305+00', '2026-12-27 10:47:28.107559+00', 0, 0.5, 1, NULL, NULL, NULL, NULL, '2026-12-27 10:47:28.101549+00', '2026-12-27 10:47:28.10155+00', true, true, 'default', 'old-unjudged', NULL, 'support', '1.0', 'turn', 'non_answer', 'f8c660ed82d2', 'non_answer', 'ok', NULL, 'lower_is_better', NULL, '\xe7a15c02ed0187fb6e7b7d127f9bc292db102cf21bc74479', '\xde88820395980fa0e34d7b5fd9d5dfd241f6c1deb4bdb6e7', 'The reply is an answer.', NULL),
	('156bf2c5-828a-8f2c-9181-d2a3ba750539', '57a79daa-4b58-8031-8a0c-bf5e5a497541', '4e66ae10-330d-8ae4-a47e-c36574ddb4c6', 1, 0, 0, '2026-01-05 09:00:10+00', '2026-12-27 10:47:28.09305+00', '2026-12-27 10:47:28.107567+00', NULL, NULL, 0.5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, true, 'default', 'old-unjudged', '4391006057e3015b', 'support', '1.0', 'conversation', 'turn_count', 'bf7d5409591a', 'turn_count', 'skipped', 'sampled_out', NULL, NULL, NULL, NULL, 'sampled out', NULL);


INSERT INTO evaluator.spans VALUES
	('2026-01-05 09:00:25+00', '2026-01-05 09:00:26+00', '2026-12-27 10:47:27.046278+00', 1897043539170199390, NULL, 'default', '48c6b6ca76fd2ffc9e33df1492d55cb4', '3d58bd517e9334cf', NULL, 'end', NULL, '\x28b52ffd40001a008d0700e40d0a970212dd0112d8017a004a2212090a07636f6e746578740a15636f6e766572736174696f6e5f62617463685f69644a1812040a026f6b0a10656e644a23120e0a0c736565205a616e7a696261720a11676f616c4a1d120a0a086f6c642d66756c6c0a0f69644a1d120218020a177475726e5f636f756e744100246cf721ca871839005ad1bb21ca87182a03656e64220012083d58bd517e9334cf0a1048c6b6ca76fd2ffc9e33df1492d55cb40a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f76657273696f6e05002920a2ce0321ea608f3a5a8a434101'),
	('2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:27.046278+00', 1897043539170199390, -3315280686177821829, 'default', 'aea74bd86ef1e8c21e75a3e53e9eb9fc', 'd305c47718a04998', NULL, 'turn', NULL, '\x28b52ffd40003100cd0800c4100aae0212f40112ef017a004a2212090a07636f6e746578740a15636f6e766572736174696f6e5f62617463685f69644a1d120a0a086f6c642d66756c6c0a0f69644a2812190a175175657374696f6e2032206f6e205a616e7a696261723f0a0b696e7075742e76616c75654a2712170a15416e737765722e0a0c6f75741f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441003266cd20ca8718390068cb9120ca87182a047475726e22001208d305c47718a049980a10aea74bd86ef1e8c21e75a3e53e9eb9fc0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e0310056c2bb864f8e88002'),
	('2026-01-05 09:00:10.02+00', '2026-01-05 09:00:10.021+00', '2026-12-27 10:47:27.046278+00', NULL, NULL, 'default', 'e22b79b88a471a59bbf3143e0e2261cb', '0694c658706297a0', '377ef54cdf9189ba', 'chat', NULL, NULL),
	('2026-01-05 09:00:10.01+00', '2026-01-05 09:00:10.011+00', '2026-12-27 10:47:27.046278+00', NULL, NULL, 'default', 'e22b79b88a471a59bbf3143e0e2261cb', '0dad2f5514289cf1', '377ef54cdf9189ba', 'retrieve', NULL, NULL),
	('2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', '2026-12-27 10:47:27.046278+00', 1897043539170199390, -3315280686177821829, 'default', 'e22b79b88a471a59bbf3143e0e2261cb', '377ef54cdf9189ba', NULL, 'turn', NULL, '\x28b52ffd605b052d1c00d2f7bc47e0560d0130c42b833ca022c65d9962976c316490b30c2c463c7040f7563de44f25f1d3eb0639697ed37eacbcb4ef84fb74aa42a874f1b3a960423c89152f1901a27a0753412903396cb83c13456ab4dc8ec995273d4853a26460b9a054a08ab3ef41f4b6eee7fddc1cd6f6abe1144a05decc9f40fefaa9d5e2959ec24557d156bf2e6beb3159db45c4557c3aaf37abb4fe8a3871155dd61f71e2d379e57f40401c8325179c7d3aaffceab53f5b32bf76c8fed4e2e676ce5eadfae8890a6c01923070bfaf9dd6360f8f807f3b2657b805de70d6616dadcb4efc53fba9c5b88a11275e21bf7115dd1bba91c86715edaded459c58dd7e7115bda33512f980e010300547a2ad24812b47900507141c0c664840d821c04d0d504546291d13362d72504546291d180a22acfb7e9fca2dc266efbbec93f4b5753df359af5705ecb0b6b63d15ebc43490c5bd7e066ddf9edd5cbe5707faf9ee511ae6d929b1c38167c40ecf0b07800a3812adc403967cc092131a3204fc9870246398603c5224430eaac828754189a905cb65fd5b47e995e198acedb6854df00077bbcf7aa5e1daae49fbee51bdfea31a6258063ae0ec7d977db0da5bd7b5dc3a4aef36bbf50eb3e15aaced9ab4ef9eb88a43d53f159168860d400a9ccbfab7a7f376758f6eb35befb0137794de96df4fba90c3700c5cc09168a526b00405aae8e0a7d3569f6d2ee7acba1dc0113609009805a2d865fd9bcb39ab6e61f856ea799f75e11758c31598c4463ac6e8cc441172c266430c20430e8e6438088c194b3a486161c10449f1eb77571aa08a8c521786bc20e5a08a8c52433d1f48acd7dcaadbcf857f669e5010ad1ded655b1d38b03cecf8409e81379c9c1ebd2c6c628605ee476178abbec23eebc4347001e75fd7b3ed7edecf008c41f5542541f5745eeb5f081aae810cb8befdeaebb25a8cabf8dd7991a8009fe0c6bde600eeba0fe8c1aba326668880eb9ac208706dd7a47df7a862b2bdc6b00c4cc0bd662b266fbb5a4fe76d5b7df6549ef80af97d2a5df805468e44534102559840003738330008502e4a700dc630250615cd50b206101d00a695e1b7bc1366287045a22af4f1cd00a092cbb04db2750b1b5f1445060ea12d28c5e8602e3240be891902b87c40c5de81984d0d891e105582ac0cfbbd328355eac89f716102ca74c3195de5fca510c116e162c62cc293a5ef690e4e76340993311753e744c2d34cc1c5a5e400eb9bf3e82d130880a8e316ee5051'),
	('2026-01-05 09:00:10.001+00', '2026-01-05 09:00:10.002+00', '2026-12-27 10:47:27.046278+00', NULL, NULL, 'default', 'e22b79b88a471a59bbf3143e0e2261cb', '8a63e233b70d9092', '377ef54cdf9189ba', 'search', NULL, NULL),
	('2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', '2026-12-27 10:47:27.055749+00', NULL, NULL, 'default', '03ec7afa41f2b2b7f75962e1f372a1aa', '5d1ec8351ca2daa5', NULL, 'remark', '{2340585220691531301}', '\x28b52ffd00006905000aaa011271126d7a006a1c1208377ef54cdf9189ba0a10e22b79b88a471a59bbf3143e0e2261cb4a13120a0a085a616e7a696261720a0571756f746541004e5a791eca8718390084bf3d1eca87182a0672656d61726b220012085d1ec8351ca2daa50a1003ec7afa41f2b2b7f75962e1f372a1aa0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e'),
	('2026-01-05 09:00:25+00', '2026-01-05 09:00:26+00', '2026-12-27 10:47:27.057617+00', 1812479785689913048, NULL, 'shop', '48c6b6ca76fd2ffc9e33df1492d55cb4', '3d58bd517e9334cf', NULL, 'end', NULL, '\x28b52ffd00000d0600740b0ace01129401128f017a004a1812040a026f6b0a10636f6e766572736174696f6e5f656e644a1d120a0a086f6c642d66756c6c0a0f69644a1d120218020a177475726e5f636f756e744100246cf721ca871839005ad1bb21ca87182a03656e64220012083d58bd517e9334cf0a1048c6b6ca76fd2ffc9e33df1492d55cb40a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e02040a3a510d0505'),
	('2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:27.057617+00', 1812479785689913048, -4303023799209724841, 'shop', 'aea74bd86ef1e8c21e75a3e53e9eb9fc', 'd305c47718a04998', NULL, 'turn', NULL, '\x28b52ffd40000d00fd0700540f0a8a0212d00112cb017a004a1d120a0a086f6c642d66756c6c0a0f636f6e766572736174696f6e5f69644a2812190a175175657374696f6e2032206f6e205a616e7a696261723f0a0b696e7075742e76616c75654a2712170a15416e737765722e0a0c6f75741f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441003266cd20ca8718390068cb9120ca87182a047475726e22001208d305c47718a049980a10aea74bd86ef1e8c21e75a3e53e9eb9fc0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e0210056c2b70c966'),
	('2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', '2026-12-27 10:47:27.057617+00', 1812479785689913048, -4303023799209724841, 'shop', 'e22b79b88a471a59bbf3143e0e2261cb', '377ef54cdf9189ba', NULL, 'turn', NULL, '\x28b52ffd40000d00fd0700540f0a8a0212d00112cb017a004a1d120a0a086f6c642d66756c6c0a0f636f6e766572736174696f6e5f69644a2812190a175175657374696f6e2031206f6e205a616e7a696261723f0a0b696e7075742e76616c75654a2712170a15416e737765722e0a0c6f75741f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441004e5a791eca8718390084bf3d1eca87182a047475726e22001208377ef54cdf9189ba0a10e22b79b88a471a59bbf3143e0e2261cb0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e0210056c2b70c966'),
	('2026-01-05 09:00:00+00', '2026-01-05 09:00:01+00', '2026-12-27 10:47:27.064682+00', 7477919765250746823, -3315280686177821829, 'default', '5984ffdc99c09272e4bba0ec563c1af1', '334f3737d766c29f', NULL, 'chat', NULL, '\x28b52ffd4000c7008d0b00c298573d406f4ccfd1d457bb8f567a64632ffa2492197eb85c7fdae44e33c8f452b379895ec9efedb3a26804a5c00e32663a14d31cbf310c77ac462735828d09ee2f219dae45fea0369d72ac8308e45900ceb27ef547fea0369d6e6c9d12c332aab103dc8185b0ceca402001430c94142f660915265ccc10a181c09e58d1a14548c88507029cc3b533afc2c072929200060a142782e52445c102120f8e4805a3e934d3d849c34c4ae48c9a8a522315442c50c0b82d50336960a76ddab68dc4b4be5f99359b21fec012fbd5cf10835031f663892bc810c7d88f8a52d6ef4a21a5fdd65d888b5ffdd14b587b3a2623d8d4bbd5b1b533afb2019cc785bad594fa15d50c7b18c1a6dead8e9db669e309b33940cdf7868f871fd333b53d034b5cdfebcbc7105713af2cb163202a6f3012d33a1b6388a7d38c25f628276f30234be2ac4b05a997b0369daebd7c1c5b79c9c3d8a08a7277c3795c1ccd33c23d24dcc36203051007a53e90728b6878927f788d4d0a'),
	('2026-01-05 09:00:02+00', '2026-01-05 09:00:03+00', '2026-12-27 10:47:27.064682+00', 7477919765250746823, -3315280686177821829, 'default', '9cdf5b4f2216f9f68cb31d75719c7fc1', '76c0cc169442373a', NULL, 'chat', NULL, '\x28b52ffd40006001ad0c00121a5b3e404f9b002f79ba5418dd103872622c0123088cb58dcb4764b8e52fabcc24db48d2bfcddf6bd51f183f0c4a89802a27579e0fd8a1a310f32dd6475caf2e3272c24a5d93bc821af5cab10ca40a800de028eb574bc92ba851af1bfb7462585635968043b00ff6591622443e64095494882163c21a302f440aec8330c1c4a4c50a6d807bf85b53410a289d918e0e301c3c11289d910e9111331e8b0525ea35d3d849c34240268d1bab52182e583254c0b835f0d99c483f2d5896829b2e7eb594e484dfd4b1f9ada9a015e03c2ed5335dab5fd2679884126c4a7ae6c04edbb471a5013faf7262d52915e7fc8df3b8bef42bcbd0e688a96bbe1d043ff6ab25475ca162ec8a1f5b90238eb12b2acef9b2bfc25a3bdaa68d25d0f60037b2397c48f8415df3ed1bf8f14b7f392b8ef843fcf9b163219e3998c7f569631c31f59af1638f9332072321b1928e93a0b8589092137e57ea9a9c15c75a0e22615c60c5b9bbe13c2ecf063ae1a0140e72b1010d0003d307f215d8404a8b80de0450b4201351ba780a9be27c40bcc99578c009ff0938059602'),
	('2026-01-05 09:00:15+00', '2026-01-05 09:00:16+00', '2026-12-27 10:47:27.064682+00', 7477919765250746823, NULL, 'default', '9d1c990300595ea642b7b52d576e4d24', '2a4dadfe6a15525e', NULL, 'end', NULL, '\x28b52ffd0000450500d4090aaf01127612727a004a1812040a026f6b0a10636f6e766572736174696f6e5f656e644a1f120c0a0a6f6c642d6c696e6b65640a0f696441004060a31fca8718390076c5671fca87182a03656e64220012082a4dadfe6a15525e0a109d1c990300595ea642b7b52d576e4d240a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f76657273696f6e0200a14e2256391414'),
	('2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', '2026-12-27 10:47:27.072305+00', NULL, -3315280686177821829, 'default', '3f294bcadec5ab2debdd599b23960412', '31f18717cbe86ade', NULL, 'turn', NULL, '\x28b52ffd40000500bd0700d40e0a820212c80112c3017a004a1512020a000a0f636f6e766572736174696f6e5f69644a2812190a175175657374696f6e2031206f6e205a616e7a696261723f0a0b696e7075742e76616c75654a2712170a15416e737765722e0a0c6f75741f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441004e5a791eca8718390084bf3d1eca87182a047475726e2200120831f18717cbe86ade0a103f294bcadec5ab2debdd599b239604120a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e0210056c2b6cc966'),
	('2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', '2026-12-27 10:47:27.076288+00', -7886876147298753474, -3315280686177821829, 'default', '5f69d0930747648b122d4e1dfb7fd91f', '28bc17bd7cb1a4a8', NULL, 'turn', NULL, '\x28b52ffd40001000150800840f0a8d0212d30112ce017a004a20120d0a0b6f6c642d61626f727465640a0f636f6e766572736174696f6e5f69644a2812190a175175657374696f6e2031206f6e205a616e7a696261723f0a0b696e7075742e76616c75654a2712170a15416e737765722e0a0c6f75741f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441004e5a791eca8718390084bf3d1eca87182a047475726e2200120828bc17bd7cb1a4a80a105f69d0930747648b122d4e1dfb7fd91f0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e0210056cab71c966'),
	('2026-01-05 09:00:15+00', '2026-01-05 09:00:16+00', '2026-12-27 10:47:27.076288+00', -7886876147298753474, NULL, 'default', 'd764fe9c80ee76578e3a560484f2b481', 'd5bcc2b58c024876', NULL, 'end', NULL, '\x28b52ffd0000650500140a0ab301127a12767a004a1b12070a056572726f720a10636f6e766572736174696f6e5f656e644a20120d0a0b6f6c642d61626f727465640a0f696441004060a31fca8718390076c5671fca87182a03656e6422001208d5bcc2b58c0248760a10d764fe9c80ee76578e3a560484f2b4810a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f76657273696f6e0200a14e22a6391414'),
	('2026-01-05 09:00:00+00', '2026-01-05 09:00:01+00', '2026-12-27 10:47:27.080831+00', -9217734020801951501, -3315280686177821829, 'default', '886d1c994a60f5d6d7e3b35d83b2da41', '838acb80211a33a7', NULL, 'chat', NULL, '\x28b52ffd40003c00e109000ab90212ff0112fa017a004a1f120c0a0a6f6c642d6c6f676765640a0f636f6e766572736174696f6e5f69644a1f12060a04636861740a1567656e5f61692e6f7065726174696f6e2e6e616d654a5d12430a415b7b22726f6c65223a22617373697374616e74222c227061727473223a5b7b2274797065223a2274657874222c22636f6e74656e74223a224661722e227d5d7d5d0a1667656e5f61692e6f75747075742e6d657373616765734a1f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441006a4e251cca87183900a0b3e91bca87182a046368617422001208838acb80211a33a70a10886d1c994a60f5d6d7e3b35d83b2da410a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e'),
	('2026-01-05 09:00:15+00', '2026-01-05 09:00:16+00', '2026-12-27 10:47:27.080831+00', -9217734020801951501, NULL, 'default', 'c77cba022c5199d51e3c424e34b0edf1', '83d1febeb12c00df', NULL, 'end', NULL, '\x28b52ffd0000450500d4090aaf01127612727a004a1812040a026f6b0a10636f6e766572736174696f6e5f656e644a1f120c0a0a6f6c642d6c6f676765640a0f696441004060a31fca8718390076c5671fca87182a03656e642200120883d1febeb12c00df0a10c77cba022c5199d51e3c424e34b0edf10a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f76657273696f6e0200a14e2256391414'),
	('2026-01-05 09:00:10.001+00', '2026-01-05 09:00:10.002+00', '2026-12-27 10:47:27.644397+00', NULL, NULL, 'default', 'e22b79b88a471a59bbf3143e0e2261cb', '04f5750aaa7affa0', '377ef54cdf9189ba', 'late', NULL, '\x28b52ffd40002a005d0800640f0aa70212ed0112e8017a004a27120e0a0c657865637574655f746f6f6c0a1567656e5f61692e6f7065726174696f6e2e6e616d654a3412160a147b227175657279223a225a616e7a69626172227d0a1a746f6f6c2e63616c6c2e617267756d656e74734a2b12100a0e466f756e64200a17726573756c744a1a12060a046c6174650a106e616d65418008de3d1eca87183940c6ce3d1eca87182a046c6174652208377ef54cdf9189ba120804f5750aaa7affa00a10e22b79b88a471a59bbf3143e0e2261cb0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f76657273696f6e0600ac4e22328ac7d46dc990f155118768a6cc'),
	('2026-01-05 09:00:25+00', '2026-01-05 09:00:26+00', '2026-12-27 10:47:28.000622+00', 9135865204962413918, NULL, 'default', 'a582409814cd34de32791e96dfb84373', '8be41800a6cbdf54', NULL, 'end', NULL, '\x28b52ffd00002d0600b40b0ad2011298011293017a004a1812040a026f6b0a10636f6e766572736174696f6e5f656e644a21120e0a0c6f6c642d756e6a75646765640a0f69644a1d120218020a177475726e5f636f756e744100246cf721ca871839005ad1bb21ca87182a03656e64220012088be41800a6cbdf540a10a582409814cd34de32791e96dfb843730a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e02040a3a511e0505'),
	('2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', '2026-12-27 10:47:28.000622+00', 9135865204962413918, -3315280686177821829, 'default', 'c910754c5ea9e352de6c6e13c9f08a9a', 'fa3961daa2f3e240', NULL, 'turn', NULL, '\x28b52ffd400011001d0800940f0a8e0212d40112cf017a004a21120e0a0c6f6c642d756e6a75646765640a0f636f6e766572736174696f6e5f69644a2812190a175175657374696f6e2031206f6e205a616e7a696261723f0a0b696e7075742e76616c75654a2712170a15416e737765722e0a0c6f75741f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441004e5a791eca8718390084bf3d1eca87182a047475726e22001208fa3961daa2f3e2400a10c910754c5ea9e352de6c6e13c9f08a9a0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e0210056c2b72c966'),
	('2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:28.000622+00', 1825051060670339117, -3315280686177821829, 'default', 'cfca1b6a7f5114ebf53ec47ef71478ab', '54429019ff7ac865', NULL, 'turn', NULL, '\x28b52ffd40000d00fd0700540f0a8a0212d00112cb017a004a1d120a0a086f6c642d6f70656e0a0f636f6e766572736174696f6e5f69644a2812190a175175657374696f6e2032206f6e205a616e7a696261723f0a0b696e7075742e76616c75654a2712170a15416e737765722e0a0c6f75741f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441003266cd20ca8718390068cb9120ca87182a047475726e2200120854429019ff7ac8650a10cfca1b6a7f5114ebf53ec47ef71478ab0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e0210056c2b70c966'),
	('2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', '2026-12-27 10:47:28.000622+00', 1825051060670339117, -3315280686177821829, 'default', 'd9aaeabebaa6c7ef63f2386df6e7a9d7', '93f5060b0f471d2b', NULL, 'turn', NULL, '\x28b52ffd40000d00fd0700540f0a8a0212d00112cb017a004a1d120a0a086f6c642d6f70656e0a0f636f6e766572736174696f6e5f69644a2812190a175175657374696f6e2031206f6e205a616e7a696261723f0a0b696e7075742e76616c75654a2712170a15416e737765722e0a0c6f75741f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441004e5a791eca8718390084bf3d1eca87182a047475726e2200120893f5060b0f471d2b0a10d9aaeabebaa6c7ef63f2386df6e7a9d70a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e0210056c2b70c966'),
	('2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:28.000622+00', 9135865204962413918, -3315280686177821829, 'default', 'de88820395980fa0e34d7b5fd9d5dfd2', '41f6c1deb4bdb6e7', NULL, 'turn', NULL, '\x28b52ffd400011001d0800940f0a8e0212d40112cf017a004a21120e0a0c6f6c642d756e6a75646765640a0f636f6e766572736174696f6e5f69644a2812190a175175657374696f6e2032206f6e205a616e7a696261723f0a0b696e7075742e76616c75654a2712170a15416e737765722e0a0c6f75741f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441003266cd20ca8718390068cb9120ca87182a047475726e2200120841f6c1deb4bdb6e70a10de88820395980fa0e34d7b5fd9d5dfd20a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e0210056c2b72c966'),
	('2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', '2026-12-27 10:47:28.238927+00', -46536380842423429, -3315280686177821829, 'default', '00f18868ed3aacd03d5e9ed6131991fd', 'f4862aeb5277208c', NULL, 'turn', NULL, '\x28b52ffd40003300dd0800e4100ab00212f60112f1017a004a2212090a07636f6e746578740a15636f6e766572736174696f6e5f62617463685f69644a1f120c0a0a6f6c642d7175657565640a0f69644a2812190a175175657374696f6e2032206f6e205a616e7a696261723f0a0b696e7075742e76616c75654a2712170a15416e737765722e0a0c6f75741f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441003266cd20ca8718390068cb9120ca87182a047475726e22001208f4862aeb5277208c0a1000f18868ed3aacd03d5e9ed6131991fd0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e0310056c2bb86408d47106'),
	('2026-01-05 09:00:25+00', '2026-01-05 09:00:26+00', '2026-12-27 10:47:28.238927+00', -46536380842423429, NULL, 'default', '98fb0fcc983d08f5f73317baa1ff2a4a', '9f3923db63f3eced', NULL, 'end', NULL, '\x28b52ffd40001c009d0700040e0a990212df0112da017a004a2212090a07636f6e746578740a15636f6e766572736174696f6e5f62617463685f69644a1812040a026f6b0a10656e644a23120e0a0c736565205a616e7a696261720a11676f616c4a1f120c0a0a6f6c642d7175657565640a0f69644a1d120218020a177475726e5f636f756e744100246cf721ca871839005ad1bb21ca87182a03656e64220012089f3923db63f3eced0a1098fb0fcc983d08f5f73317baa1ff2a4a0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f76657273696f6e05002920a2ce0331ea688f3a5a8a434101'),
	('2026-01-05 09:00:10.01+00', '2026-01-05 09:00:10.011+00', '2026-12-27 10:47:28.238927+00', NULL, NULL, 'default', 'ee63fe18b438d03965b4e1e4cb559ddc', '248fb4611d70cda8', 'b3df8d36d85ed618', 'retrieve', NULL, NULL),
	('2026-01-05 09:00:10.001+00', '2026-01-05 09:00:10.002+00', '2026-12-27 10:47:28.238927+00', NULL, NULL, 'default', 'ee63fe18b438d03965b4e1e4cb559ddc', '62d9eee42edcd085', 'b3df8d36d85ed618', 'search', NULL, NULL),
	('2026-01-05 09:00:10.02+00', '2026-01-05 09:00:10.021+00', '2026-12-27 10:47:28.238927+00', NULL, NULL, 'default', 'ee63fe18b438d03965b4e1e4cb559ddc', '7a16080147761955', 'b3df8d36d85ed618', 'chat', NULL, NULL),
	('2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', '2026-12-27 10:47:28.238927+00', -46536380842423429, -3315280686177821829, 'default', 'ee63fe18b438d03965b4e1e4cb559ddc', 'b3df8d36d85ed618', NULL, 'turn', NULL, '\x28b52ffd605d05151c00f237bc46e0560d01403832c5b9cc9f02eb9fe1119015e304e1236098038b01aa8a1632a592f89974839cb4fed37ef99960e455b77d164f83c548a07b425a1c198a728c80d11c834050ca3a34310fa4928c0cfb4bae3cd1319a1285c3aae5a4f252daa5ff53310be78ecef82ebf99a65127955733e9f4f9ad673683583e8b5655c16b1f3fccefbfa4f52f015590d689bb69e5fd0dda40157c98536803699d58d2ece3d3af4782a15d5a2796d9e24b270bf6f806dd9e198c7f676cf354ae292af485a72383a9e33beff59c36f128f6975ce900af46bbeff27b1f66ea9e59cf0c4215843610033d862af85d1086423c2a78b1f50eda40fb3743157cae5a28c433a2493c16da48b672e4ad2c792c356e00e91238110d055f7a701a2a42694071e0c5cd69a808a5c1a5a2c70ad3c7b4ca28215e4c1f9665dd22e7b19f16bf65d0eff27bbd4bad4c3df356da46e74fa4deddf892be7d1f3ae97775a673704ee07cc8318193e3d2021e036d2423e57824a2477222438891c8c4499156e9c1203e38dc9c868a501990945eac1ee63472b5e2987e49eb7f0374e921d03097efdb99b6de9a32ea3ba98de6da01a6631e04ed62fab0ecb21e39ce65e46ac5713a8bbeeb40cfa0f5d69451df812a18643fb78042065ae651d01ee634d23ab1dbef6a9ccea2ef3235572b663dcef281fea5615e036d2423357924284f0547d33aaffd587c3963f6ef8096102700689677ea87398d2f67ccfe7d696c6bd7e5dbd22e8fa62bf4a88dd8d0f9c14409d1df08c1407492229dc4f469c80a22166624d9517a23486dc62b0f4e4345a80c3c628c6e4e4345a8a01d11a3d536a3fd9b5bba27d601fd54cbc9b6cb02f161150287e7b58157a3c9d955ccd2a5ee5700e7fad2d1be8b4b57a69e790db4cf9cc722ce1d9d027a438ad6d48414ad13dfcf24669ae639d01cfbe6f861330855903ad741a1026d7a51dbe680de3e7f6e1161e36af7cbabd138af2e026dbd3565d477522fe96f613ae62dd0b6c97a49ec2d16ad13fbb51fa3559a1a033da655b6b4cb83da48a672e4a92c79006a74330008502e4a700dc630250615cd50b206101d00a695e1b7bc1366287045a22af4f1cd00a092cbb04db2750b1b5f1445060ea12d28c5e8602e3240be891902b87c40c5de81984d0d891e105582ac0cfbbd328355eac89f716102ca74c3195de5fca510c116e162c62cc293a5ef690e4e76340993311753e744c2d34cc1c5a5e400eb9bf7e8ad1308c0a84314ee5051'),
	('2026-01-05 09:00:00+00', '2026-01-05 09:00:01+00', '2026-12-27 10:47:28.245809+00', 410106612784908248, -3315280686177821829, 'default', '020b43620d56cfba0d78c6ff082fd227', '61906fef3db55723', NULL, 'chat', NULL, '\x28b52ffd4000ce00cd0b0082195a3f406f9a00c3c475185e426b8f576194d290761f9cd2414223e52fabcc24d99ab2ff266f6d74ea6e9616ea67e9ef54d7b0b8f87481703c8ef7553dbaa1a9bb0c72c24a5d8bfc418d7aed580a51486501b8cbfad532f20735ea95c03e9d1896558d15e0146c857d36828b091b31566c3854b4e8c0619261404681755092e2028c59a237dcc3df9a679170414959f002c589c7c2052585c103920f8f480523ea35d3d849c3362793464e55a9910d221c3464dc22f82cc14edbb46d1d89eb4bbf328b36434c5df3ed215862bf5a32c421548cfd58e20a32c431f6a3e29c2ffb2bacb5dfba1b81f1ab652427fca68ecd083625ddf2d86fcdb36c00d70053ddea5afd8a3ec3248c6053d22d8f9db669630cb44d2047b6870f093fa86bbebd84257ee92fe763887fe3cf123b26e2b99391b83e6d8c21a65e3396d8e3a4dcc98c2c89b33015a4e484df95ba26e7ebd8ca4f248c2095679e8100a9e234b0071c04ccc3a990701513aec26203041007a58e7b4040c93fc3c62605'),
	('2026-01-05 09:00:15+00', '2026-01-05 09:00:16+00', '2026-12-27 10:47:28.245809+00', 410106612784908248, NULL, 'default', 'cad7d8eec09c35f97ec3cd515901cf24', '5e49882a33f64443', NULL, 'end', NULL, '\x28b52ffd00007d0500440a0ab601127d12797a004a1812040a026f6b0a10636f6e766572736174696f6e5f656e644a2612130a116f6c642d7175657565642d6c696e6b65640a0f696441004060a31fca8718390076c5671fca87182a03656e64220012085e49882a33f644430a10cad7d8eec09c35f97ec3cd515901cf240a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f76657273696f6e0200a14e22323b1414'),
	('2026-01-05 09:00:02+00', '2026-01-05 09:00:03+00', '2026-12-27 10:47:28.245809+00', 410106612784908248, -3315280686177821829, 'default', 'f1546d9828cdbc939107a28d3110d065', 'e490d2a89107318a', NULL, 'chat', NULL, '\x28b52ffd40006701d50c0022da5b3e40531a00cfbbe08e21ab27bdbd8c441c100dde73d026b53d614afe3fe47f99d07f832b75421eca8931aeb5f71f0153224be6cfc3ad41fd4863db87271b6472c24a9d93fc821cf5cab110a409c0067895f5aca5e417e4a8d702fb746ada56294be02dd809fbaccfe8984eb4a08ca48821c3818a8c838d8e353151465ed0405132e03dfcadb9a007950e89c7871a121e0a950e89c70a12371e0b0625ea75a36cc569222193c60d562d0d192c1b2e60de22f86d2a907e62b0ac85575d3c6b29c909bfa96bf35b73412be031b854cf74ad9e49bf69124ab02de999045b7555c75304a6bccaa955a7569cf33b0ec5f5a5675b8636472c8229f6ac25473c5931f6c5146390238eb12f2bcef9b2bfc25a3beaaa8e2bd0060137b23d7c48f8415df3ed1d98e297fe725e1cf18bf833c5ae8d78e66028ae4f5be388a9d78d29f63829733093123be9bc098b0b062d39e177a5cec979712ce621124610cc37df428060711ad803afc1e5d9402e1e04e341251b0e0003d307f215d8404a8b80de0450b4201351ba780a9be27c40bc8912cfca88c39bf01f84536029'),
	('2026-01-05 09:00:20.001+00', '2026-01-05 09:00:20.002+00', '2026-12-27 10:47:28.247365+00', NULL, NULL, 'shop', 'aea74bd86ef1e8c21e75a3e53e9eb9fc', 'b4d9f740309a946e', 'd305c47718a04998', 'late', NULL, '\x28b52ffd40002a005d0800640f0aa70212ed0112e8017a004a27120e0a0c657865637574655f746f6f6c0a1567656e5f61692e6f7065726174696f6e2e6e616d654a3412160a147b227175657279223a225a616e7a69626172227d0a1a746f6f6c2e63616c6c2e617267756d656e74734a2b12100a0e466f756e64200a17726573756c744a1a12060a046c6174650a106e616d654180ece99120ca87183940aada9120ca87182a046c6174652208d305c47718a049981208b4d9f740309a946e0a10aea74bd86ef1e8c21e75a3e53e9eb9fc0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f76657273696f6e0600ac4e22328ac7d46dc990f155118768a6cc'),
	('2026-01-05 09:00:15+00', '2026-01-05 09:00:16+00', '2026-12-27 10:47:28.252552+00', 7340911345164563868, NULL, 'default', '6fef395eeac29c004946ae6d56db850e', '918b75c52251434a', NULL, 'end', NULL, '\x28b52ffd00007d0500440a0ab601127d12797a004a1812040a026f6b0a10636f6e766572736174696f6e5f656e644a2612130a116f6c642d7175657565642d6c6f676765640a0f696441004060a31fca8718390076c5671fca87182a03656e6422001208918b75c52251434a0a106fef395eeac29c004946ae6d56db850e0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f76657273696f6e0200a14e22323b1414'),
	('2026-01-05 09:00:00+00', '2026-01-05 09:00:01+00', '2026-12-27 10:47:28.252552+00', 7340911345164563868, -3315280686177821829, 'default', 'ac8a807bc29c0942b0d7a6af7753013c', 'e7c163fd7c05b00d', NULL, 'chat', NULL, '\x28b52ffd40004300190a000ac0021286021281027a004a2612130a116f6c642d7175657565642d6c6f676765640a0f636f6e766572736174696f6e5f69644a1f12060a04636861740a1567656e5f61692e6f7065726174696f6e2e6e616d654a5d12430a415b7b22726f6c65223a22617373697374616e74222c227061727473223a5b7b2274797065223a2274657874222c22636f6e74656e74223a224661722e227d5d7d5d0a1667656e5f61692e6f75747075742e6d657373616765734a1f12140a125b454d41494c5f73647a6c726f6b7870765d0a07757365722e696441006a4e251cca87183900a0b3e91bca87182a046368617422001208e7c163fd7c05b00d0a10ac8a807bc29c0942b0d7a6af7753013c0a000a350a1912090a07737570706f72740a0c736572766963652e6e616d650a1812050a03312e300a0f736572766963652e76657273696f6e');


INSERT INTO evaluator.steps VALUES
	('0c53e532938c', '{fine}');


INSERT INTO evaluator.trace_links VALUES
	(784299614720057459, 'default', '5984ffdc99c09272e4bba0ec563c1af1'),
	(-203586156995722017, 'default', '5984ffdc99c09272e4bba0ec563c1af1'),
	(1061185572606881144, 'default', '5984ffdc99c09272e4bba0ec563c1af1'),
	(1406097026378003990, 'default', '5984ffdc99c09272e4bba0ec563c1af1'),
	(7896075229945263223, 'default', '5984ffdc99c09272e4bba0ec563c1af1'),
	(-8498852768682236643, 'default', '5984ffdc99c09272e4bba0ec563c1af1'),
	(2563947789733772517, 'default', '5984ffdc99c09272e4bba0ec563c1af1'),
	(-7968925599082323790, 'default', '5984ffdc99c09272e4bba0ec563c1af1'),
	(784299614720057459, 'default', '9cdf5b4f2216f9f68cb31d75719c7fc1'),
	(-203586156995722017, 'default', '9cdf5b4f2216f9f68cb31d75719c7fc1'),
	(-8498852768682236643, 'default', '9cdf5b4f2216f9f68cb31d75719c7fc1'),
	(-8259792425775495354, 'default', '886d1c994a60f5d6d7e3b35d83b2da41'),
	(-4102575878612345084, 'default', '886d1c994a60f5d6d7e3b35d83b2da41'),
	(-4668149999223487355, 'default', '886d1c994a60f5d6d7e3b35d83b2da41');


INSERT INTO evaluator.turn_tallies VALUES
	('2026-01-05 09:00:00+00', 4, 2, 0, true, 'default', 'support', '1.0', 4.000000, 74, NULL),
	('2026-01-05 09:00:00+00', 2, 1, 0, false, 'shop', 'support', '1.0', 2.000000, 0, NULL),
	('2026-01-05 09:00:00+00', 7, 4, 0, false, 'default', 'support', '1.0', 9.000000, 37, NULL),
	('2026-01-05 09:00:00+00', 1, 1, 0, false, 'default', 'support', '1.0', 1.000000, 0, NULL),
	('2026-01-05 09:00:00+00', -1, -1, 0, false, 'default', 'support', '1.0', -1.000000, -37, NULL),
	('2026-01-05 09:00:00+00', 1, 1, 0, false, 'default', 'support', '1.0', 1.000000, 37, NULL),
	('2026-01-05 09:00:00+00', -2, -1, 0, false, 'default', 'support', '1.0', -2.000000, 0, NULL),
	('2026-01-05 09:00:00+00', 4, 2, 0, false, 'default', 'support', '1.0', 4.000000, 0, NULL);


INSERT INTO evaluator.turns VALUES
	('28f08730-4520-8aa3-9386-e434fa6e1d9a', 1, 1, '2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', 1767603610000000000, '2026-12-27 10:47:27.046278+00', 2393701828742307731, 30, 7, NULL, NULL, false, false, 'default', 'e22b79b88a471a59bbf3143e0e2261cb', '377ef54cdf9189ba', 'old-full', 'context', 'context', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', 'reach Zanzibar', 'Question 1 on Zanzibar?', 'Answer 1 on Zanzibar.', NULL, 'You advise on Zanzibar.', '[{"name": "search", "result": "Found Zanzibar", "arguments": {"query": "Zanzibar"}}]', '[{"name": "search", "schema": {"type": "object"}, "description": "Searches Zanzibar"}]', '{"A passage on Zanzibar"}', '{"plan": "Zanzibar"}', NULL, '{"topic": "Zanzibar", "user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-full", "conversation_goal": "reach Zanzibar", "conversation_batch_id": "context"}'),
	('22030fc9-f30a-8363-998e-1bcc1cd58d4a', 1, 1, '2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', 1767603610000000000, '2026-12-27 10:47:25.8759+00', 2812391464099094101, 30, 7, NULL, '2026-12-27 10:47:26.314326+00', true, true, 'default', 'd296d589abfd1431416a90e555509dc5', '9c78c451bcdd5bcb', 'old-expired', 'context', 'context', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{expired}', NULL, '', '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	('96b06083-d34a-88aa-b45c-a631b341dc8d', 1, 2, '2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', 1767603620000000000, '2026-12-27 10:47:25.8759+00', 5664284381054147625, NULL, NULL, NULL, '2026-12-27 10:47:26.314326+00', true, true, 'default', 'c560d05525d77a11df937fd4a556b398', 'c9954decdcdac4f9', 'old-expired', 'context', 'context', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{expired}', NULL, '', '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	('f14983e1-7345-83da-afb3-b7eefbe904df', 1, 1, '2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', 1767603610000000000, '2026-12-27 10:47:26.47551+00', -7055127545959059880, 30, 7, NULL, '2026-12-27 10:47:26.895668+00', false, true, 'default', 'a5e742ea0261f0da9adf9095e714b941', '4abd313ec821dbc2', 'old-frozen', 'context', 'context', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', 'reach Zanzibar', 'Question 1 on Zanzibar?', 'Answer 1 on Zanzibar.', NULL, 'You advise on Zanzibar.', '[{"name": "search", "result": "Found Zanzibar", "arguments": {"query": "Zanzibar"}}]', '[{"name": "search", "schema": {"type": "object"}, "description": "Searches Zanzibar"}]', '{"A passage on Zanzibar"}', '{"plan": "Zanzibar"}', NULL, '{"topic": "Zanzibar", "user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-frozen", "conversation_goal": "reach Zanzibar", "conversation_batch_id": "context"}'),
	('72899576-b05f-8d37-9ee2-ec78ae7e9f7e', 1, 2, '2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', 1767603620000000000, '2026-12-27 10:47:26.47551+00', 490598397933325729, NULL, NULL, NULL, '2026-12-27 10:47:26.895668+00', false, true, 'default', 'f8ea7763d4ff6535c6a3ef25b488e062', 'c59eb1c4ccde1575', 'old-frozen', 'context', 'context', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Question 2 on Zanzibar?', 'Answer 2 on Zanzibar.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-frozen", "conversation_batch_id": "context"}'),
	('3a203942-2eb5-8811-89df-1335e4e98dfe', 1, 2, '2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', 1767603620000000000, '2026-12-27 10:47:27.046278+00', -765828259466039009, NULL, NULL, NULL, NULL, false, true, 'default', 'aea74bd86ef1e8c21e75a3e53e9eb9fc', 'd305c47718a04998', 'old-full', 'context', 'context', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Question 2 on Zanzibar?', 'Answer 2 on Zanzibar.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-full", "conversation_batch_id": "context"}'),
	('0a3fab2b-9735-899f-ac92-5863c6c022a0', 1, 2, '2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', 1767603620000000000, '2026-12-27 10:47:27.057617+00', 1783901091590473374, NULL, NULL, NULL, NULL, false, true, 'shop', 'aea74bd86ef1e8c21e75a3e53e9eb9fc', 'd305c47718a04998', 'old-full', '', 'd7d7e3dd9f7c0b28', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Question 2 on Zanzibar?', 'Answer 2 on Zanzibar.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-full"}'),
	('bd45fbe3-1590-87ad-a559-654460dd0d81', 1, 1, '2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', 1767603610000000000, '2026-12-27 10:47:27.057617+00', 7389204718583112884, NULL, NULL, NULL, NULL, false, true, 'shop', 'e22b79b88a471a59bbf3143e0e2261cb', '377ef54cdf9189ba', 'old-full', '', 'd7d7e3dd9f7c0b28', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Question 1 on Zanzibar?', 'Answer 1 on Zanzibar.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-full"}'),
	('a1c54107-521c-8f77-b6ab-c2e490284cf0', 1, 1, '2026-01-05 09:00:00+00', '2026-01-05 09:00:03+00', 1767603600000000000, '2026-12-27 10:47:27.064682+00', -3577308886283266900, NULL, NULL, NULL, NULL, false, true, 'default', '5984ffdc99c09272e4bba0ec563c1af1', '334f3737d766c29f', 'old-linked', '', '4a30a39122274c49', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Weather in Zanzibar?', 'Hot.', NULL, NULL, '[{"id": "call_1", "name": "weather", "result": 31, "arguments": {}}]', NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-linked", "gen_ai.operation.name": "chat"}'),
	('b83a3201-fb2a-89af-a9f3-746c12f8480f', 1, NULL, '2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', 1767603610000000000, '2026-12-27 10:47:27.072305+00', -1810106157272425250, NULL, NULL, NULL, NULL, false, true, 'default', '3f294bcadec5ab2debdd599b23960412', '31f18717cbe86ade', NULL, '', NULL, 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Question 1 on Zanzibar?', 'Answer 1 on Zanzibar.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": ""}'),
	('16485026-c5ed-8000-8cd1-7ce3e3f8aa2b', 1, 1, '2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', 1767603610000000000, '2026-12-27 10:47:27.076288+00', -1770365612343805705, NULL, NULL, NULL, NULL, false, true, 'default', '5f69d0930747648b122d4e1dfb7fd91f', '28bc17bd7cb1a4a8', 'old-aborted', '', '228a20344dd2f96f', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Question 1 on Zanzibar?', 'Answer 1 on Zanzibar.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-aborted"}'),
	('b0b96086-1063-84f7-a857-46e0af82825b', 1, 1, '2026-01-05 09:00:00+00', '2026-01-05 09:00:01+00', 1767603600000000000, '2026-12-27 10:47:27.080831+00', -3779909726865370591, NULL, NULL, NULL, NULL, false, true, 'default', '886d1c994a60f5d6d7e3b35d83b2da41', '838acb80211a33a7', 'old-logged', '', '8ed187b862e585d2', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Where is Zanzibar?', 'Far.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-logged", "gen_ai.operation.name": "chat"}'),
	('28f08730-4520-8aa3-9386-e434fa6e1d9a', 2, 1, '2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', 1767603610000000000, '2026-12-27 10:47:27.644397+00', 3992034503819142497, 30, 7, NULL, NULL, false, true, 'default', 'e22b79b88a471a59bbf3143e0e2261cb', '377ef54cdf9189ba', 'old-full', 'context', 'context', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', 'reach Zanzibar', 'Question 1 on Zanzibar?', 'Answer 1 on Zanzibar.', NULL, 'You advise on Zanzibar.', '[{"name": "late", "result": "Found Zanzibar", "arguments": {"query": "Zanzibar"}}, {"name": "search", "result": "Found Zanzibar", "arguments": {"query": "Zanzibar"}}]', '[{"name": "search", "schema": {"type": "object"}, "description": "Searches Zanzibar"}]', '{"A passage on Zanzibar"}', '{"plan": "Zanzibar"}', NULL, '{"topic": "Zanzibar", "user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-full", "conversation_goal": "reach Zanzibar", "conversation_batch_id": "context"}'),
	('4ffdfb28-6d00-8238-808b-ce25bd7280cf', 1, 1, '2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', 1767603610000000000, '2026-12-27 10:47:28.000622+00', 5408912479320971304, NULL, NULL, NULL, NULL, false, true, 'default', 'c910754c5ea9e352de6c6e13c9f08a9a', 'fa3961daa2f3e240', 'old-unjudged', '', '4391006057e3015b', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Question 1 on Zanzibar?', 'Answer 1 on Zanzibar.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-unjudged"}'),
	('8f1a2063-87c5-8846-8c92-fc9bea6cd5e3', 1, 2, '2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', 1767603620000000000, '2026-12-27 10:47:28.000622+00', -1648834984367341139, NULL, NULL, NULL, NULL, false, true, 'default', 'cfca1b6a7f5114ebf53ec47ef71478ab', '54429019ff7ac865', 'old-open', '', '44c14e08ff29b44e', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Question 2 on Zanzibar?', 'Answer 2 on Zanzibar.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-open"}'),
	('f5ee24e4-ffce-894f-97ff-3ac0a0b2ed89', 1, 1, '2026-01-05 09:00:10+00', '2026-01-05 09:00:11+00', 1767603610000000000, '2026-12-27 10:47:28.000622+00', -1453798575118109650, NULL, NULL, NULL, NULL, false, true, 'default', 'd9aaeabebaa6c7ef63f2386df6e7a9d7', '93f5060b0f471d2b', 'old-open', '', '44c14e08ff29b44e', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Question 1 on Zanzibar?', 'Answer 1 on Zanzibar.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-open"}'),
	('4e66ae10-330d-8ae4-a47e-c36574ddb4c6', 1, 2, '2026-01-05 09:00:20+00', '2026-01-05 09:00:21+00', 1767603620000000000, '2026-12-27 10:47:28.000622+00', 8447993192875059584, NULL, NULL, NULL, NULL, false, true, 'default', 'de88820395980fa0e34d7b5fd9d5dfd2', '41f6c1deb4bdb6e7', 'old-unjudged', '', '4391006057e3015b', 'support', '1.0', '[EMAIL_sdzlrokxpv]', '{}', NULL, 'Question 2 on Zanzibar?', 'Answer 2 on Zanzibar.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"user.id": "[EMAIL_sdzlrokxpv]", "conversation_id": "old-unjudged"}');


INSERT INTO evaluator_jobs.river_job VALUES
	(3, 'completed', 1, 25, '2026-12-27 10:47:25.990911+00', '2026-12-27 10:47:25.966982+00', '2026-12-27 10:47:25.998468+00', '2026-12-27 10:47:25.966982+00', 1, '{"run": 0, "scope": "conversation", "metric": "g_eval", "project": "default", "subject": {"id": "cf6bc3f4-5b0e-84ea-9826-f2329d3ee800", "revision": 1}, "version": "250a7571d177", "probability": 1, "requested_at": "2026-12-27T10:47:25.944782Z", "conversation_id": "old-expired"}', '{vm_2026_12_27T10_47_25_861938}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(1, 'completed', 1, 25, '2026-12-27 10:47:25.969797+00', '2026-12-27 10:47:25.966982+00', '2026-12-27 10:47:26.007279+00', '2026-12-27 10:47:25.966982+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "96b06083-d34a-88aa-b45c-a631b341dc8d", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:25.944782Z", "conversation_id": "old-expired"}', '{vm_2026_12_27T10_47_25_861938}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(2, 'completed', 1, 25, '2026-12-27 10:47:25.969797+00', '2026-12-27 10:47:25.966982+00', '2026-12-27 10:47:25.988257+00', '2026-12-27 10:47:25.966982+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "22030fc9-f30a-8363-998e-1bcc1cd58d4a", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:25.944782Z", "conversation_id": "old-expired"}', '{vm_2026_12_27T10_47_25_861938}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(5, 'completed', 1, 25, '2026-12-27 10:47:26.563848+00', '2026-12-27 10:47:26.557715+00', '2026-12-27 10:47:26.58884+00', '2026-12-27 10:47:26.557715+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "72899576-b05f-8d37-9ee2-ec78ae7e9f7e", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:26.532507Z", "conversation_id": "old-frozen"}', '{vm_2026_12_27T10_47_26_452919}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(4, 'completed', 1, 25, '2026-12-27 10:47:26.563848+00', '2026-12-27 10:47:26.557715+00', '2026-12-27 10:47:26.588862+00', '2026-12-27 10:47:26.557715+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "f14983e1-7345-83da-afb3-b7eefbe904df", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:26.532507Z", "conversation_id": "old-frozen"}', '{vm_2026_12_27T10_47_26_452919}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(6, 'completed', 1, 25, '2026-12-27 10:47:26.589139+00', '2026-12-27 10:47:26.557715+00', '2026-12-27 10:47:26.601195+00', '2026-12-27 10:47:26.557715+00', 1, '{"run": 0, "scope": "conversation", "metric": "g_eval", "project": "default", "subject": {"id": "89578b45-73b4-8746-88d5-d7a7b1cd0759", "revision": 1}, "version": "250a7571d177", "probability": 1, "requested_at": "2026-12-27T10:47:26.532507Z", "conversation_id": "old-frozen"}', '{vm_2026_12_27T10_47_26_452919}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(9, 'completed', 1, 25, '2026-12-27 10:47:27.244523+00', '2026-12-27 10:47:27.204614+00', '2026-12-27 10:47:27.25261+00', '2026-12-27 10:47:27.204614+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "shop", "subject": {"id": "0a3fab2b-9735-899f-ac92-5863c6c022a0", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:27.128478Z", "conversation_id": "old-full"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(7, 'completed', 1, 25, '2026-12-27 10:47:27.216693+00', '2026-12-27 10:47:27.204614+00', '2026-12-27 10:47:27.260571+00', '2026-12-27 10:47:27.204614+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "3a203942-2eb5-8811-89df-1335e4e98dfe", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:27.128478Z", "conversation_id": "old-full"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(12, 'completed', 1, 25, '2026-12-27 10:47:27.285769+00', '2026-12-27 10:47:27.204614+00', '2026-12-27 10:47:27.306635+00', '2026-12-27 10:47:27.204614+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "b83a3201-fb2a-89af-a9f3-746c12f8480f", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:27.128478Z"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(15, 'completed', 1, 25, '2026-12-27 10:47:27.327142+00', '2026-12-27 10:47:27.204614+00', '2026-12-27 10:47:27.346556+00', '2026-12-27 10:47:27.204614+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "16485026-c5ed-8000-8cd1-7ce3e3f8aa2b", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:27.128478Z", "conversation_id": "old-aborted"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(16, 'completed', 1, 25, '2026-12-27 10:47:27.327142+00', '2026-12-27 10:47:27.204614+00', '2026-12-27 10:47:27.346774+00', '2026-12-27 10:47:27.204614+00', 1, '{"run": 0, "scope": "conversation", "metric": "g_eval", "project": "default", "subject": {"id": "0ac07f10-1e92-899b-8404-6878e27e875c", "revision": 1}, "version": "250a7571d177", "probability": 1, "requested_at": "2026-12-27T10:47:27.128478Z", "conversation_id": "old-full"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(8, 'completed', 1, 25, '2026-12-27 10:47:27.216693+00', '2026-12-27 10:47:27.204614+00', '2026-12-27 10:47:27.244252+00', '2026-12-27 10:47:27.204614+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "28f08730-4520-8aa3-9386-e434fa6e1d9a", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:27.128478Z", "conversation_id": "old-full"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(11, 'completed', 1, 25, '2026-12-27 10:47:27.265223+00', '2026-12-27 10:47:27.204614+00', '2026-12-27 10:47:27.274532+00', '2026-12-27 10:47:27.204614+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "a1c54107-521c-8f77-b6ab-c2e490284cf0", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:27.128478Z", "conversation_id": "old-linked"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(18, 'completed', 1, 25, '2026-12-27 10:47:27.346899+00', '2026-12-27 10:47:27.204614+00', '2026-12-27 10:47:27.364026+00', '2026-12-27 10:47:27.204614+00', 1, '{"run": 0, "scope": "conversation", "metric": "g_eval", "project": "default", "subject": {"id": "3c68b0e6-8a36-827f-a16d-bf6c6d2b3290", "revision": 1}, "version": "250a7571d177", "probability": 1, "requested_at": "2026-12-27T10:47:27.128478Z", "conversation_id": "old-linked"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(17, 'completed', 1, 25, '2026-12-27 10:47:27.346899+00', '2026-12-27 10:47:27.204614+00', '2026-12-27 10:47:27.364519+00', '2026-12-27 10:47:27.204614+00', 1, '{"run": 0, "scope": "conversation", "metric": "g_eval", "project": "shop", "subject": {"id": "a93de30d-2221-8e24-a6e2-fb966300bb9b", "revision": 1}, "version": "250a7571d177", "probability": 1, "requested_at": "2026-12-27T10:47:27.128478Z", "conversation_id": "old-full"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(10, 'completed', 1, 25, '2026-12-27 10:47:27.265223+00', '2026-12-27 10:47:27.204614+00', '2026-12-27 10:47:27.279792+00', '2026-12-27 10:47:27.204614+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "shop", "subject": {"id": "bd45fbe3-1590-87ad-a559-654460dd0d81", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:27.128478Z", "conversation_id": "old-full"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(20, 'completed', 1, 25, '2026-12-27 10:47:27.368075+00', '2026-12-27 10:47:27.263366+00', '2026-12-27 10:47:27.389686+00', '2026-12-27 10:47:27.263366+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "b0b96086-1063-84f7-a857-46e0af82825b", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:27.169609Z", "conversation_id": "old-logged"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(21, 'completed', 1, 25, '2026-12-27 10:47:27.39044+00', '2026-12-27 10:47:27.263366+00', '2026-12-27 10:47:27.406283+00', '2026-12-27 10:47:27.263366+00', 1, '{"run": 0, "scope": "conversation", "metric": "g_eval", "project": "default", "subject": {"id": "6a812c78-a534-84b1-8e30-747d9b2bf21d", "revision": 1}, "version": "250a7571d177", "probability": 1, "requested_at": "2026-12-27T10:47:27.169609Z", "conversation_id": "old-logged"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(22, 'completed', 1, 25, '2026-12-27 10:47:27.716901+00', '2026-12-27 10:47:27.715322+00', '2026-12-27 10:47:27.745496+00', '2026-12-27 10:47:27.715322+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "28f08730-4520-8aa3-9386-e434fa6e1d9a", "revision": 2}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:27.696828Z", "conversation_id": "old-full"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(23, 'completed', 1, 25, '2026-12-27 10:47:27.716901+00', '2026-12-27 10:47:27.715322+00', '2026-12-27 10:47:27.722935+00', '2026-12-27 10:47:27.715322+00', 1, '{"run": 0, "scope": "conversation", "metric": "g_eval", "project": "default", "subject": {"id": "0ac07f10-1e92-899b-8404-6878e27e875c", "revision": 2}, "version": "250a7571d177", "probability": 1, "requested_at": "2026-12-27T10:47:27.696828Z", "conversation_id": "old-full"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(26, 'available', 0, 25, NULL, '2026-12-27 10:47:28.108065+00', NULL, '2026-12-27 10:47:28.108065+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "f5ee24e4-ffce-894f-97ff-3ac0a0b2ed89", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:28.09305Z", "conversation_id": "old-open"}', NULL, NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(27, 'available', 0, 25, NULL, '2026-12-27 10:47:28.108065+00', NULL, '2026-12-27 10:47:28.108065+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "4e66ae10-330d-8ae4-a47e-c36574ddb4c6", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:28.09305Z", "conversation_id": "old-unjudged"}', NULL, NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(28, 'available', 0, 25, NULL, '2026-12-27 10:47:28.108065+00', NULL, '2026-12-27 10:47:28.108065+00', 1, '{"run": 0, "scope": "conversation", "metric": "g_eval", "project": "default", "subject": {"id": "57a79daa-4b58-8031-8a0c-bf5e5a497541", "revision": 1}, "version": "250a7571d177", "probability": 1, "requested_at": "2026-12-27T10:47:28.09305Z", "conversation_id": "old-unjudged"}', NULL, NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(24, 'running', 1, 25, '2026-12-27 10:47:28.110489+00', '2026-12-27 10:47:28.108065+00', NULL, '2026-12-27 10:47:28.108065+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "4ffdfb28-6d00-8238-808b-ce25bd7280cf", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:28.09305Z", "conversation_id": "old-unjudged"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL),
	(25, 'running', 1, 25, '2026-12-27 10:47:28.110489+00', '2026-12-27 10:47:28.108065+00', NULL, '2026-12-27 10:47:28.108065+00', 1, '{"run": 0, "scope": "turn", "metric": "answer_relevance", "project": "default", "subject": {"id": "8f1a2063-87c5-8846-8c92-fc9bea6cd5e3", "revision": 1}, "version": "1c8dc084c227", "probability": 1, "requested_at": "2026-12-27T10:47:28.09305Z", "conversation_id": "old-open"}', '{vm_2026_12_27T10_47_27_028248}', NULL, 'evaluation', '{}', 'judge_37a8eec1ce19687d', '{}', NULL, NULL);


INSERT INTO evaluator_jobs.river_leader VALUES
	('2026-12-27 10:47:25.8877+00', '2026-12-27 10:47:40.8877+00', 'vm_2026_12_27T10_47_25_861938', 'default');


INSERT INTO evaluator_jobs.river_migration VALUES
	('main', 1, '2026-12-27 10:47:25.738045+00'),
	('main', 2, '2026-12-27 10:47:25.743258+00'),
	('main', 3, '2026-12-27 10:47:25.752904+00'),
	('main', 4, '2026-12-27 10:47:25.754385+00'),
	('main', 5, '2026-12-27 10:47:25.758079+00'),
	('main', 6, '2026-12-27 10:47:25.765818+00'),
	('main', 7, '2026-12-27 10:47:25.767768+00'),
	('main', 8, '2026-12-27 10:47:25.772348+00');


INSERT INTO evaluator_jobs.river_queue VALUES
	('default', '2026-12-27 10:47:25.893221+00', '{}', NULL, '2026-12-27 10:47:27.061959+00'),
	('judge_37a8eec1ce19687d', '2026-12-27 10:47:25.891947+00', '{}', NULL, '2026-12-27 10:47:27.065191+00');


SELECT pg_catalog.setval('evaluator.logs_sequence_seq', 2, true);


SELECT pg_catalog.setval('evaluator.migrations_id_seq', 2, true);


SELECT pg_catalog.setval('evaluator_jobs.river_job_id_seq', 28, true);


SELECT pg_catalog.setval('evaluator_jobs.river_notification_id_seq', 1, false);


ALTER TABLE ONLY evaluator.batch_revisions
    ADD CONSTRAINT batch_revisions_pkey PRIMARY KEY (batch, revision);


ALTER TABLE ONLY evaluator.batches
    ADD CONSTRAINT batches_pkey PRIMARY KEY (id);


ALTER TABLE ONLY evaluator.erased_spans
    ADD CONSTRAINT erased_spans_pkey PRIMARY KEY (trace_id, span_id, project);


ALTER TABLE ONLY evaluator.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (key);


ALTER TABLE ONLY evaluator.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (minute, project, kind, subject);


ALTER TABLE ONLY evaluator.judge_days
    ADD CONSTRAINT judge_days_pkey PRIMARY KEY (judge, day);


ALTER TABLE ONLY evaluator.labels
    ADD CONSTRAINT labels_pkey PRIMARY KEY (id);


ALTER TABLE ONLY evaluator.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (trace_id, digest, project);


ALTER TABLE ONLY evaluator.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);


ALTER TABLE ONLY evaluator.redaction_key
    ADD CONSTRAINT redaction_key_pkey PRIMARY KEY (only_row);


ALTER TABLE ONLY evaluator.scores
    ADD CONSTRAINT scores_pkey PRIMARY KEY (id);


ALTER TABLE ONLY evaluator.spans
    ADD CONSTRAINT spans_pkey PRIMARY KEY (trace_id, span_id, project);


ALTER TABLE ONLY evaluator.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (key);


ALTER TABLE ONLY evaluator.trace_links
    ADD CONSTRAINT trace_links_pkey PRIMARY KEY (trace_id, key, project);


ALTER TABLE ONLY evaluator.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id, revision);


ALTER TABLE ONLY evaluator_jobs.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);


ALTER TABLE ONLY evaluator_jobs.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);


ALTER TABLE ONLY evaluator_jobs.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);


ALTER TABLE ONLY evaluator_jobs.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);


ALTER TABLE ONLY evaluator_jobs.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);


CREATE INDEX batches_by_due ON evaluator.batches USING btree (due_at) WHERE (due_at IS NOT NULL);


CREATE UNIQUE INDEX batches_by_part ON evaluator.batches USING btree (conversation_id, context_id, project, part);


CREATE INDEX batches_by_place ON evaluator.batches USING btree (conversation_id, context_id, project, first_ns);


CREATE INDEX batches_by_start ON evaluator.batches USING btree (started_at);


CREATE INDEX boundaries_by_age ON evaluator.boundaries USING btree (arrived_at);


CREATE INDEX boundaries_by_lane ON evaluator.boundaries USING btree (conversation_id, context_id, place_ns);


CREATE INDEX boundaries_by_trace ON evaluator.boundaries USING btree (trace_id) WHERE (trace_id IS NOT NULL);


CREATE INDEX boundaries_with_goal ON evaluator.boundaries USING btree (arrived_at) WHERE (goal <> ''::text);


CREATE INDEX labels_by_conversation ON evaluator.labels USING btree (conversation_id) WHERE (conversation_id IS NOT NULL);


CREATE INDEX labels_by_name ON evaluator.labels USING btree (project, name, created_at);


CREATE INDEX labels_by_trace ON evaluator.labels USING btree (trace_id) WHERE (trace_id IS NOT NULL);


CREATE INDEX logs_by_arrival ON evaluator.logs USING btree (received_at);


CREATE INDEX logs_by_owner ON evaluator.logs USING brin (conversation_key int8_bloom_ops (n_distinct_per_range='500'));


CREATE INDEX queue_by_conversation ON evaluator.queue USING btree (conversation_key) WHERE (conversation_key IS NOT NULL);


CREATE INDEX queue_by_due ON evaluator.queue USING btree (due_at);


CREATE INDEX queue_waiting ON evaluator.queue USING btree (trace_id) WHERE waiting;


CREATE INDEX score_tallies_by_hour ON evaluator.score_tallies USING btree (hour);


CREATE INDEX score_tallies_by_name ON evaluator.score_tallies USING btree (project, app, app_version, metric, direction, hour);


CREATE INDEX score_tallies_loose ON evaluator.score_tallies USING btree (hour) WHERE (NOT compacted);


CREATE INDEX scores_by_age ON evaluator.scores USING btree (created_at);


CREATE INDEX scores_by_conversation ON evaluator.scores USING btree (conversation_id) WHERE (conversation_id IS NOT NULL);


CREATE INDEX scores_by_failure ON evaluator.scores USING btree (created_at) WHERE (status = 'error'::text);


CREATE INDEX scores_by_shortfall ON evaluator.scores USING btree (evaluator.shortfall(score, threshold, direction), started_at, metric) WHERE ((status = 'ok'::text) AND (direction IS NOT NULL));


CREATE INDEX scores_by_start ON evaluator.scores USING btree (started_at);


CREATE INDEX scores_by_subject ON evaluator.scores USING btree (subject_id);


CREATE INDEX scores_in_error ON evaluator.scores USING btree (started_at) WHERE (status = 'error'::text);


CREATE INDEX spans_by_arrival ON evaluator.spans USING btree (received_at);


CREATE INDEX spans_by_owner ON evaluator.spans USING brin (conversation_key int8_bloom_ops (n_distinct_per_range='500'), user_key int8_bloom_ops (n_distinct_per_range='500'));


CREATE INDEX spans_by_reference ON evaluator.spans USING gin (refers_to) WITH (fastupdate=off) WHERE (refers_to IS NOT NULL);


CREATE INDEX trace_links_by_key ON evaluator.trace_links USING btree (key);


CREATE INDEX turn_tallies_by_hour ON evaluator.turn_tallies USING btree (hour);


CREATE INDEX turn_tallies_by_name ON evaluator.turn_tallies USING btree (project, app, app_version, hour);


CREATE INDEX turn_tallies_loose ON evaluator.turn_tallies USING btree (hour) WHERE (NOT compacted);


CREATE INDEX turns_by_age ON evaluator.turns USING btree (expired, arrived_at);


CREATE INDEX turns_by_batch ON evaluator.turns USING btree (conversation_id, batch_id) WHERE (conversation_id IS NOT NULL);


CREATE INDEX turns_by_start ON evaluator.turns USING btree (started_at);


CREATE INDEX turns_by_trace ON evaluator.turns USING btree (trace_id);


CREATE INDEX evaluations_by_subject ON evaluator_jobs.river_job USING btree ((((args -> 'subject'::text) ->> 'id'::text))) WHERE (kind = 'evaluation'::text);


CREATE INDEX river_job_args_index ON evaluator_jobs.river_job USING gin (args);


CREATE INDEX river_job_kind ON evaluator_jobs.river_job USING btree (kind);


CREATE INDEX river_job_metadata_index ON evaluator_jobs.river_job USING gin (metadata);


CREATE INDEX river_job_prioritized_fetching_index ON evaluator_jobs.river_job USING btree (state, queue, priority, scheduled_at, id);


CREATE INDEX river_job_state_and_finalized_at_index ON evaluator_jobs.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);


CREATE UNIQUE INDEX river_job_unique_idx ON evaluator_jobs.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND evaluator_jobs.river_job_state_in_bitmask(unique_states, state));


CREATE INDEX river_notification_created_at_idx ON evaluator_jobs.river_notification USING btree (created_at);


CREATE INDEX river_notification_topic_id_idx ON evaluator_jobs.river_notification USING btree (topic, id);


CREATE TRIGGER tally_deleted AFTER DELETE ON evaluator.scores REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION evaluator.tally_scores('-1');


CREATE TRIGGER tally_deleted AFTER DELETE ON evaluator.turns REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION evaluator.tally_turns('-1');


CREATE TRIGGER tally_inserted AFTER INSERT ON evaluator.scores REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION evaluator.tally_scores('1');


CREATE TRIGGER tally_inserted AFTER INSERT ON evaluator.turns REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION evaluator.tally_turns('1');


CREATE TRIGGER tally_replaced AFTER UPDATE ON evaluator.scores REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION evaluator.tally_scores('-1');


CREATE TRIGGER tally_replaced AFTER UPDATE ON evaluator.turns REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION evaluator.tally_turns('-1');


CREATE TRIGGER tally_updated AFTER UPDATE ON evaluator.scores REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION evaluator.tally_scores('1');


CREATE TRIGGER tally_updated AFTER UPDATE ON evaluator.turns REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION evaluator.tally_turns('1');



