package score

import (
	"fmt"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// Job is the job of a metric that waits on the network. Jobs are
// stored, so their fields can be added to but not changed.
type Job struct {
	record.Request
	// ConversationID finds a conversation's pending work.
	ConversationID string `json:"conversation_id,omitempty"`
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "evaluation" }

func newJob(request record.Request, subject *record.Subject, info metrics.Info) river.InsertManyParams {
	priority := jobs.Live
	if request.Run != 0 {
		priority = jobs.Backfill
	}
	return river.InsertManyParams{
		Args:       Job{request, subject.Batch.ConversationID},
		InsertOpts: &river.InsertOpts{Queue: Queue(info), Priority: priority},
	}
}

// Queue gives each judge and each http scorer a queue of its own, so that a
// slow one delays nothing else. Names are hashed, as River allows few characters.
func Queue(info metrics.Info) string {
	if info.Judge != "" {
		return fmt.Sprintf("judge_%x", uint64(ids.Hash(info.Judge)))
	}
	return fmt.Sprintf("scorer_%x", uint64(ids.Hash(info.Name)))
}
