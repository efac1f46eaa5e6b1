package pack

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Shelf holds bodies as they were read from the database, and puts their contents together.
type Shelf struct {
	memory  *Memory
	entries map[ID]*entry
	// lacking are the entries that Fill has yet to ask for.
	lacking []ID
}

type entry struct {
	uses   []ID
	stored []byte
	// body is set once it is opened, and form then or from memory.
	body *Body
	form
}

// NewShelf returns an empty one, which looks for sources in memory first.
func NewShelf(memory *Memory) *Shelf { return &Shelf{memory: memory, entries: map[ID]*entry{}} }

// Put adds a stored body.
func (s *Shelf) Put(id ID, uses []ID, stored []byte) {
	s.entries[id] = &entry{uses: uses, stored: stored}
}

// Fill has fetch put on the shelf what some bodies depend on. Whatever cannot be
// found or read is an error only for the bodies that need it.
func (s *Shelf) Fill(ids []ID, fetch func([]ID) error) error {
	for {
		for _, id := range ids {
			if b, err := s.open(id); err == nil {
				for step := range b.steps {
					s.formOf(b.sourceOf(step))
				}
			}
		}
		lacking := s.lacking
		if s.lacking = nil; len(lacking) == 0 {
			return nil
		}
		if err := fetch(lacking); err != nil {
			return err
		}
	}
}

func (s *Shelf) entry(id ID) *entry {
	e := s.entries[id]
	if e == nil {
		e = &entry{form: s.memory.formOf(id)}
		if s.entries[id] = e; e.plain == nil {
			s.lacking = append(s.lacking, id)
		}
	}
	return e
}

// formOf returns an empty form for a body that cannot be read.
func (s *Shelf) formOf(id ID) form {
	e := s.entry(id)
	if e.plain == nil {
		_, _ = s.open(id)
	}
	return e.form
}

func (s *Shelf) plainOf(id ID) []byte { return s.formOf(id).plain }

func (s *Shelf) open(id ID) (*Body, error) {
	e := s.entry(id)
	if e.body != nil {
		return e.body, nil
	}
	bits, size := binary.Uvarint(e.stored)
	if size <= 0 {
		return nil, ErrDamaged
	}
	b := &Body{ID: id, Uses: e.uses, context: context(bits)}
	dictionary, ok := b.context.dictionary(id, s.plainOf)
	if !ok {
		// All at once, or each would take a query.
		for earlier := range b.context.all(id) {
			s.entry(earlier)
		}
		return nil, fmt.Errorf("%w: it lacks a body before it", ErrDamaged)
	}
	whole, err := decompress(e.stored[size:], dictionary)
	if err != nil || b.parse(whole) != nil {
		return nil, errors.Join(ErrDamaged, err)
	}
	e.body, e.form = b, b.form
	return b, nil
}

// Content puts a body together.
func (s *Shelf) Content(id ID) ([]byte, error) {
	b, err := s.open(id)
	if err != nil {
		return nil, err
	}
	size := 0
	for _, step := range b.steps {
		size += step.literals + step.length
	}
	content, own := make([]byte, 0, min(size, 1<<28)), b.literals
	for i, step := range b.steps {
		copied, err := s.copied(b, i)
		if err != nil {
			return nil, err
		}
		content, own = append(append(content, own[:step.literals]...), copied...), own[step.literals:]
	}
	if checksum(content) != binary.BigEndian.Uint32(b.plain) {
		return nil, ErrDamaged
	}
	return content, nil
}

func (s *Shelf) copied(b *Body, i int) ([]byte, error) {
	if copied := b.takenIn[i]; copied != nil {
		return copied, nil
	}
	step, source := b.steps[i], s.formOf(b.sourceOf(i)).literals
	if step.offset+step.length > len(source) {
		return nil, fmt.Errorf("%w: it lacks its source %d", ErrDamaged, b.sourceOf(i))
	}
	return source[step.offset : step.offset+step.length], nil
}

// Without returns a body as it must be stored once others are gone, or nil if it may stay as it is.
func (s *Shelf) Without(id ID, gone map[ID]bool) []byte {
	b, err := s.open(id)
	if err != nil {
		return nil
	}
	changed := false
	for i := range b.steps {
		if gone[b.sourceOf(i)] {
			if copied, err := s.copied(b, i); err == nil {
				b.takeIn(i, copied)
				changed = true
			}
		}
	}
	var left context
	for earlier := range b.context.all(id) {
		// One that is only in memory may have been removed by another process.
		if changed = changed || gone[earlier]; !gone[earlier] && s.entry(earlier).stored != nil && s.plainOf(earlier) != nil {
			left = left.with(earlier)
		}
	}
	if !changed {
		return nil
	}
	b.context = left
	b.dictionary, _ = left.dictionary(id, s.plainOf)
	return b.Bytes()
}
