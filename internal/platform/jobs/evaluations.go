package jobs

// Evaluations is a table, for other packages' SQL, of the jobs that evaluate a
// subject. Only subject_id and is_waiting are indexed.
const Evaluations = `(
	SELECT id, created_at, state IN ('available', 'pending', 'retryable', 'running', 'scheduled') AS is_waiting, ` + isDeferred + ` AS is_deferred,
	       args->>'project' AS project, args->>'conversation_id' AS conversation_id,
	       args->'subject'->>'id' AS subject_id, (args->'subject'->>'revision')::int AS revision,
	       args->>'metric' AS metric, args->>'version' AS version, (args->>'run')::bigint AS run,
	       (args->>'requested_at')::timestamptz AS requested_at
	FROM evaluator_jobs.river_job WHERE kind = 'evaluation')`

// Delete returns the statement that deletes the jobs whose ids a query selects.
func Delete(ids string) string {
	return `DELETE FROM evaluator_jobs.river_job WHERE id = ANY(ARRAY(` + ids + `))`
}

// OlderThan selects the ids of the jobs of kind $1 that were made longer ago than $2.
const OlderThan = `SELECT id FROM evaluator_jobs.river_job WHERE kind = $1 AND created_at < now() - $2::interval`

// Failing is a table of the evaluations that wait because their judge or scorer has failed them, and since when.
const Failing = `(
	SELECT args->>'project' AS project, args->>'metric' AS metric, (metadata->>'failing_since')::timestamptz AS since
	FROM evaluator_jobs.river_job
	WHERE kind = 'evaluation' AND state IN ('available', 'retryable', 'running', 'scheduled') AND metadata->>'failing_since' IS NOT NULL)`
