package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

const singleClients = 64

// single sends each span alone, as an SDK without a batching processor does.
func (b *bench) single(ctx context.Context) error {
	spec := b.workload(2000)
	requests := slices.Collect(spec.Requests(1))

	// The short settle has grouping and scoring take their share of the machine throughout.
	r, err := b.serve(ctx, "single", setup{settle: time.Second})
	if err != nil {
		return err
	}
	rate, err := r.acknowledge(ctx, "all roles", spec, requests)
	if err == nil {
		err = errors.Join(r.drain(ctx), r.verify(ctx, spec))
	}
	_, disk, errDisk := r.db.tables(ctx)
	r.close()
	if err := errors.Join(err, errDisk); err != nil {
		return err
	}
	note("Disk a span, when each comes alone", "%.0f bytes", disk/float64(spec.SpanCount()))

	if r, err = b.serve(ctx, "single-receive", setup{config: "roles: [receive]"}); err != nil {
		return err
	}
	_, err = r.acknowledge(ctx, "--roles receive", spec, requests)
	r.close()
	if err != nil {
		return err
	}

	if r, err = b.serveAsFloor(ctx, "single-floor"); err != nil {
		return err
	}
	defer r.close()
	floor, err := r.acknowledge(ctx, "the floor", spec, requests)
	if err == nil {
		b.hold("One span a request, against the floor", fmt.Sprintf("%.2f", rate/floor), ">= 1.3", rate >= 1.3*floor)
	}
	return err
}

// acknowledge returns how many of the requests were answered each second.
func (r *rig) acknowledge(ctx context.Context, by string, spec workload.Spec, requests []workload.Request) (float64, error) {
	c, err := r.measure(ctx, r.name, func() error { return r.sendAll(ctx, slices.Values(requests), singleClients) })
	if err != nil {
		return 0, err
	}
	rate := c.rate(len(requests))
	c.note(fmt.Sprintf("%d requests, %s: %.0f a second", len(requests), by, rate), spec.TurnCount())
	return rate, nil
}
