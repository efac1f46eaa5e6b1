package pages

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const (
	// mostLines is how many colours the style sheet has for them.
	mostLines = 6
	// mostGroups get a row of their own. The rest share one.
	mostGroups = 16
)

// group is a row of the overview: one version of an app in one environment, or one value of the chosen dimension.
type group struct {
	// Context and Name label it, as "support production" and "2.4".
	Context, Name string
	// Colour counts from 1, and is 0 for the row of all the rest.
	Colour int
	usage
	URL, ErrorsURL, ToolErrorsURL string

	// pairs choose it, and are nil for the rest.
	pairs []string
	// place is its own among the groups, and size what it was chosen by.
	place int
	size  int64
	// halved says that its app has no other version to speak of, so its halves are compared.
	halved bool
}

// usage sums turns.
type usage struct {
	pagedb.TurnTally
	Conversations, ToolCalls, ToolErrors, Alone int64
	// timed turns took some time, unlike imported ones.
	timed int64
	last  uint32
}

func (u usage) MeanSeconds() *float64   { return ratio(u.Seconds, float64(u.timed)) }
func (u usage) ToolErrorRate() *float64 { return ratio(float64(u.ToolErrors), float64(u.ToolCalls)) }

// Spent is nil where no cost was reported.
func (u usage) Spent() *float64 {
	if u.Cost <= 0 {
		return nil
	}
	return &u.Cost
}

func (g *group) filters() (keysAndValues []string) {
	for _, pair := range g.pairs {
		name, value := dimension.Split(pair)
		keysAndValues = append(keysAndValues, name, value)
	}
	return keysAndValues
}

func (g *group) value(i int) string {
	_, value := dimension.Split(g.pairs[i])
	return value
}

// arrange names the groups that get a row and puts them in order, with the rest last.
// It sends each group without a row to the rest.
func arrange[K comparable](groups map[K]*group, byRelease bool, releases []pagedb.Release, names compare.Names) []*group {
	firstSeen, newest := map[[2]string]int{}, map[string]int{}
	for i, r := range releases {
		firstSeen[[2]string{r.App, r.Version}] = i
	}
	seen := func(g *group) int { return firstSeen[[2]string{g.value(0), g.value(1)}] }
	listed := slices.SortedFunc(maps.Values(groups), func(a, b *group) int { return cmp.Or(cmp.Compare(b.size, a.size), slices.Compare(a.pairs, b.pairs)) })
	if byRelease && len(listed) > mostGroups {
		// The newest version of the busiest app is listed however small it still is.
		latest := 0
		for i, g := range listed {
			if g.value(0) == listed[0].value(0) && seen(g) > newest[g.value(0)] {
				latest, newest[g.value(0)] = i, seen(g)
			}
		}
		if latest >= mostGroups {
			listed[mostGroups-1], listed[latest] = listed[latest], listed[mostGroups-1]
		}
	}
	unlisted := listed[min(len(listed), mostGroups):]
	listed = slices.Clone(listed[:len(listed)-len(unlisted)])
	if byRelease {
		slices.SortStableFunc(listed, func(a, b *group) int {
			return cmp.Or(cmp.Compare(a.pairs[0], b.pairs[0]), slices.Compare(a.pairs[2:], b.pairs[2:]), cmp.Compare(seen(a), seen(b)))
		})
	}
	for i, g := range listed {
		g.place, g.Name, g.Colour = i, names.Value(g.pairs[0]), i%mostLines+1
		if byRelease {
			// The newest gets the first and strongest colour.
			g.Context, g.Name, g.Colour = g.value(0), g.value(1), (len(listed)-1-i)%mostLines+1
			if len(g.pairs) > 2 {
				g.Context = strings.Join([]string{g.Context, g.value(2)}, " ")
			}
		}
	}
	if len(unlisted) == 0 {
		return listed
	}
	for _, g := range unlisted {
		g.place = len(listed)
	}
	return append(listed, &group{Name: dimension.Other, Context: count(len(unlisted)) + " more, as", place: len(listed)})
}
