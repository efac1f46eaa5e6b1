package pack

import (
	"bytes"
	"hash/maphash"
	"math/rand/v2"
	"slices"
)

// Repeats are found through anchors: places where a rolling hash of the last 32
// bytes begins with six zero bits. Equal text has equal anchors wherever it stands.
const (
	window      = 32
	anchorShift = 64 - 6
	// Of a conversation's own text, a shorter repeat is left to the compressor.
	minCopy = 96
	// A shared text costs a row, and so must be longer.
	minShared = 512
)

var gear = func() (table [256]uint64) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range table {
		table[i] = random.Uint64()
	}
	return table
}()

// nextAnchor returns the end of the first anchor past from, and its hash. The
// hash goes on from that of the bytes before. It returns -1 if there is none.
func nextAnchor(content []byte, from int, hash uint64) (int, uint64) {
	for i, b := range content[from:] {
		if hash = hash<<(64/window) + gear[b]; hash>>anchorShift == 0 {
			return from + i + 1, hash
		}
	}
	return -1, 0
}

// isRare picks the half of all anchors that suffices to find a shared text.
func isRare(hash uint64) bool { return hash>>(anchorShift-1) == 0 }

// Pack returns the body of some content. Nothing is shared between scopes.
// Within one, key stands for the conversation.
func (b *Batch) Pack(scope string, key int64, content []byte) *Body {
	m := b.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.next(owner{scope, key})
	p := packer{
		Batch: b, content: content, body: &Body{ID: c.last},
		self:    &source{id: c.last, form: form{literals: m.literals[:0]}, scope: scope, chain: c, batch: b},
		ownSalt: uint64(ChainEnd(c.last)), scopeSalt: maphash.String(seed, scope),
	}
	serial, texts := m.add(p.self), len(b.made)
	for at, hash := nextAnchor(content, 0, 0); at >= 0; at, hash = nextAnchor(content, at, hash) {
		if p.copyOwn(at, hash) || isRare(hash) && p.copyShared(at, hash) {
			at, hash = p.done, 0
			continue
		}
		offset := len(p.self.literals) + at - p.done
		m.note(hash^p.ownSalt, serial, offset)
		if isRare(hash) {
			m.note(hash^p.scopeSalt, serial, offset)
		}
	}
	p.emit(len(content), step{})
	p.body.seal(content, p.self.literals)
	if cap(p.self.literals) <= longestInContext {
		m.literals = p.self.literals
	}
	p.self.form = p.body.form
	p.chooseContext()
	for _, s := range b.made[texts-1:] {
		m.fit(s)
	}
	return p.body
}

type packer struct {
	*Batch
	content []byte
	// done is how much of the content the steps so far give.
	done               int
	body               *Body
	self               *source
	ownSalt, scopeSalt uint64
}

// emit adds a step whose copy begins at from in the content.
func (p *packer) emit(from int, s step) {
	s.literals = from - p.done
	p.self.literals = append(p.self.literals, p.content[p.done:from]...)
	p.body.steps, p.done = append(p.body.steps, s), from+s.length
}

func (p *packer) chooseContext() {
	b := p.body
	for id := range (^context(0)).all(b.ID) {
		if s := p.memory.byID[id]; s != nil && s.plain != nil && len(s.plain) <= longestInContext && p.mayUse(s) {
			b.context = b.context.with(id)
		}
	}
	b.dictionary, _ = b.context.dictionary(b.ID, func(id ID) []byte {
		p.use(p.memory.byID[id])
		return p.memory.byID[id].plain
	})
}

// mayUse is false for what another transaction has yet to commit.
func (p *packer) mayUse(s *source) bool { return s.batch == nil || s.batch == p.Batch }

// use reports whether a source may be copied from, and notes that it is.
func (p *packer) use(s *source) bool {
	if s.batch == nil {
		p.Needs[s.id] = true
	}
	return p.mayUse(s)
}

func (p *packer) copyOwn(at int, hash uint64) bool {
	s, offset := p.memory.find(hash ^ p.ownSalt)
	if s == nil || s.chain != p.self.chain {
		return false
	}
	before, after := around(p.content[p.done:], at-p.done, s.literals, offset)
	if before+after < minCopy || !p.use(s) {
		return false
	}
	p.emit(at-before, step{source: int(s.id & (chainLength - 1)), offset: offset - before, length: before + after})
	return true
}

// copyShared copies from a shared text that the content holds whole. Of any
// other long repeat it first makes one.
func (p *packer) copyShared(at int, hash uint64) bool {
	s, offset := p.memory.find(hash ^ p.scopeSalt)
	if s == nil || s.scope != p.self.scope || s.chain == p.self.chain {
		return false
	}
	before, after := around(p.content, at, s.literals, offset)
	from := max(at-before, p.done)
	if before+after < minShared || at+after-from < minShared/2 {
		return false
	}
	if s.chain != nil || before+after < len(s.literals) || !p.use(s) {
		s = p.share(p.content[at-before : at+after])
	}
	if !slices.Contains(p.body.Uses, s.id) {
		p.body.Uses = append(p.body.Uses, s.id)
	}
	p.emit(from, step{source: chainLength + slices.Index(p.body.Uses, s.id), offset: from - (at - before), length: at + after - from})
	return true
}

func (p *packer) share(text []byte) *source {
	body := Whole(p.memory.newID(), text)
	s := &source{id: body.ID, form: body.form, scope: p.self.scope, batch: p.Batch}
	serial := p.memory.add(s)
	for at, hash := nextAnchor(text, 0, 0); at >= 0; at, hash = nextAnchor(text, at, hash) {
		if isRare(hash) {
			p.memory.note(hash^p.scopeSalt, serial, at)
		}
	}
	p.Texts = append(p.Texts, Text{body, s.scope, len(text)})
	return s
}

// around returns how many bytes are equal before and after a place in a and one in b.
func around(a []byte, i int, b []byte, j int) (before, after int) {
	if j > len(b) {
		return 0, 0
	}
	const block = 64
	for before < min(i, j) && a[i-before-1] == b[j-before-1] {
		before++
	}
	a, b = a[i:], b[j:]
	most := min(len(a), len(b))
	for after+block <= most && bytes.Equal(a[after:after+block], b[after:after+block]) {
		after += block
	}
	for after < most && a[after] == b[after] {
		after++
	}
	return before, after
}
