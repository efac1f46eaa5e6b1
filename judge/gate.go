package judge

import (
	"context"
	"errors"
	"sync"
	"time"
)

// longestWait is the longest pause that a caller sits out. Past it the caller is
// told when to come back, so that it holds no worker meanwhile.
const longestWait = 2 * time.Second

// gate admits a limited number of calls, and none while the server has asked
// for a pause.
type gate struct {
	slots chan struct{}

	mu          sync.Mutex
	pausedUntil time.Time
}

// enter takes a slot, which leave gives back. The pause is read with the slot
// in hand, so that callers who were queueing when it began obey it too.
func (g *gate) enter(ctx context.Context) error {
	select {
	case g.slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	for wait := g.remaining(); wait > 0; wait = g.remaining() {
		if wait > longestWait {
			g.leave()
			return MarkTransient(errors.New("the judge asked for a pause between calls"), wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			g.leave()
			return ctx.Err()
		}
	}
	return nil
}

func (g *gate) leave() { <-g.slots }

func (g *gate) remaining() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.pausedUntil)
}

func (g *gate) pause(d time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if until := time.Now().Add(d); until.After(g.pausedUntil) {
		g.pausedUntil = until
	}
}
