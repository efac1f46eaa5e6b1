// Package wait pauses loops and retries.
package wait

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"
)

const maxBackoff = 10 * time.Minute

// Sleep waits for d, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// Backoff doubles from half a second, with jitter so that an outage's jobs do not return as one.
func Backoff(attempts int) time.Duration {
	wait := min(time.Second<<min(attempts, 20)/4, maxBackoff)
	return wait + rand.N(wait/2)
}

// Repeat runs fn at once and then at intervals, until ctx ends. The timeout frees a run
// whose connection has gone silent. What one replica does for all is a periodic job instead.
func Repeat(ctx context.Context, interval, timeout time.Duration, logger *slog.Logger, what string, fn func(context.Context) error) {
	for {
		bounded, cancel := context.WithTimeout(ctx, timeout)
		if err := fn(bounded); err != nil && ctx.Err() == nil {
			logger.Warn("could not "+what+"; will try again", "error", err)
		}
		cancel()
		if !Sleep(ctx, interval) {
			return
		}
	}
}
