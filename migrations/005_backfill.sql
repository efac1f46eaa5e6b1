-- +goose Up

-- A backfill asks which of a page of subjects already have a job, however long the queue is.
CREATE INDEX evaluations_by_subject ON evaluator_jobs.river_job ((args->'subject'->>'id')) WHERE kind = 'evaluation';
