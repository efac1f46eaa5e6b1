package agreement

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
)

// Study is how one metric, or each of two, agrees with a label.
type Study struct {
	Label          string                 `json:"label"`
	LabelDirection conversation.Direction `json:"label_direction"`
	Metrics        []Measured             `json:"metrics"`
	// Difference and Flips are as in [Comparison], and set for two metrics.
	Difference *Estimate `json:"difference,omitempty"`
	Flips      []Flip    `json:"flips,omitempty"`

	limit int
}

// Measured is a metric with its report.
type Measured struct {
	Matched
	Report
}

// NewStudy measures one metric, or compares two. Its pairs are named for people to read.
func NewStudy(label string, metrics []Matched, o Options) (*Study, error) {
	s := &Study{Label: label, LabelDirection: cmp.Or(o.LabelDirection, conversation.HigherIsBetter), limit: cmp.Or(o.Worst, defaultWorst)}
	first := metrics[0]
	if len(metrics) == 1 {
		report, err := Measure(first.Series, o)
		if err != nil {
			return nil, explain(err, metrics)
		}
		s.Metrics = []Measured{{first, report}}
	} else {
		c, err := Compare(first.Series, metrics[1].Series, o)
		if err != nil {
			return nil, explain(err, metrics)
		}
		s.Metrics, s.Difference, s.Flips = []Measured{{first, c.A}, {metrics[1], c.B}}, c.Difference, c.Flips
	}
	for _, m := range s.Metrics {
		for i, pair := range m.Worst {
			m.Worst[i].ID = m.Subjects[pair.ID].String()
		}
	}
	for i, flip := range s.Flips {
		name := first.Subjects[flip.A.ID].String()
		s.Flips[i].A.ID, s.Flips[i].B.ID = name, name
	}
	return s, nil
}

// explain adds what became of each metric's results.
func explain(err error, metrics []Matched) error {
	for _, m := range metrics {
		err = fmt.Errorf("%w; %s scored %d (skipped: %d, errors: %d)", err, m.Metric, len(m.Pairs), m.Skipped, m.Errors)
	}
	return err
}

// Backwards says that the metric agrees so badly that the label probably runs the other way.
func (r Report) Backwards() bool {
	return r.Agreement != nil && r.Agreement.High < map[Statistic]float64{AUC: 0.5, Spearman: 0}[r.Statistic]
}

// Print writes the study for a terminal.
func (s *Study) Print(w io.Writer) error {
	var out strings.Builder
	first := s.Metrics[0]
	goodEnd := map[conversation.Direction]string{conversation.HigherIsBetter: "more", conversation.LowerIsBetter: "less"}[s.LabelDirection]
	fmt.Fprintf(&out, "Label %s, where %s or %s is good.\n\n", table.Printable(s.Label), number(&first.LabelThreshold), goodEnd)
	s.printFigures(&out)

	if len(s.Metrics) == 2 {
		second := s.Metrics[1]
		improved := 0
		rows := table.New(&out, "table", []string{"flipped", "label", first.Metric, second.Metric, "right"})
		for i, flip := range s.Flips {
			right := first.Metric
			if flip.Improved {
				right, improved = second.Metric, improved+1
			}
			if i < s.limit {
				_ = rows.Row(flip.A.ID, number(&flip.A.Label), verdict(flip.A), verdict(flip.B), right)
			}
		}
		fmt.Fprintf(&out, "\n%s less %s: %s. %d verdicts flipped, %d of them for the better.\n", second.Metric, first.Metric, estimate(s.Difference), len(s.Flips), improved)
		if len(s.Flips) > 0 {
			out.WriteString("\n")
			_ = rows.Flush()
		}
	}
	for _, m := range s.Metrics {
		rows := table.New(&out, "table", []string{"worst disagreements", "label", m.Metric})
		for _, pair := range m.Worst {
			_ = rows.Row(pair.ID, number(&pair.Label), verdict(pair))
		}
		if len(m.Worst) > 0 {
			out.WriteString("\n")
			_ = rows.Flush()
		}
	}
	if first.Backwards() {
		out.WriteString("\nThat is worse than chance. If the label runs the other way, set its direction with --label-direction.\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (s *Study) printFigures(out io.Writer) {
	statistic := s.Metrics[0].Statistic.Name()
	headings := []string{
		"version", "subjects", statistic + " (95% interval)", "threshold", "good, passed", "bad, failed", "bad, passed (missed)", "good, failed (false alarm)",
		"best threshold", "its balanced accuracy", "left out: skipped", "left out: errors", "left out: other versions", "judge tokens", "judge cost",
	}
	columns, rows := []string{""}, make([][]any, len(headings))
	for i, heading := range headings {
		rows[i] = []any{heading}
	}
	for _, m := range s.Metrics {
		columns = append(columns, m.Metric)
		for i, figure := range m.figures() {
			rows[i] = append(rows[i], fmt.Sprint(figure))
		}
	}
	if len(s.Metrics) == 2 {
		a, b := s.Metrics[0], s.Metrics[1]
		rows = slices.Insert(rows, slices.Index(headings, "judge tokens"),
			[]any{"left out: only it scored", fmt.Sprint(len(a.Pairs) - a.Count), fmt.Sprint(len(b.Pairs) - b.Count)})
	}
	figures := table.New(out, "table", columns)
	for _, row := range rows {
		_ = figures.Row(row...)
	}
	_ = figures.Flush()
}

func (m Measured) figures() []any {
	figures := []any{m.Version, m.Count, estimate(m.Agreement), number(m.Threshold)}
	if c := m.Confusion; c != nil {
		figures = append(figures, c.PassedGood, c.FailedBad, c.PassedBad, c.FailedGood)
	} else {
		figures = append(figures, "", "", "", "")
	}
	if m.Best != nil {
		figures = append(figures, m.Best.Value, number(&m.Best.BalancedAccuracy))
	} else {
		figures = append(figures, "", "")
	}
	cost := ""
	if m.Cost != nil {
		cost = fmt.Sprintf("%.4f", *m.Cost)
	}
	return append(figures, m.Skipped, m.Errors, m.OtherVersions, m.Tokens, cost)
}

func estimate(e *Estimate) string {
	if e == nil {
		return "undefined"
	}
	return e.String()
}

func verdict(p Pair) string {
	switch {
	case p.Passed == nil:
		return number(&p.Score)
	case *p.Passed:
		return number(&p.Score) + " passed"
	case p.WorstTurn != nil:
		return number(&p.Score) + " failed (worst turn " + number(p.WorstTurn) + ")"
	}
	return number(&p.Score) + " failed"
}

func number(x *float64) string {
	if x == nil {
		return ""
	}
	return fmt.Sprint(math.Round(*x*1000) / 1000)
}
