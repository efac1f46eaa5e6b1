package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

const (
	// storedSpans is how many one retention period of the long run holds.
	storedSpans = 5_000_000
	// longRunPeriods follow the one that fills the database.
	longRunPeriods = 3
	// leastShare is the target for the rate, against an empty database.
	leastShare = 0.8
)

// longRun sends at full speed for four retention periods, each long enough for storedSpans at the target's rate.
func (b *bench) longRun(ctx context.Context) error {
	empty, err := b.runStandard(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	_ = slices.Collect(empty.Requests(spansPerRequest)) // each round waits as long for its workload
	round := time.Since(began).Seconds() + empty.wall.Seconds()/leastShare
	period := time.Duration(round * float64(b.scaled(storedSpans)) / float64(empty.SpanCount()) * float64(time.Second)).Round(time.Second)
	ages := strings.Join(db.Column(b.Expire, func(key *string) string { return *key + ": " + period.String() }), ", ")
	r, err := b.serve(ctx, "longrun", setup{config: "retention: {" + ages + "}"})
	if err != nil {
		return err
	}
	defer r.close()
	var all stretch
	var disks []float64
	for n, first := 0, 0; n <= longRunPeriods; n++ {
		s, err := r.sendFor(ctx, period, &first)
		stored, errStored := r.db.count(ctx, "eval.spans")
		memory, errMemory := r.peakMemory()
		if err := cmp.Or(err, errStored, errMemory); err != nil {
			return err
		}
		perTurn := 1e6 * workload.SpansPerTurn / float64(s.spans)
		note(fmt.Sprintf("Period %d, of %s", n+1, period), "%.0f spans/s; a turn: %.0f + %.0f µs; %d spans stored, in up to %.0f MB; peak memory %.0f MB",
			s.rate(s.spans), s.server*perTurn, s.postgres*perTurn, stored, s.disk/megabyte, float64(memory)/megabyte)
		if disks = append(disks, s.disk); n > 0 {
			all.spans, all.wall = all.spans+s.spans, all.wall+s.wall
		}
	}
	share := all.rate(all.spans) / empty.rate(empty.SpanCount())
	b.hold("Rate with retention running, against an empty database", fmt.Sprintf("%.2f", share), fmt.Sprint(">= ", leastShare), share >= leastShare)
	b.holdFlat("Disk in the last period, against the first with expiry", disks[longRunPeriods]/disks[1])
	memory, err := r.peakMemory()
	b.holdMemory("Peak memory in the long run", memory)
	return err
}

// stretch is a time of sending. Its clock stands still while the workload is made, but all CPU is counted.
type stretch struct {
	cost
	spans int
	// disk is the most that was taken by the tables that expire.
	disk float64
}

// sendFor repeats the standard workload with new conversations, numbered from first.
func (r *rig) sendFor(ctx context.Context, length time.Duration, first *int) (s stretch, err error) {
	before, err := r.cpu()
	for began := time.Now(); err == nil && time.Since(began) < length; {
		// Made anew, so that its times follow the clock.
		spec := r.bench.workload(standardConversations)
		spec.First, *first = *first, *first+spec.Conversations
		var used cost
		if used, err = r.score(ctx, "longrun", spec, inFlight); err != nil {
			return s, err
		}
		var disk float64
		err = r.db.QueryRow(ctx, `
			SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE $1 OR relname LIKE 'bodies%'`, len(r.bench.Expire) > 1).Scan(&disk)
		s.spans, s.wall, s.disk = s.spans+spec.SpanCount(), s.wall+used.wall, max(s.disk, disk)
	}
	after, errAfter := r.cpu()
	s.server, s.postgres = after.server-before.server, after.postgres-before.postgres
	return s, cmp.Or(err, errAfter)
}
