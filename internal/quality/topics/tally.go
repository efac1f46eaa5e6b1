package topics

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

const (
	trendSteps = 14
	// clearTrend is in standard deviations. It is high because a listing tests many topics at once.
	clearTrend = 3.3
	// rateAlpha makes a 95% interval.
	rateAlpha = 0.05
)

// Trend is a topic's course through equal steps of time, from the listing's first conversation to its last.
type Trend struct {
	From          time.Time `json:"from"`
	To            time.Time `json:"to"`
	Conversations []int     `json:"conversations"`
	// Earlier and Later are its shares in each half of the time.
	Earlier float64 `json:"earlier_share"`
	Later   float64 `json:"later_share"`
	// Direction is rising, falling, or steady where they differ by no more than noise.
	Direction string `json:"direction"`
}

// Rate is how often one result of a metric fails in a topic, in the metric's latest version.
type Rate struct {
	Metric string  `json:"metric"`
	Name   string  `json:"name"`
	N      int     `json:"n"`
	Rate   float64 `json:"failure_rate"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// tally adds up one row of a listing.
type tally struct {
	*Topic
	// failures are by the place of their measure.
	failures []compare.Sums
	worst    []visit
	// visit is the conversation being added, if any is.
	visit   visit
	visited bool
}

// visit is the part of a conversation that is on one topic.
type visit struct {
	conversation uint32
	at           int64
	failures     int
}

func (t *tally) add(s *rollup.Subject) {
	if !t.visited || t.visit.conversation != s.Conversation {
		t.endVisit()
		t.visit, t.visited = visit{conversation: s.Conversation, at: s.At}, true
	}
	if t.visit.at = min(t.visit.at, s.At); s.Failed {
		t.visit.failures++
	}
	for i := range s.Results {
		switch r := &s.Results[i]; r.Outcome {
		case rollup.Passed:
			t.failures[r.Measure].Add(s.Conversation, r.Weight, 0)
		case rollup.Failed:
			t.failures[r.Measure].Add(s.Conversation, r.Weight, 1)
			t.visit.failures++
		}
	}
}

func (t *tally) endVisit() {
	if !t.visited {
		return
	}
	first, last := t.Trend.From.Unix(), t.Trend.To.Unix()
	t.Conversations++
	t.Trend.Conversations[(t.visit.at-first)*trendSteps/(last-first+1)]++
	if t.visit.failures > 0 {
		t.Failing++
		t.worst = append(t.worst, t.visit)
		slices.SortFunc(t.worst, func(a, b visit) int { return cmp.Or(b.failures-a.failures, cmp.Compare(b.at, a.at)) })
		t.worst = t.worst[:min(len(t.worst), examplesListed)]
	}
}

// tallyUp returns a tally for each topic that has any of the traffic.
func tallyUp(traffic *rollup.Traffic, known []Identity) []*tally {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for i := range traffic.Subjects {
		first, last = min(first, traffic.Subjects[i].At), max(last, traffic.Subjects[i].At)
	}
	identities, merged := map[string]Identity{Other: {ID: Other, Name: Other}}, map[string][]string{}
	for _, k := range known {
		identities[k.ID], merged[k.MergedInto] = k, append(merged[k.MergedInto], k.ID)
	}
	apps, topics := valuesOf(traffic, dimension.App), valuesOf(traffic, dimension.Topic)
	tallies := map[[2]string]*tally{}
	for s := range traffic.ByConversation() {
		k, ok := identities[topics(s)]
		if !ok {
			continue
		} else if k.MergedInto != "" {
			k = identities[k.MergedInto]
		}
		key := [2]string{k.App, k.ID}
		if k.ID == Other {
			key[0] = apps(s)
		}
		t := tallies[key]
		if t == nil {
			t = &tally{failures: make([]compare.Sums, len(traffic.Measures)), Topic: &Topic{
				ID: k.ID, App: key[0], Name: k.Name, New: k.New, Merged: append([]string{}, merged[k.ID]...),
				Trend: Trend{From: time.Unix(first, 0).UTC(), To: time.Unix(last, 0).UTC(), Conversations: make([]int, trendSteps)},
				Rates: []Rate{}, Typical: []Example{}, Worst: []Example{},
			}}
			tallies[key] = t
		}
		t.add(s)
	}

	halvesOfApp, measures := map[string][2]int{}, latestMeasures(traffic)
	for _, t := range tallies {
		t.endVisit()
		own, all := t.halves(), halvesOfApp[t.App]
		halvesOfApp[t.App] = [2]int{all[0] + own[0], all[1] + own[1]}
	}
	for _, t := range tallies {
		t.setShares(halvesOfApp[t.App])
		for _, place := range measures {
			if rate, m := t.failures[place].Rate(), traffic.Measures[place]; rate.N > 0 {
				low, high := rate.Interval(rateAlpha)
				t.Rates = append(t.Rates, Rate{m.Metric, m.Name, rate.N, rate.Value, math.Round(low*1e6) / 1e6, math.Round(high*1e6) / 1e6})
			}
		}
	}
	return slices.Collect(maps.Values(tallies))
}

// valuesOf returns what reads a subject's value of a dimension.
func valuesOf(traffic *rollup.Traffic, name string) func(*rollup.Subject) string {
	values := make([]string, len(traffic.Pairs))
	for i, pair := range traffic.Pairs {
		if of, value := dimension.Split(pair); of == name {
			values[i] = value
		}
	}
	return func(s *rollup.Subject) string {
		for _, pair := range s.Pairs {
			if values[pair] != "" {
				return values[pair]
			}
		}
		return ""
	}
}

// latestMeasures returns, by name, each result's version that scored last, since versions cannot be pooled.
func latestMeasures(traffic *rollup.Traffic) []int {
	latest, places := make([]int64, len(traffic.Measures)), make([]int, len(traffic.Measures))
	for i := range traffic.Subjects {
		s := &traffic.Subjects[i]
		for _, r := range s.Results {
			latest[r.Measure] = max(latest[r.Measure], s.At)
		}
	}
	for i := range places {
		places[i] = i
	}
	byName := func(a, b int) int {
		return cmp.Or(cmp.Compare(traffic.Measures[a].Metric, traffic.Measures[b].Metric), cmp.Compare(traffic.Measures[a].Name, traffic.Measures[b].Name))
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(byName(a, b), cmp.Compare(latest[b], latest[a])) })
	return slices.CompactFunc(places, func(a, b int) bool { return byName(a, b) == 0 })
}

func (t *tally) halves() (halves [2]int) {
	for step, n := range t.Trend.Conversations {
		halves[2*step/trendSteps] += n
	}
	return halves
}

func (t *tally) setShares(ofApp [2]int) {
	t.Share = float64(t.Conversations) / float64(ofApp[0]+ofApp[1])
	var shares [2]compare.Estimate
	for half, n := range t.halves() {
		shares[half] = compare.Estimate{N: ofApp[half], Value: float64(n) / float64(max(ofApp[half], 1)), Effective: float64(ofApp[half])}
	}
	t.Trend.Earlier, t.Trend.Later, t.Trend.Direction = shares[0].Value, shares[1].Value, "steady"
	if strength := compare.Strength(shares[0], shares[1]); strength > clearTrend {
		t.Trend.Direction = "rising"
	} else if strength < -clearTrend {
		t.Trend.Direction = "falling"
	}
}
