-- +goose Up

-- What arrived, kept whole so that it can be grouped again.
CREATE TABLE evaluator.spans (
    started_at       timestamptz NOT NULL,
    ended_at         timestamptz NOT NULL,
    received_at      timestamptz NOT NULL DEFAULT now(),
    -- A hash of the project and the conversation id that the span bears, if any.
    conversation_key bigint,
    project          text NOT NULL,
    trace_id         text COLLATE "C" NOT NULL,
    span_id          text COLLATE "C" NOT NULL,
    parent_span_id   text COLLATE "C",
    name             text NOT NULL,
    -- OTLP protobuf, zstd-compressed, of this span and of others of its trace that
    -- came with it. Their own rows have NULL. Each span is in exactly one body.
    body             bytea,
    PRIMARY KEY (trace_id, span_id, project)
) WITH (toast_tuple_target = 8160);
ALTER TABLE evaluator.spans ALTER body SET STORAGE EXTERNAL;
CREATE INDEX spans_by_arrival ON evaluator.spans (received_at);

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
    body             bytea NOT NULL,
    PRIMARY KEY (trace_id, digest, project)
);
ALTER TABLE evaluator.logs ALTER body SET STORAGE EXTERNAL;
CREATE INDEX logs_by_arrival ON evaluator.logs (received_at);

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
