package storage

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Selection chooses part of a project's history. Its other fields choose all if they are zero.
type Selection struct {
	Project string
	// Since and Until bound when a subject started. Until is not included.
	Since, Until    time.Time
	ConversationIDs []string
}

// args come with a mode that plans each query for the filters it is given.
func (f Selection) args(more ...any) []any {
	return append([]any{pgx.QueryExecModeDescribeExec, f.Project, orNull(f.Since), orNull(f.Until), f.ConversationIDs}, more...)
}

const inProjectAndTime = ` project = $1
	AND ($2::timestamptz IS NULL OR started_at >= $2) AND ($3::timestamptz IS NULL OR started_at < $3)`

// selected is the current turns or closed batches of a Selection.
func selected(scope conversation.Scope) string {
	const chosen = inProjectAndTime + ` AND ($4::text[] IS NULL OR conversation_id = ANY($4))`
	if scope == conversation.ScopeTurn {
		return `(SELECT id, revision, started_at, project, trace_id AS guard, 1 AS turns
			FROM evaluator.turns WHERE is_current AND` + chosen + `) s`
	}
	return `(SELECT id, revision, started_at, project, conversation_id AS guard, turn_count AS turns
		FROM evaluator.batches WHERE turn_count > 0 AND state <> 'open' AND` + chosen + `) s`
}

// Listed is a subject's place in the stored history.
type Listed struct {
	SubjectRef
	StartedAt time.Time
	Project   string
	// Guard is the trace id or conversation id whose lock guards its scores.
	Guard string
	Turns int
}

// CountSubjects counts what ListSubjects would list.
func (s *Store) CountSubjects(ctx context.Context, scope conversation.Scope, f Selection) (count int, err error) {
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM `+selected(scope), f.args()...).Scan(&count)
	return count, wrap("count stored history", err)
}

// ListSubjects lists the selected subjects that follow after, oldest first. The zero Listed precedes all.
func (s *Store) ListSubjects(ctx context.Context, scope conversation.Scope, f Selection, after Listed, limit int) ([]Listed, error) {
	listed, err := collect[Listed](ctx, s.pool, `SELECT * FROM `+selected(scope)+`
		WHERE $6::uuid IS NULL OR started_at >= $5 AND (started_at, id) > ($5, $6)
		ORDER BY started_at, id LIMIT $7`, f.args(after.StartedAt, binaryID(after.ID), limit)...)
	return listed, wrap("list stored history", err)
}

// LockListed waits for the locks that guard the subjects' scores.
func (t *Tx) LockListed(ctx context.Context, scope conversation.Scope, listed []Listed) error {
	if scope == conversation.ScopeTurn {
		return t.LockTraces(ctx, column(listed, func(l *Listed) TraceKey { return TraceKey{l.Project, l.Guard} })...)
	}
	return t.LockConversations(ctx, column(listed, func(l *Listed) ConversationKey { return ConversationKey{l.Project, l.Guard} })...)
}

// Asked names a version of a metric for a revision of a subject.
type Asked struct {
	Subject         SubjectRef
	Metric, Version string
}

// Standing is what has come of the latest request for something Asked.
type Standing struct {
	Asked
	Run int64
	// Queued says that a job is still to give its result.
	Queued bool
	// Evaluated says that the metric ran and none of its results is an error.
	Evaluated bool
	Current   bool
	// Skipped is why the metric was not run, if it was not.
	Skipped     string
	Probability float64
}

// Standings returns all that has been asked of the subjects.
func (t *Tx) Standings(ctx context.Context, listed []Listed) (map[Asked]Standing, error) {
	standings := map[Asked]Standing{}
	var s Standing
	// Later rows replace earlier ones, and jobs come last.
	err := each(ctx, t.tx, `
		SELECT k.id, k.revision, metric, version, run, queued, evaluated, current, skipped, probability
		FROM unnest($1::uuid[], $2::int[]) AS k(id, revision), LATERAL (
			SELECT metric, metric_version, run, max(requested_at), false,
			       bool_and(eval_span IS NOT NULL AND status <> 'error'), bool_and(is_current),
			       coalesce(min(reason) FILTER (WHERE eval_span IS NULL), ''), min(sample_probability)
			FROM evaluator.scores WHERE subject_id = k.id AND revision = k.revision GROUP BY 1, 2, 3
			UNION ALL
			SELECT args->>'metric', args->>'version', 0, NULL, true, false, false, '', 0
			FROM (SELECT args, finalized_at FROM evaluator_jobs.river_job
			      WHERE kind = 'evaluation' AND args->'subject'->>'id' = k.id::text OFFSET 0) j
			WHERE finalized_at IS NULL AND (args->'subject'->>'revision')::int = k.revision
			  AND NOT EXISTS (SELECT FROM evaluator.scores WHERE subject_id = k.id AND revision = k.revision
			                  AND metric = args->>'metric' AND metric_version = args->>'version' AND run = (args->>'run')::bigint OFFSET 0)
		) r (metric, version, run, requested_at, queued, evaluated, current, skipped, probability)
		ORDER BY requested_at NULLS LAST`,
		[]any{
			column(listed, func(l *Listed) pgtype.UUID { return binaryID(l.ID) }),
			column(listed, func(l *Listed) int { return l.Revision }),
		},
		[]any{&s.Subject.ID, &s.Subject.Revision, &s.Metric, &s.Version, &s.Run, &s.Queued, &s.Evaluated, &s.Current, &s.Skipped, &s.Probability},
		func() error { standings[s.Asked] = s; return nil })
	return standings, wrap("read what is already scored", err)
}

// Reinstate makes stored results current again, as if they were requested now.
// The caller holds the subjects' locks.
func (t *Tx) Reinstate(ctx context.Context, standings []Standing) error {
	if len(standings) == 0 {
		return nil
	}
	var batch pgx.Batch
	for _, s := range standings {
		batch.Queue(`
			UPDATE evaluator.scores SET requested_at = now()
			WHERE subject_id = $1 AND revision = $2 AND metric = $3 AND metric_version = $4 AND run = $5`,
			binaryID(s.Subject.ID), s.Subject.Revision, s.Metric, s.Version, s.Run)
	}
	if err := t.tx.SendBatch(ctx, &batch).Close(); err != nil {
		return wrap("reinstate scores", err)
	}
	return t.ElectScores(ctx, column(standings, func(s *Standing) string { return s.Subject.ID }))
}

// RunErrors counts, by metric, the evaluations of a run that ended in an error.
func (s *Store) RunErrors(ctx context.Context, run int64, since time.Time) (map[string]int, error) {
	counts, err := s.byMetric(ctx, `
		SELECT metric, count(DISTINCT subject_id) FROM evaluator.scores
		WHERE run = $1 AND status = 'error' AND started_at >= $2 GROUP BY 1`, run, since)
	return counts, wrap("count failed evaluations", err)
}

// MeanOutputTokens returns, by metric, what judges have lately written for one evaluation.
func (s *Store) MeanOutputTokens(ctx context.Context) (map[string]int, error) {
	means, err := s.byMetric(ctx, `
		SELECT metric, avg(judge_output_tokens)::int
		FROM (SELECT metric, status, judge_output_tokens FROM evaluator.scores ORDER BY started_at DESC LIMIT 10000) s
		WHERE status = 'ok' AND judge_output_tokens > 0 GROUP BY 1`)
	return means, wrap("read the judges' usage", err)
}

func (s *Store) byMetric(ctx context.Context, sql string, args ...any) (map[string]int, error) {
	values := map[string]int{}
	var metric string
	var value int
	return values, each(ctx, s.pool, sql, args, []any{&metric, &value}, func() error { values[metric] = value; return nil })
}
