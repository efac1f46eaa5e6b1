package inspect

import (
	"math"
	"slices"
	"time"
)

// fault has the arrivals of a source's spans that lack something, and of those that have it.
type fault struct{ with, without []time.Time }

func (f *fault) add(has bool, arrival time.Time) {
	if has {
		f.with = append(f.with, arrival)
	} else {
		f.without = append(f.without, arrival)
	}
}

// goesOn is false once so many sound spans have followed the last faulty one that chance hardly explains it.
func (f fault) goesOn() bool {
	if len(f.without) == 0 {
		return false
	}
	last, since := slices.MaxFunc(f.without, time.Time.Compare), 0
	for _, arrival := range f.with {
		if arrival.After(last) {
			since++
		}
	}
	sound := float64(len(f.with)-since+1) / float64(len(f.with)-since+len(f.without)+1)
	const chance = 0.01
	return math.Pow(sound, float64(since)) > chance
}
