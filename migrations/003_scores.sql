-- +goose Up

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
CREATE INDEX scores_by_failure ON evaluator.scores (created_at) WHERE status = 'error';

-- Evaluation steps that a judge wrote for a G-Eval metric, shared by all replicas.
CREATE TABLE evaluator.steps (
    key   text PRIMARY KEY,
    steps text[] NOT NULL
);
