package agreement

import (
	"cmp"
	"fmt"
	"io"
	"math"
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
	// Reviewers is the caller's to set, where some subject has labels by several authors.
	Reviewers *Reviewers `json:"reviewers,omitempty"`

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
		if m.Unpaired > 0 {
			err = fmt.Errorf("%w, and %d more have a category on one side only, or a tie of categories", err, m.Unpaired)
		}
	}
	return err
}

// Backwards says that the metric agrees so badly that the label probably runs the other way.
func (r Report) Backwards() bool {
	return r.Agreement != nil && r.Statistic != Kappa && r.Agreement.High < r.Statistic.chance()
}

// Print writes the study for a terminal.
func (s *Study) Print(w io.Writer) error {
	var out strings.Builder
	first := s.Metrics[0]
	goodEnd := map[conversation.Direction]string{conversation.HigherIsBetter: "more", conversation.LowerIsBetter: "less"}[s.LabelDirection]
	if first.Statistic == Kappa {
		fmt.Fprintf(&out, "Label %s, which gives categories.\n\n", table.Printable(s.Label))
	} else {
		fmt.Fprintf(&out, "Label %s, where %s or %s is good.\n\n", table.Printable(s.Label), number(&first.LabelThreshold), goodEnd)
	}
	s.printFigures(&out)
	if first.Warning != "" {
		fmt.Fprintf(&out, "\n%s\n", first.Warning)
	}
	for _, m := range s.Metrics {
		m.Categories.print(&out, m.Metric)
	}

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
				_ = rows.Row(flip.A.ID, labelOf(flip.A), verdict(flip.A), verdict(flip.B), right)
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
			_ = rows.Row(pair.ID, labelOf(pair), verdict(pair))
		}
		if len(m.Worst) > 0 {
			out.WriteString("\n")
			_ = rows.Flush()
		}
	}
	if first.Backwards() {
		out.WriteString("\nThat is worse than chance. If the label runs the other way, set its direction with --label-direction.\n")
	}
	s.Reviewers.print(&out, s.limit)
	_, err := io.WriteString(w, out.String())
	return err
}

func (s *Study) printFigures(out io.Writer) {
	columns := []string{""}
	var rows [][]any
	for _, m := range s.Metrics {
		columns = append(columns, m.Metric)
		for i, f := range m.figures(len(s.Metrics) == 2) {
			if i == len(rows) {
				rows = append(rows, []any{f.heading})
			}
			rows[i] = append(rows[i], fmt.Sprint(f.value))
		}
	}
	figures := table.New(out, "table", columns)
	for _, row := range rows {
		_ = figures.Row(row...)
	}
	_ = figures.Flush()
}

type figure struct {
	heading string
	value   any
}

func (m Measured) figures(compared bool) []figure {
	figures := []figure{{"version", m.Version}, {"subjects", m.Count}, {m.Statistic.Name() + " (95% interval)", estimate(m.Agreement)}}
	if m.Statistic == Kappa {
		figures = append(figures, figure{"same category", m.Categories.Same()}, figure{"left out: ties", m.Unpaired})
	} else {
		counts, best := []any{"", "", "", ""}, []any{"none beats chance", ""}
		if c := m.Confusion; c != nil {
			counts = []any{c.PassedGood, c.FailedBad, c.PassedBad, c.FailedGood}
		}
		if m.Best != nil {
			best = []any{m.Best.Value, number(&m.Best.BalancedAccuracy)}
		}
		figures = append(figures, []figure{
			{"threshold", number(m.Threshold)}, {"good, passed", counts[0]}, {"bad, failed", counts[1]}, {"bad, passed (missed)", counts[2]},
			{"good, failed (false alarm)", counts[3]}, {"best threshold", best[0]}, {"its balanced accuracy", best[1]},
		}...)
	}
	figures = append(figures, figure{"left out: skipped", m.Skipped}, figure{"left out: errors", m.Errors}, figure{"left out: other versions", m.OtherVersions})
	if compared {
		figures = append(figures, figure{"left out: only it scored", len(m.Pairs) - m.Count})
	}
	cost := ""
	if m.Cost != nil {
		cost = fmt.Sprintf("%.4f", *m.Cost)
	}
	return append(figures, figure{"judge tokens", m.Tokens}, figure{"judge cost", cost})
}

func labelOf(p Pair) string { return cmp.Or(p.LabelCategory, number(&p.Label)) }

func estimate(e *Estimate) string {
	if e == nil {
		return "undefined"
	}
	return e.String()
}

func verdict(p Pair) string {
	switch {
	case p.Category != "":
		return p.Category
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
