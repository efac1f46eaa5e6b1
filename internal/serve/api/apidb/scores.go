package apidb

import (
	"context"
	"encoding/json"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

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
	Category          *string         `json:"category"`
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
	Links             record.SpanList `json:"links"`
	StartedAt         time.Time       `json:"started_at"`
	CreatedAt         time.Time       `json:"created_at"`
}

// PageKey returns the score's place in a listing.
func (s ScoreResult) PageKey() PageKey { return PageKey{s.StartedAt, s.Name, s.ID} }

// scoreResults selects the current scores of the rows of a table named subjects.
const scoreResults = `
	SELECT s.id, subject_id, k.batch_id, turn_id, k.position, s.revision, metric, metric_version, name, scope, status,
	       score, category, passed, threshold, direction, reason, details, judge_model, judge_input_tokens, judge_output_tokens,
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
func (s Reader) ConversationScores(ctx context.Context, conversationID, batchID string, after PageKey, limit int) ([]ScoreResult, error) {
	scores, err := db.Collect[ScoreResult](ctx, s.tx, withSubjects+scoreResults+`
		WHERE $6::uuid IS NULL OR (started_at, name, s.id) > ($4, $5, $6)
		ORDER BY started_at, name, s.id LIMIT $7`,
		s.tx.Project, conversationID, batchID, after.StartedAt, db.Text(after.Name), db.UUID(after.ID), limit)
	return scores, db.Wrap("read a conversation's scores", err)
}

// ScoresOf returns the current scores of batches and turns, by their ids.
func (s Reader) ScoresOf(ctx context.Context, batches []BatchResult, turns []TurnResult) (map[string][]ScoreResult, error) {
	scores, err := db.Collect[ScoreResult](ctx, s.tx, `
		WITH subjects (id, batch_id, position) AS (
			SELECT *, NULL::int FROM unnest($2::uuid[], $3::text[])
			UNION ALL SELECT * FROM unnest($4::uuid[], $5::text[], $6::int[]))`+scoreResults+`
		WHERE project = $1 ORDER BY name, s.id`, s.tx.Project,
		db.Column(batches, func(b *BatchResult) string { return b.SubjectID }),
		db.Column(batches, func(b *BatchResult) string { return b.BatchID }),
		db.Column(turns, func(t *TurnResult) string { return t.ID }),
		db.Column(turns, func(t *TurnResult) string { return t.BatchID }),
		db.Column(turns, func(t *TurnResult) int { return t.Position }))
	bySubject := map[string][]ScoreResult{}
	for _, score := range scores {
		bySubject[score.SubjectID] = append(bySubject[score.SubjectID], score)
	}
	return bySubject, db.Wrap("read scores", err)
}
