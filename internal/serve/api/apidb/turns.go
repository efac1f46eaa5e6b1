package apidb

import (
	"context"
	"encoding/json"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dialogue"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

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
func (s Reader) TurnsOf(ctx context.Context, conversationID string, batchIDs []string) ([]TurnResult, error) {
	turns, err := db.Collect[TurnResult](ctx, s.tx, `
		SELECT id, revision, batch_id, position, trace_id, span_id, started_at, ended_at, input, output, error,
		       coalesce(system_prompt, (SELECT text FROM evaluator.texts WHERE id = system_prompt_id)), coalesce(tool_calls, '[]'), coalesce(to_jsonb(context), '[]'), metadata,
		       input_tokens, output_tokens, cost, flags, coalesce(messages, '[]'), coalesce(own_tools, (SELECT json FROM evaluator.texts WHERE id = tools_id), '[]')
		FROM evaluator.turns WHERE is_current AND project = $1 AND conversation_id = $2 AND batch_id = ANY($3)
		ORDER BY batch_id, position`, s.tx.Project, conversationID, batchIDs)
	for i := range turns {
		t := &turns[i]
		t.Greeting, t.Output = dialogue.Split(t.Output, t.Messages)
	}
	return turns, db.Wrap("read turns", err)
}
