package pack

import (
	"bytes"
	"iter"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// contextLength bounds how many bodies must be read before one can be.
	contextLength = 32
	// A dictionary stops growing at dictionaryBytes, and no longer body is part of one.
	dictionaryBytes  = 8 << 10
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

// What is left has few repeats, so it needs entropy coding even where none is found.
var encoderOptions = []zstd.EOption{
	zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true),
	zstd.WithEncoderCRC(false), zstd.WithWindowSize(256 << 10), zstd.WithEncoderConcurrency(1),
}

// coder compresses or decompresses one body at a time. Its calls fail only on invalid options.
type coder struct {
	encoder    *zstd.Encoder
	decoder    *zstd.Decoder
	dictionary []byte
}

var coders = sync.Pool{New: func() any {
	encoder, _ := zstd.NewWriter(nil, encoderOptions...)
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	return &coder{encoder: encoder, decoder: decoder}
}}

// take lays a dictionary's parts end to end. Eight zeros come first, since an
// encoder is made anew whenever it goes from having no dictionary to having one.
func (c *coder) take(parts [][]byte) []byte {
	c.dictionary = append(c.dictionary[:0], make([]byte, 8)...)
	for _, part := range slices.Backward(parts) {
		c.dictionary = append(c.dictionary, part...)
	}
	return c.dictionary
}

func compress(to, plain []byte, dictionary [][]byte) []byte {
	c := coders.Get().(*coder)
	defer coders.Put(c)
	out := bytes.NewBuffer(to)
	_ = c.encoder.ResetWithOptions(out, zstd.WithEncoderDictRaw(0, c.take(dictionary)))
	_, _ = c.encoder.Write(plain)
	_ = c.encoder.Close()
	return out.Bytes()
}

func decompress(frame []byte, dictionary [][]byte) ([]byte, error) {
	c := coders.Get().(*coder)
	defer coders.Put(c)
	_ = c.decoder.ResetWithOptions(nil, zstd.WithDecoderDictRaw(0, c.take(dictionary)))
	return c.decoder.DecodeAll(frame, nil)
}
