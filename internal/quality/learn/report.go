package learn

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/agreement"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
)

// Report says how well a model predicts labels that it did not see.
type Report struct {
	model.Source
	Model    string             `json:"model"`
	Scope    conversation.Scope `json:"scope"`
	Examples int                `json:"examples"`
	// Skipped are labelled subjects that had nothing to read.
	Skipped int `json:"skipped"`
	// Groups are the users, or conversations, that were each kept in one fold.
	Groups int `json:"groups"`
	Folds  int `json:"folds"`
	// UsersSplit says that there were too few users to keep each in one fold.
	UsersSplit bool `json:"users_split,omitempty"`

	Statistic agreement.Statistic `json:"statistic"`
	// An agreement is nil where it is undefined, since every score is the same.
	Agreement *agreement.Estimate `json:"agreement"`
	// WithoutHeuristics is the agreement once a release has changed them.
	WithoutHeuristics *agreement.Estimate `json:"without_heuristics"`
	Best              *Rival              `json:"best_existing"`
	InUse             *Rival              `json:"in_use,omitempty"`
	BeatsChance       bool                `json:"beats_chance"`
}

// Rival is an existing metric, or the model in use, measured on the examples that it scored.
type Rival struct {
	Name      string              `json:"name"`
	Examples  int                 `json:"examples"`
	Agreement *agreement.Estimate `json:"agreement"`
}

func (r *Report) measure(s *Set, m *model.Model) error {
	// A model's scores run the label's way.
	own := func(score func(i int) float64) agreement.Series {
		series := agreement.Series{Direction: m.Direction}
		for i, e := range s.examples {
			series.Pairs = append(series.Pairs, agreement.Pair{Score: score(i), Label: e.label})
		}
		return series
	}
	options := agreement.Options{LabelDirection: m.Direction, Resamples: 400}
	heldOut := own(func(i int) float64 { return float64(m.Full.HeldOut[i]) })
	full, err := agreement.Measure(heldOut, options)
	if err != nil {
		return err
	}
	r.Model, r.Statistic, r.Agreement, r.BeatsChance = m.ID(), full.Statistic, full.Agreement, beatsChance(s.examples, heldOut.Pairs)
	// The same labels were measured above, so these cannot fail.
	plain, _ := agreement.Measure(own(func(i int) float64 { return float64(m.Plain.HeldOut[i]) }), options)
	r.WithoutHeuristics = plain.Agreement
	if s.InUse != nil {
		inUse, _ := agreement.Measure(own(func(i int) float64 { return s.examples[i].inUse }), options)
		r.InUse = &Rival{s.InUse.ID(), len(s.examples), inUse.Agreement}
	}
	r.Best = bestRival(s.examples, r.Statistic, options)
	return nil
}

// bestRival passes over metrics that scored too few of the examples to be compared.
func bestRival(examples []*example, statistic agreement.Statistic, options agreement.Options) (best *Rival) {
	pairs := map[string][]agreement.Pair{}
	for _, e := range examples {
		for name, score := range e.rivals {
			pairs[name] = append(pairs[name], agreement.Pair{Score: score, Label: e.label})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		if len(pairs[name]) < min(len(examples)/2, 100) {
			continue
		}
		r, err := agreement.Measure(agreement.Series{Pairs: pairs[name]}, options)
		if err == nil && r.Statistic == statistic && r.Agreement != nil && (best == nil || r.Agreement.Value > best.Agreement.Value) {
			best = &Rival{name, r.Count, r.Agreement}
		}
	}
	return best
}

// beatsChance tests whether the ranks of scores and labels go together. A group counts as one
// piece of evidence: a bootstrap over examples would take ten chats of one user for ten.
func beatsChance(examples []*example, pairs []agreement.Pair) bool {
	// One-sided at 5%, with twice the variance of a fixed score: in cross-validation,
	// two examples that happen to be alike each vouch for the other.
	const z = 1.645 * math.Sqrt2
	scores := centredRanks(pairs, func(p agreement.Pair) float64 { return p.Score })
	labels := centredRanks(pairs, func(p agreement.Pair) float64 { return p.Label })
	byGroup, apart := make([]float64, len(examples)), 0.0
	for i, e := range examples {
		product := scores[i] * labels[i]
		byGroup[e.group], apart = byGroup[e.group]+product, apart+product*product
	}
	// The variance if labels were dealt out at random, raised by as much as a group's examples go together.
	variance := floats.Dot(scores, scores) * floats.Dot(labels, labels) / float64(len(examples)-1) * max(1, floats.Dot(byGroup, byGroup)/apart)
	return floats.Sum(byGroup) > z*math.Sqrt(variance)
}

func centredRanks(pairs []agreement.Pair, of func(agreement.Pair) float64) []float64 {
	values := make([]float64, len(pairs))
	for i, p := range pairs {
		values[i] = of(p)
	}
	sorted := slices.Sorted(slices.Values(values))
	for i, value := range values {
		values[i] = float64(sort.SearchFloat64s(sorted, value) + sort.Search(len(sorted), func(j int) bool { return sorted[j] > value }))
	}
	floats.AddConst(-stat.Mean(values, nil), values)
	return values
}

// Print writes the report for a terminal.
func (r *Report) Print(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "Learned %s from %d %ss, cross-validated in %d folds", table.Printable(r.Name()), r.Examples, r.Scope, r.Folds)
	if r.UsersSplit {
		out.WriteString(". They are of too few users to keep each in one fold, so the figures may be too high.\n")
	} else {
		out.WriteString(" with each user and conversation in one.\n")
	}
	if r.Skipped > 0 {
		fmt.Fprintf(&out, "Left out: %d with no text to read.\n", r.Skipped)
	}
	out.WriteString("\n")
	rows := table.New(&out, "table", []string{"", r.Statistic.Name() + " (95% interval)", "examples"})
	row := func(name string, e *agreement.Estimate, examples int) {
		if e == nil {
			_ = rows.Row(name, "undefined", examples)
		} else {
			_ = rows.Row(name, e.String(), examples)
		}
	}
	row("new model "+r.Model, r.Agreement, r.Examples)
	row("the same, without heuristics", r.WithoutHeuristics, r.Examples)
	if r.InUse != nil {
		row("model in use, "+r.InUse.Name, r.InUse.Agreement, r.InUse.Examples)
	}
	if r.Best != nil {
		row("best existing metric, "+r.Best.Name, r.Best.Agreement, r.Best.Examples)
	}
	_ = rows.Flush()
	_, err := io.WriteString(w, out.String())
	return err
}
