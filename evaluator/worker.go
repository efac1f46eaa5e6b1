package evaluator

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	// maxChunk is the most traces or timers that one transaction takes.
	maxChunk = 256
	// minPause lets a trickle of work gather into chunks.
	minPause = 50 * time.Millisecond
	// maxPause is also the wait after a database failure.
	maxPause = time.Second
	// chunkTimeout frees a worker whose connection has gone silent.
	chunkTimeout = 2 * time.Minute
	// slowItem and maxSlowFailures tell an item that outlasts every timeout from an outage.
	slowItem, maxSlowFailures = 45 * time.Second, 3
)

// outcome is how a chunk went.
type outcome struct {
	// more says that it made progress and that more is probably due.
	more bool
	// heavy says that it was too large to hold in memory, and was cut short.
	heavy bool
	// setAside takes the chunk's first item out of the way.
	setAside func(ctx context.Context, cause error) error
}

// stage is one kind of due work, with the size of its next chunk. Halving the
// size after bad data closes in on the one item at fault, which is then set
// aside so that it never blocks the others.
type stage struct {
	do   func(ctx context.Context, limit int) (outcome, error)
	size int
	// slowFailures counts the lone items in a row that failed after a long time.
	slowFailures int
}

func (s *stage) step(ctx context.Context) (more bool, err error) {
	began := time.Now()
	bounded, cancel := context.WithTimeout(ctx, chunkTimeout)
	result, err := s.do(bounded, s.size)
	cancel()
	if s.slowFailures++; err == nil || s.size > 1 || time.Since(began) < slowItem {
		s.slowFailures = 0
	}
	bad := errors.Is(err, db.ErrBadData) || s.slowFailures >= maxSlowFailures
	if bad && s.size == 1 && result.setAside != nil {
		s.slowFailures = 0
		return true, result.setAside(ctx, err)
	}
	if err != nil || result.heavy {
		s.size = max(s.size/2, 1)
	} else {
		s.size = min(s.size*2, maxChunk)
	}
	if bad && result.setAside != nil {
		return true, nil
	}
	return result.more, err
}

func (e *Evaluator) work(ctx context.Context, n int) {
	traces, timers := stage{do: e.grouper(n), size: maxChunk}, stage{do: e.closeDue, size: maxChunk}
	failing := false
	for {
		pause, err := e.round(ctx, &traces, &timers)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			e.Logger.Warn("grouping is paused until the database answers", "error", err)
		case err == nil && failing:
			e.Logger.Info("grouping has resumed")
		}
		if failing = err != nil; failing {
			pause = maxPause
		}
		// Jitter keeps two workers that want each other's traces from meeting again.
		if pause > 0 && !sleep(ctx, pause+rand.N(minPause/2)) {
			return
		}
	}
}

// round does a chunk of each stage that is due, and says how long to pause.
func (e *Evaluator) round(ctx context.Context, traces, timers *stage) (time.Duration, error) {
	// Each stage has a chunk's time, and the rest is for setting something aside.
	ctx, cancel := context.WithTimeout(ctx, 2*chunkTimeout+time.Minute)
	defer cancel()
	asking, answered := context.WithTimeout(ctx, chunkTimeout)
	lag, err := e.Store.Lag(asking)
	answered()
	if err != nil {
		return 0, err
	}
	// What arrives from now on is due no sooner than Settle.
	pause := max(min(e.Grouping.Settle, maxPause), minPause)
	for _, next := range []struct {
		*stage
		overdue *time.Duration
	}{{traces, lag.Traces}, {timers, lag.Timers}} {
		if next.overdue == nil {
			continue
		}
		pause = min(pause, max(-*next.overdue, minPause))
		if *next.overdue < 0 {
			continue
		}
		more, err := next.step(ctx)
		if err != nil {
			return 0, err
		}
		if more {
			pause = 0
		}
	}
	return pause, nil
}

// write runs fn in a transaction. A panic counts as bad data: senders retry
// and queues persist, so a crash would become a loop.
func (e *Evaluator) write(ctx context.Context, fn func(*storage.Tx) error) error {
	return e.Store.Write(ctx, func(tx *storage.Tx) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				e.Logger.Error("grouping panicked", "cause", cause, "stack", string(debug.Stack()))
				err = fmt.Errorf("%w: panic: %v", db.ErrBadData, cause)
			}
		}()
		return fn(tx)
	})
}
