package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

const (
	// storedSpans is how many one retention period of the long run holds.
	storedSpans = 5_000_000
	// longRunPeriods follow the one that fills the database.
	longRunPeriods = 3
)

// longRun sends at full speed for four retention periods, each as long as storedSpans take.
func (b *bench) longRun(ctx context.Context) error {
	empty, err := b.runStandard(ctx)
	if err != nil {
		return err
	}
	emptyRate := empty.rate(empty.SpanCount())
	period := time.Duration(float64(b.scaled(storedSpans)) / emptyRate * float64(time.Second)).Round(time.Second)
	ages := strings.Join(db.Column(b.Expire, func(key *string) string { return *key + ": " + period.String() }), ", ")
	r, err := b.serve(ctx, "longrun", setup{config: "retention: {" + ages + "}"})
	if err != nil {
		return err
	}
	defer r.close()
	var disks []float64
	var spans int
	var wall time.Duration
	spec := b.workload(standardConversations)
	for n := range 1 + longRunPeriods {
		if n == 1 {
			spans, wall = 0, 0
		}
		peak := 0.0
		for began := time.Now(); time.Since(began) < period; spec.First += spec.Conversations {
			used, err := r.score(ctx, "longrun", spec, inFlight)
			if err != nil {
				return err
			}
			var disk float64
			err = r.db.QueryRow(ctx, `
				SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE $1 OR relname LIKE 'bodies%'`, len(b.Expire) > 1).Scan(&disk)
			if err != nil {
				return err
			}
			spans, wall, peak = spans+spec.SpanCount(), wall+used.wall, max(peak, disk)
		}
		stored, err := r.db.count(ctx, "eval.spans")
		if err != nil {
			return err
		}
		note(fmt.Sprintf("After period %d of %s", n+1, period), "%d spans stored; what expires took up to %.0f MB", stored, peak/megabyte)
		disks = append(disks, peak)
	}
	share := float64(spans) / wall.Seconds() / emptyRate
	b.hold("Rate with retention running, against an empty database", fmt.Sprintf("%.2f", share), ">= 0.8", share >= 0.8)
	b.holdFlat("Disk in the last period, against the first with expiry", disks[longRunPeriods]/disks[1])
	memory, err := r.peakMemory()
	b.holdMemory("Peak memory in the long run", memory)
	return err
}
