package score

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// outage is a remote metric that takes a second, and fails between two times.
type outage struct {
	start                time.Time
	from, to, retryAfter time.Duration
}

func (outage) Info() metrics.Info {
	return metrics.Info{Name: "remote", Scope: conversation.ScopeConversation, Remote: true}
}

func (o outage) Evaluate(context.Context, conversation.Batch) ([]conversation.Result, error) {
	if now := time.Since(o.start); now >= o.from && now < o.to {
		return nil, judge.MarkTransient(errors.New("down"), o.retryAfter)
	}
	time.Sleep(time.Second)
	return []conversation.Result{{Score: new(1.0)}}, nil
}

func TestOutagesAreWaitedOutOrGivenUpOnce(t *testing.T) {
	const total, day = 200, 24 * time.Hour
	conversations := func(yield func(Conversation, error) bool) {
		for i := 0; i < total && yield(Conversation{Batch: conversation.Batch{Turns: []conversation.Turn{{Input: "a"}}}}, nil); i++ {
		}
	}
	for name, c := range map[string]struct {
		outage
		errors int
		within time.Duration
	}{
		"a slow start":       {outage{to: 5 * time.Second}, 0, time.Minute},
		"a restart midway":   {outage{from: time.Second, to: 40 * time.Second}, 0, 2 * time.Minute},
		"a rate limit":       {outage{to: 3 * time.Minute, retryAfter: time.Minute}, 0, 4 * time.Minute},
		"a wrong address":    {outage{to: day}, total, 15 * time.Second},
		"gone for good":      {outage{from: time.Second, to: day}, total - scorerConcurrency, 2 * time.Minute},
		"come back tomorrow": {outage{to: day, retryAfter: time.Hour}, total, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c.start = time.Now()
				scorer := Scorer{Metrics: []metrics.Metric{c.outage}, RetryFor: day, Waiting: func(error) {}}
				var summary Summary
				err := scorer.Each(t.Context(), conversations, func(rows []Row, fault error) error {
					summary.Add(&rows[0])
					return fault
				})
				if took := time.Since(c.start); err != nil || summary.Errors != c.errors || summary.Tallies[0].Scored != total-c.errors || took > c.within {
					t.Errorf("%d errors and %d scores after %s (%v)", summary.Errors, summary.Tallies[0].Scored, took, err)
				}
			})
		})
	}
}
