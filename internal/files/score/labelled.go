package score

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"strconv"

	"github.com/collector-evaluator/collector-evaluator/internal/files/input"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
)

// WithLabel yields the transcripts that have a label, each with its values in Said.
func WithLabel(conversations iter.Seq2[Conversation, error], declared labels.Declared, label string) iter.Seq2[Conversation, error] {
	return reading(conversations, declared, label, func(c Conversation) bool { return len(c.Said) > 0 })
}

func reading(conversations iter.Seq2[Conversation, error], declared labels.Declared, label string, keep func(Conversation) bool) iter.Seq2[Conversation, error] {
	return func(yield func(Conversation, error) bool) {
		for c, err := range conversations {
			if err == nil {
				if c.Said, err = c.said(declared, label); err != nil {
					err = fmt.Errorf("%s: %w", c.ConversationID, err)
				}
			}
			if (err != nil || keep(c)) && !yield(c, err) {
				return
			}
		}
	}
}

// said returns the transcript's own value of a label, if it has one, and then those of its turns.
func (c Conversation) said(declared labels.Declared, label string) ([]record.Label, error) {
	found, err := declared.OfTranscript(c.ConversationID, map[string]json.RawMessage{label: c.Labels[label]})
	for _, given := range c.GivenLabels {
		var name string
		if json.Unmarshal(given["name"], &name) != nil || name != label || given["turn"] == nil || err != nil {
			continue
		}
		fields := maps.Clone(given)
		fields["conversation_id"] = input.Encode(c.ConversationID)
		var ofTurn record.Label
		if ofTurn, err = declared.FromJSON(input.Encode(fields)); ofTurn.Turn > 0 && !ofTurn.Withdraws() {
			found = append(found, ofTurn)
		}
	}
	return found, err
}

// Labelled scores the transcripts that have a label, and sets each result beside it. It tells fault of whatever
// cannot be read, and goes on. If all is set, it scores the others too, and gives all the rows of every one.
func (s *Scorer) Labelled(ctx context.Context, conversations iter.Seq2[Conversation, error], declared labels.Declared, label string,
	fault func(error), all func([]Row),
) ([]record.LabelledScore, error) {
	labelled := func(c Conversation) bool { return len(c.Said) > 0 && c.Said[0].Turn == 0 }
	conversations = reading(conversations, declared, label, func(c Conversation) bool { return all != nil || labelled(c) })
	var scores []record.LabelledScore
	// n tells transcripts apart, since ids may repeat.
	n := 0
	err := s.EachWith(ctx, conversations, func(c Conversation, rows []Row, err error) error {
		if err != nil {
			fault(err)
			return nil
		}
		if all != nil {
			all(rows)
		}
		if !labelled(c) {
			return nil
		}
		given := c.Said[0]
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
