-- +goose Up

-- SPANS

-- New spans go to evaluator.bodies. Those in evaluator.spans stay there until they expire.

-- Retention opens a new part now and then, and drops the old ones whole. The last is the one written to.
CREATE TABLE evaluator.parts (
    id        integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    opened_at timestamptz NOT NULL DEFAULT now()
);

-- A row holds spans of one trace that came together. One without a trace is a text
-- that such rows share. Package pack has the format. No body copies from another part.
CREATE TABLE evaluator.bodies (
    id               bigint NOT NULL,
    received_at      timestamptz NOT NULL DEFAULT now(),
    first_start      timestamptz,
    last_end         timestamptz,
    -- Hashes of the ids that its spans bear. No two of them bear different ones.
    conversation_key bigint,
    user_key         bigint,
    part             integer NOT NULL,
    -- Of its content, put together.
    size             integer NOT NULL,
    project          text NOT NULL,
    trace_id         text COLLATE "C",
    -- 33 bytes a span: its id, its parent's, its start and end in Unix microseconds,
    -- and 1 if it bears the conversation id plus 2 if the user id.
    outline          bytea,
    -- A list of its spans' names. As JSON it takes two thirds of the room of an array.
    names            json,
    -- Hashes of what it speaks of. A span that has any has a row to itself.
    refers_to        bigint[],
    -- The shared texts that it copies from.
    uses             bigint[],
    body             bytea NOT NULL
) PARTITION BY LIST (part);
ALTER TABLE evaluator.bodies ALTER body SET STORAGE EXTERNAL, ALTER outline SET STORAGE MAIN, ALTER names SET STORAGE MAIN;
CREATE INDEX bodies_by_id ON evaluator.bodies (id);
CREATE INDEX bodies_by_trace ON evaluator.bodies (trace_id, last_end);
CREATE INDEX bodies_by_arrival ON evaluator.bodies (received_at);
-- An agent's body uses a dozen texts, which are far cheaper to index many bodies at a time.
CREATE INDEX bodies_by_text ON evaluator.bodies USING gin (uses) WITH (gin_pending_list_limit = 64) WHERE uses IS NOT NULL;
CREATE INDEX bodies_by_reference ON evaluator.bodies USING gin (refers_to) WITH (fastupdate = off) WHERE refers_to IS NOT NULL;
-- A Bloom filter never forgets, but this one goes with its part.
CREATE INDEX bodies_by_owner ON evaluator.bodies USING brin (
    conversation_key int8_bloom_ops (n_distinct_per_range = 500), user_key int8_bloom_ops (n_distinct_per_range = 500));

-- Attaching a table, unlike creating a partition, does not wait for readers or hold up writers.
-- +goose StatementBegin
CREATE FUNCTION evaluator.open_part() RETURNS void LANGUAGE plpgsql AS $$
DECLARE part integer;
BEGIN
    INSERT INTO evaluator.parts DEFAULT VALUES RETURNING id INTO part;
    EXECUTE format('CREATE TABLE evaluator.bodies_%s (LIKE evaluator.bodies INCLUDING DEFAULTS INCLUDING STORAGE) WITH (toast_tuple_target = 8160)', part);
    EXECUTE format('ALTER TABLE evaluator.bodies ATTACH PARTITION evaluator.bodies_%s FOR VALUES IN (%1$s)', part);
END $$;
-- +goose StatementEnd
SELECT evaluator.open_part();

-- The rows of both tables, for what concerns whole traces. A shared text has no trace id.
CREATE VIEW evaluator.span_rows AS
SELECT project, trace_id, received_at, started_at, conversation_key, user_key, refers_to, 1 AS spans FROM evaluator.spans
UNION ALL
SELECT project, trace_id, received_at, first_start, conversation_key, user_key, refers_to, json_array_length(names) FROM evaluator.bodies;

CREATE FUNCTION evaluator.time_at(outline bytea, place integer) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
    RETURN timestamptz 'epoch' + ('x' || encode(substring(outline FROM place FOR 8), 'hex'))::bit(64)::bigint * interval '1 microsecond';

-- A row for each span.
CREATE VIEW evaluator.all_spans AS
SELECT project, trace_id, span_id, parent_span_id, name, started_at, ended_at, received_at, conversation_key, user_key, refers_to FROM evaluator.spans
UNION ALL
SELECT project, trace_id,
       encode(substring(outline FROM n::int * 33 - 32 FOR 8), 'hex') COLLATE "C",
       nullif(encode(substring(outline FROM n::int * 33 - 24 FOR 8), 'hex'), '0000000000000000') COLLATE "C",
       name, evaluator.time_at(outline, n::int * 33 - 16), evaluator.time_at(outline, n::int * 33 - 8), received_at,
       CASE WHEN get_byte(outline, n::int * 33 - 1) & 1 > 0 THEN conversation_key END,
       CASE WHEN get_byte(outline, n::int * 33 - 1) & 2 > 0 THEN user_key END, refers_to
FROM evaluator.bodies, json_array_elements_text(names) WITH ORDINALITY AS s(name, n);

CREATE OR REPLACE VIEW eval.spans AS
SELECT project, trace_id, span_id, parent_span_id, name, started_at, ended_at, received_at FROM evaluator.all_spans;

-- A replica of the first release cannot read bodies, and would retire their turns.
-- With this name gone it groups, erases and expires nothing, and still receives.
ALTER TABLE evaluator.trace_links RENAME TO links;

-- How far retention has come, by time of arrival.
CREATE TABLE evaluator.retention_marks (
    name  text PRIMARY KEY,
    until timestamptz NOT NULL
);
CREATE FUNCTION evaluator.dropped_until() RETURNS timestamptz LANGUAGE sql STABLE
    RETURN (SELECT until FROM evaluator.retention_marks WHERE name = 'parts');

-- Dropping a part touches no turn. One is frozen once dropped_until passes the first arrival of its spans.
ALTER TABLE evaluator.turns ADD first_arrived_at timestamptz;
-- Its span has expired, so it is no longer compared with what grouping finds.
ALTER TABLE evaluator.boundaries ADD frozen boolean NOT NULL DEFAULT false;

ALTER TABLE evaluator.queue
    -- In a long trace, the earliest start of what is new. NULL has all of the trace grouped.
    ADD from_at  timestamptz,
    -- An entry that has failed is retried on the side, alone.
    ADD failures integer NOT NULL DEFAULT 0;
CREATE INDEX queue_by_trace ON evaluator.queue (trace_id) WHERE from_at IS NOT NULL OR waiting;
DROP INDEX evaluator.queue_waiting;
CREATE INDEX queue_set_aside ON evaluator.queue (due_at) WHERE failures > 0;

-- TURNS

-- A long system prompt or list of tools, kept once for all of a project's turns that
-- arrive in the same ten minutes. Only those need be read to learn that it is still in use.
CREATE TABLE evaluator.texts (
    id     uuid PRIMARY KEY,
    period timestamptz NOT NULL,
    text   text,
    json   jsonb
);
CREATE INDEX texts_by_period ON evaluator.texts (period);
ALTER TABLE evaluator.turns ADD system_prompt_id uuid, ADD tools_id uuid;
-- A replica of the first release would score a turn without those texts. With this name gone it scores nothing.
ALTER TABLE evaluator.turns RENAME tools TO own_tools;

-- +goose StatementBegin
DO $$ BEGIN
    ALTER TABLE evaluator.texts ALTER text SET COMPRESSION lz4, ALTER json SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    -- A server built without lz4 keeps its slower default.
END $$;
-- +goose StatementEnd

CREATE OR REPLACE VIEW eval.turns AS
SELECT id, revision, project, conversation_id, batch_id, position, trace_id, span_id,
       app, app_version, user_id, started_at, ended_at, input, output, error,
       coalesce(tool_calls, '[]') AS tool_calls, coalesce(to_jsonb(context), '[]') AS context,
       coalesce(system_prompt, (SELECT text FROM evaluator.texts WHERE id = t.system_prompt_id)) AS system_prompt,
       metadata, input_tokens, output_tokens, cost, flags,
       coalesce(attributes, '{}') AS attributes
FROM evaluator.turns t
WHERE is_current;
