// Package worker takes due work in chunks, and keeps an item that fails from holding up the others.
package worker

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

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
	// ChunkTimeout is how long one item may hold up the rest of its chunk.
	ChunkTimeout = 10 * time.Second
)

// Outcome is how a chunk went.
type Outcome struct {
	// More says that it made progress and that more is probably due.
	More bool
	// Heavy says that it was too large to hold in memory, and was cut short.
	Heavy bool
	// SetAside takes the chunk's first item out of the way or, with All, every item.
	SetAside func(ctx context.Context, cause error) error
	All      bool
}

// Do does a chunk of up to limit items.
type Do func(ctx context.Context, limit int) (Outcome, error)

// chunks is one kind of due work, with the size of its next chunk. Unless a failed
// chunk can be set aside whole, halving the size closes in on the item at fault.
type chunks struct {
	do   Do
	size int
	// isOutage says whether a failure is the database's rather than an item's.
	isOutage func(context.Context, error) bool
}

func (s *chunks) step(ctx context.Context) (more bool, err error) {
	bounded, cancel := context.WithTimeout(ctx, ChunkTimeout)
	result, err := s.do(bounded, s.size)
	cancel()
	switch {
	case err == nil && !result.Heavy:
		s.size = min(s.size*2, maxChunk)
		return result.More, nil
	case err != nil && (result.SetAside == nil || s.isOutage(ctx, err)):
		return false, err
	case err != nil && (result.All || s.size == 1):
		return true, result.SetAside(ctx, err)
	}
	s.size = max(s.size/2, 1)
	return true, nil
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
	isOutage := func(ctx context.Context, err error) bool { return IsOutage(ctx, w.Store, err) }
	traces, timers := chunks{w.Traces, maxChunk, isOutage}, chunks{w.Timers, maxChunk, isOutage}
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
	ctx, cancel := context.WithTimeout(ctx, 6*ChunkTimeout)
	defer cancel()
	asking, answered := context.WithTimeout(ctx, ChunkTimeout)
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
