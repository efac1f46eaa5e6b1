package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

// maxHeavyMemory is the target for the server's resident memory on the heaviest traces.
const maxHeavyMemory = 400 * megabyte

// long sends traces that are too large to be read whole, and one that grows.
func (b *bench) long(ctx context.Context) error {
	one := workload.Agent{Seed: b.Seed, Start: workload.Standard(0, 0).Start, Conversations: 1, Turns: 1, PromptBytes: 100, NoHistory: true}
	like := func(change func(*workload.Agent)) workload.Agent {
		spec := one
		change(&spec)
		return spec
	}
	for _, c := range []struct {
		name  string
		spans int
		spec  workload.Agent
	}{
		{"One turn of 350 calls on 400 KB", 16, like(func(a *workload.Agent) { a.Rounds, a.PromptBytes, a.NoHistory = b.scaled(350), 400_000, false })},
		{"20,000 spans, then their root", 512, like(func(a *workload.Agent) { a.Rounds = b.scaled(10_000) })},
		{"600 turns of 40 spans in one trace", 512, like(func(a *workload.Agent) { a.Turns, a.Rounds, a.OneTrace = b.scaled(600), 19, true })},
		{"400 turns on 400 KB in one trace", 16, like(func(a *workload.Agent) {
			a.Turns, a.PromptBytes, a.OneTrace, a.NoHistory = b.scaled(400), 400_000, true, false
		})},
	} {
		r, err := b.serve(ctx, "long", setup{settle: 200 * time.Millisecond})
		if err != nil {
			return err
		}
		used, err := r.play(ctx, "long", c.spec, workload.Pack(c.spec.Spans(), c.spans), 1)
		memory, errMemory := r.peakMemory()
		if r.close(); cmp.Or(err, errMemory) != nil {
			return fmt.Errorf("%s: %w", c.name, cmp.Or(err, errMemory))
		}
		b.hold(c.name, fmt.Sprintf("%.1f CPU s, %.0f MB", used.work(1), float64(memory)/megabyte), "< 400 MB", memory < maxHeavyMemory)
	}
	return errors.Join(
		b.growing(ctx, "turns of 4 spans", func(spans int) workload.Agent {
			return like(func(a *workload.Agent) { a.Turns, a.Rounds, a.OneTrace = spans/4, 1, true })
		}),
		b.growing(ctx, "one turn", func(spans int) workload.Agent { return like(func(a *workload.Agent) { a.Rounds = spans/2 - 1 }) }))
}

// growing sends a trace in exports of 20 spans, far enough apart for each to be grouped alone.
func (b *bench) growing(ctx context.Context, of string, sized func(spans int) workload.Agent) error {
	const pause = 100 * time.Millisecond
	var work []float64
	for _, spans := range []int{200, max(b.scaled(6000), 200)} {
		r, err := b.serve(ctx, "growing", setup{})
		if err != nil {
			return err
		}
		// Otherwise the short trace would pay for the server's start.
		_, errWarm := r.score(ctx, "warm-up", workload.Standard(b.Seed+1, 20), 1)
		_, errClear := r.db.Exec(ctx, `DELETE FROM evaluator.turns`)
		spec := sized(spans)
		used, err := r.play(ctx, fmt.Sprint("growing-", spans), spec, func(yield func(workload.Request) bool) {
			for request := range workload.Pack(spec.Spans(), 20) {
				if !yield(request) || sleep(ctx, pause) != nil {
					return
				}
			}
		}, 1)
		if r.close(); cmp.Or(errWarm, errClear, err) != nil {
			return cmp.Or(errWarm, errClear, err)
		}
		note(fmt.Sprintf("A trace of %s, grown to %d spans", of, spans), "%.2f CPU s", used.work(1))
		work = append(work, used.work(spans))
	}
	b.hold("CPU a span at 6,000 against 200, "+of, fmt.Sprintf("%.2f", work[1]/work[0]), "<= 2", work[1] <= 2*work[0])
	return nil
}
