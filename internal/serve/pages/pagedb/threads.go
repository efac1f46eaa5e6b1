package pagedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// ThreadTotals add up the turns of a thread or a batch.
type ThreadTotals struct {
	Turns           int
	Seconds, Tokens float64
	// Cost is nil where no price is known.
	Cost *float64
}

// ThreadRow is a thread as a list shows it.
type ThreadRow struct {
	ThreadHit
	ThreadTotals
	App, Version string
	Open         bool
	// Opening is the start of the first input. Excerpt is the text around what was searched for.
	Opening, Excerpt string
	// Scores has the worst current result of each name.
	Scores []WorstScore
}

// WorstScore is the worst of a thread's results of one name.
type WorstScore struct {
	ID, Metric, Name string
	Status           conversation.Status
	Score            *float64
	Passed           *bool
	// Results and Failed count them all.
	Results, Failed int
	Category        string
}

const fromHits = ` FROM unnest($2::text[], $3::uuid[]) WITH ORDINALITY AS k(conversation, turn, n)`

// ThreadRows describes the threads that a search found.
func (r Reader) ThreadRows(ctx context.Context, hits []ThreadHit, f ThreadFilter) ([]ThreadRow, error) {
	rows := db.Column(hits, func(h *ThreadHit) ThreadRow { return ThreadRow{ThreadHit: *h} })
	args := []any{r.tx.Project,
		db.Column(hits, func(h *ThreadHit) string { return h.ConversationID }),
		db.Column(hits, func(h *ThreadHit) pgtype.UUID { return db.UUID(h.TurnID) })}
	var n int
	var row ThreadRow
	err := db.Each(ctx, r.tx, `
		SELECT n, coalesce(b.turns, (t.id IS NOT NULL)::int), coalesce(b.seconds, extract(epoch FROM t.ended_at - t.started_at), 0)::float8,
		       coalesce(b.tokens, coalesce(t.input_tokens, 0)::numeric + coalesce(t.output_tokens, 0))::float8,
		       CASE WHEN b.turns IS NULL THEN t.cost ELSE b.cost END,
		       coalesce(t.app, ''), coalesce(t.app_version, ''), coalesce(b.open, false),
		       left(coalesce((SELECT input FROM evaluator.turns WHERE conversation_id = k.conversation AND batch_id = b.first
		                      AND project = $1 AND is_current AND position = 1 LIMIT 1), t.input, ''), 200),
		       coalesce((SELECT substr(said, greatest(found - 50, 1), 160 + length($4))
		                 FROM unnest(ARRAY[t.input, t.output]) AS said, strpos(lower(said), lower($4)) AS found
		                 WHERE $4 <> '' AND found > 0 LIMIT 1), '')`+fromHits+`
		LEFT JOIN LATERAL (SELECT * FROM evaluator.turns WHERE id = k.turn AND project = $1 AND is_current OFFSET 0) t ON true,
		LATERAL (SELECT sum(turn_count) AS turns, sum(latency_ns) / 1e9 AS seconds, sum(input_tokens) + sum(output_tokens) AS tokens,
		                sum(cost) AS cost, bool_or(state = 'open') AS open, (array_agg(batch_id ORDER BY first_ns))[1] AS first
		         FROM evaluator.batches WHERE conversation_id = k.conversation AND project = $1 AND turn_count > 0) b`,
		append(args, f.Text),
		[]any{&n, &row.Turns, &row.Seconds, &row.Tokens, &row.Cost, &row.App, &row.Version, &row.Open, &row.Opening, &row.Excerpt},
		func() error {
			row.ThreadHit = hits[n-1]
			rows[n-1] = row
			return nil
		})
	if err != nil {
		return nil, db.Wrap("describe conversations", err)
	}

	var s WorstScore
	err = db.Each(ctx, r.tx, `
		SELECT n, s.*`+fromHits+`, LATERAL (
			SELECT DISTINCT ON (metric, name) id, metric, name, status, score, coalesce(category, ''), passed,
			       count(*) OVER same, count(*) FILTER (WHERE NOT passed) OVER same
			FROM evaluator.scores
			WHERE (conversation_id = k.conversation OR subject_id = k.turn) AND project = $1 AND is_current
			  AND (metric <> $4 OR $5 IN ('', metric_version))
			WINDOW same AS (PARTITION BY metric, name)
			ORDER BY metric, name, category IS NOT DISTINCT FROM $6 DESC, passed IS FALSE DESC, status = 'error' DESC,
			         CASE WHEN direction IS NULL THEN score ELSE evaluator.shortfall(score, threshold, direction) END DESC NULLS LAST, started_at) s`,
		append(args, f.Metric, f.MetricVersion, f.Category), []any{&n, &s.ID, &s.Metric, &s.Name, &s.Status, &s.Score, &s.Category, &s.Passed, &s.Results, &s.Failed},
		func() error { rows[n-1].Scores = append(rows[n-1].Scores, s); return nil })
	return rows, db.Wrap("read the scores of conversations", err)
}

// ThreadBatch is one batch of a conversation.
type ThreadBatch struct {
	// SubjectRef has the revision of its last close, or 0.
	record.SubjectRef
	BatchID, State, ClosedBy   string
	App, Version, UserID, Goal string
	Incomplete                 bool
	StartedAt                  time.Time
	// ThreadTotals has no turns if they have all moved to other batches.
	ThreadTotals
}

// ThreadBatches returns a conversation's batches, oldest first.
func (r Reader) ThreadBatches(ctx context.Context, conversationID string) ([]ThreadBatch, error) {
	batches, err := db.Collect[ThreadBatch](ctx, r.tx, `
		SELECT id, revision, batch_id, state, closed_by, app, app_version, user_id, goal, incomplete, started_at,
		       turn_count, latency_ns / 1e9::float8, input_tokens::float8 + output_tokens, cost
		FROM evaluator.batches WHERE conversation_id = $2 AND project = $1 ORDER BY first_ns, batch_id`, r.tx.Project, conversationID)
	return batches, db.Wrap("read a conversation's batches", err)
}

// PlacedTurn is a revision of a turn, with where it stands.
type PlacedTurn struct {
	conversation.Turn
	// BatchID is empty and Position 0 without a conversation.
	BatchID  string
	Position int
	Current  bool
}

// CurrentTurns returns the turns that a batch holds now, in order.
func (r Reader) CurrentTurns(ctx context.Context, conversationID, batchID string) ([]PlacedTurn, error) {
	return r.placedTurns(ctx, `t.position`, `evaluator.turns t
		WHERE conversation_id = $2 AND batch_id = $3 AND project = $1 AND is_current ORDER BY position`, conversationID, batchID)
}

// JudgedTurns returns those still stored of the turns that a batch closed with, in order.
func (r Reader) JudgedTurns(ctx context.Context, batch record.SubjectRef) ([]PlacedTurn, error) {
	return r.placedTurns(ctx, `m.position`, `evaluator.batch_revisions r,
		LATERAL unnest(r.turn_ids, r.turn_revisions) WITH ORDINALITY AS m(id, revision, position),
		LATERAL (SELECT * FROM evaluator.turns WHERE id = m.id AND revision = m.revision AND project = $1 OFFSET 0) t
		WHERE r.batch = $2 AND r.revision = $3::bigint ORDER BY m.position`, db.UUID(batch.ID), batch.Revision)
}

// TurnRevision returns one revision of a turn, or for revision 0 its last. It returns nil if there is none.
func (r Reader) TurnRevision(ctx context.Context, turn record.SubjectRef) (*PlacedTurn, error) {
	turns, err := r.placedTurns(ctx, `t.position`, `evaluator.turns t
		WHERE id = $2 AND $3::bigint IN (0, revision) AND project = $1 ORDER BY revision DESC LIMIT 1`, db.UUID(turn.ID), turn.Revision)
	return db.First(turns), err
}

func (r Reader) placedTurns(ctx context.Context, position, from string, args ...any) ([]PlacedTurn, error) {
	var turns []PlacedTurn
	var placed PlacedTurn
	var scanner turnrow.Scanner
	err := db.Each(ctx, r.tx, `SELECT coalesce(t.batch_id, ''), coalesce(`+position+`, 0), t.is_current, `+turnrow.Summary+`, `+turnrow.Content+` FROM `+from,
		append([]any{r.tx.Project}, args...), append([]any{&placed.BatchID, &placed.Position, &placed.Current}, scanner.Whole()...),
		func() error {
			placed.Turn = scanner.Take()
			turns = append(turns, placed)
			return nil
		})
	return turns, db.Wrap("read turns", err)
}

// RootedTurn is a turn, seen from its root span.
type RootedTurn struct {
	ID, SpanID, ConversationID string
}

// RootedTurns returns the current turns whose roots are among the spans of a trace.
func (r Reader) RootedTurns(ctx context.Context, traceID string, spanIDs []string) ([]RootedTurn, error) {
	turns, err := db.Collect[RootedTurn](ctx, r.tx, `
		SELECT id, span_id, coalesce(conversation_id, '') FROM evaluator.turns
		WHERE trace_id = $2 AND span_id = ANY($3) AND project = $1 AND is_current`, r.tx.Project, traceID, spanIDs)
	return turns, db.Wrap("read the turns of a trace", err)
}
