package receiver

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// smallClaim is the most that a request may hold and still use the last
	// quarter of the pool, so that big batches never crowd out small ones.
	smallClaim = 256 << 10
	// maxWaiters bounds the requests that wait, since each holds a connection's buffers.
	maxWaiters = 512
)

// memory shares a pool of bytes among requests.
//
// A request's size is known only as it is read and decompressed, so its claim
// grows, and requests that each hold a part could all wait on one another. To
// prevent that, one claim at a time is moved out of the pool and may grow
// freely. The bound is thus the pool plus the largest request.
type memory struct {
	size    int64
	maxWait time.Duration

	mu      sync.Mutex
	used    int64
	outside *claim
	waiters []*waiter // oldest first
}

// claim is one request's share. Only its own goroutine resizes it.
type claim struct {
	memory *memory
	bytes  int64
	waited time.Duration
}

type waiter struct {
	claim   *claim
	bytes   int64
	granted chan struct{}
}

// resize sets the claim to bytes, and reports whether it could in time.
func (c *claim) resize(ctx context.Context, bytes int64) bool {
	m := c.memory
	m.mu.Lock()
	shrinks := bytes < c.bytes
	if granted := m.grant(c, bytes); granted || len(m.waiters) >= maxWaiters {
		if shrinks {
			m.wake()
		}
		m.mu.Unlock()
		return granted
	}
	w := &waiter{c, bytes, make(chan struct{})}
	m.waiters = append(m.waiters, w)
	m.mu.Unlock()

	start := time.Now()
	select {
	case <-w.granted:
	case <-time.After(m.maxWait - c.waited):
	case <-ctx.Done():
	}
	c.waited += time.Since(start)

	m.mu.Lock()
	defer m.mu.Unlock()
	m.waiters = slices.DeleteFunc(m.waiters, func(other *waiter) bool { return other == w })
	return c.bytes == bytes
}

// collectIfHuge frees what a request larger than the whole pool has finished
// with. At its own pace, the collector would let two such requests pile up.
func (c *claim) collectIfHuge() {
	if c.bytes > c.memory.size {
		runtime.GC()
	}
}

func (c *claim) release() {
	c.collectIfHuge()
	m := c.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.outside == c {
		m.outside = nil
	} else {
		m.used -= c.bytes
	}
	c.bytes = 0
	m.wake()
}

func (m *memory) grant(c *claim, bytes int64) bool {
	room := m.size
	if bytes > smallClaim {
		room -= m.size / 4
	}
	switch {
	case m.outside == c:
	case bytes <= c.bytes || m.used-c.bytes+bytes <= room:
		m.used += bytes - c.bytes
	case m.outside == nil:
		m.outside = c
		m.used -= c.bytes
	default:
		return false
	}
	c.bytes = bytes
	return true
}

func (m *memory) wake() {
	m.waiters = slices.DeleteFunc(m.waiters, func(w *waiter) bool {
		granted := m.grant(w.claim, w.bytes)
		if granted {
			close(w.granted)
		}
		return granted
	})
}
