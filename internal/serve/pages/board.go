package pages

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

// board is the overview's sums: of turns, and of each metric, by group and by step of time.
type board struct {
	times  timeline
	names  compare.Names
	groups []*group
	total  usage
	volume []pagedb.TurnTally
	cards  []*metricCard
	// middle parts the earlier half of the traffic from the later, in Unix seconds.
	middle     int64
	categories []pagedb.CategoryTally
	// environments are those that the sums are of.
	environments []string
}

func (b *board) newCard(m rollup.Measure) *metricCard {
	b.cards = append(b.cards, &metricCard{Measure: m, rows: make([]*cardRow, len(b.groups))})
	return b.cards[len(b.cards)-1]
}

// row returns a card's row for a group, and its step for a time.
func (b *board) row(card *metricCard, place, step int) (*cardRow, *sums) {
	if card.rows[place] == nil {
		card.rows[place] = &cardRow{group: b.groups[place], steps: make([]sums, b.times.steps())}
	}
	return card.rows[place], &card.rows[place].steps[step]
}

// groupKey is places among the pairs: an app, a version and an environment, or one value. -1 is none.
type groupKey [3]int32

// grouper tells which groups a subject is in.
type grouper struct {
	*rollup.Traffic
	by string
	// names has the dimension of each pair.
	names []string
	// roles has what each pair is for, which spares comparing its name for every subject.
	roles []role
	keys  []groupKey

	groups  map[groupKey]*group
	last    *group
	lastKey groupKey
}

type role struct{ groups, call, failure bool }

// groupOf remembers its last answer, since a conversation's subjects are mostly of one group.
func (g *grouper) groupOf(key groupKey) *group {
	if g.last == nil || key != g.lastKey {
		if g.last, g.lastKey = g.groups[key], key; g.last == nil {
			g.last = &group{}
			g.groups[key] = g.last
		}
	}
	return g.last
}

func (g *grouper) keysOf(s *rollup.Subject) []groupKey {
	g.keys = g.keys[:0]
	for i, pair := range s.Pairs {
		switch {
		case !g.roles[pair].groups:
		case g.by == "":
			return append(g.keys, groupKey{s.Pairs[0], s.Pairs[1], pair})
		case i == 0 || pair != s.Pairs[i-1]:
			g.keys = append(g.keys, groupKey{pair, -1, -1})
		}
	}
	if g.by == "" {
		g.keys = append(g.keys, groupKey{s.Pairs[0], s.Pairs[1], -1})
	} else if len(g.keys) == 0 {
		g.keys = append(g.keys, groupKey{-1, -1, -1})
	}
	return g.keys
}

// find makes every group, and returns the environments.
func (g *grouper) find() (environments []string) {
	for i := range g.Subjects {
		for _, key := range g.keysOf(&g.Subjects[i]) {
			g.groupOf(key).size++
		}
	}
	for key := range g.groups {
		if key[2] >= 0 && !slices.Contains(environments, g.Pairs[key[2]]) {
			environments = append(environments, g.Pairs[key[2]])
		}
	}
	for key, found := range g.groups {
		switch {
		case g.by != "" && key[0] < 0:
			found.pairs = []string{dimension.Pair(g.by, dimension.None)}
		case g.by != "":
			found.pairs = []string{g.Pairs[key[0]]}
		case key[2] >= 0:
			found.pairs = []string{g.Pairs[key[0]], g.Pairs[key[1]], g.Pairs[key[2]]}
		case len(environments) > 0:
			found.pairs = []string{g.Pairs[key[0]], g.Pairs[key[1]], dimension.Pair(dimension.Environment, dimension.None)}
		default:
			found.pairs = []string{g.Pairs[key[0]], g.Pairs[key[1]]}
		}
	}
	slices.Sort(environments)
	return environments
}

// sumTraffic fills the board from the rollups, broken down by a dimension or else by release.
func (b *board) sumTraffic(t *rollup.Traffic, by string, releases []pagedb.Release) {
	g := &grouper{Traffic: t, by: by, groups: map[groupKey]*group{}}
	for _, pair := range t.Pairs {
		name, _ := dimension.Split(pair)
		g.names = append(g.names, name)
		g.roles = append(g.roles, role{name == cmp.Or(by, dimension.Environment), name == dimension.Tool, name == dimension.FailedTool})
	}
	b.environments = g.find()
	b.groups = arrange(g.groups, by == "", releases, b.names)
	for _, one := range b.groups {
		one.halved = by == "" && !slices.ContainsFunc(b.groups, func(other *group) bool {
			return other != one && other.Context == one.Context && other.size >= 2*enoughToFollow
		})
	}
	for _, m := range t.Measures {
		b.newCard(m)
	}
	if len(t.Subjects) > 0 {
		first, last := t.Subjects[0].At, t.Subjects[0].At
		for i := range t.Subjects {
			first, last = min(first, t.Subjects[i].At), max(last, t.Subjects[i].At)
		}
		b.middle = (first + last) / 2 / 60 * 60
	}
	b.volume = make([]pagedb.TurnTally, b.times.steps())
	categories := newCategorySums(g, b.times)
	for s := range t.ByConversation() {
		step := b.times.stepOf(s.At)
		if s.IsTurn {
			b.total.add(g, s, "")
			b.volume[step].Turns++
			b.volume[step].Errors += one(s.Failed)
		}
		for i := range s.Results {
			b.cards[s.Results[i].Measure].sum(&s.Results[i])
			categories.count(s, &s.Results[i], step)
		}
		var counted uint32
		for _, key := range g.keysOf(s) {
			// Several of a subject's values may be among the rest.
			if place := g.groupOf(key).place; counted&(1<<place) == 0 {
				counted |= 1 << place
				b.count(g, s, place, step)
			}
		}
	}
	b.categories = categories.tallies()
}

func (b *board) count(g *grouper, s *rollup.Subject, place, step int) {
	if in := b.groups[place]; s.IsTurn && dimension.IsOfCall(g.by) && in.pairs != nil {
		in.add(g, s, in.value(0))
	} else if s.IsTurn {
		in.add(g, s, "")
	}
	for i := range s.Results {
		r := &s.Results[i]
		row, ofStep := b.row(b.cards[r.Measure], place, step)
		row.count(s, r)
		ofStep.count(s, r)
		if row.group.halved {
			row.halves[one(s.At >= b.middle)].count(s, r)
		}
	}
}

func one(yes bool) int64 {
	if yes {
		return 1
	}
	return 0
}

// add counts a turn, with its calls of one tool or of all.
func (u *usage) add(g *grouper, s *rollup.Subject, tool string) {
	u.Conversations += one(u.Turns == 0 || u.last != s.Conversation)
	u.Turns, u.last = u.Turns+1, s.Conversation
	u.Batches, u.Errors, u.Alone, u.timed = u.Batches+one(s.Opens), u.Errors+one(s.Failed), u.Alone+one(s.Alone), u.timed+one(s.Millis > 0)
	u.Seconds, u.Tokens, u.Cost = u.Seconds+float64(s.Millis)/1000, u.Tokens+float64(s.Tokens), u.Cost+s.Cost
	for _, pair := range s.Pairs {
		if is := g.roles[pair]; (is.call || is.failure) && (tool == "" || g.Pairs[pair][len(g.names[pair])+1:] == tool) {
			u.ToolCalls, u.ToolErrors = u.ToolCalls+one(is.call), u.ToolErrors+one(is.failure)
		}
	}
}

// sumTallies fills the board from the hourly tallies, which cost the same for
// any amount of traffic, but know no dimension and nothing of noise.
func (b *board) sumTallies(ctx context.Context, read reader, slice pagedb.Slice, releases []pagedb.Release) error {
	origin, step := b.times.origin(), b.times.step
	turns, err := read.TurnTallies(ctx, slice, origin, step)
	if err != nil {
		return err
	}
	b.volume = make([]pagedb.TurnTally, b.times.steps())
	for _, t := range turns {
		u := &b.total
		u.Turns, u.Batches, u.Errors, u.timed = u.Turns+t.Turns, u.Batches+t.Batches, u.Errors+t.Errors, u.timed+t.Turns
		u.Seconds, u.Tokens, u.Cost = u.Seconds+t.Seconds, u.Tokens+t.Tokens, u.Cost+t.Cost
		b.volume[b.times.stepOf(t.At.Unix())] = t
	}
	scores, err := read.ScoreTallies(ctx, slice, origin, step)
	if err != nil {
		return err
	}
	groups, cards := map[[2]string]*group{}, map[[3]string]*metricCard{}
	for _, t := range scores {
		key := [2]string{t.App, t.Version}
		groups[key] = cmp.Or(groups[key], &group{pairs: []string{dimension.Pair(dimension.App, t.App), dimension.Pair(dimension.Version, t.Version)}})
		groups[key].size += t.Scored
	}
	b.groups = arrange(groups, true, releases, b.names)
	for _, t := range scores {
		key := [3]string{t.Metric, t.MetricVersion, t.Name}
		if cards[key] == nil {
			cards[key] = b.newCard(rollup.Measure{Metric: t.Metric, Version: t.MetricVersion, Name: t.Name, Scope: t.Scope})
		}
		card := cards[key]
		card.Direction = cmp.Or(card.Direction, t.Direction)
		row, ofStep := b.row(card, groups[[2]string{t.App, t.Version}].place, b.times.stepOf(t.At.Unix()))
		for _, s := range []*sums{&card.sums, &row.sums, ofStep} {
			s.add(t.ScoreSums)
		}
	}
	b.categories, err = read.CategoryTallies(ctx, slice, origin, step)
	return err
}

// sums are results added up. Means and rates undo sampling.
type sums struct {
	pagedb.ScoreSums
	// tally is empty where the sums come from the hourly tallies.
	tally compare.Tally
}

func (s *sums) add(t pagedb.ScoreSums) {
	s.Scored, s.Failed, s.Skipped, s.Errors = s.Scored+t.Scored, s.Failed+t.Failed, s.Skipped+t.Skipped, s.Errors+t.Errors
	s.Weight, s.WeightedScore = s.Weight+t.Weight, s.WeightedScore+t.WeightedScore
	s.GradedWeight, s.PassedWeight = s.GradedWeight+t.GradedWeight, s.PassedWeight+t.PassedWeight
}

func (s *sums) count(subject *rollup.Subject, r *rollup.Result) {
	if s.sum(r); r.Outcome >= rollup.Ungraded {
		s.tally.AddResult(subject.Conversation, r)
	}
}

// sum is count without what an interval needs.
func (s *sums) sum(r *rollup.Result) {
	if r.Outcome < rollup.Ungraded {
		s.Skipped, s.Errors = s.Skipped+one(r.Outcome == rollup.Skipped), s.Errors+one(r.Outcome == rollup.Errored)
		return
	}
	s.Scored, s.Failed = s.Scored+1, s.Failed+one(r.Outcome == rollup.Failed)
	if r.Scored {
		s.Weight, s.WeightedScore = s.Weight+r.Weight, s.WeightedScore+r.Weight*r.Score
	}
	if r.Outcome > rollup.Ungraded {
		s.GradedWeight, s.PassedWeight = s.GradedWeight+r.Weight, s.PassedWeight+r.Weight*float64(one(r.Outcome == rollup.Passed))
	}
}

func (s *sums) Mean() *float64 { return ratio(s.WeightedScore, s.Weight) }
func (s *sums) FailRate() *float64 {
	return ratio(max(0, s.GradedWeight-s.PassedWeight), s.GradedWeight)
}

// Sampled says that the mean and the rate are estimates from a part of the traffic.
func (s *sums) Sampled() bool { return s.Weight > float64(s.Scored)+1e-6 }

// categorySums are the tallies of categories, made from the pairs that a metric gave its subjects.
type categorySums struct {
	*grouper
	times timeline
	// dimensions has, by measure, that of its categories, or "" if no pair is one.
	dimensions []string
	sums       map[[3]int32]*pagedb.CategoryTally
}

func newCategorySums(g *grouper, times timeline) *categorySums {
	c := &categorySums{grouper: g, times: times, sums: map[[3]int32]*pagedb.CategoryTally{}}
	for _, m := range g.Measures {
		name := dimension.OfMetric(m.Metric)
		if !slices.Contains(g.names, name) {
			name = ""
		}
		c.dimensions = append(c.dimensions, name)
	}
	return c
}

func (c *categorySums) count(s *rollup.Subject, r *rollup.Result, step int) {
	if c.dimensions[r.Measure] == "" || r.Outcome < rollup.Ungraded {
		return
	}
	m := c.Measures[r.Measure]
	for _, pair := range s.Pairs {
		if c.names[pair] != c.dimensions[r.Measure] {
			continue
		}
		key := [3]int32{r.Measure, pair, int32(step)}
		if c.sums[key] == nil {
			_, category := dimension.Split(c.Pairs[pair])
			at := c.times.origin().Add(time.Duration(step) * c.times.step)
			c.sums[key] = &pagedb.CategoryTally{At: at, Metric: m.Metric, MetricVersion: m.Version, Name: m.Name, Category: category}
		}
		c.sums[key].Scored++
		c.sums[key].Weight += r.Weight
	}
}

func (c *categorySums) tallies() (all []pagedb.CategoryTally) {
	for _, t := range c.sums {
		all = append(all, *t)
	}
	slices.SortFunc(all, func(a, b pagedb.CategoryTally) int { return a.At.Compare(b.At) })
	return all
}
