package transcripts

import (
	"context"
	"math"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
)

// givenLabel is a label as its author gave it, in the words of a label file.
type givenLabel struct {
	Name     string   `json:"name"`
	Value    *float64 `json:"value,omitempty"`
	Category string   `json:"category,omitempty"`
	Turn     int      `json:"turn,omitempty"`
	Author   string   `json:"author,omitempty"`
	Comment  string   `json:"comment,omitempty"`
}

// readLabels lists every label, and sums up those of each name that are about the whole transcript.
func (l *line) readLabels(ctx context.Context, tx db.Reader, m filterdb.Match, turns []conversation.Turn) error {
	traces := db.Column(turns, func(t *conversation.Turn) string { return t.Root.TraceID })
	stored, err := labeldb.In(tx).LabelsOf(ctx, m.ConversationID, m.BatchID, traces, math.MaxInt32)
	values := map[string][]givenLabel{}
	for _, label := range slices.Backward(stored) {
		turn := 1 + slices.IndexFunc(turns, func(t conversation.Turn) bool { return t.ID == label.TurnID })
		if label.TurnID != "" && turn == 0 {
			continue // of another turn in the same trace
		}
		given := givenLabel{label.Name, &label.Value, label.Category, turn, label.Author, label.Comment}
		if label.Unscored {
			given.Value = nil
		}
		l.GivenLabels = append(l.GivenLabels, given)
		if turn == 0 || m.ConversationID == "" {
			values[label.Name] = append(values[label.Name], given)
		}
	}
	l.Labels = map[string]any{}
	for name, given := range values {
		l.Labels[name] = consensus(given)
	}
	return err
}

// consensus is the category that most authors chose, or else the mean of their values. It is nil without either.
func consensus(given []givenLabel) any {
	votes := map[string]int{}
	var sum, numbers float64
	for _, label := range given {
		if votes[label.Category]++; label.Category != "" && 2*votes[label.Category] > len(given) {
			return label.Category
		}
		if label.Value != nil {
			sum, numbers = sum+*label.Value, numbers+1
		}
	}
	if numbers == 0 {
		return nil
	}
	return sum / numbers
}
