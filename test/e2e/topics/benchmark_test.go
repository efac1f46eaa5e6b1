package topics

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/errands"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
)

// copies repeats each row of a table 99 times, each under other ids and some hours earlier.
const copies = `INSERT INTO evaluator.%[1]s SELECT c.* FROM evaluator.%[1]s r, generate_series(1, 99) n,
	jsonb_populate_record(r, jsonb_build_object(
		'id', md5(r.id::text || n), 'conversation_id', conversation_id || '-' || n,
		'started_at', started_at - n * interval '5 hours', 'ended_at', ended_at - n * interval '5 hours', %[2]s)) c`

// BenchmarkRefit is the first and dearest, which places all of 100,000 conversations, while 50 more arrive each second.
// It is of the whole command, which then lists the topics. It logs what that does to ingest.
func BenchmarkRefit(b *testing.B) {
	s := apptest.Serve(b, apptest.Options{Config: "topics: {every: 0s}"})
	subjects := []string{"parcel", "password", "invoice", "recipe", "paket"}
	send(s, errands.On(0, 200, subjects...))
	s.Rows(fmt.Sprintf(copies, "batches", `'first_ns', first_ns - n * 18e12::bigint, 'last_ns', last_ns - n * 18e12::bigint`))
	s.Rows(fmt.Sprintf(copies, "turns", `'started_ns', started_ns - n * 18e12::bigint, 'trace_id', md5(trace_id || n)`))
	s.Rows(`ANALYZE`)
	in := ingest{s: s, subjects: subjects, next: 200}
	for range 10 {
		in.step(b.Context())
	}
	in.report(b, "before")
	stop := storetest.Background(b, func(ctx context.Context) {
		for in.step(ctx) {
		}
	})
	for b.Loop() {
		s.Rows(`DELETE FROM evaluator.topic_models`)
		cmd := apptest.Command(b, append([]string{"topics", "--refit"}, s.Flags...)...)
		if out := apptest.Finish(b, cmd); out.Status != 0 {
			b.Fatal(out.Stderr)
		}
		peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1000
		if runtime.GOOS == "darwin" {
			peak /= 1000
		}
		b.ReportMetric(peak, "peak-MB")
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
	}
	stop()
	in.report(b, "during")
	s.Expect(`SELECT count(assigned) >= 100000 FROM evaluator.batches`, "t")
}

// ingest times how long conversations take to be answered, and to be closed.
type ingest struct {
	s                *apptest.Server
	subjects         []string
	next             int
	answered, closed []time.Duration
}

func (in *ingest) step(ctx context.Context) (more bool) {
	all := errands.On(in.next, 10, in.subjects...)
	spans, began := errands.Spans(all), time.Now()
	in.s.Send(spans...)
	in.answered = append(in.answered, time.Since(began))
	awaitClosed(in.s, all)
	in.closed, in.next = append(in.closed, time.Since(began)), in.next+10
	return wait.Sleep(ctx, time.Second-time.Since(began))
}

func (in *ingest) report(b *testing.B, when string) {
	for what, times := range map[string][]time.Duration{"answered": in.answered, "closed": in.closed} {
		slices.Sort(times)
		b.Logf("%s the refit, %d requests were %s in a median of %s and at most %s",
			when, len(times), what, times[len(times)/2].Round(time.Millisecond), times[len(times)-1].Round(time.Millisecond))
	}
	in.answered, in.closed = nil, nil
}
