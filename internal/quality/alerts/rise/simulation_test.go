package rise

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const usual, risen = 0.057, 0.095

var (
	monthsFlag = flag.Int("months", 1, "how many months without a change to simulate")
	risesFlag  = flag.Int("rises", 20, "how many rises to simulate")
)

var epoch = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// traffic is an app with 50,000 chats a day, nine times as many at noon as at midnight.
type traffic struct {
	*rand.Rand
	// swing is how far the failure rate follows the time of day, as a share of itself.
	swing float64
	// turns is how many results a chat has. A chat that goes badly fails in half of them.
	turns int
	// releaseEvery, if set, brings new versions that change nothing.
	releaseEvery time.Duration

	now     time.Time
	blocks  []Block
	order   []Release
	history *History
	builtAt time.Time
}

// next adds a block of chats.
func (a *traffic) next(rate float64) {
	phase := math.Cos(2 * math.Pi * a.now.Sub(epoch).Hours() / 24)
	b := Block{First: a.now, Live: true}
	a.now = a.now.Add(time.Duration(BlockSize / (50_000 * (1 - 0.8*phase)) * float64(day)))
	b.At, b.Last = a.now, a.now
	for range BlockSize {
		w, f := 1.0, 0.0
		if a.turns > 1 {
			w = float64(1 + a.IntN(2*a.turns-1))
		}
		if a.Float64() < rate*(1+a.swing*phase) {
			f = math.Ceil(w / 2)
		}
		b.Add(int(w), w, f)
	}
	if n := len(a.order); n == 0 || a.releaseEvery > 0 && a.now.Sub(a.order[n-1].Seen) > a.releaseEvery {
		a.order = append(a.order[max(n-8, 0):], Release{fmt.Sprint(a.now.Unix()), a.now})
	}
	b.Version = a.order[len(a.order)-1].Version
	if a.blocks = append(a.blocks, b); a.history != nil {
		a.history.Add(b)
	}
}

func (a *traffic) run(d time.Duration) {
	for end := a.now.Add(d); a.now.Before(end); {
		a.next(usual)
	}
}

// look returns a rise that is proven. The history is rebuilt only as often as its rhythm can change.
func (a *traffic) look(from time.Time) *Rise {
	if a.history == nil || a.now.Sub(a.builtAt) > rhythmAge {
		a.blocks = slices.DeleteFunc(a.blocks, func(b Block) bool { return a.now.Sub(b.At) > 7*day })
		a.history, a.builtAt = NewHistory(Test{}, a.blocks, a.now), a.now
	}
	if r := a.history.Rise(a.order, from, a.now); r != nil && r.Evidence >= r.Bar {
		return r
	}
	return nil
}

var kinds = map[string]traffic{
	"a steady rate":            {},
	"a rate that swings daily": {swing: 0.25},
	"turns that fail together": {turns: 4},
	"a release every day":      {swing: 0.25, releaseEvery: 25 * time.Hour},
}

func eachKind(t *testing.T, test func(t *testing.T, start func(seed int) *traffic)) {
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(seed int) *traffic {
				a := kind
				a.Rand, a.now = rand.New(rand.NewPCG(18, uint64(seed))), epoch
				return &a
			})
		})
	}
}

func TestAtMostOneFalseAlertInThirtyDays(t *testing.T) {
	months := *monthsFlag
	eachKind(t, func(t *testing.T, start func(int) *traffic) {
		alerts := 0
		for seed := range months {
			// It begins with no past, and is looked at after every block: 2,500 times a day.
			a := start(seed)
			for from := epoch; a.now.Sub(epoch) < 30*day; {
				if a.next(usual); a.look(from) != nil {
					t.Logf("a false alert after %s", a.now.Sub(epoch).Round(time.Hour))
					alerts, from = alerts+1, a.now.Add(time.Hour)
				}
			}
		}
		t.Logf("%d false alerts in %d months", alerts, months)
		if alerts > months {
			t.Fail()
		}
	})
}

func TestTheRiseIsCaughtWithin3000ChatsAndFiresOnce(t *testing.T) {
	runs := *risesFlag
	eachKind(t, func(t *testing.T, start func(int) *traffic) {
		var delays, recoveries []int
		flapped := 0
		for seed := range runs {
			a := start(seed)
			a.run(7*day + time.Duration(a.Int64N(int64(day))))
			var r *Rise
			chats := 0
			for ; r == nil && chats < 3000; chats += BlockSize {
				a.next(risen)
				r = a.look(epoch)
			}
			if r == nil {
				continue
			}
			delays = append(delays, chats)
			until := func(rate float64) (chats int) {
				for ; chats < 20_000 && a.history.Recovered(r.Since, r.Healthy, nil, a.now) == nil; chats += BlockSize {
					a.next(rate)
				}
				return chats
			}
			if until(risen) < 20_000 {
				flapped++
			} else {
				recoveries = append(recoveries, until(usual))
			}
		}
		slices.Sort(delays)
		slices.Sort(recoveries)
		slowest := recoveries[len(recoveries)-1]
		t.Logf("caught %d of %d, half within %d chats; %d resolved too early; half resolved within %d healthy chats, all within %d",
			len(delays), runs, delays[len(delays)/2], flapped, recoveries[len(recoveries)/2], slowest)
		if len(delays) < runs*9/10 || flapped > runs/20 || slowest >= 20_000 {
			t.Fail()
		}
	})
}
