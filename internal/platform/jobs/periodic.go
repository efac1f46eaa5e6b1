package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	periodicQueue   = "periodic"
	periodicWorkers = 4
	// periodicTimeout frees a run whose connection has gone silent. The next takes up the rest.
	periodicTimeout = 15 * time.Minute
)

// Periodic is work that one replica does for all: when a new one takes the
// lead, and then at intervals. A run does not begin before the last has ended.
type Periodic struct {
	// Name completes "could not ...".
	Name  string
	Every time.Duration
	Run   func(context.Context) error
}

type periodicJob struct {
	Name string `json:"name"`
}

func (periodicJob) Kind() string { return "periodic" }

// Schedule adds periodic work. Call it before Run.
func (r *Runner) Schedule(all ...Periodic) error {
	if len(r.periodic) == 0 && len(all) > 0 {
		if err := r.Serve(periodicQueue, periodicWorkers); err != nil {
			return err
		}
	}
	for _, p := range all {
		r.periodic[p.Name] = p
		r.Client.PeriodicJobs().Add(river.NewPeriodicJob(river.PeriodicInterval(p.Every), func() (river.JobArgs, *river.InsertOpts) {
			return periodicJob{p.Name}, &river.InsertOpts{Queue: periodicQueue, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
				rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
			}}}
		}, &river.PeriodicJobOpts{RunOnStart: true}))
	}
	return nil
}

// workPeriodic never fails, since the next run is the retry. A replica whose config lacks the work passes.
func (r *Runner) workPeriodic(ctx context.Context, job *river.Job[periodicJob]) error {
	if p, ok := r.periodic[job.Args.Name]; ok {
		bounded, cancel := context.WithTimeout(ctx, periodicTimeout)
		defer cancel()
		if err := p.Run(bounded); err != nil && ctx.Err() == nil {
			r.logger.Warn("could not "+p.Name+"; will try again", "error", err)
		}
	}
	return nil
}
