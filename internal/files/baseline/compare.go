package baseline

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

const (
	// falseAlarms is the share of runs of an unchanged bot that may fail, whatever the number of metrics.
	falseAlarms = 0.05
	// leastShift is the least fall of a mean score that counts, however steady it is.
	leastShift = 0.01
	// FewestToTell is how many conversations must all get worse for that to be rarer than falseAlarms.
	FewestToTell = 5
)

// Comparison is how a run differs from its baseline.
type Comparison struct {
	Metrics []*Change
	Flips   []Flip
	// Paired counts the conversations in both runs, Missing those only in the baseline and New the rest.
	Paired, Missing, New int
	// Unpaired names the metrics that only one run has.
	Unpaired []string
}

// Flip is a result that passed in one run and failed in the other, or that only one of them could score.
type Flip struct {
	Before, Now Result
	Worse       bool
}

// Change is one metric over the conversations of both runs.
type Change struct {
	Metric string
	// Worse and Better count conversations.
	Conversations, Worse, Better int
	// Before and Now are means of the conversations' means, or nil if none has a score in both runs.
	Before, Now *float64
	// P is the chance that noise alone makes some metric look this much worse.
	P         float64
	Regressed bool
	// Scored says that some result of either run is ok. Otherwise the metric has checked nothing.
	Scored bool

	// Each has a conversation's fall: of its score, of its share of passes, and of its share of results that could be scored.
	scores, passes, coverage series
	before, now              mean
}

type mean struct{ sum, n float64 }

func (m *mean) add(x float64) { m.sum, m.n = m.sum+x, m.n+1 }

func (m mean) value() *float64 {
	if m.n == 0 {
		return nil
	}
	return new(m.sum / m.n)
}

// results are those of one conversation, by metric.
type results map[string][]Result

func byConversation(run []Result, name func(string) string) map[string]results {
	grouped := map[string]results{}
	for _, r := range run {
		id := name(r.ConversationID)
		if grouped[id] == nil {
			grouped[id] = results{}
		}
		grouped[id][r.Metric] = append(grouped[id][r.Metric], r)
	}
	return grouped
}

// fileOfLine starts the name of a transcript that has no id.
var fileOfLine = regexp.MustCompile(`^(?:standard input|/dev/\S+|.+\.(?i:jsonl?|ndjson|txt))(:\d+)$`)

// Compare pairs the runs by conversation id. Transcripts without one are paired by their line.
func Compare(before, now []Result) Comparison {
	c := compare(before, now, func(id string) string { return id })
	if c.Paired == 0 {
		c = compare(before, now, func(id string) string { return fileOfLine.ReplaceAllString(id, "$1") })
	}
	c.test()
	return c
}

func compare(before, now []Result, name func(string) string) (c Comparison) {
	earlier, later := byConversation(before, name), byConversation(now, name)
	changes, seen := map[string]*Change{}, map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(later)) {
		if earlier[id] == nil {
			c.New++
			continue
		}
		for _, metric := range slices.Sorted(maps.Keys(earlier[id])) {
			if seen[metric] = true; later[id][metric] == nil {
				continue
			}
			if changes[metric] == nil {
				changes[metric] = &Change{Metric: metric, P: 1}
			}
			changes[metric].add(c.Paired, earlier[id][metric], later[id][metric])
			c.Flips = append(c.Flips, flips(earlier[id][metric], later[id][metric])...)
		}
		for metric := range later[id] {
			seen[metric] = true
		}
		c.Paired++
	}
	c.Missing = len(earlier) - c.Paired
	for _, metric := range slices.Sorted(maps.Keys(seen)) {
		if change := changes[metric]; change != nil {
			change.Before, change.Now, c.Metrics = change.before.value(), change.now.value(), append(c.Metrics, change)
		} else {
			c.Unpaired = append(c.Unpaired, metric)
		}
	}
	return c
}

// summary is one metric in one conversation. An error says nothing of the bot, and is in none of its means.
type summary struct{ score, passed, scored mean }

func summarise(results []Result) (s summary) {
	share := map[bool]float64{true: 1}
	for _, r := range results {
		if r.Status != conversation.StatusError {
			s.scored.add(share[r.Status == conversation.StatusOK])
		}
		if r.Score != nil {
			s.score.add(*r.Score)
		}
		if r.Passed != nil {
			s.passed.add(share[*r.Passed])
		}
	}
	return s
}

func fall(before, now mean) float64 {
	const rounding = 1e-9
	if before.n == 0 || now.n == 0 || math.Abs(*before.value()-*now.value()) < rounding {
		return 0
	}
	return *before.value() - *now.value()
}

// add counts a conversation once, since its turns rise and fall together.
func (c *Change) add(place int, earlier, later []Result) {
	before, now := summarise(earlier), summarise(later)
	if before.score.n > 0 && now.score.n > 0 {
		c.before.add(*before.score.value())
		c.now.add(*now.score.value())
	}
	var direction conversation.Direction
	for _, r := range later {
		direction = cmp.Or(direction, r.Direction)
	}
	good := map[conversation.Direction]float64{conversation.HigherIsBetter: 1, conversation.LowerIsBetter: -1}[direction]
	score, passes, coverage := good*fall(before.score, now.score), fall(before.passed, now.passed), fall(before.scored, now.scored)
	c.scores.add(place, score)
	c.passes.add(place, passes)
	c.coverage.add(place, coverage)
	c.Conversations++
	c.Scored = c.Scored || before.scored.sum+now.scored.sum > 0
	if change := cmp.Or(passes, score, coverage); change > 0 {
		c.Worse++
	} else if change < 0 {
		c.Better++
	}
}

// flips pairs results by their turn, and the batches of one conversation by their order.
func flips(earlier, later []Result) (found []Flip) {
	byTurn := map[int][]Result{}
	for _, r := range earlier {
		byTurn[r.Turn] = append(byTurn[r.Turn], r)
	}
	for _, now := range later {
		if len(byTurn[now.Turn]) == 0 {
			continue
		}
		before := byTurn[now.Turn][0]
		byTurn[now.Turn] = byTurn[now.Turn][1:]
		switch {
		case before.Passed != nil && now.Passed != nil && *before.Passed != *now.Passed:
			found = append(found, Flip{before, now, *before.Passed})
		case before.Status == conversation.StatusOK && now.Status == conversation.StatusSkipped:
			found = append(found, Flip{before, now, true})
		case before.Status == conversation.StatusSkipped && now.Status == conversation.StatusOK:
			found = append(found, Flip{before, now, now.Passed != nil && !*now.Passed})
		}
	}
	return found
}

func (c *Comparison) test() {
	var all []series
	var owners []*Change
	for _, m := range c.Metrics {
		all, owners = append(all, m.passes, m.coverage), append(owners, m, m)
		if math.Abs(m.scores.sum()) >= leastShift*m.now.n {
			all, owners = append(all, m.scores), append(owners, m)
		}
	}
	for i, p := range chances(all, c.Paired) {
		owners[i].P = min(owners[i].P, p)
		owners[i].Regressed = owners[i].P < falseAlarms
	}
}
