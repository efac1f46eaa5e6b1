package pagedb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
)

// ThreadRow is a thread as a list shows it.
type ThreadRow struct {
	ThreadHit
	ThreadTotals
	App, Version string
	Open         bool
	// Opening is the start of the first input. Excerpt is the text around what was searched for.
	Opening, Excerpt string
	// FoundIn is the turn that has that text, or the trace that was searched for.
	FoundIn string
	// Scores has the worst current result of each name, among those of the filter's time, app and version.
	Scores []WorstScore
	// Awaited names the metrics that have yet to give a result.
	Awaited []string
}

// WorstScore is the worst of a thread's results of one name.
type WorstScore struct {
	ID, Metric, Name, Category string
	Status                     conversation.Status
	Score, Threshold           *float64
	Passed                     *bool
	// Results and Failed count them all.
	Results, Failed int
}

const fromHits = ` FROM unnest(@conversations::text[], @turns::uuid[]) WITH ORDINALITY AS k(conversation, turn, n)`

// Describe returns a row for each thread that the search found.
func (s *Search) Describe(ctx context.Context, hits []ThreadHit) ([]ThreadRow, error) {
	rows := db.Column(hits, func(h *ThreadHit) ThreadRow { return ThreadRow{ThreadHit: *h} })
	s.Args["conversations"] = db.Column(hits, func(h *ThreadHit) string { return h.ConversationID })
	s.Args["turns"] = db.Column(hits, func(h *ThreadHit) pgtype.UUID { return db.UUID(h.TurnID) })
	for _, add := range []func(context.Context, []ThreadRow) error{s.addTotals, s.addFinds, s.addScores, s.addAwaited} {
		if err := add(ctx, rows); err != nil {
			return nil, db.Wrap("describe conversations", err)
		}
	}
	return rows, nil
}

func (s *Search) addTotals(ctx context.Context, rows []ThreadRow) error {
	var n int
	var row ThreadRow
	return db.Each(ctx, s.tx, `
		SELECT n, coalesce(b.turns, (t.id IS NOT NULL)::int), coalesce(b.seconds, extract(epoch FROM t.ended_at - t.started_at), 0)::float8,
		       coalesce(b.tokens, coalesce(t.input_tokens, 0)::numeric + coalesce(t.output_tokens, 0))::float8,
		       CASE WHEN b.turns IS NULL THEN t.cost ELSE b.cost END,
		       coalesce(t.app, ''), coalesce(t.app_version, ''), coalesce(b.open, false),
		       left(coalesce((SELECT input FROM eval.turns WHERE conversation_id = k.conversation AND batch_id = b.first
		                      AND project = @project AND position = 1 LIMIT 1), t.input, ''), 200)`+fromHits+`
		LEFT JOIN LATERAL (SELECT app, app_version, id, started_at, ended_at, input_tokens, output_tokens, cost, input
		                   FROM eval.turns WHERE id = k.turn AND project = @project OFFSET 0) t ON true,
		LATERAL (SELECT sum(turn_count) AS turns, sum(latency_ns) / 1e9 AS seconds, sum(input_tokens) + sum(output_tokens) AS tokens,
		                sum(cost) AS cost, bool_or(state = 'open') AS open, (array_agg(batch_id ORDER BY first_ns))[1] AS first
		         FROM evaluator.batches WHERE conversation_id = k.conversation AND project = @project AND turn_count > 0) b`,
		[]any{s.Args}, []any{&n, &row.Turns, &row.Seconds, &row.Tokens, &row.Cost, &row.App, &row.Version, &row.Open, &row.Opening},
		func() error {
			row.ThreadHit = rows[n-1].ThreadHit
			rows[n-1] = row
			return nil
		})
}

// addFinds looks for the phrase in the turn that was hit, and then in the others, since a score may be of any.
func (s *Search) addFinds(ctx context.Context, rows []ThreadRow) error {
	for i := range rows {
		if at := slices.IndexFunc(s.Traced, func(t filterdb.Traced) bool {
			return t.ConversationID == rows[i].ConversationID && t.ConversationID != ""
		}); at >= 0 {
			rows[i].FoundIn = s.Traced[at].TurnID
		}
	}
	if s.Args["pattern"] == nil {
		return nil
	}
	var n int
	var turn, excerpt string
	return db.Each(ctx, s.tx, `
		SELECT n, id, CASE WHEN at > 51 THEN '…' ELSE '' END || substr(said, greatest(at - 50, 1), 160 + length(phrase))`+fromHits+`,
		LATERAL (SELECT id, said FROM (SELECT id, input, output FROM eval.turns WHERE (conversation_id = k.conversation OR id = k.turn) AND project = @project
		                               ORDER BY id <> k.turn, started_at DESC OFFSET 0) t, unnest(ARRAY[input, output]) AS said
		         WHERE said ~ @pattern LIMIT 1) t,
		substring(said, @pattern::text) AS phrase, strpos(said, phrase) AS at`,
		[]any{s.Args}, []any{&n, &turn, &excerpt}, func() error { rows[n-1].FoundIn, rows[n-1].Excerpt = turn, excerpt; return nil })
}

func (s *Search) addScores(ctx context.Context, rows []ThreadRow) error {
	var n int
	var w WorstScore
	// A list that is sorted by scores shows them, rather than an error beside them.
	s.Args["errors_first"] = !s.WorstFirst
	return db.Each(ctx, s.tx, `
		SELECT n, s.*`+fromHits+`, LATERAL (
			SELECT DISTINCT ON (metric, name) id, metric, name, coalesce(category, ''), status, score, threshold, passed,
			       count(*) OVER same, count(*) FILTER (WHERE NOT passed) OVER same
			FROM (SELECT * FROM evaluator.scores WHERE conversation_id = k.conversation OR subject_id = k.turn OFFSET 0) s
			WHERE is_current AND `+filterdb.InTime+` AND `+filterdb.OfApp+` AND (metric <> @metric OR @metric_version IN ('', metric_version))
			WINDOW same AS (PARTITION BY metric, name)
			ORDER BY metric, name, passed IS FALSE DESC, (status = 'error' AND @errors_first) DESC,
			         CASE WHEN direction IS NULL THEN score ELSE evaluator.shortfall(score, threshold, direction) END DESC NULLS LAST, started_at) s`,
		[]any{s.Args}, []any{&n, &w.ID, &w.Metric, &w.Name, &w.Category, &w.Status, &w.Score, &w.Threshold, &w.Passed, &w.Results, &w.Failed},
		func() error { rows[n-1].Scores = append(rows[n-1].Scores, w); return nil })
}

func (s *Search) addAwaited(ctx context.Context, rows []ThreadRow) error {
	var n int
	var metric string
	return db.Each(ctx, s.tx, `
		SELECT DISTINCT n, metric`+fromHits+`, LATERAL (
			SELECT id, revision FROM evaluator.batches WHERE conversation_id = k.conversation AND project = @project AND turn_count > 0
			UNION ALL
			SELECT id, revision FROM eval.turns WHERE (conversation_id = k.conversation OR id = k.turn) AND project = @project) subject,
		`+awaitedOfSubject+` ORDER BY 1, 2`,
		[]any{s.Args}, []any{&n, &metric}, func() error { rows[n-1].Awaited = append(rows[n-1].Awaited, metric); return nil })
}

// awaitedOfSubject joins the jobs, as j, that have stored no result yet for a row named subject.
const awaitedOfSubject = `LATERAL (
	SELECT metric, is_deferred FROM (SELECT * FROM ` + jobs.Evaluations + ` j WHERE subject_id = subject.id::text OFFSET 0) j
	WHERE is_waiting AND revision = subject.revision AND NOT EXISTS (
		SELECT FROM evaluator.scores WHERE subject_id = subject.id AND revision = j.revision AND metric = j.metric AND requested_at >= j.requested_at OFFSET 0)) j`
