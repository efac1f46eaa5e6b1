package agreement

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
)

// Table counts subjects by two categories: Counts[i][j] were labelled Names[i] and given Names[j] by the metric.
type Table struct {
	Names  []string `json:"names"`
	Counts [][]int  `json:"counts"`
}

// Same counts the subjects on which the two agree.
func (t *Table) Same() (n int) {
	for i := range t.Names {
		n += t.Counts[i][i]
	}
	return n
}

func (t *Table) print(out io.Writer, metric string) {
	if t == nil {
		return
	}
	fmt.Fprintf(out, "\nLabels down, %s across:\n\n", metric)
	rows := table.New(out, "table", append([]string{""}, t.Names...))
	for i, name := range t.Names {
		row := []any{name}
		for _, count := range t.Counts[i] {
			row = append(row, count)
		}
		_ = rows.Row(row...)
	}
	_ = rows.Flush()
}

// commonest returns the category that most have, or nothing for a tie.
func commonest(byID map[string]string) (category string) {
	counts, most := map[string]int{}, 0
	for _, c := range byID {
		counts[c]++
	}
	for c, n := range counts {
		if n > most {
			category, most = c, n
		} else if n == most {
			category = ""
		}
	}
	return category
}

// classes numbers the categories of some pairs, whatever their case.
type classes struct {
	names           []string
	labelled, given []int
}

func classesOf(pairs []Pair) classes {
	var c classes
	for _, p := range pairs {
		c.names = append(c.names, p.Category, p.LabelCategory)
	}
	byName := func(a, b string) int { return cmp.Compare(strings.ToLower(a), strings.ToLower(b)) }
	slices.SortStableFunc(c.names, byName)
	c.names = slices.CompactFunc(c.names, func(a, b string) bool { return byName(a, b) == 0 })
	for _, p := range pairs {
		labelled, _ := slices.BinarySearchFunc(c.names, p.LabelCategory, byName)
		given, _ := slices.BinarySearchFunc(c.names, p.Category, byName)
		c.labelled, c.given = append(c.labelled, labelled), append(c.given, given)
	}
	return c
}

// kappa is an estimator: the share of agreement beyond what the two sides' own shares would give by chance.
func (c classes) kappa(weights []float64) float64 {
	labelled, given := make([]float64, len(c.names)), make([]float64, len(c.names))
	var total, same, byChance float64
	for i, w := range weights {
		labelled[c.labelled[i]] += w
		given[c.given[i]] += w
		if total += w; c.right(i) {
			same += w
		}
	}
	for k := range c.names {
		byChance += labelled[k] * given[k]
	}
	if byChance == total*total {
		return math.NaN()
	}
	return (same*total - byChance) / (total*total - byChance)
}

func (c classes) right(i int) bool { return c.labelled[i] == c.given[i] }

func measureCategories(pairs []Pair, o Options) Report {
	c := classesOf(pairs)
	r := Report{Statistic: Kappa, Count: len(pairs), Agreement: bootstrap(c.kappa, len(pairs), o), Categories: &Table{Names: c.names}, Worst: []Pair{}}
	for range c.names {
		r.Categories.Counts = append(r.Categories.Counts, make([]int, len(c.names)))
	}
	for i, p := range pairs {
		if r.Categories.Counts[c.labelled[i]][c.given[i]]++; !c.right(i) && len(r.Worst) < cmp.Or(max(o.Worst, 0), defaultWorst) {
			r.Worst = append(r.Worst, p)
		}
	}
	r.Warning = tooFew(r.Count)
	return r
}

func tooFew(subjects int) string {
	if subjects >= 2*fewest {
		return ""
	}
	return fmt.Sprintf("Too few labels to rely on: intervals are too narrow with fewer than %d.", 2*fewest)
}

func compareCategories(a, b []Pair, o Options) Comparison {
	ofA, ofB := classesOf(a), classesOf(b)
	c := Comparison{
		A: measureCategories(a, o), B: measureCategories(b, o), Flips: []Flip{},
		Difference: bootstrap(func(w []float64) float64 { return ofB.kappa(w) - ofA.kappa(w) }, len(a), o),
	}
	for i := range a {
		if ofA.right(i) != ofB.right(i) {
			c.Flips = append(c.Flips, Flip{A: a[i], B: b[i], Improved: ofB.right(i)})
		}
	}
	return c
}
