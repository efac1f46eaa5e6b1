package receiver

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// trustedSize is the largest buffer allocated on a body's own word.
	trustedSize = 4 << 20
	// commonWindow is what streaming zstd encoders declare, even for a few bytes.
	commonWindow = 8 << 20
)

var (
	gzipReaders   = sync.Pool{New: func() any { return new(gzip.Reader) }}
	errBufferFull = errors.New("it is larger than it first measured")
)

// compressed is a body in one compression format.
type compressed interface {
	// statedSize is the original size as far as the body tells; it may be wrong.
	statedSize() int
	// appendTo decompresses into buffer's capacity, or returns errBufferFull.
	appendTo(buffer []byte) ([]byte, error)
	// measure decompresses up to limit bytes, keeping none, and counts them.
	measure(limit int64) (int64, error)
	// windowSize is the memory that measure needs.
	windowSize() int
}

// decompress handles a body of ordinary size in one pass. Any other is first
// measured, so that a compression bomb is refused without ever being held.
func (r *Receiver) decompress(ctx context.Context, format string, data []byte, c *claim) ([]byte, *refusal) {
	var source compressed = gzipBody(data)
	if format == "zstd" {
		source = newZstdBody(data, r.zstd, r.limits.MaxRequestBytes)
	}
	hold := func(size int) bool { return c.resize(ctx, int64(requestOverhead+cap(data)+size)) }

	size, measured := source.statedSize(), false
	for {
		if size > trustedSize && !measured {
			if !hold(source.windowSize()) {
				return nil, overloaded()
			}
			n, err := source.measure(int64(r.limits.MaxRequestBytes) + 1)
			if n > int64(r.limits.MaxRequestBytes) {
				return nil, r.tooLarge()
			} else if err != nil {
				return nil, corrupt(format, err)
			}
			size, measured = int(n), true
		}
		size = bufferSize(size + 1) // The spare byte is for reading the end.
		if !hold(size) {
			return nil, overloaded()
		}
		buffer := getBuffer(size)
		body, err := source.appendTo(buffer)
		switch {
		case len(body) > r.limits.MaxRequestBytes:
			return nil, r.tooLarge()
		case err == nil:
			return body, nil
		case measured || !errors.Is(err, errBufferFull):
			return nil, corrupt(format, err)
		}
		putBuffer(buffer)
		size = growth*size - 1
	}
}

func corrupt(format string, err error) *refusal {
	return refuse(causeMalformed, "cannot decompress the body as %s: %v", format, err)
}

type gzipBody []byte

func (b gzipBody) statedSize() int {
	if len(b) < 4 {
		return 0
	}
	return int(min(binary.LittleEndian.Uint32(b[len(b)-4:]), trustedSize+1))
}

func (gzipBody) windowSize() int { return 0 } // requestOverhead covers it

func (b gzipBody) read(use func(io.Reader) error) error {
	reader, _ := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	source := bytes.NewReader(b)
	defer source.Reset(nil) // The pooled reader must not keep the body alive.
	if err := reader.Reset(source); err != nil {
		return err
	}
	return use(reader)
}

func (b gzipBody) appendTo(buffer []byte) ([]byte, error) {
	err := b.read(func(r io.Reader) error {
		// io.ReadFull would not tell a body that ends from one that is cut short.
		for len(buffer) < cap(buffer) {
			n, err := r.Read(buffer[len(buffer):cap(buffer)])
			if buffer = buffer[:len(buffer)+n]; errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
		return errBufferFull
	})
	return buffer, err
}

func (b gzipBody) measure(limit int64) (n int64, err error) {
	err = b.read(func(r io.Reader) error {
		n, err = io.Copy(io.Discard, io.LimitReader(r, limit))
		return err
	})
	return n, err
}

type zstdBody struct {
	data         []byte
	decoder      *zstd.Decoder
	size, window int
}

func newZstdBody(data []byte, decoder *zstd.Decoder, limit int) zstdBody {
	b := zstdBody{data: data, decoder: decoder, size: growth * len(data)}
	var header zstd.Header
	if header.Decode(data) == nil && header.HasFCS {
		b.size = int(min(header.FrameContentSize, trustedSize+1))
		if header.SingleSegment {
			header.WindowSize = header.FrameContentSize
		}
	}
	b.window = max(commonWindow, int(min(header.WindowSize, uint64(limit))))
	return b
}

func (b zstdBody) statedSize() int { return b.size }
func (b zstdBody) windowSize() int { return b.window }

// appendTo needs no window, because the output serves as one.
func (b zstdBody) appendTo(buffer []byte) ([]byte, error) {
	body, err := b.decoder.DecodeAll(b.data, buffer)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = errBufferFull
	}
	return body, err
}

func (b zstdBody) measure(limit int64) (int64, error) {
	var header zstd.Header
	if header.Decode(b.data) == nil && header.FrameContentSize >= uint64(limit) {
		return limit, nil
	}
	stream, err := zstd.NewReader(bytes.NewReader(b.data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(b.window)))
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	return io.Copy(io.Discard, io.LimitReader(stream, limit))
}

func newZstdDecoder() *zstd.Decoder {
	decoder, err := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		panic(err) // Only a wrong option fails.
	}
	return decoder
}
