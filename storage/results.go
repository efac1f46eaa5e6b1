package storage

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dialogue"
)

// Snapshot reads one project as it stood at one moment.
type Snapshot struct {
	tx      pgx.Tx
	project string
	// Now is that moment, by the database's clock.
	Now time.Time
}

// Filters are optional, so each query is planned for the values it is given.
const beginSnapshot = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
	SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off; SET LOCAL statement_timeout = '30s'`

// Snapshot runs fn on a consistent view of a project.
func (s *Store) Snapshot(ctx context.Context, project string, fn func(*Snapshot) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: beginSnapshot}, func(tx pgx.Tx) error {
		snapshot := &Snapshot{tx: tx, project: project}
		if err := tx.QueryRow(ctx, `SELECT now()`).Scan(&snapshot.Now); err != nil {
			return err
		}
		return fn(snapshot)
	})
}

// PageKey is a row's place in a listing. The zero key precedes every row.
type PageKey struct {
	StartedAt time.Time `json:"t"`
	Name      string    `json:"n,omitempty"`
	ID        string    `json:"i"`
}

// BatchResult is a row of eval.conversations.
type BatchResult struct {
	SubjectID      string    `json:"-"`
	ConversationID string    `json:"conversation_id"`
	BatchID        string    `json:"batch_id"`
	State          string    `json:"state"`
	ClosedBy       *string   `json:"closed_by"`
	Revision       int       `json:"revision"`
	TurnCount      int       `json:"turn_count"`
	App            *string   `json:"app"`
	AppVersion     *string   `json:"app_version"`
	UserID         *string   `json:"user_id"`
	Goal           *string   `json:"goal"`
	StartedAt      time.Time `json:"started_at"`
	EndedAt        time.Time `json:"ended_at"`
	Flags          []string  `json:"flags"`
	LatencyMS      float64   `json:"latency_ms"`
	InputTokens    *int64    `json:"input_tokens"`
	OutputTokens   *int64    `json:"output_tokens"`
	Cost           *float64  `json:"cost"`
}

// PageKey returns the batch's place in a listing.
func (b BatchResult) PageKey() PageKey { return PageKey{StartedAt: b.StartedAt, ID: b.SubjectID} }

const batchResults = `
	SELECT id, conversation_id, batch_id, state, nullif(closed_by, ''), revision, turn_count,
	       nullif(app, ''), nullif(app_version, ''), nullif(user_id, ''), nullif(goal, ''), started_at, ended_at,
	       CASE WHEN incomplete THEN 'incomplete'::text || turn_flags ELSE turn_flags END,
	       latency_ns / 1e6::float8, nullif(input_tokens, 0), nullif(output_tokens, 0), cost
	FROM evaluator.batches b WHERE project = $1 AND turn_count > 0`

// BatchFilter chooses batches. Zero fields choose all.
type BatchFilter struct {
	App, State   string
	Since, Until time.Time
	// Metric and Passed look at the current results of a batch and of its turns.
	// A batch has passed if some of those did and none failed.
	Metric string
	Passed *bool
}

// LatestBatches lists batches, the latest to start first.
func (s *Snapshot) LatestBatches(ctx context.Context, f BatchFilter, after PageKey, limit int) ([]BatchResult, error) {
	batches, err := collect[BatchResult](ctx, s.tx, batchResults+`
		AND ($2 = '' OR app = $2) AND ($3 = '' OR state = $3)
		AND ($4::timestamptz IS NULL OR started_at >= $4) AND ($5::timestamptz IS NULL OR started_at < $5)
		AND ($6 = '' AND $7::boolean IS NULL OR (
			SELECT count(*) > 0 AND ($7 IS NULL OR bool_and(passed) = $7) FROM evaluator.scores s
			WHERE is_current AND ($6 = '' OR metric = $6) AND subject_id = ANY(b.id || ARRAY(
				SELECT id FROM evaluator.turns t WHERE t.conversation_id = b.conversation_id AND t.batch_id = b.batch_id
				  AND t.project = b.project AND t.is_current))))
		AND ($9::uuid IS NULL OR started_at <= $8 AND (started_at, id) < ($8, $9))
		ORDER BY started_at DESC, id DESC LIMIT $10`,
		s.project, f.App, f.State, orNull(f.Since), orNull(f.Until), f.Metric, f.Passed, after.StartedAt, binaryID(after.ID), limit)
	return batches, wrap("list batches", err)
}

// BatchesOf lists a conversation's batches in order.
func (s *Snapshot) BatchesOf(ctx context.Context, conversationID string, after PageKey, limit int) ([]BatchResult, error) {
	batches, err := collect[BatchResult](ctx, s.tx, batchResults+`
		AND conversation_id = $2 AND ($4::uuid IS NULL OR (started_at, id) > ($3, $4))
		ORDER BY started_at, id LIMIT $5`, s.project, conversationID, after.StartedAt, binaryID(after.ID), limit)
	return batches, wrap("list a conversation's batches", err)
}

// TurnResult is a row of eval.turns, with a greeting apart from the output, and the rest of what metrics read.
type TurnResult struct {
	ID           string                 `json:"id"`
	Revision     int                    `json:"revision"`
	BatchID      string                 `json:"-"`
	Position     int                    `json:"position"`
	TraceID      string                 `json:"trace_id"`
	SpanID       string                 `json:"span_id"`
	StartedAt    time.Time              `json:"started_at"`
	EndedAt      time.Time              `json:"ended_at"`
	Greeting     string                 `json:"greeting,omitempty" db:"-"`
	Input        string                 `json:"input"`
	Output       string                 `json:"output"`
	Error        *string                `json:"error"`
	SystemPrompt *string                `json:"system_prompt"`
	ToolCalls    json.RawMessage        `json:"tool_calls"`
	Context      json.RawMessage        `json:"context"`
	Metadata     json.RawMessage        `json:"metadata"`
	InputTokens  *int64                 `json:"input_tokens"`
	OutputTokens *int64                 `json:"output_tokens"`
	Cost         *float64               `json:"cost"`
	Flags        []string               `json:"flags"`
	Messages     []conversation.Message `json:"messages"`
	Tools        json.RawMessage        `json:"tools"`
}

// TurnsOf returns the turns of some batches of one conversation, in order.
func (s *Snapshot) TurnsOf(ctx context.Context, conversationID string, batchIDs []string) ([]TurnResult, error) {
	turns, err := collect[TurnResult](ctx, s.tx, `
		SELECT id, revision, batch_id, position, trace_id, span_id, started_at, ended_at, input, output, error,
		       system_prompt, coalesce(tool_calls, '[]'), coalesce(to_jsonb(context), '[]'), metadata,
		       input_tokens, output_tokens, cost, flags, coalesce(messages, '[]'), coalesce(tools, '[]')
		FROM evaluator.turns WHERE is_current AND project = $1 AND conversation_id = $2 AND batch_id = ANY($3)
		ORDER BY batch_id, position`, s.project, conversationID, batchIDs)
	for i := range turns {
		t := &turns[i]
		t.Greeting, t.Output = dialogue.Split(t.Output, t.Messages)
	}
	return turns, wrap("read turns", err)
}

// ScoreResult is a row of eval.scores, with its links.
type ScoreResult struct {
	ID        string `json:"id"`
	SubjectID string `json:"-"`
	BatchID   string `json:"batch_id"`
	TurnID    string `json:"turn_id"`
	// Turn is the position of the scored turn, and nil for a batch.
	Turn              *int            `json:"turn"`
	Revision          int             `json:"revision"`
	Metric            string          `json:"metric"`
	MetricVersion     string          `json:"metric_version"`
	Name              string          `json:"name"`
	Scope             string          `json:"scope"`
	Status            string          `json:"status"`
	Score             *float64        `json:"score"`
	Passed            *bool           `json:"passed"`
	Threshold         *float64        `json:"threshold"`
	Direction         *string         `json:"direction"`
	Reason            *string         `json:"reason"`
	Details           json.RawMessage `json:"details"`
	JudgeModel        *string         `json:"judge_model"`
	JudgeInputTokens  *int64          `json:"judge_input_tokens"`
	JudgeOutputTokens *int64          `json:"judge_output_tokens"`
	JudgeCost         *float64        `json:"judge_cost"`
	SampleProbability float64         `json:"sample_probability"`
	EvalTraceID       *string         `json:"eval_trace_id"`
	EvalSpanID        *string         `json:"eval_span_id"`
	Links             SpanList        `json:"links"`
	StartedAt         time.Time       `json:"started_at"`
	CreatedAt         time.Time       `json:"created_at"`
}

// PageKey returns the score's place in a listing.
func (s ScoreResult) PageKey() PageKey { return PageKey{s.StartedAt, s.Name, s.ID} }

// SpanList reads what packSpans wrote.
type SpanList []conversation.SpanRef

// ScanBytes implements pgtype.BytesScanner.
func (l *SpanList) ScanBytes(packed []byte) error {
	*l = make(SpanList, 0, len(packed)/24)
	for span := range slices.Chunk(packed, 24) {
		*l = append(*l, conversation.SpanRef{TraceID: hex.EncodeToString(span[:16]), SpanID: hex.EncodeToString(span[16:])})
	}
	return nil
}

// scoreResults selects the current scores of the rows of a table named subjects.
const scoreResults = `
	SELECT s.id, subject_id, k.batch_id, turn_id, k.position, s.revision, metric, metric_version, name, scope, status,
	       score, passed, threshold, direction, reason, details, judge_model, judge_input_tokens, judge_output_tokens,
	       judge_cost, sample_probability, encode(substring(eval_span FOR 16), 'hex'), encode(substring(eval_span FROM 17), 'hex'),
	       links, started_at, created_at
	FROM subjects k, LATERAL (SELECT * FROM evaluator.scores WHERE subject_id = k.id AND is_current OFFSET 0) s`

// withSubjects names the batches and turns of conversation $2, or only those
// of batch $3. An application's batch id also covers what follows a cut.
const withSubjects = `
	WITH subjects AS (
		SELECT id, revision, batch_id, NULL::int AS position, NULL::text AS trace_id FROM evaluator.batches
		WHERE project = $1 AND conversation_id = $2 AND ($3 = '' OR $3 IN (batch_id, context_id)) AND turn_count > 0
		UNION ALL
		SELECT id, revision, batch_id, position, trace_id FROM evaluator.turns
		WHERE project = $1 AND conversation_id = $2 AND ($3 = '' OR $3 IN (batch_id, context_id)) AND is_current)`

// ConversationScores lists the current scores of a conversation, or of one
// batch if batchID is not empty, in the order in which their subjects started.
func (s *Snapshot) ConversationScores(ctx context.Context, conversationID, batchID string, after PageKey, limit int) ([]ScoreResult, error) {
	scores, err := collect[ScoreResult](ctx, s.tx, withSubjects+scoreResults+`
		WHERE $6::uuid IS NULL OR (started_at, name, s.id) > ($4, $5, $6)
		ORDER BY started_at, name, s.id LIMIT $7`,
		s.project, conversationID, batchID, after.StartedAt, text(after.Name), binaryID(after.ID), limit)
	return scores, wrap("read a conversation's scores", err)
}

// ScoresOf returns the current scores of batches and turns, by their ids.
func (s *Snapshot) ScoresOf(ctx context.Context, batches []BatchResult, turns []TurnResult) (map[string][]ScoreResult, error) {
	scores, err := collect[ScoreResult](ctx, s.tx, `
		WITH subjects (id, batch_id, position) AS (
			SELECT *, NULL::int FROM unnest($2::uuid[], $3::text[])
			UNION ALL SELECT * FROM unnest($4::uuid[], $5::text[], $6::int[]))`+scoreResults+`
		WHERE project = $1 ORDER BY name, s.id`, s.project,
		column(batches, func(b *BatchResult) string { return b.SubjectID }),
		column(batches, func(b *BatchResult) string { return b.BatchID }),
		column(turns, func(t *TurnResult) string { return t.ID }),
		column(turns, func(t *TurnResult) string { return t.BatchID }),
		column(turns, func(t *TurnResult) int { return t.Position }))
	bySubject := map[string][]ScoreResult{}
	for _, score := range scores {
		bySubject[score.SubjectID] = append(bySubject[score.SubjectID], score)
	}
	return bySubject, wrap("read scores", err)
}
