-- +goose Up

-- A hash of the project and the user id that the span bears, if any.
ALTER TABLE evaluator.spans ADD user_key bigint;
ALTER TABLE evaluator.logs ADD span_id text COLLATE "C";

-- Only an erasure looks spans up by these. Unlike a B-tree, a Bloom filter for
-- each range of pages costs ingest next to nothing.
CREATE INDEX spans_by_owner ON evaluator.spans USING brin (
    conversation_key int8_bloom_ops (n_distinct_per_range = 500), user_key int8_bloom_ops (n_distinct_per_range = 500));
CREATE INDEX logs_by_owner ON evaluator.logs USING brin (conversation_key int8_bloom_ops (n_distinct_per_range = 500));

-- Hashes of what a span speaks of, by a link or an evaluation's target. Most
-- spans have none, and so no entry in the index.
ALTER TABLE evaluator.spans ADD refers_to bigint[];
CREATE INDEX spans_by_reference ON evaluator.spans USING gin (refers_to) WITH (fastupdate = off) WHERE refers_to IS NOT NULL;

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

-- frozen_at is when its spans began to expire; expired says that its text has.
-- After either, grouping leaves the turn as it is.
ALTER TABLE evaluator.turns ADD frozen_at timestamptz, ADD expired boolean NOT NULL DEFAULT false;
CREATE INDEX turns_by_age ON evaluator.turns (expired, arrived_at);
CREATE INDEX scores_by_age ON evaluator.scores (created_at);
CREATE INDEX boundaries_by_age ON evaluator.boundaries (arrived_at);
CREATE INDEX boundaries_with_goal ON evaluator.boundaries (arrived_at) WHERE goal <> '';

-- The key of redaction's placeholders, where the config gives none.
CREATE TABLE evaluator.redaction_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key      bytea NOT NULL
);

COMMENT ON COLUMN eval.turns.flags IS 'What is doubtful: root_missing, truncated, no_content, repaired. expired: retention has removed its text.';
