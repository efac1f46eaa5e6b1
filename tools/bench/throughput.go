package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

const standardConversations = 4000

// standardRun is how our server did on the standard workload.
type standardRun struct {
	workload.Spec
	cost
	memory    uint64
	tables    []table
	diskBytes float64
}

func (b *bench) workload(conversations int) workload.Spec {
	return workload.Standard(b.Seed, b.scaled(conversations))
}

// score times a workload from its first request until its last score can be queried.
func (r *rig) score(ctx context.Context, part string, spec workload.Spec, clients int) (cost, error) {
	return r.deliver(ctx, part, slices.Values(slices.Collect(spec.Requests(spansPerRequest))), clients)
}

// deliver is score for any requests.
func (r *rig) deliver(ctx context.Context, part string, requests iter.Seq[workload.Request], clients int) (cost, error) {
	return r.measure(ctx, part, func() error {
		if err := r.sendAll(ctx, requests, clients); err != nil {
			return err
		}
		return r.drain(ctx)
	})
}

func (b *bench) runStandard(ctx context.Context) (*standardRun, error) {
	if b.standard != nil {
		return b.standard, nil
	}
	r, err := b.serve(ctx, "throughput", setup{})
	if err != nil {
		return nil, err
	}
	defer r.close()
	run := &standardRun{Spec: b.workload(standardConversations)}
	if run.cost, err = r.score(ctx, r.name, run.Spec, inFlight); err != nil {
		return nil, err
	}
	run.note(fmt.Sprintf("%d spans stored, grouped and scored", run.SpanCount()), run.TurnCount())
	if run.memory, err = r.peakMemory(); err != nil {
		return nil, err
	}
	run.tables, run.diskBytes, err = r.db.tables(ctx)
	if err := errors.Join(err, r.verify(ctx, run.Spec)); err != nil {
		return nil, err
	}
	b.standard = run
	return run, nil
}

// floor returns the floor's spans a second.
func (b *bench) floor(ctx context.Context) (float64, error) {
	r, err := b.serveAsFloor(ctx, "floor")
	if err != nil {
		return 0, err
	}
	defer r.close()
	spec := b.workload(standardConversations)
	requests := slices.Collect(spec.Requests(spansPerRequest))
	c, err := r.measure(ctx, r.name, func() error { return r.sendAll(ctx, slices.Values(requests), inFlight) })
	if err != nil {
		return 0, err
	}
	if stored, err := r.db.count(ctx, "spans"); err != nil || stored != spec.SpanCount() {
		return 0, errors.Join(err, fmt.Errorf("the floor stored %d spans of %d", stored, spec.SpanCount()))
	}
	_, disk, err := r.db.tables(ctx)
	c.note(fmt.Sprintf("%d spans stored by the floor", spec.SpanCount()), spec.TurnCount())
	note("The floor", "%.0f spans/s, %.0f bytes a span", c.rate(spec.SpanCount()), disk/float64(spec.SpanCount()))
	return c.rate(spec.SpanCount()), err
}

func (b *bench) throughput(ctx context.Context) error {
	floor, err := b.floor(ctx)
	if err != nil {
		return err
	}
	run, err := b.runStandard(ctx)
	if err != nil {
		return err
	}
	rate := run.rate(run.SpanCount())
	note("Stored, grouped and scored", "%.0f spans/s", rate)
	b.hold("Throughput as a share of the floor", fmt.Sprintf("%.3f", rate/floor), ">= 0.4", rate/floor >= 0.4)
	b.holdMemory("Peak memory at full speed", run.memory)
	return nil
}

func (b *bench) disk(ctx context.Context) error {
	run, err := b.runStandard(ctx)
	if err != nil {
		return err
	}
	spans := float64(run.SpanCount())
	noteTables(run.tables, run.diskBytes, "a span", run.SpanCount())
	b.hold("Disk a span, all tables and indexes after VACUUM", fmt.Sprintf("%.0f bytes", run.diskBytes/spans), "<= 1600", run.diskBytes/spans <= 1600)
	return nil
}

// noteTables lists the tables that take more than a two-hundredth of the disk.
func noteTables(tables []table, disk float64, each string, count int) {
	for _, t := range tables {
		if t.Rows+t.Indexes > disk/200 {
			note(t.Name, "%.0f bytes %s, and %.0f in indexes", t.Rows/float64(count), each, t.Indexes/float64(count))
		}
	}
}
