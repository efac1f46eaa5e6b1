package agreement

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
)

// Matched is one metric's results, paired with the labels that bear on them.
type Matched struct {
	Series `json:"-"`
	// Metric is METRIC, or METRIC.NAME for one of several results.
	Metric    string   `json:"metric"`
	Version   string   `json:"metric_version"`
	Threshold *float64 `json:"threshold"`
	// Subjects says where each pair is, by its id.
	Subjects map[string]Subject `json:"-"`

	// The results that were left out.
	Skipped       int `json:"skipped"`
	Errors        int `json:"errors"`
	OtherVersions int `json:"other_versions"`
	// Unpaired are the subjects with a category on one side and a number on the other, or with a tie of categories.
	Unpaired int `json:"unpaired"`

	// What the judge took for this version's results.
	Tokens int64    `json:"judge_tokens"`
	Cost   *float64 `json:"judge_cost"`
}

// Subject is a batch, or one turn of it.
type Subject struct {
	ConversationID, BatchID, TurnID string
	Position                        int
}

func (s Subject) String() string {
	switch {
	case s.ConversationID == "":
		return "turn " + s.TurnID
	case s.TurnID != "":
		return fmt.Sprintf("%s, turn %d", s.ConversationID, s.Position)
	}
	return s.ConversationID
}

// Match pairs each metric's results with labels, in order of metric. Only the
// version that scored last counts, since versions are never blended.
//
// A subject's labels are averaged. Where only one side is about turns, the
// subject is the batch: its turns' scores are averaged, and it passes if all do.
// A batch's own labels win over those of its turns. Of categories, the commonest counts.
func Match(rows []record.LabelledScore) []Matched {
	// A metric that gave no result at all says so once, under its own name. That counts for each of its results.
	forAll := func(row record.LabelledScore) bool {
		return row.Name == row.Metric && row.Status != conversation.StatusOK
	}
	results := map[string][]string{}
	for _, row := range rows {
		if !forAll(row) && !slices.Contains(results[row.Metric], row.Name) {
			results[row.Metric] = append(results[row.Metric], row.Name)
		}
	}
	byMetric := map[string][]record.LabelledScore{}
	for _, row := range rows {
		names := []string{row.Name}
		if forAll(row) && results[row.Metric] != nil {
			names = results[row.Metric]
		}
		for _, name := range names {
			if name != row.Metric {
				name = row.Metric + "." + name
			}
			byMetric[name] = append(byMetric[name], row)
		}
	}
	var all []Matched
	for _, name := range slices.Sorted(maps.Keys(byMetric)) {
		all = append(all, match(name, byMetric[name]))
	}
	return all
}

// Find returns the named metric's pairs.
func Find(all []Matched, metric string) (Matched, error) {
	var names []string
	for _, m := range all {
		if names = append(names, m.Metric); m.Metric == metric {
			return m, nil
		}
	}
	return Matched{}, fmt.Errorf("the labelled turns and conversations have no result of %.60q; they have %s", metric, cmp.Or(strings.Join(names, ", "), "none yet"))
}

func match(name string, rows []record.LabelledScore) Matched {
	last := slices.MaxFunc(rows, func(a, b record.LabelledScore) int { return a.CreatedAt.Compare(b.CreatedAt) })
	m := Matched{Metric: name, Version: last.Version, Subjects: map[string]Subject{}}
	sums := map[Subject]*sum{}
	counted, hasOwn, ofCategories := map[string]bool{}, map[Subject]bool{}, false
	for _, row := range rows {
		if !row.OfTurn {
			hasOwn[Subject{ConversationID: row.ConversationID, BatchID: row.BatchID}] = true
		}
	}
	for _, row := range rows {
		if !counted[row.ScoreID] {
			counted[row.ScoreID] = true
			m.count(row)
		}
		if row.Version != m.Version || row.Status != conversation.StatusOK {
			continue
		}
		if row.Score != nil {
			m.Direction, m.Threshold = row.Direction, row.Threshold
		}
		subject := Subject{row.ConversationID, row.BatchID, row.TurnID, row.Position}
		if row.OfTurn && hasOwn[subject] {
			continue
		}
		if sums[subject] == nil {
			sums[subject] = &sum{scores: map[string]float64{}, labels: map[string]float64{}, categories: map[string]string{}, labelCategories: map[string]string{}}
		}
		sums[subject].add(row)
		ofCategories = ofCategories || row.Category != "" && row.LabelCategory != ""
	}
	for subject, s := range sums {
		pair, ok := s.scored(m.Direction)
		if ofCategories {
			pair = Pair{Category: commonest(s.categories), LabelCategory: commonest(s.labelCategories)}
			ok = pair.Category != "" && pair.LabelCategory != ""
		}
		if !ok {
			m.Unpaired++
			continue
		}
		pair.ID = fmt.Sprintf("%q %q %s", subject.ConversationID, subject.BatchID, subject.TurnID)
		m.Subjects[pair.ID], m.Pairs = subject, append(m.Pairs, pair)
	}
	return m
}

func (m *Matched) count(row record.LabelledScore) {
	switch {
	case row.Version != m.Version:
		m.OtherVersions++
		return
	case row.Status == conversation.StatusSkipped:
		m.Skipped++
	case row.Status == conversation.StatusError:
		m.Errors++
	}
	if m.Tokens += row.Tokens; row.Cost != nil {
		m.Cost = new(*cmp.Or(m.Cost, new(0.0)) + *row.Cost)
	}
}

// sum holds a subject's scores and labels by id, as each comes once for every one of the other.
type sum struct {
	scores, labels              map[string]float64
	categories, labelCategories map[string]string
	passed                      *bool
}

func (s *sum) add(row record.LabelledScore) {
	s.categories[row.ScoreID], s.labelCategories[row.LabelID] = row.Category, row.LabelCategory
	if row.Score != nil {
		s.scores[row.ScoreID] = *row.Score
	}
	if !row.Unscored {
		s.labels[row.LabelID] = row.Label
	}
	if row.Passed != nil && (s.passed == nil || *s.passed) {
		s.passed = row.Passed
	}
}

func (s *sum) scored(direction conversation.Direction) (_ Pair, ok bool) {
	if len(s.scores) == 0 || len(s.labels) == 0 {
		return Pair{}, false
	}
	pair := Pair{Score: mean(s.scores), Passed: s.passed, Label: mean(s.labels)}
	if scores := slices.Sorted(maps.Values(s.scores)); scores[0] != scores[len(scores)-1] {
		if pair.WorstTurn = &scores[0]; direction == conversation.LowerIsBetter {
			pair.WorstTurn = &scores[len(scores)-1]
		}
	}
	return pair, true
}

// mean is exact before its one rounding, so that means tie as they should:
// in floating point, three turns of 0.7 would score less than two.
func mean(byID map[string]float64) float64 {
	var total big.Rat
	for _, value := range byID {
		exact, ok := new(big.Rat).SetString(strconv.FormatFloat(value, 'g', -1, 64))
		if !ok || len(byID) == 1 {
			return value
		}
		total.Add(&total, exact)
	}
	result, _ := total.Quo(&total, big.NewRat(int64(len(byID)), 1)).Float64()
	return result
}
