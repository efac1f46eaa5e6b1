package receiver

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// Buffers start small and grow fourfold, so a sender holds memory in
	// proportion to what it has sent, whatever length it declared.
	firstBuffer = 16 << 10
	growth      = 4
	// requestOverhead stands for a request's stack, headers and decompressor.
	requestOverhead = 48 << 10
	// zstdSlack lets the decoder pass the size limit by a block without reallocating.
	zstdSlack = 256 << 10
)

// Buffers of up to 1 MiB are reused. Keeping larger ones would cost more than it saves.
var (
	bufferPools = map[int]*sync.Pool{16 << 10: {}, 64 << 10: {}, 256 << 10: {}, 1 << 20: {}}
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

func getBuffer(size int) []byte {
	if pool := bufferPools[size]; pool != nil {
		if b, ok := pool.Get().(*[]byte); ok {
			return (*b)[:0]
		}
	}
	return make([]byte, 0, size)
}

func putBuffer(b []byte) {
	if pool := bufferPools[cap(b)]; pool != nil {
		pool.Put(&b)
	}
}

// readBody returns the whole of an export's body, decompressed. The compressed
// bytes are read first, so that a slow sender holds no decompressor.
func (r *Receiver) readBody(ctx context.Context, e export, c *claim) ([]byte, *refusal) {
	if e.length > int64(r.limits.MaxRequestBytes) {
		return nil, r.tooLarge()
	}
	body, refused := r.readAll(ctx, e.body, int(e.length), c, requestOverhead)
	if refused != nil || len(body) == 0 || e.compression == "" {
		return body, refused
	}
	defer putBuffer(body)
	held := requestOverhead + cap(body)
	if e.compression == "zstd" {
		return r.unzstd(ctx, body, c, held)
	}
	reader, _ := gzipReaders.Get().(*gzip.Reader)
	source := bytes.NewReader(body)
	defer func() {
		source.Reset(nil) // The pooled reader must not keep the body alive.
		gzipReaders.Put(reader)
	}()
	if err := reader.Reset(source); err != nil {
		return nil, refuse(causeMalformed, "the body is not gzip: %v", err)
	}
	// The last four bytes of gzip state the original size.
	return r.readAll(ctx, reader, int(binary.LittleEndian.Uint32(body[len(body)-4:])), c, held)
}

// readAll reads source within the size limit and the claim, of which held
// bytes are for other things. Expected is only a hint.
func (r *Receiver) readAll(ctx context.Context, source io.Reader, expected int, c *claim, held int) ([]byte, *refusal) {
	var body []byte
	for {
		if len(body) == cap(body) {
			size := min(max(firstBuffer, growth*cap(body)), r.limits.MaxRequestBytes+1)
			if bufferPools[size] == nil && expected >= len(body) {
				size = min(size, expected+1) // The spare byte is for reading the end.
			}
			if !c.resize(ctx, int64(held+size)) {
				putBuffer(body)
				return nil, overloaded()
			}
			larger := append(getBuffer(size), body...)
			putBuffer(body)
			body = larger
		}
		n, err := source.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		switch {
		case len(body) > r.limits.MaxRequestBytes:
			return nil, r.tooLarge()
		case errors.Is(err, io.EOF):
			return body, nil
		case err != nil:
			return nil, r.unreadable(ctx, err)
		}
	}
}

// unzstd decodes into ever larger buffers until one is enough. Streaming would
// need a window as well, of a size that the sender chooses.
func (r *Receiver) unzstd(ctx context.Context, compressed []byte, c *claim, held int) ([]byte, *refusal) {
	limit := r.limits.MaxRequestBytes
	size := firstBuffer
	for size < 2*len(compressed) {
		size *= growth
	}
	if header := new(zstd.Header); header.Decode(compressed) == nil && header.HasFCS {
		if header.FrameContentSize > uint64(limit) {
			return nil, r.tooLarge()
		}
		size = max(firstBuffer, int(header.FrameContentSize))
	}
	for ; ; size *= growth {
		if size >= limit {
			size = limit + zstdSlack
		}
		if !c.resize(ctx, int64(held+size)) {
			return nil, overloaded()
		}
		buffer := getBuffer(size)
		body, err := r.zstd.DecodeAll(compressed, buffer)
		full := errors.Is(err, zstd.ErrDecoderSizeExceeded)
		switch {
		case len(body) > limit, full && size >= limit:
			return nil, r.tooLarge()
		case err == nil:
			return body, nil
		case !full:
			return nil, refuse(causeMalformed, "the body is not valid zstd: %v", err)
		}
		putBuffer(buffer)
	}
}

func newZstdDecoder(limit int) *zstd.Decoder {
	// Streaming encoders declare an 8 MiB window even for a few bytes, and the
	// decoder refuses a window larger than its memory limit.
	const commonWindow = 8 << 20
	decoder, err := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(uint64(max(limit, commonWindow))))
	if err != nil {
		panic(err) // Only a wrong option fails.
	}
	return decoder
}

func (r *Receiver) tooLarge() *refusal {
	return refuse(causeTooLarge, "the request is larger than max_request_bytes (%d, after decompression): send smaller batches", r.limits.MaxRequestBytes)
}

func (r *Receiver) unreadable(ctx context.Context, err error) *refusal {
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return refuse(causeTimeout, "the request did not arrive within the timeout of %s", r.limits.Timeout)
	}
	return refuse(causeMalformed, "cannot read the body: %v", err)
}

func overloaded() *refusal {
	return refuse(causeOverloaded, "too much data is waiting to be stored (max_in_flight_bytes): retry later")
}
