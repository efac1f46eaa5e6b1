package score

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// Someone is waiting for the command, so it gives up far sooner than the server.
const (
	maxAttempts = 12
	// Attempts end sooner if no other evaluation gets through either: after about
	// a minute, or ten seconds if none ever has, as when the address is wrong.
	fruitlessOnceUp  = 8
	fruitlessNeverUp = 5

	firstBackoff   = 500 * time.Millisecond
	longestBackoff = 16 * time.Second
	// longestPause is the longest Retry-After that is sat out.
	longestPause = 2 * time.Minute
)

// service is a judge or an http scorer.
type service struct {
	slots    semaphore
	retryFor time.Duration
	waiting  func(cause error)

	successes atomic.Int64
	// down means that the service has used up an evaluation's attempts. Until one
	// succeeds the others try once each, or a long file would wait on every line.
	down atomic.Bool
	// announced keeps a long rate limit from filling the terminal.
	announced atomic.Bool
}

// evaluate tries again after transient failures, and returns an error result on giving up.
func (s *service) evaluate(ctx context.Context, metric metrics.Metric, subject conversation.Batch) []conversation.Result {
	var waited time.Duration
	successes, fruitless := s.successes.Load(), 0
	for attempt := 1; ; attempt++ {
		results, err := metrics.Evaluate(ctx, metric, subject)
		if err == nil || ctx.Err() != nil {
			if results[0].Status == conversation.StatusOK {
				s.successes.Add(1)
				s.down.Store(false)
			}
			return results
		}
		if now := s.successes.Load(); now > successes {
			successes, fruitless = now, 0
		}
		fruitless++
		exhausted := fruitless == fruitlessOnceUp || fruitless == fruitlessNeverUp && successes == 0
		if exhausted {
			s.down.Store(true)
		}

		retryAfter, _ := judge.Transient(err)
		backoff := min(firstBackoff<<(fruitless-1), longestBackoff)
		wait := max(retryAfter, backoff) + rand.N(backoff/2)
		if waited += wait; exhausted || s.down.Load() || attempt == maxAttempts || retryAfter > longestPause || waited > s.retryFor {
			results[0].Reason = fmt.Sprintf("gave up at attempt %d: %s", attempt, results[0].Reason)
			return results
		}
		if !s.announced.Swap(true) {
			s.waiting(err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return results
		}
	}
}
