-- +goose Up

-- LABELS

-- A label keeps the address that it was given, and is bound to a turn once that
-- is known. A row with neither value nor category withdraws the labels before it.
ALTER TABLE evaluator.labels
    ALTER value DROP NOT NULL,
    DROP CONSTRAINT labels_check,
    ADD category text,
    -- Its turn or, for a label on a batch, a turn whose batch it follows.
    ADD turn_id uuid,
    -- Replaced or removed. Such a row is kept for a short while, in which it can come back.
    ADD hidden boolean NOT NULL DEFAULT false,
    -- When to look at it again. By the default, the labels of earlier releases are bound after start-up.
    ADD due_at timestamptz DEFAULT now(),
    -- From the review queue in which it was given.
    ADD chance double precision,
    ADD chosen_by text,
    -- Feedback from telemetry has a time of its own, and may have further addresses to try.
    ADD event_at timestamptz,
    ADD response_key bigint,
    ADD else_conversation_id text;
CREATE INDEX labels_by_turn ON evaluator.labels (turn_id);
CREATE INDEX labels_by_due ON evaluator.labels (due_at) WHERE due_at IS NOT NULL;

-- The spans of model calls by a hash of their response's id, where the config asks for it.
CREATE TABLE evaluator.responses (
    key         bigint NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    project     text NOT NULL,
    trace_id    text COLLATE "C" NOT NULL,
    span_id     text COLLATE "C" NOT NULL,
    PRIMARY KEY (trace_id, span_id, project)
);
CREATE INDEX responses_by_key ON evaluator.responses (key);
CREATE INDEX responses_by_age ON evaluator.responses (received_at);

-- What had arrived had begun, though its sender's clock may be a little ahead.
CREATE FUNCTION evaluator.if_begun(started_at timestamptz, arrived_at timestamptz, given_at timestamptz) RETURNS timestamptz
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN CASE WHEN started_at <= given_at OR arrived_at <= given_at AND started_at <= given_at + interval '1 minute' THEN started_at END;

-- The turn that a label's address gives now. Of several, it is the latest that had begun when the label was given.
CREATE VIEW evaluator.addressed_turns AS
SELECT l.id AS label_id, t.id AS turn_id
FROM (SELECT *, coalesce(event_at, created_at) AS given_at FROM evaluator.labels) l
LEFT JOIN LATERAL (
    -- A batch that was merged away stands for the one that took its first turn.
    SELECT CASE WHEN turn_count > 0 THEN batch_id ELSE (
        SELECT batch_id FROM evaluator.turns
        WHERE conversation_id = l.conversation_id AND project = l.project AND started_ns = b.first_ns AND l.turn IS NULL AND is_current LIMIT 1) END AS batch_id
    FROM evaluator.batches b
    WHERE conversation_id = l.conversation_id AND project = l.project AND coalesce(batch_id = l.batch_id, turn_count > 0)
    ORDER BY turn_count = 0, evaluator.if_begun(started_at, arrived_at, l.given_at) DESC NULLS LAST, started_at, id LIMIT 1
) b ON true
LEFT JOIN LATERAL (
    SELECT id FROM (
        SELECT id, started_at, arrived_at FROM evaluator.turns
        WHERE conversation_id = l.conversation_id AND batch_id = b.batch_id AND position = coalesce(l.turn, position) AND project = l.project AND is_current
        UNION ALL
        SELECT id, started_at, arrived_at FROM evaluator.turns
        WHERE trace_id = l.trace_id AND span_id = coalesce(l.span_id, span_id) AND project = l.project AND is_current
    ) fitting
    ORDER BY evaluator.if_begun(started_at, arrived_at, l.given_at) DESC NULLS LAST, started_at, id LIMIT 1
) t ON true;

-- Until a label is bound, it goes by its address.
CREATE OR REPLACE VIEW evaluator.matched_labels AS
SELECT l.id, l.project, coalesce(t.conversation_id, l.conversation_id) AS conversation_id,
       coalesce(t.batch_id, l.batch_id) AS batch_id, CASE WHEN NOT l.on_batch THEN t.id END AS turn_id,
       CASE WHEN l.on_batch THEN 'conversation' ELSE 'turn' END AS scope,
       l.name, l.value, l.author, l.comment, l.created_at,
       CASE WHEN l.on_batch THEN b.id ELSE t.id END AS subject_id,
       l.category, l.chance, l.chosen_by
FROM (SELECT *, conversation_id IS NOT NULL AND turn IS NULL AS on_batch FROM evaluator.labels) l
LEFT JOIN LATERAL (
    SELECT t.id, t.conversation_id, t.batch_id
    FROM (SELECT coalesce(l.turn_id, (SELECT turn_id FROM evaluator.addressed_turns WHERE label_id = l.id)) AS id OFFSET 0) bound,
         LATERAL (SELECT id, conversation_id, batch_id FROM evaluator.turns WHERE id = bound.id AND is_current OFFSET 0) t
    LIMIT 1
) t ON true
LEFT JOIN LATERAL (
    SELECT id FROM evaluator.batches
    WHERE l.on_batch AND conversation_id = t.conversation_id AND batch_id = t.batch_id AND project = l.project AND turn_count > 0 LIMIT 1
) b ON true
WHERE NOT l.hidden AND (l.value IS NOT NULL OR l.category IS NOT NULL);

CREATE OR REPLACE VIEW eval.labels AS
SELECT id, project, conversation_id, batch_id, turn_id, scope, name, value, author, comment, created_at,
       subject_id IS NOT NULL AS is_matched, category, chance, chosen_by
FROM evaluator.matched_labels;
COMMENT ON COLUMN eval.labels.value IS 'A number; yes and no are 1 and 0. NULL for a category that carries no score.';
COMMENT ON COLUMN eval.labels.chance IS 'The chance that its subject had of being chosen for review. NULL for a label from outside a queue.';
COMMENT ON COLUMN eval.labels.chosen_by IS 'How its queue chose: random, worst or disagreement. Only random gives every match of the filter a chance.';

-- REVIEW

CREATE TABLE evaluator.review_queues (
    id         uuid PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- How many conversations it chose from.
    population integer NOT NULL,
    -- How many reviewers answer each item.
    overlap    integer NOT NULL,
    project    text NOT NULL,
    label      text NOT NULL,
    chosen_by  text NOT NULL,
    metrics    text[] NOT NULL,
    -- As the query of an address, less the values that may name a person.
    filter     text NOT NULL
);

CREATE TABLE evaluator.review_items (
    queue    uuid NOT NULL REFERENCES evaluator.review_queues ON DELETE CASCADE,
    position integer NOT NULL,
    -- The item is this turn's batch, or the turn if it has none.
    turn_id  uuid NOT NULL,
    chance   double precision NOT NULL,
    PRIMARY KEY (queue, position)
);
CREATE INDEX review_items_by_turn ON evaluator.review_items (turn_id);

-- An item that was handed to a reviewer.
CREATE TABLE evaluator.review_claims (
    queue    uuid NOT NULL,
    position integer NOT NULL,
    sequence bigint GENERATED ALWAYS AS IDENTITY,
    seen_at  timestamptz NOT NULL DEFAULT now(),
    reviewer text NOT NULL,
    state    text NOT NULL CHECK (state IN ('open', 'answered', 'skipped')),
    PRIMARY KEY (queue, position, reviewer),
    FOREIGN KEY (queue, position) REFERENCES evaluator.review_items ON DELETE CASCADE
);

CREATE VIEW eval.review_items AS
SELECT q.project, q.id AS queue_id, q.label, q.chosen_by, q.filter, q.population, i.position, t.conversation_id, t.batch_id,
       CASE WHEN t.conversation_id IS NULL THEN t.id END AS turn_id, i.chance,
       (SELECT count(*) FROM evaluator.review_claims c WHERE (c.queue, c.position) = (i.queue, i.position) AND state = 'answered') AS answers,
       q.created_at
FROM evaluator.review_queues q
JOIN evaluator.review_items i ON i.queue = q.id
JOIN evaluator.turns t ON t.id = i.turn_id AND t.is_current;
COMMENT ON VIEW eval.review_items IS 'A batch, or a turn without a conversation, that a review queue chose.';
COMMENT ON COLUMN eval.review_items.population IS 'How many the queue chose from.';
COMMENT ON COLUMN eval.review_items.chance IS 'Its chance of being chosen.';
