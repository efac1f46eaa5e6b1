package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

// latency times each end signal from when its request was due to be sent, so
// that a slow answer cannot hide the next one's delay, until Postgres committed
// the conversation's last score.
func (b *bench) latency(ctx context.Context) error {
	const (
		spansPerSecond = 1000
		settle         = 5 * time.Second // the default
	)
	r, err := b.serve(ctx, "latency", setup{settle: settle, postgres: map[string]string{"track_commit_timestamp": "on"}})
	if err != nil {
		return err
	}
	defer r.close()
	spec := b.workload(800)
	spec.Interleaved = 64
	requests := slices.Collect(spec.Requests(spansPerRequest))
	endedAt := map[string]time.Time{}
	paced := func(yield func(workload.Request) bool) {
		due := time.Now()
		for _, request := range requests {
			for _, id := range request.Ends {
				endedAt[id] = due
			}
			if sleep(ctx, time.Until(due)) != nil || !yield(request) {
				return
			}
			due = due.Add(time.Duration(request.Spans) * time.Second / spansPerSecond)
		}
	}
	c, err := r.deliver(ctx, r.name, paced, inFlight)
	if err != nil {
		return err
	}
	scored, err := collect[struct {
		ConversationID string
		At             time.Time
	}](ctx, r.db, `SELECT conversation_id, max(pg_xact_commit_timestamp(xmin)) FROM evaluator.scores WHERE scope = 'conversation' GROUP BY 1`)
	if err := errors.Join(err, r.verify(ctx, spec)); err != nil {
		return err
	}
	var delays []time.Duration
	for _, s := range scored {
		delays = append(delays, (s.At.Sub(endedAt[s.ConversationID]) - settle).Round(time.Millisecond))
	}
	slices.Sort(delays)
	quantile := func(q float64) time.Duration { return delays[int(math.Ceil(q*float64(len(delays))))-1] }
	c.note(fmt.Sprintf("%d spans at %d a second", spec.SpanCount(), spansPerSecond), spec.TurnCount())
	note(fmt.Sprintf("Delay of %d conversations", len(delays)), "median %s, longest %s", quantile(0.5), quantile(1))
	b.hold("End signal to conversation score, p99 beyond --settle", quantile(0.99).String(), "< 1s", quantile(0.99) < time.Second)
	return nil
}
