package rise

import (
	"math"
	"slices"
	"time"
)

// Test is what a rule asks.
type Test struct {
	// Limit, if set, takes the place of every baseline.
	Limit *float64
	// MinChange is the smallest rise that matters. By default it is a tenth of the baseline.
	MinChange float64
	// Apps is how many apps share the rule's allowance of false alerts.
	Apps int
}

const (
	// Either side of a comparison needs this many conversations.
	fewest = 10
	// A rise of fewer standard errors than this is not weighed.
	notable = 2
	// Rates drift, so no baseline is taken to be worth more than this.
	mostWorth = 20_000
	// current is how lately there must have been live results for anything to fire.
	current = time.Hour
	// newFor is how long a version is compared with the one before.
	newFor = 7 * day
	// A version has only one start, so it needs less evidence: one unchanged release in this many may fire.
	releases = 200
)

// Rise is the likeliest change for the worse. It is proven if Evidence reaches Bar.
type Rise struct {
	// Version and Previous are set if one is compared with the other.
	Version, Previous string
	// Since is the At of its first block, and From when that block's first conversation started.
	Since, From time.Time
	// Base is what the baseline would have given at the same hours of the day.
	Base, Now                        Rate
	BaseConversations, Conversations int
	// Healthy is the highest rate that counts as a recovery.
	Healthy       float64
	Evidence, Bar float64
}

// Release is a version, and when it was first seen at all.
type Release struct {
	Version string
	Seen    time.Time
}

// Rise looks at the results from a time on, and returns nil if none is worse by
// enough to matter. The releases are in their order.
func (h *History) Rise(order []Release, from, now time.Time) *Rise {
	if now.Sub(h.all.lastLive.At) > current {
		return nil
	}
	best := h.againstPast(from, now)
	if h.Limit != nil {
		return best
	}
	order = slices.DeleteFunc(slices.Clone(order), func(r Release) bool { return h.versions[r.Version] == nil })
	for i := 1; i < len(order); i++ {
		s, before := h.versions[order[i].Version], h.versions[order[i-1].Version]
		if now.Sub(order[i].Seen) > newFor || now.Sub(s.lastLive.At) > current {
			continue
		}
		r := h.weigh(h.baseline(before, len(before.blocks)), s, s.index(from))
		if r == nil || !h.matters(r) {
			continue
		}
		r.Version, r.Previous, r.Bar = order[i].Version, order[i-1].Version, math.Log(float64(releases*max(h.Apps, 1)))
		// A version that is proven worse says more than a time does.
		if best == nil || r.Evidence >= r.Bar && best.Version == "" || r.Evidence-r.Bar > best.Evidence-best.Bar {
			best = r
		}
	}
	return best
}

func (h *History) againstPast(from, now time.Time) (best *Rise) {
	if len(h.all.blocks) == 0 {
		return nil
	}
	for i := range h.all.starts(max(h.all.index(from), h.nearby(&h.all, len(h.all.blocks)))) {
		if h.Limit == nil && h.knowsRhythm && h.all.isPlainlyCalm(i) {
			continue
		}
		if r := h.weigh(h.baseline(&h.all, i), &h.all, i); r != nil && (best == nil || r.Evidence > best.Evidence) {
			best = r
		}
	}
	// Only the likeliest start is asked, since some short stretch always looks large.
	if best == nil || !h.matters(best) {
		return nil
	}
	best.Bar = h.bar(now)
	return best
}

// isPlainlyCalm spares most starts the weighing: even as independent results, those from block i on would not be notable.
func (s *series) isPlainlyCalm(i int) bool {
	past, from, end := &s.all[i], &s.live[i], &s.live[len(s.blocks)]
	w := end.W - from.W
	rate, base := (end.F-from.F)/w, past.F/past.exposure*(end.exposure-from.exposure)/w
	variance := rate*(1-rate)/float64(end.Results-from.Results+1) + base*(1-base)/mostWorth
	return rate <= base || (rate-base)*(rate-base) < notable*notable*variance
}

// nearby returns the earliest block that those up to end may be compared with.
// Until the daily rhythm is known, that is only a few hours back.
func (h *History) nearby(s *series, end int) int {
	const hours, enough = 2 * time.Hour, 3000 / BlockSize
	if h.knowsRhythm || h.Limit != nil || end <= enough {
		return 0
	}
	return min(end-enough, s.index(s.blocks[end-1].At.Add(-hours)))
}

// baseline sums the blocks before i.
func (h *History) baseline(s *series, i int) stretch { return s.all[i].plus(s.all[h.nearby(s, i)], -1) }

// weigh compares a baseline with the live results from block i on.
func (h *History) weigh(past stretch, s *series, i int) *Rise {
	recent := s.liveFrom(i)
	if recent.Conversations < fewest {
		return nil
	}
	var base, steady Rate
	switch {
	case h.Limit != nil:
		const certain = 1e7
		base, past = Rate{*h.Limit, certain}, stretch{}
	case past.Conversations < fewest || recent.F/recent.exposure <= past.F/past.exposure:
		return nil
	default:
		steady = past.steady()
		steady.Worth = min(steady.Worth, mostWorth)
		base = Rate{min(steady.Value*recent.exposure/recent.W, 1), steady.Worth}
	}
	rate := recent.rate()
	if rate.Value-base.Value < notable*math.Sqrt(rate.variance()+base.variance()) {
		return nil
	}
	healthy := base.Value + h.MinChange
	if h.Limit == nil {
		healthy = steady.Value + max(h.smallest(steady), surely*math.Sqrt(steady.variance()))
	}
	first := s.firstLive(i)
	return &Rise{
		Since: first.At, From: first.First, Base: base, Now: rate, Healthy: healthy, Evidence: Evidence(base, rate),
		BaseConversations: past.Conversations, Conversations: recent.Conversations,
	}
}

func (h *History) smallest(base Rate) float64 {
	if h.MinChange > 0 || h.Limit != nil {
		return h.MinChange
	}
	return min(base.Value, 1-base.Value) / 10
}

func (h *History) matters(r *Rise) bool {
	return r.Now.Value-r.Base.Value-surely*math.Sqrt(r.Now.variance()+r.Base.variance()) >= h.smallest(r.Base)
}

// Within returns the version in which a rise over the past took place, if there was
// only one, and it served at least half of that past too.
func (h *History) Within(r *Rise) (version string, ok bool) {
	version = h.all.lastLive.Version
	s := h.versions[version]
	start := s.index(r.Since)
	return version, s.liveFrom(start).Conversations == r.Conversations && 2*s.all[start].Conversations >= h.all.all[h.all.index(r.Since)].Conversations
}

// BaseFrom returns when the last so many conversations before a rise, or of the previous version, began.
func (h *History) BaseFrom(r *Rise, most int) (from time.Time, ok bool) {
	before := h.all.blocks[:h.all.index(r.Since)]
	if r.Version != "" {
		before = h.versions[r.Previous].blocks
	}
	for _, b := range slices.Backward(before) {
		if !ok || b.First.Before(from) {
			from, ok = b.First, true
		}
		if most -= b.Conversations; most <= 0 {
			break
		}
	}
	return from, ok
}

// Recovery is the rate since a rise ended.
type Recovery struct {
	Rate          float64
	Conversations int
}

// Recovered says whether the results since a rise began end in a healthy
// stretch that the risen rate cannot explain. With versions, only theirs count.
func (h *History) Recovered(since time.Time, healthy float64, versions []string, now time.Time) *Recovery {
	s := &h.all
	if versions != nil {
		s = &series{}
		for i, b := range h.all.blocks {
			if slices.Contains(versions, b.Version) {
				s.add(b, h.all.all[i+1].plus(h.all.all[i], -1))
			}
		}
	}
	var found *Recovery
	first, most := s.index(since), h.bar(now)+1
	for i := range s.starts(first) {
		recent := s.liveFrom(i)
		if recent.Conversations < 3*fewest || recent.F/recent.exposure > healthy {
			continue
		}
		// The rate that fired is an overestimate, since it was chosen for being high.
		risen := max(healthy*1.25, healthy+0.005)
		if during := s.live[i].plus(s.live[first], -1); during.Conversations >= fewest {
			r := during.steady()
			risen = max(risen, r.Value-2*math.Sqrt(r.variance()))
		}
		if evidence := recent.steady().surprise(min(risen, 0.999)); evidence > most {
			found, most = &Recovery{recent.rate().Value, recent.Conversations}, evidence
		}
	}
	return found
}

// Withdrawn says whether a version has stopped serving while the others go on.
func (h *History) Withdrawn(version string, now time.Time) bool {
	s := h.versions[version]
	if s == nil {
		return len(h.versions) > 0
	}
	var last time.Time
	for _, b := range s.blocks {
		if b.Last.After(last) {
			last = b.Last
		}
	}
	// Senders export in batches, so a short absence says nothing.
	if max(now.Sub(last), now.Sub(s.lastLive.At)) < time.Minute {
		return false
	}
	var beside, after int
	for _, b := range h.all.blocks {
		if b.Live && b.First.After(last) {
			after += b.Conversations
		} else if !b.Last.Before(s.blocks[0].First) {
			beside += b.Conversations
		}
	}
	// By its share of the traffic, it should have had this many conversations since its last.
	const missed = 50
	return after*s.all[len(s.blocks)].Conversations >= missed*beside
}
