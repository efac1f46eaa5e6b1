package rise

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

// BlockSize is the most conversations in a Block.
const BlockSize = 20

// Block is some conversations of one app version that were scored one after another.
type Block struct {
	Version string
	// At orders blocks. First and Last are when the earliest and the latest of its conversations started.
	At, First, Last time.Time
	// Live is false for history, which serves as a baseline but is never evidence of a change.
	Live bool
	compare.Totals
}

const (
	day = 24 * time.Hour
	// The rhythm is learned from before this, so that a rise does not explain itself away.
	rhythmAge = 12 * time.Hour
	// An hour of the day is half believed to have a rate of its own once it should have had this many failures.
	rhythmDoubt = 25
)

// History is one app's results under one version of a metric.
type History struct {
	Test
	// rhythm is each hour's usual failure rate, over that of the whole day.
	rhythm      [24]float64
	knowsRhythm bool
	all         series
	versions    map[string]*series
}

// NewHistory takes blocks in the order of At. Of an alert that is firing, give its start as now.
func NewHistory(test Test, blocks []Block, now time.Time) *History {
	h := &History{Test: test, versions: map[string]*series{}}
	h.knowsRhythm = len(blocks) > 0 && now.Sub(blocks[0].At) > day+rhythmAge
	var whole compare.Totals
	var hours [24]compare.Totals
	for _, b := range blocks {
		if hour := b.At.UTC().Hour(); test.Limit == nil && now.Sub(b.At) > rhythmAge {
			whole, hours[hour] = whole.Plus(b.Totals, 1), hours[hour].Plus(b.Totals, 1)
		}
	}
	for i, hour := range hours {
		if h.rhythm[i] = 1; hour.W > 0 && whole.F > 0 {
			usual := whole.F / whole.W
			expected := float64(hour.Conversations) * usual
			h.rhythm[i] += (hour.F/hour.W/usual - 1) * expected / (expected + rhythmDoubt)
		}
	}
	for _, b := range blocks {
		h.Add(b)
	}
	return h
}

// Add appends the latest block.
func (h *History) Add(b Block) {
	if h.versions[b.Version] == nil {
		h.versions[b.Version] = &series{}
	}
	s := stretch{b.Totals, b.W * h.rhythm[b.At.UTC().Hour()]}
	h.all.add(b, s)
	h.versions[b.Version].add(b, s)
}

// stretch sums blocks. exposure is their weight, with each hour counted by its rhythm.
type stretch struct {
	compare.Totals
	exposure float64
}

func (s stretch) plus(o stretch, sign int) stretch {
	return stretch{s.Plus(o.Totals, sign), s.exposure + float64(sign)*o.exposure}
}

func (s stretch) rate() Rate { return RateOf(s.Rate()) }

// steady is the rate that the stretch would have had at an average hour.
func (s stretch) steady() Rate {
	r := s.rate()
	return Rate{min(r.Value*s.W/s.exposure, 1), r.Worth}
}

// series has running sums, so that any stretch costs one subtraction.
type series struct {
	blocks []Block
	// all[i] and live[i] sum the blocks before i.
	all, live []stretch
	lastLive  Block
}

func (s *series) add(b Block, sums stretch) {
	n := len(s.blocks)
	if n == 0 {
		s.all, s.live = []stretch{{}}, []stretch{{}}
	}
	s.blocks, s.all, s.live = append(s.blocks, b), append(s.all, s.all[n].plus(sums, 1)), append(s.live, s.live[n])
	if b.Live {
		s.live[n+1], s.lastLive = s.live[n].plus(sums, 1), b
	}
}

// index finds the first block that is not before a time.
func (s *series) index(t time.Time) int {
	return sort.Search(len(s.blocks), func(i int) bool { return !s.blocks[i].At.Before(t) })
}

func (s *series) liveFrom(i int) stretch { return s.live[len(s.blocks)].plus(s.live[i], -1) }

// starts yields where a change may have begun, from the latest block back to
// the one at index first. The further back, the less it matters exactly where.
func (s *series) starts(first int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := len(s.blocks) - 1; i > first; i -= 1 + (len(s.blocks)-i)/16 {
			if !yield(i) {
				return
			}
		}
		_ = first < len(s.blocks) && yield(first)
	}
}

// firstLive returns the first live block from index i on. There must be one.
func (s *series) firstLive(i int) Block {
	return s.blocks[i+slices.IndexFunc(s.blocks[i:], func(b Block) bool { return b.Live })]
}

// bar is the evidence that allows one false alert in 30 days, among all the apps of a rule.
func (h *History) bar(now time.Time) float64 {
	const fewestBlocks = 2000
	perDay := max(len(h.all.blocks)-h.all.index(now.Add(-day)), (len(h.all.blocks)-h.all.index(now.Add(-7*day)))/7)
	return math.Log(float64(max(30*perDay, fewestBlocks) * max(h.Apps, 1)))
}
