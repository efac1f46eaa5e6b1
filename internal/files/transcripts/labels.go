package transcripts

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
)

// givenLabel is a label as its author gave it, in the words of a label file.
type givenLabel struct {
	Name    string `json:"name"`
	Value   any    `json:"value"`
	Turn    int    `json:"turn,omitempty"`
	Author  string `json:"author,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// readLabels lists every label, and gives the whole transcript the mean of each name that is about all of it.
func (l *line) readLabels(ctx context.Context, tx db.Reader, m filterdb.Match, turns []conversation.Turn) error {
	traces := db.Column(turns, func(t *conversation.Turn) string { return t.Root.TraceID })
	stored, err := labeldb.In(tx).LabelsOf(ctx, m.ConversationID, m.BatchID, traces, math.MaxInt32)
	values := map[string][]float64{}
	for _, label := range slices.Backward(stored) {
		turn := 1 + slices.IndexFunc(turns, func(t conversation.Turn) bool { return t.ID == label.TurnID })
		if label.TurnID != "" && turn == 0 {
			continue // of another turn in the same trace
		}
		l.GivenLabels = append(l.GivenLabels, givenLabel{label.Name, label.Value, turn, label.Author, label.Comment})
		if turn == 0 || m.ConversationID == "" {
			values[label.Name] = append(values[label.Name], label.Value)
		}
	}
	l.Labels = map[string]any{}
	for name, given := range values {
		l.Labels[name] = stat.Mean(given, nil)
	}
	return err
}
