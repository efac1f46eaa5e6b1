package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

// growth times equal workloads on a small database and on one ten times as large.
func (b *bench) growth(ctx context.Context) error {
	// A timed workload adds to the data, so halfway through they are 1.5 and 15.5 workloads.
	const few, many = 1, 15
	r, err := b.serve(ctx, "growth", setup{})
	if err != nil {
		return err
	}
	defer r.close()
	var sent []workload.Spec
	var work []float64
	for stored := range many + 1 {
		spec := b.workload(750)
		spec.First = stored * spec.Conversations
		sent = append(sent, spec)
		if stored != few && stored != many {
			if err := r.sendAll(ctx, spec.Requests(spansPerRequest), inFlight); err != nil {
				return err
			}
			continue
		}
		if err := r.drain(ctx); err != nil {
			return err
		}
		c, err := r.score(ctx, fmt.Sprint("growth-", stored), spec, inFlight)
		if err != nil {
			return err
		}
		c.note(fmt.Sprintf("%d spans on top of %d", spec.SpanCount(), stored*spec.SpanCount()), spec.TurnCount())
		work = append(work, c.work(spec.TurnCount()))
	}
	b.holdFlat("CPU a turn with ten times the stored data", work[1]/work[0])
	return r.verify(ctx, sent...)
}

// length compares long conversations with short ones. Each turn is scored
// before the next is sent; several conversations go in step, so that their
// work outweighs the server's polling.
func (b *bench) length(ctx context.Context) error {
	const inStep = 16
	r, err := b.serve(ctx, "length", setup{})
	if err != nil {
		return err
	}
	defer r.close()
	short := workload.Standard(b.Seed, 3*inStep)
	short.Turns, short.Interleaved, short.InStep = min(b.scaled(50), 50), inStep, true
	long := short
	long.First, long.Conversations, long.Turns = short.Conversations, inStep, 10*short.Turns

	// Otherwise the short conversations would pay for the server's start.
	warmUp := b.workload(100)
	warmUp.First = long.First + long.Conversations
	if _, err := r.score(ctx, "length-warm-up", warmUp, inFlight); err != nil {
		return err
	}
	var work []float64
	for _, spec := range []workload.Spec{short, long} {
		requests := slices.Collect(spec.Requests(inStep * workload.SpansPerTurn))
		c, err := r.measure(ctx, fmt.Sprint("length-", spec.Turns), func() error {
			for _, request := range requests {
				if err := r.send(ctx, request); err != nil {
					return err
				}
				if err := r.drain(ctx); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		c.note(fmt.Sprintf("%d conversations of %d turns", spec.Conversations, spec.Turns), spec.TurnCount())
		work = append(work, c.work(spec.TurnCount()))
	}
	b.holdFlat("CPU a turn in conversations ten times as long", work[1]/work[0])
	return r.verify(ctx, warmUp, short, long)
}
