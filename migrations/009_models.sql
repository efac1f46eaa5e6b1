-- +goose Up

-- MODELS

-- Of a project's models for one source and scope, the latest that is not rolled back is in use.
CREATE TABLE evaluator.models (
    project     text NOT NULL,
    -- One of these two is ''.
    label       text NOT NULL,
    from_metric text NOT NULL,
    scope       text NOT NULL,
    id          text NOT NULL,
    -- When its examples were read.
    trained_at  timestamptz NOT NULL,
    rolled_back boolean NOT NULL DEFAULT false,
    report      jsonb NOT NULL,
    -- Its examples' conversations and users, hashed as evaluator.erasures has them.
    owners      bigint[] NOT NULL,
    body        bytea NOT NULL,
    PRIMARY KEY (project, label, from_metric, scope, id)
);
ALTER TABLE evaluator.models ALTER body SET STORAGE EXTERNAL;

CREATE VIEW eval.models AS
SELECT project, nullif(label, '') AS label, nullif(from_metric, '') AS from_metric, scope, id, trained_at,
       NOT rolled_back AND row_number() OVER (PARTITION BY project, label, from_metric, scope ORDER BY rolled_back, trained_at DESC) = 1 AS in_use,
       rolled_back, (report->>'examples')::integer AS examples, report->>'statistic' AS statistic,
       (report->'agreement'->>'value')::float8 AS agreement
FROM evaluator.models;
COMMENT ON VIEW eval.models IS 'A model that train stored for a learned metric.';
COMMENT ON COLUMN eval.models.id IS 'A hash of the model. A result has it as details->>''model''.';
COMMENT ON COLUMN eval.models.agreement IS 'Cross-validated, as the statistic: auc or spearman.';

COMMENT ON COLUMN eval.labels.chosen_by IS 'How its queue chose: random, doubt, worst or disagreement. Only the first two give every match of the filter a chance.';
