// Package worker takes due work in chunks, and finds the one item that makes a chunk fail.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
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

// Outcome is how a chunk went.
type Outcome struct {
	// More says that it made progress and that more is probably due.
	More bool
	// Heavy says that it was too large to hold in memory, and was cut short.
	Heavy bool
	// SetAside takes the chunk's first item out of the way.
	SetAside func(ctx context.Context, cause error) error
}

// Do does a chunk of up to limit items.
type Do func(ctx context.Context, limit int) (Outcome, error)

// chunks is one kind of due work, with the size of its next chunk. Halving the
// size after bad data closes in on the one item at fault, which is then set
// aside so that it never blocks the others.
type chunks struct {
	do   Do
	size int
	// slowFailures counts the lone items in a row that failed after a long time.
	slowFailures int
}

func (s *chunks) step(ctx context.Context) (more bool, err error) {
	began := time.Now()
	bounded, cancel := context.WithTimeout(ctx, chunkTimeout)
	result, err := s.do(bounded, s.size)
	cancel()
	if s.slowFailures++; err == nil || s.size > 1 || time.Since(began) < slowItem {
		s.slowFailures = 0
	}
	bad := errors.Is(err, db.ErrBadData) || s.slowFailures >= maxSlowFailures
	if bad && s.size == 1 && result.SetAside != nil {
		s.slowFailures = 0
		return true, result.SetAside(ctx, err)
	}
	if err != nil || result.Heavy {
		s.size = max(s.size/2, 1)
	} else {
		s.size = min(s.size*2, maxChunk)
	}
	if bad && result.SetAside != nil {
		return true, nil
	}
	return result.More, err
}

// Worker groups traces and runs batches' timers as they fall due.
type Worker struct {
	Store          *storage.Store
	Traces, Timers Do
	Settle         time.Duration
	Logger         *slog.Logger
}

// Run works until ctx ends. It outlasts database outages.
func (w Worker) Run(ctx context.Context) {
	traces, timers := chunks{do: w.Traces, size: maxChunk}, chunks{do: w.Timers, size: maxChunk}
	failing := false
	for {
		pause, err := w.round(ctx, &traces, &timers)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			w.Logger.Warn("grouping is paused until the database answers", "error", err)
		case err == nil && failing:
			w.Logger.Info("grouping has resumed")
		}
		if failing = err != nil; failing {
			pause = maxPause
		}
		// Jitter keeps two workers that want each other's traces from meeting again.
		if pause > 0 && !wait.Sleep(ctx, pause+rand.N(minPause/2)) {
			return
		}
	}
}

// round does a chunk of each kind of work that is due, and says how long to pause.
func (w Worker) round(ctx context.Context, traces, timers *chunks) (time.Duration, error) {
	// Each kind has a chunk's time, and the rest is for setting something aside.
	ctx, cancel := context.WithTimeout(ctx, 2*chunkTimeout+time.Minute)
	defer cancel()
	asking, answered := context.WithTimeout(ctx, chunkTimeout)
	lag, err := w.Store.Lag(asking)
	answered()
	if err != nil {
		return 0, err
	}
	// What arrives from now on is due no sooner than Settle.
	pause := max(min(w.Settle, maxPause), minPause)
	for _, next := range []struct {
		*chunks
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
