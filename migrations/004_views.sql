-- +goose Up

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
COMMENT ON COLUMN eval.turns.flags IS 'What is doubtful: root_missing, truncated, no_content, repaired.';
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
