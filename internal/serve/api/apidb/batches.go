package apidb

import (
	"context"
	"encoding/json"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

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
	// Dimensions is a JSON object. A pointer keeps the struct comparable.
	Dimensions *json.RawMessage `json:"dimensions"`
}

// PageKey returns the batch's place in a listing.
func (b BatchResult) PageKey() PageKey { return PageKey{StartedAt: b.StartedAt, ID: b.SubjectID} }

const batchResults = `
	SELECT id, conversation_id, batch_id, state, nullif(closed_by, ''), revision, turn_count,
	       nullif(app, ''), nullif(app_version, ''), nullif(user_id, ''), nullif(goal, ''), started_at, ended_at,
	       CASE WHEN incomplete THEN 'incomplete'::text || turn_flags ELSE turn_flags END,
	       latency_ns / 1e6::float8, nullif(input_tokens, 0), nullif(output_tokens, 0), cost,
	       evaluator.batch_dimensions(project, conversation_id, batch_id)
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
func (s Reader) LatestBatches(ctx context.Context, f BatchFilter, after PageKey, limit int) ([]BatchResult, error) {
	return s.LatestBatchesWith(ctx, f, nil, after, limit)
}

// LatestBatchesWith lists only those that have some pairs, which may include the version and the user.
func (s Reader) LatestBatchesWith(ctx context.Context, f BatchFilter, pairs []string, after PageKey, limit int) ([]BatchResult, error) {
	chosen := filter.Filter{}.With(pairs...)
	q, err := filterdb.Compile(ctx, s.tx, chosen)
	if err != nil {
		return nil, err
	}
	maps.Copy(q.Args, pgx.NamedArgs{
		"app": f.App, "state": f.State, "since": db.OrNull(f.Since), "until": db.OrNull(f.Until), "metric": f.Metric, "passed": f.Passed,
		"user": chosen.User, "at": after.StartedAt, "after": db.UUID(after.ID), "limit": limit,
	})
	batches, err := db.Collect[BatchResult](ctx, s.tx, strings.Replace(batchResults, "$1", "@project", 1)+`
		AND @version IN ('', coalesce(nullif(app_version, ''), '(none)')) AND @user IN ('', user_id)`+q.HasPairs(`b.conversation_id`, `NULL`, `b.batch_id`)+`
		AND (@app = '' OR app = @app) AND (@state = '' OR state = @state)
		AND (@since::timestamptz IS NULL OR started_at >= @since) AND (@until::timestamptz IS NULL OR started_at < @until)
		AND (@metric = '' AND @passed::boolean IS NULL OR (
			SELECT count(*) > 0 AND (@passed IS NULL OR bool_and(passed) = @passed) FROM evaluator.scores s
			WHERE is_current AND (@metric = '' OR metric = @metric) AND subject_id = ANY(b.id || ARRAY(
				SELECT id FROM evaluator.turns t WHERE t.conversation_id = b.conversation_id AND t.batch_id = b.batch_id
				  AND t.project = b.project AND t.is_current))))
		AND (@after::uuid IS NULL OR started_at <= @at AND (started_at, id) < (@at, @after))
		ORDER BY started_at DESC, id DESC LIMIT @limit`, q.Args)
	return batches, db.Wrap("list batches", err)
}

// BatchesOf lists a conversation's batches in order.
func (s Reader) BatchesOf(ctx context.Context, conversationID string, after PageKey, limit int) ([]BatchResult, error) {
	batches, err := db.Collect[BatchResult](ctx, s.tx, batchResults+`
		AND conversation_id = $2 AND ($4::uuid IS NULL OR (started_at, id) > ($3, $4))
		ORDER BY started_at, id LIMIT $5`, s.tx.Project, conversationID, after.StartedAt, db.UUID(after.ID), limit)
	return batches, db.Wrap("list a conversation's batches", err)
}
