package agreement

import (
	"fmt"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
)

// results are a metric's, for the turns of one labelled conversation. They pass at 0.5 or more.
func results(metric, conversationID string, label float64, scores ...float64) (rows []record.LabelledScore) {
	for i, score := range scores {
		rows = append(rows, record.LabelledScore{
			Label: label, ScoreID: fmt.Sprint(metric, conversationID, i), Metric: metric, Name: metric, ConversationID: conversationID,
			Status: conversation.StatusOK, Score: &score, Passed: new(score >= 0.5),
		})
	}
	return rows
}

func TestBestThresholdOfATurnMetricIsOneForTurns(t *testing.T) {
	for direction, sign := range map[conversation.Direction]float64{conversation.HigherIsBetter: 1, conversation.LowerIsBetter: -1} {
		rows := append(results("m", "good", 1, sign*0.6, sign*1), results("m", "bad", 0, sign*0.2, sign*1)...)
		for i := range rows {
			rows[i].Direction = direction
		}
		// The good conversation's mean, 0.8, would fail its first turn.
		near(t, string(direction), measure(t, Match(rows)[0].Series, Options{}).Best.Value, sign*0.6)
	}
}

func TestBestThresholdIsShortAndChangesNoVerdict(t *testing.T) {
	for bad, want := range map[float64]float64{0.1: 0.666, 0.666: 0.6666, 0.66665: 0.66666} {
		if got := measure(t, series([]float64{bad, 2.0 / 3}, []float64{0, 1}), Options{}).Best.Value; got != want {
			t.Errorf("above %v: got %v, want %v", bad, got, want)
		}
	}
}

func TestEqualMeansTie(t *testing.T) {
	for _, scores := range [][]float64{{0.7, 0.7, 0.7}, {0.6, 0.8}, {0.3, 0.9, 0.9}} {
		rows := append(results("m", "good", 1, scores...), results("m", "bad", 0, 0.7)...)
		near(t, fmt.Sprint(scores), measure(t, Match(rows)[0].Series, Options{}).Agreement.Value, 0.5)
	}
}

func TestAnErrorCountsForEachResultOfItsMetric(t *testing.T) {
	rows := results("m", "c", 1, 1, 1, 1)
	rows[0].Name, rows[1].Name, rows[2].Status = "x", "y", conversation.StatusError
	var got string
	for _, m := range Match(rows) {
		got += fmt.Sprintf("%s %d, ", m.Metric, m.Errors)
	}
	if want := "m.x 1, m.y 1, "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFlipsAreListedWhereAgreementIsUndefined(t *testing.T) {
	rows := results("rising", "extra", 1, 1)
	for i, id := range []string{"a", "b", "c"} {
		rows = append(rows, results("flat", id, float64(i), 1)...)
		rows = append(rows, results("rising", id, float64(i), float64(i)/2)...)
	}
	study, err := NewStudy("l", Match(rows), Options{})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := study.Print(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"rising less flat: undefined. 1 verdicts flipped, 1 of them for the better", "only it scored 0 1"} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
