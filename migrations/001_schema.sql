-- +goose Up

-- TELEMETRY

-- What arrived, kept whole so that it can be grouped again.
CREATE TABLE evaluator.spans (
    started_at       timestamptz NOT NULL,
    ended_at         timestamptz NOT NULL,
    received_at      timestamptz NOT NULL DEFAULT now(),
    -- A hash of the project and the conversation id that the span bears, if any.
    conversation_key bigint,
    -- The same for the user id.
    user_key         bigint,
    project          text NOT NULL,
    trace_id         text COLLATE "C" NOT NULL,
    span_id          text COLLATE "C" NOT NULL,
    parent_span_id   text COLLATE "C",
    name             text NOT NULL,
    -- Hashes of what it speaks of, by a link or an evaluation's target. Mostly NULL.
    refers_to        bigint[],
    -- OTLP protobuf, zstd-compressed, of this span and of others of its trace that
    -- came with it. Their own rows have NULL. Each span is in exactly one body.
    body             bytea,
    PRIMARY KEY (trace_id, span_id, project)
) WITH (toast_tuple_target = 8160);
ALTER TABLE evaluator.spans ALTER body SET STORAGE EXTERNAL;
CREATE INDEX spans_by_arrival ON evaluator.spans (received_at);
-- Only an erasure looks spans up by these. Unlike a B-tree, a Bloom filter for
-- each range of pages costs ingest next to nothing.
CREATE INDEX spans_by_owner ON evaluator.spans USING brin (
    conversation_key int8_bloom_ops (n_distinct_per_range = 500), user_key int8_bloom_ops (n_distinct_per_range = 500));
CREATE INDEX spans_by_reference ON evaluator.spans USING gin (refers_to) WITH (fastupdate = off) WHERE refers_to IS NOT NULL;

-- A row holds the records of one span that came in one request, in their order.
-- Records have no ids and may be equal ("ok" twice in a history), so only the
-- digest of such a run can tell a repeat from a resend.
CREATE TABLE evaluator.logs (
    sequence         bigint GENERATED ALWAYS AS IDENTITY,
    received_at      timestamptz NOT NULL DEFAULT now(),
    conversation_key bigint,
    digest           bigint NOT NULL,
    project          text NOT NULL,
    trace_id         text COLLATE "C" NOT NULL,
    span_id          text COLLATE "C",
    body             bytea NOT NULL,
    PRIMARY KEY (trace_id, digest, project)
);
ALTER TABLE evaluator.logs ALTER body SET STORAGE EXTERNAL;
CREATE INDEX logs_by_arrival ON evaluator.logs (received_at);
CREATE INDEX logs_by_owner ON evaluator.logs USING brin (conversation_key int8_bloom_ops (n_distinct_per_range = 500));

-- Traces to be grouped. Ingest only appends, so it never waits for grouping.
CREATE TABLE evaluator.queue (
    due_at           timestamptz NOT NULL,
    arrived_at       timestamptz NOT NULL,
    conversation_key bigint,
    -- Set on a reminder for a turn that grouping found not ready.
    waiting          boolean NOT NULL DEFAULT false,
    project          text NOT NULL,
    trace_id         text COLLATE "C" NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);
CREATE INDEX queue_by_due ON evaluator.queue (due_at);
CREATE INDEX queue_by_conversation ON evaluator.queue (conversation_key) WHERE conversation_key IS NOT NULL;
CREATE INDEX queue_waiting ON evaluator.queue (trace_id) WHERE waiting;

-- Traces that share a key may share a turn, and are grouped together.
CREATE TABLE evaluator.trace_links (
    key      bigint NOT NULL,
    project  text NOT NULL,
    trace_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (trace_id, key, project)
);
CREATE INDEX trace_links_by_key ON evaluator.trace_links (key);

-- What went wrong, counted by the minute, for operators.
CREATE TABLE evaluator.incidents (
    minute  timestamptz NOT NULL,
    project text NOT NULL,
    kind    text NOT NULL,
    subject text NOT NULL,
    count   bigint NOT NULL,
    detail  text NOT NULL,
    PRIMARY KEY (minute, project, kind, subject)
);

-- CONVERSATIONS

-- A row is one revision of a turn. Only retention and erasure change its content.
CREATE TABLE evaluator.turns (
    id              uuid NOT NULL,
    revision        integer NOT NULL,
    position        integer,
    started_at      timestamptz NOT NULL,
    ended_at        timestamptz NOT NULL,
    -- started_at in full, since timestamptz drops the nanoseconds that order turns.
    started_ns      bigint NOT NULL,
    arrived_at      timestamptz NOT NULL,
    digest          bigint NOT NULL,
    input_tokens    bigint,
    output_tokens   bigint,
    cost            double precision,
    -- frozen_at is when its spans began to expire; expired says that its text has.
    -- After either, grouping leaves the turn as it is.
    frozen_at       timestamptz,
    expired         boolean NOT NULL DEFAULT false,
    -- False once a later revision exists or the turn is retired.
    is_current      boolean NOT NULL DEFAULT true,
    project         text NOT NULL,
    trace_id        text COLLATE "C" NOT NULL,
    span_id         text COLLATE "C" NOT NULL,
    conversation_id text,
    context_id      text NOT NULL,
    batch_id        text,
    app             text,
    app_version     text,
    user_id         text,
    flags           text[] NOT NULL,
    goal            text,
    input           text NOT NULL,
    output          text NOT NULL,
    error           text,
    system_prompt   text,
    tool_calls      jsonb,
    tools           jsonb,
    -- Not jsonb, which would cost an escaping and a parse of the longest texts there are.
    context         text[],
    metadata        jsonb,
    messages        jsonb,
    attributes      jsonb,
    PRIMARY KEY (id, revision)
    -- A row is compressed only if three of it would not fit a page.
) WITH (toast_tuple_target = 2700);
CREATE INDEX turns_by_trace ON evaluator.turns (trace_id);
CREATE INDEX turns_by_batch ON evaluator.turns (conversation_id, batch_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX turns_by_start ON evaluator.turns (started_at);
CREATE INDEX turns_by_age ON evaluator.turns (expired, arrived_at);

-- +goose StatementBegin
DO $$ BEGIN
    ALTER TABLE evaluator.turns
        ALTER input SET COMPRESSION lz4, ALTER output SET COMPRESSION lz4,
        ALTER system_prompt SET COMPRESSION lz4, ALTER tool_calls SET COMPRESSION lz4,
        ALTER tools SET COMPRESSION lz4, ALTER context SET COMPRESSION lz4,
        ALTER messages SET COMPRESSION lz4, ALTER attributes SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    -- A server built without lz4 keeps its slower default.
END $$;
-- +goose StatementEnd

-- End signals and cuts. An API close has no context_id: it cuts every context.
CREATE TABLE evaluator.boundaries (
    place_ns        bigint NOT NULL,
    arrived_at      timestamptz NOT NULL,
    -- With trace_id, identifies an end signal.
    digest          bigint,
    turn_count      bigint,
    failed          boolean NOT NULL,
    project         text NOT NULL,
    conversation_id text NOT NULL,
    context_id      text,
    cause           text NOT NULL CHECK (cause IN ('end', 'api', 'limit')),
    place_tie       text NOT NULL,
    goal            text NOT NULL,
    trace_id        text COLLATE "C"
);
CREATE INDEX boundaries_by_lane ON evaluator.boundaries (conversation_id, context_id, place_ns);
CREATE INDEX boundaries_by_trace ON evaluator.boundaries (trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX boundaries_by_age ON evaluator.boundaries (arrived_at);
CREATE INDEX boundaries_with_goal ON evaluator.boundaries (arrived_at) WHERE goal <> '';

-- A row changes with each turn. It has room on its page, and its indexed
-- columns seldom change, so that most updates touch no index.
CREATE TABLE evaluator.batches (
    id              uuid PRIMARY KEY,
    part            integer NOT NULL,
    revision        integer NOT NULL,
    -- 0 once its turns have all left it.
    turn_count      integer NOT NULL,
    prior_turns     integer NOT NULL,
    started_at      timestamptz NOT NULL,
    ended_at        timestamptz NOT NULL,
    arrived_at      timestamptz NOT NULL,
    due_at          timestamptz,
    first_ns        bigint NOT NULL,
    last_ns         bigint NOT NULL,
    digest          bigint NOT NULL,
    closed_digest   bigint NOT NULL,
    latency_ns      bigint NOT NULL,
    input_tokens    bigint NOT NULL,
    output_tokens   bigint NOT NULL,
    cost            double precision,
    incomplete      boolean NOT NULL,
    project         text NOT NULL,
    conversation_id text NOT NULL,
    context_id      text NOT NULL,
    batch_id        text NOT NULL,
    state           text NOT NULL CHECK (state IN ('open', 'closed', 'aborted')),
    closed_by       text NOT NULL,
    first_tie       text NOT NULL,
    last_tie        text NOT NULL,
    app             text NOT NULL,
    app_version     text NOT NULL,
    user_id         text NOT NULL,
    turn_flags      text[] NOT NULL,
    turn_goal       text NOT NULL,
    goal            text NOT NULL
) WITH (fillfactor = 70);
CREATE UNIQUE INDEX batches_by_part ON evaluator.batches (conversation_id, context_id, project, part);
CREATE INDEX batches_by_place ON evaluator.batches (conversation_id, context_id, project, first_ns);
CREATE INDEX batches_by_due ON evaluator.batches (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX batches_by_start ON evaluator.batches (started_at);

-- What a batch held each time it closed, so that what was judged stays readable.
CREATE TABLE evaluator.batch_revisions (
    batch          uuid NOT NULL,
    revision       integer NOT NULL,
    aborted        boolean NOT NULL,
    closed_at      timestamptz NOT NULL DEFAULT now(),
    goal           text NOT NULL,
    turn_ids       uuid[] NOT NULL,
    turn_revisions integer[] NOT NULL,
    PRIMARY KEY (batch, revision)
);

-- SCORES

CREATE TABLE evaluator.scores (
    -- Derived from the subject, its revision, the metric and its version, the
    -- result's name and the run, so no retry can store a result twice.
    id                  uuid PRIMARY KEY,
    -- A turn or a batch.
    subject_id          uuid NOT NULL,
    -- The turn itself, or the batch's last.
    turn_id             uuid NOT NULL,
    revision            integer NOT NULL,
    attempts            integer NOT NULL,
    -- 0 for live scoring; a backfill has its own.
    run                 bigint NOT NULL,
    started_at          timestamptz NOT NULL,
    requested_at        timestamptz NOT NULL,
    created_at          timestamptz NOT NULL DEFAULT clock_timestamp(),
    score               double precision,
    threshold           double precision,
    sample_probability  double precision NOT NULL,
    judge_input_tokens  bigint,
    judge_output_tokens bigint,
    judge_cached_tokens bigint,
    judge_cost          double precision,
    eval_started_at     timestamptz,
    eval_ended_at       timestamptz,
    passed              boolean,
    is_current          boolean NOT NULL,
    project             text NOT NULL,
    conversation_id     text,
    -- Only for a batch: a turn can move to another batch and keep its scores.
    batch_id            text,
    app                 text,
    app_version         text,
    scope               text NOT NULL,
    metric              text NOT NULL,
    metric_version      text NOT NULL,
    name                text NOT NULL,
    status              text NOT NULL,
    -- Why the config left the subject out: filtered, sampled_out or over_budget.
    -- The reason says so too, but expires with the transcript.
    left_out            text,
    direction           text,
    judge_model         text,
    -- A span is 24 bytes: its trace id, then its span id.
    eval_span           bytea,
    links               bytea,
    reason              text,
    details             jsonb,
    CONSTRAINT only_ok_has_a_score CHECK ((status = 'ok') = (score IS NOT NULL))
);
CREATE INDEX scores_by_subject ON evaluator.scores (subject_id);
CREATE INDEX scores_by_conversation ON evaluator.scores (conversation_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX scores_by_start ON evaluator.scores (started_at);
CREATE INDEX scores_by_age ON evaluator.scores (created_at);
CREATE INDEX scores_by_failure ON evaluator.scores (created_at) WHERE status = 'error';
CREATE INDEX scores_in_error ON evaluator.scores (started_at) WHERE status = 'error';

-- How far a score is on the bad side of its threshold, which orders "worst first"
-- across metrics. Without a threshold, the bad end of 0 to 1 stands in for it.
CREATE FUNCTION evaluator.shortfall(score float8, threshold float8, direction text) RETURNS float8
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE direction WHEN 'lower_is_better' THEN score - coalesce(threshold, 1) ELSE coalesce(threshold, 0) - score END;

CREATE INDEX scores_by_shortfall ON evaluator.scores (evaluator.shortfall(score, threshold, direction), started_at, metric)
    WHERE status = 'ok' AND direction IS NOT NULL;

-- Evaluation steps that a judge wrote for a G-Eval metric, shared by all replicas.
CREATE TABLE evaluator.steps (
    key   text PRIMARY KEY,
    steps text[] NOT NULL
);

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

-- A backfill asks which of a page of subjects already have a job, however long the queue is.
CREATE INDEX evaluations_by_subject ON evaluator_jobs.river_job ((args->'subject'->>'id')) WHERE kind = 'evaluation';

-- LABELS

-- A label keeps the address that it was given and is matched to a subject as
-- it is read, so it may come before its spans and outlasts any regrouping.
CREATE TABLE evaluator.labels (
    -- Derived from the address, the name and the author.
    id              uuid PRIMARY KEY,
    created_at      timestamptz NOT NULL DEFAULT now(),
    value           double precision NOT NULL,
    turn            integer,
    project         text NOT NULL,
    conversation_id text,
    batch_id        text,
    trace_id        text COLLATE "C",
    span_id         text COLLATE "C",
    name            text NOT NULL,
    author          text,
    comment         text,
    CHECK ((conversation_id IS NULL) <> (trace_id IS NULL))
);
CREATE INDEX labels_by_name ON evaluator.labels (project, name, created_at);
CREATE INDEX labels_by_conversation ON evaluator.labels (conversation_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX labels_by_trace ON evaluator.labels (trace_id) WHERE trace_id IS NOT NULL;

-- Where several subjects fit, a label is about the latest that had begun when it was given.
CREATE VIEW evaluator.matched_labels AS
SELECT l.id, l.project, coalesce(l.conversation_id, t.conversation_id) AS conversation_id,
       coalesce(t.batch_id, b.batch_id, l.batch_id) AS batch_id, t.id AS turn_id,
       CASE WHEN l.turn IS NULL AND l.trace_id IS NULL THEN 'conversation' ELSE 'turn' END AS scope,
       l.name, l.value, l.author, l.comment, l.created_at,
       CASE WHEN l.turn IS NULL AND l.trace_id IS NULL THEN b.id ELSE t.id END AS subject_id
FROM evaluator.labels l
LEFT JOIN LATERAL (
    SELECT id, batch_id FROM evaluator.batches
    WHERE conversation_id = l.conversation_id AND project = l.project AND turn_count > 0 AND batch_id = coalesce(l.batch_id, batch_id)
    ORDER BY started_at > l.created_at, greatest(started_at - l.created_at, l.created_at - started_at), id LIMIT 1
) b ON true
LEFT JOIN LATERAL (
    SELECT * FROM (
        SELECT id, conversation_id, batch_id, started_at FROM evaluator.turns
        WHERE l.turn IS NOT NULL AND conversation_id = l.conversation_id AND batch_id = b.batch_id AND position = l.turn
          AND project = l.project AND is_current
        UNION ALL
        SELECT id, conversation_id, batch_id, started_at FROM evaluator.turns
        WHERE trace_id = l.trace_id AND span_id = coalesce(l.span_id, span_id) AND project = l.project AND is_current
    ) fitting
    ORDER BY started_at > l.created_at, greatest(started_at - l.created_at, l.created_at - started_at), id LIMIT 1
) t ON true;

-- ERASURE AND REDACTION

-- The hashes of erased conversations and users, and of the names that erased spans went by.
CREATE TABLE evaluator.erasures (
    key       bigint PRIMARY KEY,
    erased_at timestamptz NOT NULL DEFAULT now()
);

-- Ingest leaves these out, and grouping knows their late relatives by them.
CREATE TABLE evaluator.erased_spans (
    started_at timestamptz NOT NULL,
    ended_at   timestamptz NOT NULL,
    erased_at  timestamptz NOT NULL DEFAULT now(),
    -- All that lies below it is erased too.
    sealed     boolean NOT NULL,
    project    text NOT NULL,
    trace_id   text COLLATE "C" NOT NULL,
    -- For log records outside any span, their digest.
    span_id    text COLLATE "C" NOT NULL,
    PRIMARY KEY (trace_id, span_id, project)
);

-- The key of redaction's placeholders, where the config gives none.
CREATE TABLE evaluator.redaction_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key      bytea NOT NULL
);

-- TALLIES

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

-- THE PUBLIC VIEWS

CREATE SCHEMA IF NOT EXISTS eval;
COMMENT ON SCHEMA eval IS 'The stable SQL interface of collector-evaluator. Later releases only add views and columns.';

CREATE VIEW eval.spans AS
SELECT project, trace_id, span_id, parent_span_id, name, started_at, ended_at, received_at
FROM evaluator.spans;
COMMENT ON VIEW eval.spans IS 'A stored span. Ids are lower-case hex.';
COMMENT ON COLUMN eval.spans.received_at IS 'First arrival, by the database''s clock.';

CREATE VIEW eval.turns AS
SELECT id, revision, project, conversation_id, batch_id, position, trace_id, span_id,
       app, app_version, user_id, started_at, ended_at, input, output, error,
       coalesce(tool_calls, '[]') AS tool_calls, coalesce(to_jsonb(context), '[]') AS context,
       system_prompt, metadata, input_tokens, output_tokens, cost, flags,
       coalesce(attributes, '{}') AS attributes
FROM evaluator.turns
WHERE is_current;
COMMENT ON VIEW eval.turns IS 'One user input and the reply the user saw, in its latest revision.';
COMMENT ON COLUMN eval.turns.revision IS 'From 1; rises when a late span changes the turn.';
COMMENT ON COLUMN eval.turns.position IS 'From 1 in its batch. NULL, like batch_id, without a conversation id.';
COMMENT ON COLUMN eval.turns.span_id IS 'The root span, which scores link to.';
COMMENT ON COLUMN eval.turns.tool_calls IS 'Array of {name, arguments, result}, in the order the model asked for them.';
COMMENT ON COLUMN eval.turns.context IS 'Array of retrieved passages.';
COMMENT ON COLUMN eval.turns.flags IS 'What is doubtful: root_missing, truncated, no_content, guessed, repaired. expired: retention has removed its text.';
COMMENT ON COLUMN eval.turns.attributes IS 'The root span''s attributes, less those that hold content.';

CREATE VIEW eval.conversations AS
SELECT project, conversation_id, batch_id, state, nullif(closed_by, '') AS closed_by, revision, turn_count,
       nullif(app, '') AS app, nullif(app_version, '') AS app_version, nullif(user_id, '') AS user_id,
       nullif(goal, '') AS goal, started_at, ended_at,
       CASE WHEN incomplete THEN 'incomplete'::text || turn_flags ELSE turn_flags END AS flags,
       latency_ns / 1e6::float8 AS latency_ms,
       nullif(input_tokens, 0) AS input_tokens, nullif(output_tokens, 0) AS output_tokens, cost
FROM evaluator.batches
WHERE turn_count > 0;
COMMENT ON VIEW eval.conversations IS 'A batch: the run of turns that conversation metrics see, one recording context or one sitting.';
COMMENT ON COLUMN eval.conversations.state IS 'open, closed or aborted.';
COMMENT ON COLUMN eval.conversations.closed_by IS 'end, api, limit or idle; NULL while open.';
COMMENT ON COLUMN eval.conversations.revision IS '0 until the first close; rises when it closes with other turns, goal or abortedness.';
COMMENT ON COLUMN eval.conversations.flags IS 'incomplete if counted turns never came, and the flags of its turns.';
COMMENT ON COLUMN eval.conversations.latency_ms IS 'The summed duration of its turns.';

CREATE VIEW eval.score_history AS
SELECT s.id, s.project, s.conversation_id, coalesce(s.batch_id, t.batch_id) AS batch_id, s.revision, s.turn_id,
       s.app, s.app_version, s.started_at, s.metric, s.metric_version, s.name, s.scope, s.status,
       s.score, s.passed, s.threshold, s.direction, s.reason, s.details,
       s.judge_model, s.judge_input_tokens, s.judge_output_tokens, s.judge_cached_tokens, s.judge_cost,
       s.sample_probability, s.attempts,
       encode(substring(s.eval_span FOR 16), 'hex') AS eval_trace_id,
       encode(substring(s.eval_span FROM 17), 'hex') AS eval_span_id,
       s.created_at, s.is_current
FROM evaluator.scores s
LEFT JOIN evaluator.turns t ON t.id = s.subject_id AND t.revision = s.revision;
COMMENT ON VIEW eval.score_history IS 'Every result, superseded ones too. Columns are as in eval.scores.';

CREATE VIEW eval.scores AS
SELECT id, project, conversation_id, batch_id, revision, turn_id, app, app_version, started_at,
       metric, metric_version, name, scope, status, score, passed, threshold, direction, reason, details,
       judge_model, judge_input_tokens, judge_output_tokens, judge_cached_tokens, judge_cost,
       sample_probability, attempts, eval_trace_id, eval_span_id, created_at
FROM eval.score_history
WHERE is_current;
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

CREATE VIEW eval.score_links AS
SELECT s.project, s.id AS score_id, n AS position,
       encode(substring(s.links FROM n * 24 - 23 FOR 16), 'hex') AS trace_id,
       encode(substring(s.links FROM n * 24 - 7 FOR 8), 'hex') AS span_id
FROM evaluator.scores s, generate_series(1, length(s.links) / 24) AS n;
COMMENT ON VIEW eval.score_links IS 'A root span that a result was computed from, in turn order from 1.';

CREATE VIEW eval.labels AS
SELECT id, project, conversation_id, batch_id, turn_id, scope, name, value, author, comment, created_at,
       subject_id IS NOT NULL AS is_matched
FROM evaluator.matched_labels;
COMMENT ON VIEW eval.labels IS 'What someone said of a turn or a batch: a thumb, a rating or a verdict.';
COMMENT ON COLUMN eval.labels.turn_id IS 'NULL for a label on a whole batch.';
COMMENT ON COLUMN eval.labels.value IS 'A number; yes and no are 1 and 0.';
COMMENT ON COLUMN eval.labels.is_matched IS 'False while no stored turn or batch has the label''s address.';

CREATE VIEW eval.spend AS
SELECT judge, day, calls, tokens, cost::float8, reserved_tokens, reserved_cost::float8
FROM evaluator.judge_days;
COMMENT ON VIEW eval.spend IS 'What a judge with a budget used in a UTC day, over all projects and replicas.';
COMMENT ON COLUMN eval.spend.cost IS '0 for a judge without prices.';
COMMENT ON COLUMN eval.spend.reserved_tokens IS 'The worst case of calls in flight, and of those cut off by a crash. It counts against the cap.';

-- Before a release of River that retypes these columns, a migration must drop this view.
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
