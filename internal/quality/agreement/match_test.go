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

func TestAConversationsOwnLabelWinsOverItsTurns(t *testing.T) {
	rows := append(results("m", "c", 0, 0.4), results("m", "c", 1, 0.4)...)
	rows[1].LabelID, rows[1].OfTurn = "of a turn", true
	near(t, "with its own", Match(rows)[0].Pairs[0].Label, 0)
	near(t, "without", Match(rows[1:])[0].Pairs[0].Label, 1)
}

func TestChanceAndFewLabelsAreSaid(t *testing.T) {
	two := measure(t, series([]float64{0.9, 0.1}, []float64{0, 1}), Options{})
	if two.Warning == "" || two.Best != nil || two.Agreement.String() != "0.00 (no interval)" {
		t.Errorf("two subjects: %+v", two)
	}
	// The good have the better score in each pair, which makes an AUC of 0.51.
	var scores, labels []float64
	for i := range 100 {
		scores, labels = append(scores, float64(i)), append(labels, float64(i%2))
	}
	if r := measure(t, series(scores, labels), Options{}); r.Warning != "" || r.Best != nil {
		t.Errorf("at chance: %+v", r)
	}
}

func TestKappaOfCategories(t *testing.T) {
	// 35 of 50 agree, where chance would give 25: kappa is 10/25.
	var rows []record.LabelledScore
	for both, n := range map[[2]string]int{{"bug", "bug"}: 20, {"bug", "refund"}: 5, {"refund", "bug"}: 10, {"refund", "Refund"}: 15} {
		for range n {
			id := fmt.Sprint(len(rows))
			for metric, category := range map[string]string{"m": both[1], "oracle": both[0]} {
				rows = append(rows, record.LabelledScore{
					ScoreID: metric + id, ConversationID: id, Metric: metric, Name: metric, Status: conversation.StatusOK, LabelCategory: both[0], Category: category, Unscored: true,
				})
			}
		}
	}
	study, err := NewStudy("intent", Match(rows), Options{})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "kappa", study.Metrics[0].Agreement.Value, 0.4)
	near(t, "difference", study.Difference.Value, 0.6)
	var out strings.Builder
	_ = study.Print(&out)
	for _, want := range []string{"cohen's kappa (95% interval) 0.40", "bug 20 5 refund 10 15", "15 verdicts flipped, 15 of them for the better"} {
		if !strings.Contains(strings.ToLower(strings.Join(strings.Fields(out.String()), " ")), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestReviewersWithEachOther(t *testing.T) {
	among := func(asCategory bool, byAuthor ...string) *Reviewers {
		var answers []record.Answer
		for author, said := range byAuthor {
			for subject, digit := range said {
				a := record.Answer{ConversationID: fmt.Sprint(subject), Author: fmt.Sprint(author), Value: float64(digit - '0')}
				if asCategory {
					a.Category = string(digit)
				}
				if digit != '.' {
					answers = append(answers, a)
				}
			}
		}
		return Among(answers, Options{})
	}
	// Two of four answers are 1 for one author, and one of four for the other.
	two := among(false, "11001", "1000.")
	near(t, "kappa", two.Kappa.Value, (0.75-0.5)/(1-0.5))
	near(t, "alpha", two.Alpha.Value, 1-7.0*2/30)
	if two.Subjects != 4 || two.Unanimous != 3 || two.Splits[0].ID != "1" || two.Splits[0].String() != "0: 1, 1: 0" {
		t.Errorf("%+v", two)
	}
	// The answers are 1, 1, 2 and 3, 3. Within the first subject, the ordered pairs differ by 4 in all.
	near(t, "of a scale", among(false, "13", "13", "2.").Alpha.Value, 1-4*(4.0/2)/40)
	near(t, "of categories", among(true, "13", "13", "2.").Alpha.Value, 1-4*(4.0/2)/16)
	if among(false, "1.", ".1") != nil {
		t.Error("no subject has two authors")
	}
}
