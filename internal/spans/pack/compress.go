package pack

import (
	"bytes"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
)

const (
	// contextLength bounds how many bodies must be read before one can be.
	contextLength = 32
	// A dictionary stops growing at dictionaryBytes, and no longer body is part of one.
	dictionaryBytes  = 16 << 10
	longestInContext = 32 << 10
)

// context is a set of the bodies before one, among the same contextLength of its chain.
// It has a bit for each place. The latest make its dictionary, and the rest are needed to read those.
type context uint32

func (c context) with(id ID) context { return c | 1<<(id%contextLength) }

// all yields the ids in the context of a body, the latest first.
func (c context) all(of ID) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for id := of - 1; id >= of-of%contextLength; id-- {
			if c.with(id) == c && !yield(id) {
				return
			}
		}
	}
}

// dictionary returns the plain forms that compress a body, or false if one is lacking.
func (c context) dictionary(of ID, plainOf func(ID) []byte) (parts [][]byte, ok bool) {
	size := 0
	for id := range c.all(of) {
		plain := plainOf(id)
		if plain == nil {
			return nil, false
		}
		if parts, size = append(parts, plain), size+len(plain); size >= dictionaryBytes {
			break
		}
	}
	return parts, true
}

// coder works on one body at a time. Its calls cannot fail, given a valid level and a buffer to write to.
type coder struct {
	thorough, quick *flate.Writer
	reader          io.ReadCloser
	dictionary      []byte
}

var coders = sync.Pool{New: func() any {
	thorough, _ := flate.NewWriter(nil, 7)
	quick, _ := flate.NewWriter(nil, flate.BestSpeed)
	return &coder{thorough: thorough, quick: quick, reader: flate.NewReader(nil)}
}}

func (c *coder) join(parts [][]byte) []byte {
	c.dictionary = append(c.dictionary[:0], vocabulary...)
	for _, part := range slices.Backward(parts) {
		c.dictionary = append(c.dictionary, part...)
	}
	return c.dictionary
}

// compress appends DEFLATE, which on a few kilobytes of text is smaller than zstd at a like cost.
func compress(to, plain []byte, dictionary [][]byte) []byte {
	c := coders.Get().(*coder)
	defer coders.Put(c)
	out, writer := bytes.NewBuffer(to), c.thorough
	if len(plain) > longestInContext {
		writer = c.quick
	}
	writer.ResetDict(out, c.join(dictionary))
	_, _ = writer.Write(plain)
	_ = writer.Close()
	return out.Bytes()
}

func decompress(compressed []byte, dictionary [][]byte) ([]byte, error) {
	c := coders.Get().(*coder)
	defer coders.Put(c)
	_ = c.reader.(flate.Resetter).Reset(bytes.NewReader(compressed), c.join(dictionary))
	plain := bytes.NewBuffer(make([]byte, 0, 3*len(compressed)+bytes.MinRead))
	_, err := plain.ReadFrom(c.reader)
	return plain.Bytes(), err
}
