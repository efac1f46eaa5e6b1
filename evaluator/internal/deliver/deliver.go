// Package deliver sends evaluation spans on to the user's tracing backend.
package deliver

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/incident"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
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

// delivery is the job that sends the spans of some scores. It holds only their
// ids, so that a score which is erased meanwhile leaves no copy and is not sent.
type delivery struct {
	// Scores lists the results of one evaluation together.
	Scores []string `json:"scores"`
}

func (delivery) Kind() string { return "export" }

// Register has the runner send evaluation spans on.
func Register(runner *jobs.Runner, config export.Config, options grouping.Options, log incident.Log) error {
	x := &exporter{Log: log, Export: config, grouping: options, send: export.NewSender(config)}
	jobs.Handle(runner, x.work)
	return runner.Serve(exportQueue, exportWorkers)
}

// Jobs returns the jobs that send these evaluations on.
func Jobs(evaluations []record.Evaluation) []river.InsertManyParams {
	var queued []river.InsertManyParams
	var filling *delivery
	size := 0
	for i := range evaluations {
		evaluation := &evaluations[i]
		if evaluation.Span == (conversation.SpanRef{}) {
			continue
		}
		if filling == nil || size > maxExportBytes {
			filling, size = &delivery{}, 0
			queued = append(queued, river.InsertManyParams{Args: filling, InsertOpts: &river.InsertOpts{Queue: exportQueue, Priority: jobs.Live}})
			if evaluation.Run != 0 {
				queued[len(queued)-1].InsertOpts.Priority = jobs.Backfill
			}
		}
		size += linkBytes * len(evaluation.Links)
		for _, result := range evaluation.Results {
			filling.Scores, size = append(filling.Scores, evaluation.ScoreID(result.Name)), size+resultBytes+len(result.Reason)
		}
	}
	return queued
}

type exporter struct {
	incident.Log
	Export   export.Config
	grouping grouping.Options
	send     export.Sender
	// failures counts the attempts since the last success.
	failures atomic.Int64
}

func (x *exporter) work(ctx context.Context, job *river.Job[delivery]) error {
	stored, err := x.Store.EvaluationsOf(ctx, job.Args.Scores)
	if err != nil || len(stored) == 0 {
		return err
	}
	evaluations, err := x.withResponses(ctx, stored)
	if err != nil {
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
	x.Record(ctx, evaluations[0].Project, record.ExportDelayed, x.Export.String(), failure.Cause)
	// The worker waits, not the job, so an outage costs a few requests however many jobs pile up.
	// The job then goes to the back of the queue, where it blocks no other.
	wait.Sleep(ctx, max(failure.RetryAfter, min(wait.Backoff(failures), maxExportPause)))
	return river.JobSnooze(0)
}

// deliver returns a failure only if trying again may help.
func (x *exporter) deliver(ctx context.Context, evaluations []export.Evaluation) *export.Failure {
	rejected, failure := x.send(ctx, export.Spans(evaluations, x.Export.Parent))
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
	x.Record(ctx, project, record.ExportDropped, x.Export.String(), fmt.Sprintf("%d spans: %s", spans, cause))
}
