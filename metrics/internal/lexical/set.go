package lexical

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Set counts how often each key occurs. The zero Set is empty.
//
// Keys are hashes already, so it is a plain open-addressed table: a Go map for
// each message would be most of a metric's cost.
type Set struct {
	slots           []slot
	distinct, total int
}

type slot struct {
	key   Key
	count int
}

// scatter differs in each process, so that no text can be written to crowd one slot.
var scatter = rand.Uint64() | 1

// NewSet counts the keys.
func NewSet(keys []Key) Set {
	s := emptySet(len(keys))
	for _, k := range keys {
		s.add(k)
	}
	return s
}

// slotsFor leaves a third of the slots or more to spare beside n keys.
func slotsFor(n int) int { return 1 << bits.Len(uint(n+n/2)) }

func emptySet(n int) Set { return Set{slots: make([]slot, slotsFor(n))} }

// emptied is emptySet in the memory of s, which must not be used again.
func (s Set) emptied(n int) Set {
	size := slotsFor(n)
	if cap(s.slots) < size {
		return emptySet(n)
	}
	clear(s.slots[:size])
	return Set{slots: s.slots[:size]}
}

func (s *Set) add(k Key) {
	at := s.find(k)
	if at.count == 0 {
		at.key = k
		s.distinct++
	}
	at.count++
	s.total++
}

func (s Set) find(k Key) *slot {
	mask := uint64(len(s.slots) - 1)
	for i := uint64(k) * scatter >> bits.LeadingZeros64(mask); ; i++ {
		if at := &s.slots[i&mask]; at.count == 0 || at.key == k {
			return at
		}
	}
}

// Len returns the number of distinct keys.
func (s Set) Len() int { return s.distinct }

// Total returns the number of keys, repeats included.
func (s Set) Total() int { return s.total }

// Has reports whether k is in s.
func (s Set) Has(k Key) bool { return s.total > 0 && s.find(k).count > 0 }

// Repeats returns the counts of the keys that occurred more than once, in rising order.
func (s Set) Repeats() []int {
	counts := make([]int, 0, min(s.distinct, s.total-s.distinct))
	for _, at := range s.slots {
		if at.count > 1 {
			counts = append(counts, at.count)
		}
	}
	slices.Sort(counts)
	return counts
}

// Shared returns how many distinct keys s and t have in common.
func (s Set) Shared(t Set) int {
	if len(t.slots) < len(s.slots) {
		s, t = t, s
	}
	shared := 0
	for _, at := range s.slots {
		if at.count > 0 && t.Has(at.key) {
			shared++
		}
	}
	return shared
}

// Jaccard returns the share of all their keys that both sets have; 0 if both are empty.
func (s Set) Jaccard(t Set) float64 {
	shared := s.Shared(t)
	return float64(shared) / float64(max(1, s.distinct+t.distinct-shared))
}
