package replicas

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/postgres"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
)

var (
	longFaults = flag.Bool("faults.long", false, "run the fault tests at length")
	faultSeed  = flag.Uint64("faults.seed", 1, "seeds the workload and the faults")
)

// fault breaks something, and returns what mends it.
type fault struct {
	name   string
	inject func() (mend func())
}

// TestRandomFaultsLoseNothing sends a workload in rounds, and breaks one or
// two things in the middle of each. The seed fixes the spans and the order and
// length of the faults; what each fault interrupts is up to the machine.
func TestRandomFaultsLoseNothing(t *testing.T) {
	t.Parallel()
	cycles := 1
	if *longFaults {
		cycles = 20
	}
	t.Logf("-faults.seed=%d", *faultSeed)
	random := rand.New(rand.NewPCG(*faultSeed, 2))

	// A Postgres of its own, since it is killed.
	cluster, err := postgres.OpenTemporary(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Close() })
	db, proxy := apptest.Connect(t, cluster.URL()), pgtest.NewProxy(t, cluster.URL())
	var stalled atomic.Bool
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if stalled.Load() {
			return judgetest.Answer{Hang: true}
		}
		return judgetest.Agreeable(call)
	})
	f := startFleet(t, 2, apptest.Options{DatabaseURL: proxy.URL(), Config: fleetConfig(judge)})

	// Two at once are mended in this order, since a server needs its database to start.
	faults := []fault{
		{"kill Postgres", func() func() { return killPostgres(t, db, cluster) }},
		{"cut connections", func() func() { proxy.Cut(); return proxy.Restore }},
		{"freeze connections", func() func() { proxy.Pause(); return proxy.Restore }},
		{"stall the judge", func() func() { stalled.Store(true); return func() { stalled.Store(false) } }},
		{"kill replica 0", func() func() { f.kill(0); return func() { f.restart(0) } }},
		{"kill replica 1", func() func() { f.kill(1); return func() { f.restart(1) } }},
	}
	const conversationsPerRound, requestsPerRound = 8, 16
	var schedule []int
	for range cycles {
		schedule = append(schedule, random.Perm(len(faults))...)
	}
	spec := chats(*faultSeed, conversationsPerRound*len(schedule))
	for round, requests := range slices.Collect(slices.Chunk(scattered(spec), requestsPerRound)) {
		chosen := []int{schedule[round]}
		if other := random.IntN(2 * len(faults)); other < len(faults) && other != chosen[0] {
			chosen = append(chosen, other)
			slices.Sort(chosen)
		}
		// The first half gives grouping and the judge work to be caught at; the second meets the fault.
		half := len(requests) / 2
		f.spray(t, requests[:half], 4)()
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
		wait := f.spray(t, requests[half:], 2)
		time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)

		var mends []func()
		for _, i := range chosen {
			t.Logf("round %d: %s", round, faults[i].name)
			mends = append(mends, faults[i].inject())
		}
		time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
		for _, mend := range mends {
			mend()
		}
		wait()
	}
	t.Logf("%d requests acknowledged, %d refused, %d judge calls", f.acknowledged.Load(), f.refused.Load(), len(judge.Calls()))
	expectRowsOfOneReplica(t, db, spec)
}

// killPostgres kills the server and all its processes at once. Package postgres starts it again.
func killPostgres(t *testing.T, db *apptest.DB, cluster *postgres.Server) (awaitRestart func()) {
	t.Helper()
	const startTime = `SELECT pg_postmaster_start_time()`
	started := db.Rows(startTime)[0]
	postmaster, err := cluster.PID()
	if err != nil {
		t.Fatal(err)
	}
	for _, process := range append([]string{strconv.Itoa(postmaster)}, db.Rows(`SELECT pid FROM pg_stat_activity`)...) {
		pid, err := strconv.Atoi(process)
		if err != nil {
			t.Fatal(err)
		}
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have followed the postmaster already
	}
	return func() { db.Await(startTime+` > '`+started+`'`, "t") }
}
