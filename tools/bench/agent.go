package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

// agent measures the traffic of a tool-using agent: a turn a request, and then a span a request.
func (b *bench) agent(ctx context.Context) error {
	spec := workload.StandardAgent(b.Seed, b.scaled(600))
	for _, c := range []struct {
		name   string
		spans  int
		target float64
	}{{"a turn", 2*spec.Rounds + 2, 40}, {"a span", 1, 50}} {
		r, err := b.serve(ctx, "agent", setup{settle: time.Second})
		if err != nil {
			return err
		}
		used, err := r.play(ctx, fmt.Sprint("agent-", c.spans), spec, slices.Values(slices.Collect(workload.Pack(spec.Spans(), c.spans))), inFlight)
		memory, errMemory := r.peakMemory()
		tables, disk, errDisk := r.db.tables(ctx)
		if r.close(); cmp.Or(err, errMemory, errDisk) != nil {
			return cmp.Or(err, errMemory, errDisk)
		}
		used.note(fmt.Sprintf("%d conversations, %s a request", spec.Conversations, c.name), spec.TurnCount())
		noteTables(tables, disk, "a conversation", spec.Conversations)
		kilobytes := disk / 1000 / float64(spec.Conversations)
		b.hold("Disk a conversation, "+c.name+" a request", fmt.Sprintf("%.1f KB", kilobytes), fmt.Sprint("<= ", c.target), kilobytes <= c.target)
		b.holdMemory("Peak memory on agent traffic", memory)
	}
	return nil
}

// play sends an agent's requests, and checks that they gave just its turns, whole.
func (r *rig) play(ctx context.Context, part string, spec workload.Agent, requests iter.Seq[workload.Request], clients int) (cost, error) {
	used, err := r.deliver(ctx, part, requests, clients)
	if err != nil {
		return used, err
	}
	var all, right int
	err = r.db.QueryRow(ctx, `
		SELECT count(*), count(*) FILTER (WHERE flags = '{}' AND jsonb_array_length(tool_calls) = $1
		                                    AND substring(output FROM '\d+') = substring(input FROM '\d+'))
		FROM eval.turns`, spec.Rounds).Scan(&all, &right)
	if err == nil && (all != spec.TurnCount() || right != all) {
		err = fmt.Errorf("%d turns, of which %d are right; want %d", all, right, spec.TurnCount())
	}
	return used, err
}
