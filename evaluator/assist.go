package evaluator

import (
	"context"
	"sync"
)

// Assist is Run for a command that needs work done whether or not a server is
// running. It takes jobs like any replica, but groups only if no server came
// before it: a server's flags may differ from the command's, and they should
// decide what becomes of live spans.
func (e *Evaluator) Assist(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { e.runJobs(ctx) })
	wg.Go(func() { e.repeat(ctx, jobLease/4, "renew jobs", e.renewJobs) })
	for sleep(ctx, 4*minPause) {
		// The command reports database trouble itself.
		if leads, _ := e.Store.Leads(ctx, e.jobs); leads {
			for n := range e.Workers {
				wg.Go(func() { e.work(ctx, n) })
			}
			return
		}
	}
}
