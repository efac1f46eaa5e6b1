package evaluator

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/export"
)

const (
	exportQueue   = "export"
	exportWorkers = 4
	// maxExportBytes keeps a job's request well below gRPC's usual limit of 4 MiB.
	maxExportBytes = 512 << 10
	// About what a result and a link add to a request, beside the reason.
	resultBytes, linkBytes = 700, 32
	maxExportPause         = 30 * time.Second
)

// Export says where evaluation spans are sent.
type Export = export.Config

// delivery is the job that sends the spans of some scores. It holds only their
// ids, so that a score which is erased meanwhile leaves no copy and is not sent.
type delivery struct {
	// Scores lists the results of one evaluation together.
	Scores []string `json:"scores"`
}

func (delivery) Kind() string { return "export" }

// addExport adds the worker and the queue that send evaluation spans on.
func (e *Evaluator) addExport(config *river.Config) {
	if e.Export.Endpoint != "" {
		x := &exporter{Evaluator: e, send: export.NewSender(e.Export)}
		river.AddWorker(config.Workers, river.WorkFunc(x.work))
		config.Queues[exportQueue] = river.QueueConfig{MaxWorkers: exportWorkers}
	}
}

// exportJobs returns the jobs that send these evaluations on.
func (e *Evaluator) exportJobs(evaluations []record.Evaluation) []river.InsertManyParams {
	if e.Export.Endpoint == "" {
		return nil
	}
	var jobs []river.InsertManyParams
	var filling *delivery
	size := 0
	for i := range evaluations {
		evaluation := &evaluations[i]
		if evaluation.Span == (conversation.SpanRef{}) {
			continue
		}
		if filling == nil || size > maxExportBytes {
			filling, size = &delivery{}, 0
			jobs = append(jobs, river.InsertManyParams{Args: filling, InsertOpts: &river.InsertOpts{Queue: exportQueue, Priority: livePriority}})
			if evaluation.Run != 0 {
				jobs[len(jobs)-1].InsertOpts.Priority = backfillPriority
			}
		}
		size += linkBytes * len(evaluation.Links)
		for _, result := range evaluation.Results {
			filling.Scores, size = append(filling.Scores, evaluation.ScoreID(result.Name)), size+resultBytes+len(result.Reason)
		}
	}
	return jobs
}

type exporter struct {
	*Evaluator
	send export.Sender
	// failures counts the attempts since the last success.
	failures atomic.Int64
}

func (x *exporter) work(ctx context.Context, job *river.Job[delivery]) error {
	evaluations, err := x.Store.EvaluationsOf(ctx, job.Args.Scores)
	if err != nil || len(evaluations) == 0 {
		return err
	}
	failure := x.deliver(ctx, evaluations)
	switch {
	case failure == nil:
		if x.failures.Swap(0) > 0 {
			x.Logger.Info("the export has resumed", "endpoint", x.Export)
		}
		return nil
	case ctx.Err() != nil:
		return river.JobSnooze(0)
	}
	failures := int(x.failures.Add(1))
	if failures == 1 {
		x.Logger.Warn("the export is paused until the backend takes spans", "endpoint", x.Export, "error", failure.Cause)
	}
	x.record(ctx, evaluations[0].Project, record.ExportDelayed, x.Export.String(), failure.Cause)
	// The worker waits, not the job, so an outage costs a few requests however many jobs pile up.
	// The job then goes to the back of the queue, where it blocks no other.
	sleep(ctx, max(failure.RetryAfter, min(backoff(failures), maxExportPause)))
	return river.JobSnooze(0)
}

// deliver returns a failure only if trying again may help.
func (x *exporter) deliver(ctx context.Context, evaluations []record.Evaluation) *export.Failure {
	rejected, failure := x.send(ctx, export.Spans(evaluations))
	switch {
	case failure == nil && rejected > 0:
		x.dropped(ctx, evaluations[0].Project, rejected, "partial success")
	case failure != nil && failure.Invalid:
		x.dropped(ctx, evaluations[0].Project, int64(len(evaluations)), failure.Cause)
	case failure != nil && failure.TooLarge && len(evaluations) > 1:
		half := len(evaluations) / 2
		if failure := x.deliver(ctx, evaluations[:half]); failure != nil {
			return failure
		}
		return x.deliver(ctx, evaluations[half:])
	default:
		return failure
	}
	return nil
}

func (x *exporter) dropped(ctx context.Context, project string, spans int64, cause string) {
	x.Logger.Error("the backend rejected evaluation spans; their scores stay stored", "endpoint", x.Export, "spans", spans, "error", cause)
	x.record(ctx, project, record.ExportDropped, x.Export.String(), fmt.Sprintf("%d spans: %s", spans, cause))
}
