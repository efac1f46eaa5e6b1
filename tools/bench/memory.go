package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

const overloadClients = 256

// open leaves many conversations open, each with one turn of one span.
func (b *bench) open(ctx context.Context) error {
	r, err := b.serve(ctx, "open", setup{})
	if err != nil {
		return err
	}
	defer r.close()
	var sent []workload.Spec
	var peaks []uint64
	total := 0
	for _, more := range []int{20_000, 80_000} {
		spec := b.workload(more)
		spec.First, spec.Turns, spec.Unended, spec.RootOnly = total, 1, true, true
		sent, total = append(sent, spec), total+spec.Conversations
		c, err := r.score(ctx, fmt.Sprint("open-", total), spec, inFlight)
		if err != nil {
			return err
		}
		peak, err := r.peakMemory()
		if err != nil {
			return err
		}
		peaks = append(peaks, peak)
		c.note(fmt.Sprintf("%d conversations opened", spec.Conversations), spec.TurnCount())
		b.holdMemory(fmt.Sprintf("Peak memory with %d open conversations", total), peak)
	}
	if open, err := r.db.count(ctx, "eval.conversations WHERE state = 'open'"); err != nil || open != total {
		return errors.Join(err, fmt.Errorf("%d conversations are open, want %d", open, total))
	}
	b.holdFlat("Memory with five times the open conversations", float64(peaks[1])/float64(peaks[0]))
	return r.verify(ctx, sent...)
}

// overload offers far more than the server can take, from clients that retry.
func (b *bench) overload(ctx context.Context) error {
	r, err := b.serve(ctx, "overload", setup{})
	if err != nil {
		return err
	}
	defer r.close()
	spec := b.workload(standardConversations)
	// Retries reorder requests; a conversation still closes only once all its counted turns are in.
	c, err := r.score(ctx, r.name, spec, overloadClients)
	if err != nil {
		return err
	}
	peak, err := r.peakMemory()
	if err := errors.Join(err, r.verify(ctx, spec)); err != nil {
		return err
	}
	c.note(fmt.Sprintf("%d spans from %d clients", spec.SpanCount(), overloadClients), spec.TurnCount())
	note("Stored, grouped and scored", "%.0f spans/s, with %d retryable refusals", c.rate(spec.SpanCount()), r.refused.Load())
	b.holdMemory("Peak memory under overload", peak)
	return nil
}
