package receiver

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
)

const (
	// Buffers start small and grow fourfold, so a sender holds memory in
	// proportion to what it has sent, whatever length it declared.
	firstBuffer = 16 << 10
	growth      = 4
	// requestOverhead stands for a request's stack, headers and decompressor.
	requestOverhead = 48 << 10
)

// Buffers of up to 1 MiB are reused. Keeping larger ones would cost more than it saves.
var bufferPools = map[int]*sync.Pool{16 << 10: {}, 64 << 10: {}, 256 << 10: {}, 1 << 20: {}}

// bufferSize rounds size up to that of a reused buffer, if there is one.
func bufferSize(size int) int {
	for class := firstBuffer; bufferPools[class] != nil; class *= growth {
		if size <= class {
			return class
		}
	}
	return size
}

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
	body, refused := r.readAll(ctx, e.body, int(e.length), c)
	if refused != nil || len(body) == 0 || e.compression == "" {
		return body, refused
	}
	defer putBuffer(body)
	return r.decompress(ctx, e.compression, body, c)
}

// readAll reads source within the size limit and the claim. Expected is only a hint.
func (r *Receiver) readAll(ctx context.Context, source io.Reader, expected int, c *claim) ([]byte, *refusal) {
	var body []byte
	for {
		if len(body) == cap(body) {
			size := min(max(firstBuffer, growth*cap(body)), r.limits.MaxRequestBytes+1)
			if bufferPools[size] == nil && expected >= len(body) {
				size = min(size, expected+1) // The spare byte is for reading the end.
			}
			if !c.resize(ctx, int64(requestOverhead+size)) {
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
