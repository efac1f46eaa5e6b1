package score

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"sync"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
)

// Labelled scores the transcripts that have a label, and sets each result
// beside it. It tells fault of whatever cannot be read, and goes on.
func (s *Scorer) Labelled(ctx context.Context, conversations iter.Seq2[Conversation, error], declared labels.Declared, label string, fault func(error)) ([]record.LabelledScore, error) {
	// values holds each transcript's label by its place among those scored, since ids may repeat.
	var values sync.Map
	withLabel := func(yield func(Conversation, error) bool) {
		n := 0
		for c, err := range conversations {
			var found []record.Label
			if err == nil {
				if found, err = declared.OfTranscript(c.ConversationID, map[string]json.RawMessage{label: c.Labels[label]}); err != nil {
					err = fmt.Errorf("%s: %w", c.ConversationID, err)
				} else if len(found) == 0 {
					continue
				} else {
					values.Store(n, found[0])
					n++
				}
			}
			if !yield(c, err) {
				return
			}
		}
	}

	var scores []record.LabelledScore
	n := 0
	err := s.Each(ctx, withLabel, func(rows []Row, err error) error {
		if err != nil {
			fault(err)
			return nil
		}
		value, _ := values.LoadAndDelete(n)
		given := value.(record.Label)
		for _, r := range rows {
			scores = append(scores, record.LabelledScore{
				Label: *cmp.Or(given.Value, new(0.0)), Unscored: given.Value == nil, LabelCategory: given.Category, Category: r.Category,
				ScoreID: strconv.Itoa(len(scores)), Metric: r.Metric.Name, Name: r.Name, Version: r.Metric.Version,
				Status: r.Status, Score: r.Score, Threshold: r.Threshold, Passed: r.Passed, Direction: r.Direction,
				Tokens: r.JudgeUsage.InputTokens + r.JudgeUsage.OutputTokens, Cost: r.JudgeUsage.Cost,
				ConversationID: r.ConversationID, BatchID: strconv.Itoa(n),
			})
		}
		n++
		return nil
	})
	return scores, err
}
