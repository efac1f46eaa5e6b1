-- +goose Up

-- A row is one revision of a turn. Its content never changes.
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
