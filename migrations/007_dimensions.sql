-- +goose Up

-- DIMENSIONS

-- A value is written with its dimension as a pair, such as language=de.

-- The pairs of a turn, kept once for all of a project's turns that start in the
-- same hour. Only those need be read to learn that it is still in use.
CREATE TABLE evaluator.dimension_sets (
    id      bigint PRIMARY KEY,
    hour    timestamptz NOT NULL,
    project text NOT NULL,
    -- Sorted. A tool is there once for each call.
    pairs   text[] NOT NULL
);
CREATE INDEX dimension_sets_by_hour ON evaluator.dimension_sets (hour);

-- The values that have a place under their dimension's cap.
CREATE TABLE evaluator.dimension_values (
    seen_on date NOT NULL,
    project text NOT NULL,
    name    text NOT NULL,
    value   text NOT NULL,
    PRIMARY KEY (project, name, value)
);

ALTER TABLE evaluator.turns ADD dimension_set bigint;
-- The pairs that a batch was given as a whole, such as its topic.
ALTER TABLE evaluator.batches ADD assigned text[];

-- Package dimension has the rules that these functions follow. They run with
-- their owner's rights, as views do, so that a reader needs none beyond schema eval.

CREATE FUNCTION evaluator.category_pair(metric text, category text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN metric || CASE WHEN metric IN ('app', 'version', 'environment', 'model', 'tool', 'failed_tool', 'language', 'topic')
                          THEN '_category=' ELSE '=' END || left(category, 200);

CREATE FUNCTION evaluator.categories_of(subject uuid) RETURNS SETOF text LANGUAGE sql STABLE PARALLEL SAFE
    AS $$ SELECT evaluator.category_pair(metric, category) FROM evaluator.scores WHERE subject_id = subject AND is_current AND category IS NOT NULL $$;

-- What the turns of a batch, given by project, conversation id and batch id, may take from it.
CREATE FUNCTION evaluator.shared_pairs(text, text, text) RETURNS SETOF text LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT unnest((SELECT pairs FROM evaluator.dimension_sets WHERE id = t.dimension_set))
    FROM evaluator.turns t WHERE (project, conversation_id, batch_id) = ($1, $2, $3) AND is_current
    UNION ALL
    SELECT unnest(assigned || ARRAY(SELECT * FROM evaluator.categories_of(id)))
    FROM evaluator.batches WHERE (project, conversation_id, batch_id) = ($1, $2, $3) AND turn_count > 0 $$;

CREATE FUNCTION evaluator.dimension_object(pairs text[]) RETURNS TABLE (object jsonb) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(jsonb_object_agg(name, CASE WHEN name IN ('tool', 'failed_tool') OR jsonb_array_length(list) > 1 THEN list ELSE list->0 END), '{}')
    FROM (SELECT split_part(pair, '=', 1) AS name, jsonb_agg(DISTINCT substr(pair, strpos(pair, '=') + 1)) AS list FROM unnest(pairs) pair GROUP BY 1) d $$;

CREATE FUNCTION evaluator.turn_dimensions(uuid, integer) RETURNS jsonb
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT (shared.object - 'tool' - 'failed_tool') || own.object
    FROM evaluator.turns t,
         evaluator.dimension_object(ARRAY(SELECT * FROM evaluator.shared_pairs(t.project, t.conversation_id, t.batch_id))) shared,
         evaluator.dimension_object((SELECT pairs FROM evaluator.dimension_sets WHERE id = t.dimension_set) || ARRAY(SELECT * FROM evaluator.categories_of(t.id))) own
    WHERE (t.id, t.revision) = ($1, $2) $$;

CREATE FUNCTION evaluator.batch_dimensions(text, text, text) RETURNS jsonb
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT object FROM evaluator.dimension_object(ARRAY(
        SELECT * FROM evaluator.shared_pairs($1, $2, $3)
        UNION ALL
        SELECT pair FROM evaluator.turns t, evaluator.categories_of(t.id) pair WHERE (project, conversation_id, batch_id) = ($1, $2, $3) AND is_current)) $$;

-- Each view keeps its query, and gains one column.
-- +goose StatementBegin
DO $$
DECLARE
    of_score constant text := $e$CASE scope WHEN 'turn' THEN evaluator.turn_dimensions(turn_id, revision)
                                 ELSE evaluator.batch_dimensions(project, conversation_id, batch_id) END$e$;
    name text;
    expression text;
BEGIN
    FOR name, expression IN VALUES
        ('turns', 'evaluator.turn_dimensions(id, revision)'), ('conversations', 'evaluator.batch_dimensions(project, conversation_id, batch_id)'),
        ('score_history', of_score), ('scores', of_score)
    LOOP
        EXECUTE format('CREATE OR REPLACE VIEW eval.%I AS SELECT *, %s AS dimensions FROM (%s) v',
                       name, expression, rtrim(pg_get_viewdef('eval.' || name), ';'));
        EXECUTE format('COMMENT ON COLUMN eval.%I.dimensions IS %L', name,
                       'The value of each dimension. It is an array for tool and failed_tool, and wherever there are several.');
    END LOOP;
END $$;
-- +goose StatementEnd

-- ROLLUPS

CREATE FUNCTION evaluator.period_of(at timestamptz) RETURNS timestamptz LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN date_bin('15 minutes', at, timestamptz 'epoch');

-- The turns and results that started in a period. A busy one has several parts,
-- in the order of its conversations' hashes. Package rollup has the format.
CREATE TABLE evaluator.rollups (
    period         timestamptz NOT NULL,
    part           integer NOT NULL,
    subjects       integer NOT NULL,
    -- Retention has removed some of what the period holds, which a rebuild must carry over. Only part 0 says so.
    scores_expired boolean NOT NULL DEFAULT false,
    turns_expired  boolean NOT NULL DEFAULT false,
    project        text NOT NULL,
    data           bytea NOT NULL,
    PRIMARY KEY (project, period, part)
);

-- +goose StatementBegin
DO $$ BEGIN
    ALTER TABLE evaluator.rollups ALTER data SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    -- A server built without lz4 keeps its slower default.
END $$;
-- +goose StatementEnd

-- The periods that have changed since their rollup was made. Writers only append, so they share no row.
CREATE TABLE evaluator.stale_periods (
    period   timestamptz NOT NULL,
    first_at timestamptz NOT NULL DEFAULT now(),
    last_at  timestamptz NOT NULL DEFAULT now(),
    project  text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);
CREATE INDEX stale_periods_by_period ON evaluator.stale_periods (project, period);

INSERT INTO evaluator.stale_periods (project, period)
SELECT project, hour + n * interval '15 minutes'
FROM (SELECT project, hour FROM evaluator.turn_tallies UNION SELECT project, hour FROM evaluator.score_tallies) h, generate_series(0, 3) n;

CREATE FUNCTION evaluator.periods_of(first_ns bigint, last_ns bigint) RETURNS SETOF timestamptz LANGUAGE sql STABLE PARALLEL SAFE ROWS 2
    AS $$ SELECT generate_series(evaluator.period_of(to_timestamp(first_ns / 1000000000)), to_timestamp(last_ns / 1000000000), '15 minutes') $$;

-- A turn's pairs, and a category, also reach the rest of their batch.
-- +goose StatementBegin
CREATE FUNCTION evaluator.mark_turns() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO evaluator.stale_periods (project, period)
    SELECT project, evaluator.period_of(started_at) FROM changed
    UNION
    SELECT project, period FROM (SELECT DISTINCT project, conversation_id, context_id, batch_id FROM changed WHERE batch_id IS NOT NULL) c,
        LATERAL (SELECT first_ns, last_ns FROM evaluator.batches b WHERE turn_count > 0
                 AND (b.conversation_id, b.context_id, b.project, b.batch_id) = (c.conversation_id, c.context_id, c.project, c.batch_id) OFFSET 0) b,
        evaluator.periods_of(first_ns, last_ns) period;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION evaluator.mark_scores() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO evaluator.stale_periods (project, period)
    SELECT project, evaluator.period_of(started_at) FROM changed
    UNION
    SELECT project, period FROM changed c,
        LATERAL (SELECT first_ns, last_ns FROM evaluator.batches b WHERE turn_count > 0
                 AND (b.conversation_id, b.project) = (c.conversation_id, c.project) AND c.started_at BETWEEN b.started_at AND b.ended_at OFFSET 0) b,
        evaluator.periods_of(first_ns, last_ns) period
    WHERE c.category IS NOT NULL;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION evaluator.mark_expired() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    of_turns boolean := TG_TABLE_NAME = 'turns';
    c record;
BEGIN
    FOR c IN SELECT DISTINCT project, evaluator.period_of(started_at) AS period FROM changed ORDER BY 1, 2 LOOP
        UPDATE evaluator.rollups SET scores_expired = true, turns_expired = turns_expired OR of_turns
        WHERE (project, period, part) = (c.project, c.period, 0) AND NOT CASE WHEN of_turns THEN turns_expired ELSE scores_expired END;
    END LOOP;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER mark_inserted AFTER INSERT ON evaluator.turns REFERENCING NEW TABLE AS changed EXECUTE FUNCTION evaluator.mark_turns();
CREATE TRIGGER mark_updated  AFTER UPDATE ON evaluator.turns REFERENCING NEW TABLE AS changed WHEN (NOT evaluator.is_expiring()) EXECUTE FUNCTION evaluator.mark_turns();
CREATE TRIGGER mark_deleted  AFTER DELETE ON evaluator.turns REFERENCING OLD TABLE AS changed EXECUTE FUNCTION evaluator.mark_turns();
CREATE TRIGGER mark_expired  AFTER DELETE ON evaluator.turns REFERENCING OLD TABLE AS changed WHEN (evaluator.is_expiring()) EXECUTE FUNCTION evaluator.mark_expired();

CREATE TRIGGER mark_inserted AFTER INSERT ON evaluator.scores REFERENCING NEW TABLE AS changed EXECUTE FUNCTION evaluator.mark_scores();
CREATE TRIGGER mark_updated  AFTER UPDATE ON evaluator.scores REFERENCING NEW TABLE AS changed WHEN (NOT evaluator.is_expiring()) EXECUTE FUNCTION evaluator.mark_scores();
CREATE TRIGGER mark_deleted  AFTER DELETE ON evaluator.scores REFERENCING OLD TABLE AS changed WHEN (NOT evaluator.is_expiring()) EXECUTE FUNCTION evaluator.mark_scores();
CREATE TRIGGER mark_expired  AFTER DELETE ON evaluator.scores REFERENCING OLD TABLE AS changed WHEN (evaluator.is_expiring()) EXECUTE FUNCTION evaluator.mark_expired();
