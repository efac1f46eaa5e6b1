// Package pack stores each text once. A chat's spans repeat the system prompt,
// the tool definitions and the history, so a body keeps only the bytes that are
// new, its literals, and copies the rest from two kinds of source:
//
//   - The literals of earlier bodies of its chain, which is up to 256 bodies of one conversation.
//   - Shared texts, made when a second conversation of a project sends the same long run of bytes.
//
// Two rules keep erasure simple. A copy leads straight to literals, so a body that
// has taken in what it copied from a doomed one still serves its own dependants. And a
// body uses a shared text only if it holds all of it, so a text that is in
// use holds nothing that its users do not.
package pack

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// ID names a body or a shared text. Its low byte is a body's place in its chain.
type ID = int64

const chainLength = 256

// ChainEnd returns the last id that may depend on a body.
func ChainEnd(id ID) ID { return id | (chainLength - 1) }

// Body is what is stored, before compression. Stored, it is a zstd frame of: four
// bytes of the content's XXH64, the number of steps, four numbers for each, and the
// literals. The numbers are varints.
type Body struct {
	ID ID
	// Uses are the shared texts that it copies from.
	Uses     []ID
	Literals []byte

	steps []step
	sum   uint32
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
	return &Body{ID: id, Literals: content, steps: []step{{literals: len(content)}}, sum: uint32(xxhash.Sum64(content))}
}

// What is left has few repeats, so it needs entropy coding even where none is found. Only invalid options fail.
var compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true),
	zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))

// Bytes returns the body as it is stored.
func (b *Body) Bytes() []byte {
	plain := binary.BigEndian.AppendUint32(make([]byte, 0, 8+8*len(b.steps)+len(b.Literals)), b.sum)
	plain = binary.AppendUvarint(plain, uint64(len(b.steps)))
	for _, s := range b.steps {
		for _, n := range [...]int{s.literals, s.source, s.offset, s.length} {
			plain = binary.AppendUvarint(plain, uint64(n))
		}
	}
	return compressor.EncodeAll(append(plain, b.Literals...), make([]byte, 0, 64+len(b.Literals)*2/3))
}

// Parse reads what Bytes wrote.
func Parse(id ID, uses []ID, stored []byte) (*Body, error) {
	plain, err := telemetry.Decompress(stored)
	if err != nil || len(plain) < 4 {
		return nil, errors.Join(ErrDamaged, err)
	}
	b := &Body{ID: id, Uses: uses, sum: binary.BigEndian.Uint32(plain)}
	plain = plain[4:]
	next := func() int {
		n, size := binary.Uvarint(plain)
		if size <= 0 || n > math.MaxInt32 {
			err = ErrDamaged
			return 0
		}
		plain = plain[size:]
		return int(n)
	}
	for n := next(); n > 0 && err == nil; n-- {
		b.steps = append(b.steps, step{next(), next(), next(), next()})
	}
	b.Literals = plain
	return b, err
}

func (b *Body) sourceOf(s step) ID {
	if s.source >= chainLength && s.source-chainLength < len(b.Uses) {
		return b.Uses[s.source-chainLength]
	}
	return b.ID&^(chainLength-1) + ID(s.source)
}

// Sources returns what the body copies from, other than itself, in order of id.
func (b *Body) Sources() (ids []ID) {
	for _, s := range b.steps {
		if id := b.sourceOf(s); s.length > 0 && id != b.ID {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Content puts the body together, given the literals of its sources.
func (b *Body) Content(literals map[ID][]byte) ([]byte, error) {
	size := 0
	for _, s := range b.steps {
		size += s.literals + s.length
	}
	content, own := make([]byte, 0, min(size, 1<<28)), b.Literals
	for _, s := range b.steps {
		copied, err := b.copied(s, literals)
		if err != nil || s.literals > len(own) {
			return nil, cmp.Or(err, ErrDamaged)
		}
		content, own = append(append(content, own[:s.literals]...), copied...), own[s.literals:]
	}
	if uint32(xxhash.Sum64(content)) != b.sum {
		return nil, ErrDamaged
	}
	return content, nil
}

func (b *Body) copied(s step, literals map[ID][]byte) ([]byte, error) {
	id, source := b.sourceOf(s), b.Literals
	if id != b.ID && s.length > 0 {
		source = literals[id]
	}
	if s.offset+s.length > len(source) {
		return nil, fmt.Errorf("%w: it lacks its source %d", ErrDamaged, id)
	}
	return source[s.offset : s.offset+s.length], nil
}

// TakeIn makes the body independent of the given sources, and reports whether it
// depended on any. Its own literals keep their places.
func (b *Body) TakeIn(literals map[ID][]byte) (changed bool) {
	for i, s := range b.steps {
		if id := b.sourceOf(s); s.length > 0 && id != b.ID {
			if copied, err := b.copied(s, literals); err == nil {
				b.steps[i].source, b.steps[i].offset = int(b.ID&(chainLength-1)), len(b.Literals)
				b.Literals, changed = append(b.Literals, copied...), true
			}
		}
	}
	return changed
}
