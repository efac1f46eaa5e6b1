package agreement

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
)

// Reviewers says how well authors agree with each other, over the subjects that several of them labelled.
type Reviewers struct {
	Authors  int `json:"authors"`
	Subjects int `json:"subjects"`
	// Unanimous subjects got one answer from all.
	Unanimous int `json:"unanimous"`
	// Alpha is Krippendorff's, which takes any number of authors: 1 is perfect and 0 is chance.
	// Numbers differ by their squared distance. It is nil if all answers are the same.
	Alpha *Estimate `json:"alpha"`
	// Kappa is Cohen's, and set for two authors unless the label is graded.
	Kappa *Estimate `json:"kappa,omitempty"`
	// Splits are the other subjects, the widest first.
	Splits  []Split `json:"splits"`
	Warning string  `json:"warning,omitempty"`
}

// Split is a subject on which authors differ.
type Split struct {
	Subject Subject `json:"-"`
	ID      string  `json:"id"`
	// Answers are by author.
	Answers map[string]string `json:"answers"`
	width   float64
}

// Among compares the authors of one label, whose answers come oldest first. It returns nil if no subject has two.
func Among(answers []record.Answer, o Options) *Reviewers {
	bySubject := map[Subject]map[string]record.Answer{}
	nominal, values := false, map[float64]bool{}
	for _, a := range answers {
		subject := Subject{a.ConversationID, a.BatchID, a.TurnID, a.Position}
		if bySubject[subject] == nil {
			bySubject[subject] = map[string]record.Answer{}
		}
		bySubject[subject][a.Author], nominal, values[a.Value] = a, nominal || a.Category != "", true
	}
	maps.DeleteFunc(bySubject, func(_ Subject, given map[string]record.Answer) bool { return len(given) < 2 })
	if len(bySubject) == 0 {
		return nil
	}
	r := &Reviewers{Subjects: len(bySubject), Splits: []Split{}, Warning: tooFew(len(bySubject))}
	authors, units := map[string]bool{}, make([]unit, 0, len(bySubject))
	var firstTwo []Pair
	for _, subject := range slices.SortedFunc(maps.Keys(bySubject), func(a, b Subject) int {
		return cmp.Or(cmp.Compare(a.ConversationID, b.ConversationID), cmp.Compare(a.BatchID, b.BatchID), cmp.Compare(a.TurnID, b.TurnID))
	}) {
		u, split := unit{counts: map[string]float64{}}, Split{Subject: subject, ID: subject.String(), Answers: map[string]string{}}
		var said []string
		for _, author := range slices.Sorted(maps.Keys(bySubject[subject])) {
			a := bySubject[subject][author]
			text := cmp.Or(a.Category, fmt.Sprint(a.Value))
			authors[author], split.Answers[cmp.Or(author, "(no name)")], said = true, text, append(said, text)
			u.add(strings.ToLower(text), a.Value, 1)
		}
		units, firstTwo = append(units, u), append(firstTwo, Pair{Category: said[0], LabelCategory: said[1]})
		if split.width = u.distances(nominal) / (u.n * (u.n - 1)); len(u.counts) == 1 {
			r.Unanimous++
		} else {
			r.Splits = append(r.Splits, split)
		}
	}
	slices.SortStableFunc(r.Splits, func(a, b Split) int { return cmp.Compare(b.width, a.width) })
	r.Authors, r.Alpha = len(authors), bootstrap(alpha(units, nominal), len(units), o)
	if r.Authors == 2 && (nominal || len(values) <= 2) {
		r.Kappa = bootstrap(classesOf(firstTwo).kappa, len(firstTwo), o)
	}
	return r
}

// unit sums some answers.
type unit struct {
	n, sum, squares float64
	counts          map[string]float64
}

func (u *unit) add(text string, value, weight float64) {
	u.n, u.sum, u.squares = u.n+weight, u.sum+weight*value, u.squares+weight*value*value
	u.counts[text] += weight
}

// distances sums the difference within every ordered pair of the answers.
func (u *unit) distances(nominal bool) float64 {
	if len(u.counts) < 2 {
		return 0
	} else if !nominal {
		return 2 * (u.n*u.squares - u.sum*u.sum)
	}
	pairs := u.n * u.n
	for _, count := range u.counts {
		pairs -= count * count
	}
	return pairs
}

// alpha is 1 less the disagreement within subjects over that among all answers.
func alpha(units []unit, nominal bool) estimator {
	return func(weights []float64) float64 {
		all, within := unit{counts: map[string]float64{}}, 0.0
		for i, u := range units {
			if w := weights[i]; w > 0 {
				within += w * u.distances(nominal) / (u.n - 1)
				all.n, all.sum, all.squares = all.n+w*u.n, all.sum+w*u.sum, all.squares+w*u.squares
				for text, count := range u.counts {
					all.counts[text] += w * count
				}
			}
		}
		if all.distances(nominal) == 0 {
			return math.NaN()
		}
		return 1 - (all.n-1)*within/all.distances(nominal)
	}
}

func (r *Reviewers) print(out io.Writer, limit int) {
	if r == nil {
		return
	}
	fmt.Fprintf(out, "\nReviewers agree on %d of the %d that several labelled. Krippendorff's alpha: %s.", r.Unanimous, r.Subjects, estimate(r.Alpha))
	if r.Kappa != nil {
		fmt.Fprintf(out, " Cohen's kappa: %s.", r.Kappa)
	}
	fmt.Fprintln(out, strings.TrimRight(" "+r.Warning, " "))
	if len(r.Splits) == 0 {
		return
	}
	fmt.Fprintln(out)
	rows := table.New(out, "table", []string{"reviewers split", "answers"})
	for _, split := range r.Splits[:min(limit, len(r.Splits))] {
		_ = rows.Row(split.ID, split.String())
	}
	_ = rows.Flush()
}

func (s Split) String() string {
	var said []string
	for _, author := range slices.Sorted(maps.Keys(s.Answers)) {
		said = append(said, author+": "+s.Answers[author])
	}
	return strings.Join(said, ", ")
}
