package score

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/answers"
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
	slots semaphore
	// bundles says that a subject's evaluations go together.
	bundles  bool
	retryFor time.Duration
	waiting  func(cause error)

	successes atomic.Int64
	// down means that the service has used up an evaluation's attempts. Until one
	// succeeds the others try once each, or a long file would wait on every line.
	down atomic.Bool
	// announced keeps a long rate limit from filling the terminal.
	announced atomic.Bool
}

// evaluate gives each of one subject's evaluations its results. It tries again
// after transient failures, and leaves error results on giving up.
func (s *service) evaluate(ctx context.Context, left []*evaluation) {
	book := answers.Book{}
	for _, e := range left {
		book[e.metric.Info().Name] = answers.NewSheet(nil)
	}
	ctx = answers.With(ctx, book)
	var waited time.Duration
	successes, fruitless := s.successes.Load(), 0
	for attempt := 1; ; attempt++ {
		var err error
		if left, err = s.try(ctx, left); err == nil || ctx.Err() != nil {
			return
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
			for _, e := range left {
				e.results[0].Reason = fmt.Sprintf("gave up at attempt %d: %s", attempt, e.results[0].Reason)
			}
			return
		}
		if !s.announced.Swap(true) {
			s.waiting(err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// try makes one attempt, and returns the evaluations that are worth another, with the cause.
func (s *service) try(ctx context.Context, evaluations []*evaluation) (failed []*evaluation, cause error) {
	suite := make([]metrics.Metric, len(evaluations))
	for i, e := range evaluations {
		suite[i] = e.metric
	}
	for i, metric := range metrics.Bundle(ctx, suite, evaluations[0].subject) {
		e := evaluations[i]
		var err error
		e.results, err = metrics.Evaluate(ctx, metric, e.subject)
		switch {
		case e.results[0].Status == conversation.StatusOK:
			s.successes.Add(1)
			s.down.Store(false)
		case errors.Is(err, judge.ErrSetup) && !errors.Is(err, judge.ErrQuota):
			// A command's key and model cannot be mended while it runs.
		case err != nil:
			answers.Of(ctx, metric.Info().Name).Owe(e.results[0].JudgeUsage)
			failed, cause = append(failed, e), err
		}
	}
	return failed, cause
}
