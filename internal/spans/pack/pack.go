// Package pack stores each text once. A chat's spans repeat the system prompt,
// the tool definitions and the history, so a body keeps only the bytes that are
// new, its literals, and copies the rest from two kinds of source:
//
//   - The literals of earlier bodies of its chain, which is up to 256 bodies of one conversation.
//   - Shared texts, made when a second conversation of a project sends the same long run of bytes.
//
// What is left is compressed, with the bodies just before it as the dictionary.
//
// Two rules keep erasure simple. Others depend only on a body's plain form, which never
// changes, so a body that has taken in what it copied from a doomed one still serves them.
// And a body uses a shared text only if it holds all of it, so a text that is in
// use holds nothing that its users do not.
package pack

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// ID names a body or a shared text. Its low byte is a body's place in its chain.
type ID = int64

const chainLength = 256

// ChainStart returns the first id of a body's chain.
func ChainStart(id ID) ID { return id &^ (chainLength - 1) }

// ChainEnd returns the last id that may depend on a body.
func ChainEnd(id ID) ID { return id | (chainLength - 1) }

// Body is the spans of a row, or a shared text. Stored, it is its context and then a zstd frame of:
//
//   - Its plain form: four bytes of the content's XXH64, the number of steps, four numbers for each, and the literals.
//   - For each step that has taken in what it copied: its index, and those bytes.
//
// The context and the numbers are varints.
type Body struct {
	ID ID
	// Uses are the shared texts that it copies from.
	Uses []ID
	form

	steps   []step
	takenIn map[int][]byte
	context context
	// dictionary is the plain forms that the context gives, the latest first.
	dictionary [][]byte
}

// form is what others use of a body.
type form struct {
	// literals is the end of plain.
	plain, literals []byte
}

// A step takes the next so many literals, and then copies from a source.
type step struct {
	literals int
	// source is a place in the chain or, from chainLength on, in Uses.
	source, offset, length int
}

// ErrDamaged says that a body, or one of its sources, is not what was stored.
var ErrDamaged = errors.New("a stored body is damaged")

// Whole returns a body that depends on nothing.
func Whole(id ID, content []byte) *Body {
	b := &Body{ID: id, steps: []step{{literals: len(content)}}}
	b.seal(content, content)
	return b
}

// seal gives a body whose steps are complete its plain form.
func (b *Body) seal(content, literals []byte) {
	head := binary.BigEndian.AppendUint32(make([]byte, 0, 8+8*len(b.steps)), checksum(content))
	head = binary.AppendUvarint(head, uint64(len(b.steps)))
	for _, s := range b.steps {
		for _, n := range [...]int{s.literals, s.source, s.offset, s.length} {
			head = binary.AppendUvarint(head, uint64(n))
		}
	}
	b.plain = slices.Concat(head, literals)
	b.literals = b.plain[len(head):]
}

func checksum(content []byte) uint32 { return uint32(xxhash.Sum64(content)) }

// Bytes returns the body as it is stored.
func (b *Body) Bytes() []byte {
	whole := slices.Clip(b.plain)
	for _, i := range slices.Sorted(maps.Keys(b.takenIn)) {
		whole = append(binary.AppendUvarint(whole, uint64(i)), b.takenIn[i]...)
	}
	return compress(binary.AppendUvarint(make([]byte, 0, 64+len(whole)/2), uint64(b.context)), whole, b.dictionary)
}

// parse reads what Bytes compressed.
func (b *Body) parse(whole []byte) (err error) {
	rest := whole
	take := func(n int) (taken []byte) {
		if n > len(rest) {
			err = ErrDamaged
			return nil
		}
		taken, rest = rest[:n], rest[n:]
		return taken
	}
	number := func() int {
		n, size := binary.Uvarint(rest)
		if size <= 0 || n > math.MaxInt32 {
			err = ErrDamaged
			return 0
		}
		rest = rest[size:]
		return int(n)
	}
	take(4)
	count, literals := number(), 0
	for b.steps = make([]step, 0, min(count, len(rest))); len(b.steps) < count && err == nil; {
		s := step{number(), number(), number(), number()}
		b.steps, literals = append(b.steps, s), literals+s.literals
	}
	b.literals = take(literals)
	for b.plain = whole[:len(whole)-len(rest)]; len(rest) > 0 && err == nil; {
		i := number()
		if i >= len(b.steps) {
			return ErrDamaged
		}
		b.takeIn(i, take(b.steps[i].length))
	}
	return err
}

func (b *Body) takeIn(step int, copied []byte) {
	if b.takenIn == nil {
		b.takenIn = map[int][]byte{}
	}
	b.takenIn[step] = copied
}

// sourceOf returns what a step copies from, or the body's own id if it needs no other.
func (b *Body) sourceOf(step int) ID {
	switch s := b.steps[step]; {
	case s.length == 0 || b.takenIn[step] != nil:
		return b.ID
	case s.source >= chainLength && s.source-chainLength < len(b.Uses):
		return b.Uses[s.source-chainLength]
	default:
		return ChainStart(b.ID) + ID(s.source)
	}
}
