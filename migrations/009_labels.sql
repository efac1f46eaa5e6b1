-- +goose Up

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

CREATE VIEW eval.labels AS
SELECT id, project, conversation_id, batch_id, turn_id, scope, name, value, author, comment, created_at,
       subject_id IS NOT NULL AS is_matched
FROM evaluator.matched_labels;
COMMENT ON VIEW eval.labels IS 'What someone said of a turn or a batch: a thumb, a rating or a verdict.';
COMMENT ON COLUMN eval.labels.turn_id IS 'NULL for a label on a whole batch.';
COMMENT ON COLUMN eval.labels.value IS 'A number; yes and no are 1 and 0.';
COMMENT ON COLUMN eval.labels.is_matched IS 'False while no stored turn or batch has the label''s address.';
