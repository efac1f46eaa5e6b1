package pack

import (
	"hash/maphash"
	"math/rand/v2"
	"sync"
)

const (
	// memoryBytes of the latest literals are kept. What has left is stored again when it is next sent.
	memoryBytes = 12 << 20
	// sourceBytes stands for what a source takes beside its literals.
	sourceBytes = 200
	// maxLiterals is the most that one source may have, and fits a slot's offset.
	maxLiterals = 1 << offsetBits
	offsetBits  = 22
	slotBits    = 18
)

// Memory is what a process has lately stored, and so can copy from. It is only
// a cache: whoever stores a body must check that its sources are still there.
// The zero value is ready, and it is safe for concurrent use.
type Memory struct {
	mu sync.Mutex
	// sources are in order of age, and the first has the serial number oldest.
	sources []*source
	oldest  uint32
	bytes   int
	byID    map[ID]*source
	chains  map[owner]*chain
	// slots find a source by a hash of some of its bytes. A later one overwrites an earlier.
	slots  []slot
	lastID ID
	// literals is room for those of the body that is being packed.
	literals []byte
}

type source struct {
	id ID
	form
	scope string
	// chain is nil for a shared text.
	chain *chain
	// batch is set until it is stored.
	batch *Batch
	size  int
}

type owner struct {
	scope string
	key   int64
}

type chain struct {
	owner
	last ID
}

type slot struct {
	serial uint32
	// place is an offset into the literals, below some more bits of the hash.
	place uint32
}

// Batch is the bodies of one transaction. They may copy from each other.
type Batch struct {
	memory *Memory
	// Texts are the new shared texts, which are stored with the bodies.
	Texts []Text
	// Needs are the earlier sources that must be there.
	Needs map[ID]bool
	made  []*source
}

// Text is a shared text.
type Text struct {
	*Body
	Scope string
	Size  int
}

// Begin returns an empty batch.
func (m *Memory) Begin() *Batch { return &Batch{memory: m, Needs: map[ID]bool{}} }

// Stored lets later batches copy from this one.
func (b *Batch) Stored() {
	b.memory.mu.Lock()
	defer b.memory.mu.Unlock()
	for _, s := range b.made {
		s.batch = nil
	}
}

// Forget stops all copying from sources that are gone, or about to go.
func (m *Memory) Forget(ids ...ID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range ids {
		if s := m.byID[id]; s != nil {
			s.form = form{}
		}
	}
}

// formOf returns an empty form for a source that has to be read.
func (m *Memory) formOf(id ID) form {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.byID[id]; s != nil {
		return s.form
	}
	return form{}
}

// NewID returns the first id of a new chain.
func (m *Memory) NewID() ID {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.newID()
}

// newID counts up from a random start, which keeps processes apart and the index dense.
func (m *Memory) newID() ID {
	if m.lastID == 0 {
		m.lastID = rand.Int64N(1<<54) * chainLength
	}
	m.lastID += chainLength
	return m.lastID
}

// next returns the owner's chain, moved on to the id of a new body.
func (m *Memory) next(o owner) *chain {
	if m.chains == nil {
		m.chains, m.byID, m.slots = map[owner]*chain{}, map[ID]*source{}, make([]slot, 1<<slotBits)
	}
	c := m.chains[o]
	if c == nil || c.last == ChainEnd(c.last) {
		c = &chain{o, m.newID() - 1}
		m.chains[o] = c
	}
	c.last++
	return c
}

// add returns the serial number that it gives the source.
func (m *Memory) add(s *source) uint32 {
	m.sources, m.byID[s.id], s.batch.made = append(m.sources, s), s, append(s.batch.made, s)
	return m.oldest + uint32(len(m.sources)-1)
}

// fit counts a source's final size, and lets the oldest go.
func (m *Memory) fit(s *source) {
	if len(s.literals) > maxLiterals {
		s.form = form{}
	}
	s.size = len(s.plain) + sourceBytes
	for m.bytes += s.size; m.bytes > memoryBytes; m.oldest++ {
		old := m.sources[0]
		m.sources[0], m.sources, m.bytes = nil, m.sources[1:], m.bytes-old.size
		if delete(m.byID, old.id); old.chain != nil && old.chain.last == old.id && m.chains[old.chain.owner] == old.chain {
			delete(m.chains, old.chain.owner)
		}
	}
}

var seed = maphash.MakeSeed()

func (m *Memory) slotOf(hash uint64) (s *slot, check uint32) {
	hash *= 0x9e3779b97f4a7c15 // spreads the low bits upward
	return &m.slots[hash>>(64-slotBits)], uint32(hash>>13) >> offsetBits << offsetBits
}

func (m *Memory) note(hash uint64, serial uint32, offset int) {
	if s, check := m.slotOf(hash); offset < maxLiterals {
		*s = slot{serial, check | uint32(offset)}
	}
}

// find returns where some bytes with this hash may end.
func (m *Memory) find(hash uint64) (*source, int) {
	s, check := m.slotOf(hash)
	if i := s.serial - m.oldest; s.place&^(maxLiterals-1) == check && int(i) < len(m.sources) {
		return m.sources[i], int(s.place & (maxLiterals - 1))
	}
	return nil, 0
}
