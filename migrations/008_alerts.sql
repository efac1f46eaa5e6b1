-- +goose Up

-- ALERTS

-- The rules that some replica has in its config. Their addresses are secrets, and are not stored.
CREATE TABLE evaluator.alert_rules (
    looked_at timestamptz NOT NULL,
    -- '' for a rule about judges, which all projects share.
    project   text NOT NULL,
    name      text NOT NULL,
    watches   text NOT NULL,
    PRIMARY KEY (project, name)
);

-- An alert names no conversation and holds none of its text. Examples are chosen as a message is sent.
CREATE TABLE evaluator.alerts (
    id          uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    since       timestamptz NOT NULL,
    fired_at    timestamptz NOT NULL DEFAULT now(),
    resolved_at timestamptz,
    -- Counts a rule's alerts about one subject. Replicas that see the same trouble try the same number, and one wins.
    number      integer NOT NULL,
    project     text NOT NULL,
    rule        text NOT NULL,
    -- An app or a judge.
    subject     text NOT NULL,
    kind        text NOT NULL,
    outcome     text NOT NULL DEFAULT '',
    change      jsonb,
    UNIQUE (project, rule, subject, number)
);
CREATE INDEX alerts_by_age ON evaluator.alerts (fired_at);

-- A value that erasure or retention has taken from the last turn that had it leaves the alerts too.
-- +goose StatementBegin
CREATE FUNCTION evaluator.forget_segments() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE evaluator.alerts a SET change = change || '{"segment": {}, "segment_erased": true}'
    FROM gone g WHERE a.project = g.project AND a.change->'segment'->>g.name = g.value;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER forget_segments AFTER DELETE ON evaluator.dimension_values REFERENCING OLD TABLE AS gone EXECUTE FUNCTION evaluator.forget_segments();

CREATE TABLE evaluator.alert_messages (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    alert      uuid NOT NULL REFERENCES evaluator.alerts ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT now(),
    attempts   integer NOT NULL DEFAULT 0,
    status     text NOT NULL CHECK (status IN ('firing', 'resolved')),
    -- The rule that gives the address, and which of its addresses it is.
    route      text NOT NULL,
    state      text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'sent', 'failed')),
    error      text NOT NULL DEFAULT ''
);
CREATE INDEX alert_messages_by_alert ON evaluator.alert_messages (alert);

-- When import was storing spans. What arrived then is history, whatever its timestamps say.
CREATE TABLE evaluator.import_writes (
    began_at timestamptz NOT NULL,
    ended_at timestamptz NOT NULL,
    project  text NOT NULL
);
CREATE INDEX import_writes_by_start ON evaluator.import_writes (began_at);

CREATE VIEW eval.alerts AS
SELECT id, nullif(project, '') AS project, rule, kind,
       CASE WHEN project <> '' THEN nullif(subject, '(none)') END AS app, CASE WHEN project = '' THEN subject END AS judge,
       CASE WHEN resolved_at IS NULL THEN 'firing' ELSE 'resolved' END AS status, since, fired_at, resolved_at, nullif(outcome, '') AS outcome,
       change->>'metric' AS metric, change->>'base_version' AS base_version, change->>'candidate_version' AS candidate_version,
       (change->'base')::float8 AS base, (change->'candidate')::float8 AS candidate,
       (change->'base_n')::bigint AS base_n, (change->'candidate_n')::bigint AS candidate_n, change->'segment' AS segment,
       (SELECT count(*) FROM evaluator.alert_messages WHERE alert = a.id AND state <> 'sent') AS undelivered
FROM evaluator.alerts a;
COMMENT ON VIEW eval.alerts IS 'An alert, from when it fired until it resolved.';
COMMENT ON COLUMN eval.alerts.project IS 'NULL for an alert about a judge, which all projects share.';
COMMENT ON COLUMN eval.alerts.kind IS 'rise, new_version, over_limit, judge_down, budget_spent or traffic_stopped.';
COMMENT ON COLUMN eval.alerts.since IS 'When the trouble seems to have begun.';
COMMENT ON COLUMN eval.alerts.outcome IS 'recovered, withdrawn, metric_changed, lapsed or rule_removed; NULL while firing.';
COMMENT ON COLUMN eval.alerts.base IS 'The failure rate of the baseline, or the limit. candidate is the rate that fired.';
COMMENT ON COLUMN eval.alerts.base_n IS 'Conversations, as is candidate_n.';
COMMENT ON COLUMN eval.alerts.segment IS 'An object of dimension and value that best explains the change; empty if none does.';
COMMENT ON COLUMN eval.alerts.undelivered IS 'Messages that wait for a retry, or were given up.';
