// Package inspectdb holds the SQL of inspect.
package inspectdb

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// CountLimit is where an inspection stops counting, so that its cost is bounded.
const CountLimit = 50_000

// Arrivals is what a project received lately.
type Arrivals struct {
	// Spans and Traces stop at CountLimit.
	Spans, Traces int
	// Last is when the latest span or log record ever arrived.
	Last *time.Time
	// Sample is all the traces or, past the limit, some from every part of the period.
	Sample []record.TraceKey
}

// Arrivals counts what a project received within a period, and picks up to limit of the traces.
func (s Store) Arrivals(ctx context.Context, project string, within time.Duration, limit int) (Arrivals, error) {
	var a Arrivals
	var ids []string
	err := s.pool.Readers.QueryRow(ctx, `
		WITH recent AS (
			(SELECT trace_id, spans FROM evaluator.span_rows
			 WHERE received_at > now() - $2::interval AND project = $1 AND spans > 0 ORDER BY received_at DESC LIMIT $3)
			UNION ALL
			(SELECT trace_id, 0 FROM evaluator.logs
			 WHERE received_at > now() - $2::interval AND project = $1 ORDER BY received_at DESC LIMIT $3)
		), counts AS (
			SELECT least(coalesce(sum(spans), 0), $3) AS spans, (SELECT count(*) FROM (SELECT DISTINCT trace_id FROM recent) t) AS traces FROM recent
		), spread AS (
			SELECT trace_id FROM counts, generate_series(1, 50) AS part, LATERAL (
				SELECT trace_id FROM evaluator.span_rows
				WHERE trace_id IS NOT NULL AND received_at > now() - $2::interval * part / 50 AND project = $1 ORDER BY received_at LIMIT $3 / 100) s
			WHERE counts.spans = $3
		)
		SELECT spans, traces, greatest(
				(SELECT received_at FROM evaluator.span_rows WHERE project = $1 ORDER BY 1 DESC LIMIT 1),
				(SELECT received_at FROM evaluator.logs WHERE project = $1 ORDER BY 1 DESC LIMIT 1)),
			ARRAY(SELECT trace_id FROM (SELECT trace_id FROM recent WHERE counts.spans < $3 UNION SELECT trace_id FROM spread) t
			      ORDER BY hashtext(trace_id) LIMIT $4)
		FROM counts`, project, within, CountLimit, limit).Scan(&a.Spans, &a.Traces, &a.Last, &ids)
	a.Sample = db.Column(ids, func(id *string) record.TraceKey { return record.TraceKey{Project: project, TraceID: *id} })
	return a, db.Wrap("read what arrived", err)
}

// Fate is what became of some traces.
type Fate struct {
	// Queued counts the traces that are still to be grouped.
	Queued         int `json:"queued_traces"`
	Turns          int `json:"turns"`
	TurnsWithoutID int `json:"turns_without_id"`
	// Flags counts the turns that have each flag.
	Flags map[string]int `json:"flagged_turns"`
	// Batches counts the turns' batches in each state.
	Batches map[string]int `json:"batches"`
	// LoneTurns counts the batches of one turn.
	LoneTurns int             `json:"batches_of_one_turn"`
	Results   []MetricOutcome `json:"results"`
}

// MetricOutcome counts a metric's current results of one status.
type MetricOutcome struct {
	Metric string `json:"metric"`
	Status string `json:"status"`
	Count  int    `json:"count"`
	// Reason is the commonest, for results that are not ok.
	Reason string `json:"reason,omitempty"`
}

// FateOf follows traces to their turns, batches and results.
func (s Store) FateOf(ctx context.Context, traces []record.TraceKey) (Fate, error) {
	var f Fate
	err := s.pool.Readers.QueryRow(ctx, `
		WITH turns AS MATERIALIZED (
			SELECT id, r.project, conversation_id, context_id, batch_id, flags`+db.OfTraces("turns")+` WHERE is_current
		), batches AS MATERIALIZED (
			SELECT DISTINCT b.* FROM turns t, LATERAL (
				SELECT id, state, turn_count FROM evaluator.batches
				WHERE (conversation_id, context_id, project, batch_id) = (t.conversation_id, t.context_id, t.project, t.batch_id) OFFSET 0) b
		), results AS (
			SELECT metric, status, count(*), mode() WITHIN GROUP (ORDER BY reason) FILTER (WHERE status <> 'ok') AS reason
			FROM (SELECT id FROM turns UNION ALL SELECT id FROM batches) subject,
			     LATERAL (SELECT metric, status, reason FROM evaluator.scores WHERE subject_id = subject.id AND is_current OFFSET 0) s
			GROUP BY 1, 2
		)
		SELECT (SELECT count(DISTINCT trace_id) FROM evaluator.queue WHERE (project, trace_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))),
		       count(*), count(*) FILTER (WHERE conversation_id IS NULL),
		       (SELECT coalesce(json_object_agg(flag, count), '{}') FROM (SELECT flag, count(*) FROM turns, unnest(flags) flag GROUP BY 1) f),
		       (SELECT coalesce(json_object_agg(state, count), '{}') FROM (SELECT state, count(*) FROM batches GROUP BY 1) b),
		       (SELECT count(*) FROM batches WHERE turn_count = 1),
		       (SELECT coalesce(json_agg(results ORDER BY metric, status), '[]') FROM results)
		FROM turns`, db.TraceArgs(traces)...).
		Scan(&f.Queued, &f.Turns, &f.TurnsWithoutID, &f.Flags, &f.Batches, &f.LoneTurns, &f.Results)
	return f, db.Wrap("follow traces to their results", err)
}

// RecentIncident sums the incidents of one kind and subject.
type RecentIncident struct {
	Kind    record.IncidentKind `json:"kind"`
	Subject string              `json:"subject"`
	Count   int64               `json:"count"`
	Detail  string              `json:"detail,omitempty"`
	Last    time.Time           `json:"last"`
}

// RecentIncidents returns the latest ten of each kind that concern a project,
// or that no project is known for, such as a request without a token.
func (s Store) RecentIncidents(ctx context.Context, project string, within time.Duration) ([]RecentIncident, error) {
	return s.IncidentsOf(ctx, project, within, true)
}

// IncidentsOf is RecentIncidents, with the refusals of no known project only if strangers is set.
// An error that a later result has replaced is left out.
func (s Store) IncidentsOf(ctx context.Context, project string, within time.Duration, strangers bool) ([]RecentIncident, error) {
	incidents, err := db.Collect[RecentIncident](ctx, s.pool.Readers, `
		SELECT kind, subject, count, detail, last FROM (
			SELECT kind, subject, sum(count)::bigint AS count, (array_agg(detail ORDER BY at DESC))[1] AS detail, max(at) AS last,
			       row_number() OVER (PARTITION BY kind ORDER BY max(at) DESC, subject) AS rank
			FROM (
				SELECT kind, subject, count, detail, minute AS at FROM evaluator.incidents
				WHERE (project = $1 OR project = '' AND ($5 OR kind <> $6)) AND minute >= date_trunc('minute', now() - $2::interval)
				UNION ALL
				(SELECT $3, metric, 1, coalesce(reason, ''), created_at FROM evaluator.scores
				 WHERE status = 'error' AND is_current AND created_at > now() - $2::interval AND project = $1 ORDER BY created_at DESC LIMIT $4)
			) i GROUP BY 1, 2
		) i WHERE rank <= 10 ORDER BY kind, rank`, project, within, string(record.EvaluationFailed), CountLimit, strangers, string(record.Refused))
	return incidents, db.Wrap("read incidents", err)
}

// SharedID is a conversation id that more users bear than a conversation has.
type SharedID struct {
	ConversationID string `json:"conversation_id"`
	Users          int    `json:"users"`
}

// SharedIDs returns the most widely shared among the turns of some traces.
func (s Store) SharedIDs(ctx context.Context, traces []record.TraceKey) ([]SharedID, error) {
	shared, err := db.Collect[SharedID](ctx, s.pool.Readers, `
		SELECT conversation_id, count(DISTINCT user_id)`+db.OfTraces("turns")+` WHERE is_current AND conversation_id IS NOT NULL
		GROUP BY 1 HAVING count(DISTINCT user_id) > $3 ORDER BY 2 DESC, 1 LIMIT 5`, append(db.TraceArgs(traces), erasure.ManyUsers)...)
	return shared, db.Wrap("look for shared ids", err)
}
