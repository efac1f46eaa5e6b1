// Package rollup keeps the numbers of each quarter of an hour in a small row, or
// several if it was busy: every turn, batch and result, with its dimensions and
// without any text. Any filter or breakdown is then a pass over memory.
//
// Triggers mark a period stale when its turns or scores change. A reader builds
// such a period from the tables, and Refresh stores it once it is quiet. So ingest
// never waits for a rollup, and no reader sees an old one.
package rollup

import (
	"iter"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
)

// Measure is one result of one version of a metric.
type Measure struct {
	Metric, Version, Name string
	Scope                 conversation.Scope
	Direction             conversation.Direction
}

// Outcome is how an evaluation ended.
type Outcome uint8

// The outcomes. From Ungraded on, the status is ok.
const (
	Skipped Outcome = iota
	Errored
	Ungraded
	Passed
	Failed
)

// Result is a current row of the scores.
type Result struct {
	// Measure is a place in Traffic.Measures.
	Measure int32
	Outcome Outcome
	Scored  bool
	// Weight is the inverse of the sample probability.
	Score, Weight float64
}

// Subject is a turn, or a batch that has results.
type Subject struct {
	// At is when it started, in Unix seconds.
	At int64
	// Conversation is a hash of its id, or of the turn's without one.
	Conversation uint32
	// Opens says that the turn is the first of its batch, and Alone that it has none.
	IsTurn, Opens, Alone, Failed bool
	Millis, Tokens               int64
	Cost                         float64
	// Pairs are places in Traffic.Pairs. Repeats are next to each other.
	Pairs   []int32
	Results []Result
}

// Traffic is some subjects, with the names that they refer to.
type Traffic struct {
	Subjects []Subject
	Measures []Measure
	// Pairs include app and version, of which each subject has one.
	Pairs []string

	pairPlaces    map[string]int32
	measurePlaces map[Measure]int32
	order         []int32
}

func newTraffic() *Traffic {
	return &Traffic{pairPlaces: map[string]int32{}, measurePlaces: map[Measure]int32{}}
}

func intern[T comparable](places map[T]int32, list *[]T, value T) int32 {
	place, ok := places[value]
	if !ok {
		place = int32(len(*list))
		places[value], *list = place, append(*list, value)
	}
	return place
}

func (t *Traffic) pair(pair string) int32  { return intern(t.pairPlaces, &t.Pairs, pair) }
func (t *Traffic) measure(m Measure) int32 { return intern(t.measurePlaces, &t.Measures, m) }

// ByConversation yields the subjects, those of each conversation together.
func (t *Traffic) ByConversation() iter.Seq[*Subject] {
	if t.order == nil {
		t.order = t.orderByConversation()
	}
	return func(yield func(*Subject) bool) {
		for _, i := range t.order {
			if !yield(&t.Subjects[i]) {
				return
			}
		}
	}
}

// orderByConversation moves only the later parts of conversations. A sort would scatter the reads of memory.
func (t *Traffic) orderByConversation() []int32 {
	// next chains a conversation's subjects, and last has the latest start of a run of them.
	next, follows, last := make([]int32, len(t.Subjects)), make([]bool, len(t.Subjects)), make(map[uint32]int32, len(t.Subjects)/3)
	for i := range int32(len(t.Subjects)) {
		id := t.Subjects[i].Conversation
		if i > 0 && t.Subjects[i-1].Conversation == id {
			next[i-1], follows[i] = i, true
			continue
		}
		if end, seen := last[id]; seen {
			for next[end] != 0 {
				end = next[end]
			}
			next[end], follows[i] = i, true
		}
		last[id] = i
	}
	order := make([]int32, 0, len(t.Subjects))
	for first := range int32(len(t.Subjects)) {
		for i, more := first, !follows[first]; more; i, more = next[i], next[i] != 0 {
			order = append(order, i)
		}
	}
	return order
}

// Chooser returns the test of whether a subject's pairs include some, as a filter means it.
func (t *Traffic) Chooser(some []string) func(pairs []int32) bool {
	var wanted []int32
	var lacking []string
	for _, pair := range some {
		if name, value := dimension.Split(pair); value == dimension.None && name != dimension.App && name != dimension.Version {
			lacking = append(lacking, name+"=")
		} else {
			wanted = append(wanted, t.pair(pair))
		}
	}
	return func(pairs []int32) bool {
		return HasAll(pairs, wanted) && !slices.ContainsFunc(lacking, func(prefix string) bool {
			return slices.ContainsFunc(pairs, func(pair int32) bool { return strings.HasPrefix(t.Pairs[pair], prefix) })
		})
	}
}

// Places returns where each of some pairs is among all, or -1.
func Places(all, some []string) []int32 {
	places := make([]int32, len(some))
	for i, pair := range some {
		places[i] = int32(slices.Index(all, pair))
	}
	return places
}

// HasAll says whether each of wanted is among pairs.
func HasAll(pairs, wanted []int32) bool {
	return !slices.ContainsFunc(wanted, func(place int32) bool { return !slices.Contains(pairs, place) })
}
