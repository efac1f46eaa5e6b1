package pack

// Batch is the bodies of one transaction. They may copy from each other, and from those
// of a transaction that is still under way, if that began to pack first.
type Batch struct {
	// Texts are the new shared texts, which are stored with the bodies.
	Texts []Text
	// Needs are the sources of other batches that must be there.
	Needs map[ID]bool
	// After has a channel for each batch that must end before Needs can be checked.
	After map[<-chan struct{}]bool

	memory *Memory
	// place is its turn among the batches, which keeps two from waiting for each other.
	place int
	made  []*source
	ended chan struct{}
}

// Text is a shared text.
type Text struct {
	*Body
	Scope string
	Size  int
}

// Begin returns an empty batch, which must be ended.
func (m *Memory) Begin() *Batch {
	return &Batch{memory: m, Needs: map[ID]bool{}, After: map[<-chan struct{}]bool{}, ended: make(chan struct{})}
}

// End says whether the batch was stored.
func (b *Batch) End(stored bool) {
	b.memory.mu.Lock()
	defer b.memory.mu.Unlock()
	for _, s := range b.made {
		if s.batch = nil; !stored {
			s.form = form{}
		}
	}
	close(b.ended)
}

func (b *Batch) mayUse(s *source) bool { return s.batch == nil || s.batch.place <= b.place }

// use reports whether a source may be copied from, and notes that it is.
func (b *Batch) use(s *source) bool {
	if !b.mayUse(s) {
		return false
	}
	if s.batch != b {
		b.Needs[s.id] = true
		if s.batch != nil {
			b.After[s.batch.ended] = true
		}
	}
	return true
}
