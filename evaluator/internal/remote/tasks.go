package remote

import (
	"context"
	"encoding/json"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// followerPause is how soon a job looks again whether the first of its bundle has done its work.
const followerPause = 5 * time.Second

// task is the work of one job, and what came of an attempt at it.
type task struct {
	jobID int64
	// request has today's version of the metric, where only the threshold has changed since.
	request record.Request
	// metric is nil if this replica lacks it.
	metric metrics.Metric
	// queued is the request as the job has it.
	queued record.Request
	// follows says that another job does this one's work.
	follows bool

	result record.Evaluation
	// failure is set if the result is not to be stored, but tried for again.
	failure error
}

func (w *Worker) taskOf(jobID int64, job score.Job) *task {
	t := &task{jobID: jobID, request: job.Request, queued: job.Request}
	for _, metric := range w.Metrics {
		if info := metric.Info(); info.Name == job.Metric && (info.Version == job.Version || score.Regrades(metric, job.Version, job.Threshold)) {
			t.metric, t.request.Version = metric, info.Version
		}
	}
	return t
}

// tasks returns what a job has still to do. With a judge that bundles, a subject's
// oldest job does the work of all, and the others wait for it. Any replica
// comes to the same choice, and if that job is lost the next takes its place.
func (w *Worker) tasks(ctx context.Context, job *river.Job[score.Job]) (undone []*task, err error) {
	own := w.taskOf(job.ID, job.Args)
	var siblings []jobs.Sibling
	if w.bundles(own.metric) {
		// Before the results, since a job ends only after it has stored them.
		if siblings, err = jobs.On(inner.Of(w.Store)).Siblings(ctx, own.request.Subject.ID, job.Queue); err != nil {
			return nil, err
		}
	}
	tasks := []*task{own}
	for _, sibling := range siblings {
		var args score.Job
		if json.Unmarshal(sibling.Args, &args) != nil || sibling.ID == job.ID || args.Subject != own.request.Subject || args.Run != own.request.Run {
			continue
		}
		switch t := w.taskOf(sibling.ID, args); {
		case !w.bundles(t.metric):
		case sibling.ID < job.ID:
			note(ctx, jobs.DeferralKey, sibling.Deferral)
			return nil, river.JobSnooze(sibling.Sleeps + followerPause)
		default:
			t.follows, tasks = true, append(tasks, t)
		}
	}
	// A job whose replica died after storing must not pay for a second call.
	for _, t := range tasks {
		done, err := w.Store.Settled(ctx, t.queued)
		if !done && err == nil && t.request.Version != t.queued.Version {
			done, err = w.Store.Settled(ctx, t.request)
		}
		if err != nil {
			return nil, err
		}
		if !done {
			undone = append(undone, t)
		}
	}
	return undone, nil
}

func (w *Worker) bundles(metric metrics.Metric) bool {
	if metric == nil {
		return false
	}
	client := w.Judges[metric.Info().Judge]
	return client != nil && client.Bundles()
}
