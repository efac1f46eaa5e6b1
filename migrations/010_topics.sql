-- +goose Up

-- What places an app's conversations. It holds no text.
CREATE TABLE evaluator.topic_models (
    -- Rises with each change of the model or of a merge, so that replicas know when to read it again.
    revision  integer NOT NULL,
    fitted_at timestamptz NOT NULL,
    -- How many conversations the app had then, how many of them were sampled, and how many call for a refit at once.
    seen      bigint NOT NULL,
    sampled   integer NOT NULL,
    due_from  bigint NOT NULL,
    -- The topics have changed, and the latest conversations are yet to be queued.
    changed   boolean NOT NULL,
    project   text NOT NULL,
    -- As in the tallies.
    app       text NOT NULL,
    embedder  text NOT NULL,
    -- NULL while there is too little to fit.
    model     bytea,
    PRIMARY KEY (project, app)
);

-- A row stays for good, so that no number is used twice.
CREATE TABLE evaluator.topics (
    number      integer NOT NULL,
    merged_into integer,
    found_at    timestamptz NOT NULL DEFAULT now(),
    -- False once a refit has found too few of its conversations.
    active      boolean NOT NULL,
    -- It was found beside settled topics, and not merely because there was far more to go by.
    newcomer    boolean NOT NULL,
    -- The judge has been asked for a name.
    judged      boolean NOT NULL,
    project     text NOT NULL,
    app         text NOT NULL,
    -- found_name comes from users' text, and given_name from a person.
    found_name  text,
    given_name  text,
    PRIMARY KEY (project, number)
);

-- The conversations that are typical of a topic, and those that its name rests on.
CREATE TABLE evaluator.topic_examples (
    batch   uuid NOT NULL REFERENCES evaluator.batches ON DELETE CASCADE,
    number  integer NOT NULL,
    -- From 1 for the most typical. NULL for a source of the name.
    rank    integer,
    project text NOT NULL
);
CREATE INDEX topic_examples_by_batch ON evaluator.topic_examples (batch);
CREATE INDEX topic_examples_by_topic ON evaluator.topic_examples (project, number);

-- However a source goes, the name goes in the same transaction, and the app is due for a refit.
-- +goose StatementBegin
CREATE FUNCTION evaluator.unname_topic() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    WITH unnamed AS (
        UPDATE evaluator.topics SET found_name = NULL, judged = false
        WHERE project = OLD.project AND number = OLD.number AND found_name IS NOT NULL RETURNING app, active)
    UPDATE evaluator.topic_models SET due_from = 0 WHERE project = OLD.project AND app = (SELECT app FROM unnamed WHERE active);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER unname_topic AFTER DELETE ON evaluator.topic_examples FOR EACH ROW WHEN (OLD.rank IS NULL) EXECUTE FUNCTION evaluator.unname_topic();

-- Embeddings, so that a refit pays only for what is new. They go with the text that they are of.
CREATE TABLE evaluator.topic_meanings (
    batch   uuid PRIMARY KEY REFERENCES evaluator.batches ON DELETE CASCADE,
    -- Of the model's name and the text.
    digest  bigint NOT NULL,
    meaning bytea NOT NULL
);

-- Conversations that are to be given their topics.
CREATE TABLE evaluator.topic_queue (
    place   bigint GENERATED ALWAYS AS IDENTITY,
    batch   uuid PRIMARY KEY,
    project text NOT NULL,
    app     text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);
CREATE INDEX topic_queue_by_app ON evaluator.topic_queue (project, app, place);

CREATE VIEW eval.topics AS
SELECT project, 't' || number AS topic, nullif(app, '(none)') AS app, coalesce(given_name, found_name) AS name,
       't' || merged_into AS merged_into, active, found_at
FROM evaluator.topics;
COMMENT ON VIEW eval.topics IS 'What users of an app come for. topic is the value of that dimension in the other views.';
COMMENT ON COLUMN eval.topics.name IS 'NULL while too few users share a word, and from the loss of a conversation that it rested on until the next refit.';
COMMENT ON COLUMN eval.topics.merged_into IS 'The topic that has its conversations, if a person merged it.';
COMMENT ON COLUMN eval.topics.active IS 'False once new conversations are no longer given it.';
