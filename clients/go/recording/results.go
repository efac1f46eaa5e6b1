package recording

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Score is one metric's result for a turn or for the conversation.
type Score struct {
	BatchID string `json:"batch_id"`
	Metric  string `json:"metric"`
	// Name is the metric's, unless it gives several results.
	Name string `json:"name"`
	// Scope is "turn" or "conversation".
	Scope string `json:"scope"`
	// Turn is the position in the batch, from 1. It is 0 for conversation scope.
	Turn int `json:"turn"`
	// Status is "ok", "skipped" or "error". Only "ok" has a Score.
	Status string   `json:"status"`
	Score  *float64 `json:"score"`
	// Category is empty unless the metric classifies. Then Score may be nil.
	Category string         `json:"category"`
	Passed   *bool          `json:"passed"`
	Reason   string         `json:"reason"`
	Details  map[string]any `json:"details"`
	// Links are the root spans that it was computed from, in turn order.
	Links []Link `json:"links"`
}

// A Link names a span by its ids, in hex.
type Link struct {
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
}

// ErrIncomplete is wrapped by the error of a wait that ran out, which says what is pending.
var ErrIncomplete = errors.New("results are incomplete")

// Results flushes the tracer provider, and waits up to timeout until every score
// of the batch is stored; without a batch id, every score of the conversation.
// With ErrIncomplete it also returns the scores so far.
func (r *Recording) Results(ctx context.Context, timeout time.Duration) ([]Score, error) {
	if !r.resumed && !r.ended.Load() {
		return nil, errors.New("recording: it has not ended; call Results after Run or End")
	}
	api, err := newScoresAPI(r, time.Now().Add(timeout))
	if err != nil {
		return nil, fmt.Errorf("recording: %w", err)
	}
	if provider, ok := r.options.TracerProvider.(interface{ ForceFlush(context.Context) error }); ok {
		if err := provider.ForceFlush(ctx); err != nil {
			return nil, fmt.Errorf("recording: flush spans: %w", err)
		}
	}
	all, err := api.await(ctx)
	switch {
	case err != nil:
		return nil, fmt.Errorf("recording: read scores: %w", err)
	case !all.Complete:
		return all.Scores, fmt.Errorf("recording: %w; waiting for %s", ErrIncomplete, describe(all.Pending))
	}
	return all.Scores, nil
}

func describe(work []pending) string {
	var parts []string
	for _, p := range work {
		part := strings.TrimSpace(p.Kind + " " + p.Metric)
		if p.Kind == "arrival" {
			part += " (no turn has reached the server: check the tracer provider and its exporter)"
		}
		parts = append(parts, part)
	}
	return strings.Join(slices.Compact(parts), ", ")
}
