package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
	"github.com/collector-evaluator/collector-evaluator/internal/files/score"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

const (
	maxBodyBytes = 8 << 20
	// evaluationsAtOnce keeps one request from taking all of a judge's slots.
	evaluationsAtOnce = 4
)

type row struct {
	ConversationID *string             `json:"conversation_id"`
	Metric         string              `json:"metric"`
	Scope          conversation.Scope  `json:"scope"`
	Turn           *int                `json:"turn"`
	Status         conversation.Status `json:"status"`
	Score          *float64            `json:"score"`
	Passed         *bool               `json:"passed"`
	Reason         *string             `json:"reason"`
	Details        map[string]any      `json:"details"`
	Category       *string             `json:"category"`
}

type resultsAnswer struct {
	Results []row `json:"results"`
}

func (s *server) score(r *request) (any, error) {
	transcript, names, err := readTranscript(r)
	if err != nil {
		return nil, err
	}
	chosen, err := s.Suite.Choose(names)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	batch := transcript.Batch(s.ContextTools...)
	switch turns := len(batch.Turns); {
	case turns == 0:
		return nil, refuse(http.StatusBadRequest, "the transcript has no user or assistant message")
	case turns > s.MaxTurns:
		return nil, refuse(http.StatusRequestEntityTooLarge, "the transcript has %d turns, past limits.max_batch_turns of %d", turns, s.MaxTurns)
	}
	return resultsAnswer{evaluate(r.Context(), s.Suite.Judges, s.Models.SuiteFor(r.project, chosen), s.Writer.Redactor.Batch(batch))}, r.Context().Err()
}

// readTranscript returns a body's transcript, and the metrics that it names.
func readTranscript(r *request) (*input.Transcript, []string, error) {
	body, err := r.body()
	if err != nil {
		return nil, nil, err
	}
	const shape = `the body must be one JSON object with a "messages" list`
	var options struct {
		Metrics  []string
		Messages json.RawMessage
		// Metric is a likely slip, which would otherwise run every judge.
		Metric json.RawMessage
	}
	err = json.Unmarshal(body, &options)
	if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && fault.Field != "" || options.Metric != nil {
		return nil, nil, refuse(http.StatusBadRequest, "metrics must be a list of the names of configured metrics")
	} else if ok {
		return nil, nil, refuse(http.StatusBadRequest, shape)
	} else if err != nil {
		return nil, nil, refuse(http.StatusBadRequest, "%s: %v", shape, err)
	}
	for record, err := range input.Read("body", bytes.NewReader(body)) {
		if err != nil {
			return nil, nil, refuse(http.StatusBadRequest, "%v", err)
		}
		if record.Transcript != nil && (record.Transcript.Turns == nil || options.Messages != nil) {
			return record.Transcript, options.Metrics, nil
		}
	}
	return nil, nil, refuse(http.StatusBadRequest, shape)
}

// evaluate returns the results of each turn in order, then the conversation's.
func evaluate(ctx context.Context, judges map[string]*judge.Client, suite []metrics.Metric, whole conversation.Batch) []row {
	var running errgroup.Group
	running.SetLimit(evaluationsAtOnce)
	rows := make([][]row, (len(whole.Turns)+1)*len(suite))
	for turn := range len(whole.Turns) + 1 {
		subject, place := whole, row{ConversationID: orNil(whole.ConversationID), Scope: conversation.ScopeConversation}
		if turn < len(whole.Turns) {
			subject.Turns, place.Scope, place.Turn = whole.Turns[turn:turn+1], conversation.ScopeTurn, new(turn+1)
		}
		// start evaluates the metrics at these places in the suite together.
		start := func(places ...int) {
			running.Go(func() error {
				for i, metric := range metrics.Bundle(ctx, db.Column(places, func(i *int) metrics.Metric { return suite[*i] }), subject) {
					rows[turn*len(suite)+places[i]] = rowsOf(ctx, metric, subject, place)
				}
				return nil
			})
		}
		var bundled []int
		for i, metric := range suite {
			switch client := judges[metric.Info().Judge]; {
			case metric.Info().Scope != place.Scope:
			case client != nil && client.Bundles():
				bundled = append(bundled, i)
			default:
				start(i)
			}
		}
		start(bundled...)
	}
	_ = running.Wait() // none fails
	return append([]row{}, slices.Concat(rows...)...)
}

func rowsOf(ctx context.Context, metric metrics.Metric, subject conversation.Batch, place row) (rows []row) {
	// The caller decides whether to try again: the results record the failure.
	results, _ := metrics.Evaluate(ctx, metric, subject)
	for _, r := range results {
		place.Metric, place.Status, place.Score, place.Passed = score.Label(metric.Info().Name, r.Name), r.Status, r.Score, r.Passed
		place.Reason, place.Details, place.Category = orNil(r.Reason), r.Details, orNil(r.Category)
		rows = append(rows, place)
	}
	return rows
}

func orNil(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
