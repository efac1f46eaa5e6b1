package score

import (
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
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
	// Threshold lets a replica see that its own version of the metric differs in nothing else.
	Threshold *float64 `json:"threshold,omitempty"`
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "evaluation" }

func (s *Round) newJob(request record.Request, subject *record.Subject, info metrics.Info) river.InsertManyParams {
	options := &river.InsertOpts{Queue: Queue(info), Priority: jobs.Live}
	if request.Run != 0 {
		options.Priority = jobs.Backfill
	} else if info.Judge != "" && mayChangeAgain(subject) {
		// The job of a revision that is superseded meanwhile costs nothing. Each revision waits longer than the last.
		const mostDoublings = 3
		options.ScheduledAt = request.RequestedAt.Add(max(s.Settle, time.Second) << min(max(subject.Revision-2, 0), mostDoublings))
	}
	return river.InsertManyParams{Args: Job{request, subject.Batch.ConversationID, info.Threshold}, InsertOpts: options}
}

// mayChangeAgain says whether a batch is likely to get stragglers: it has had
// one, or its turns overlap, as when several users share one id.
func mayChangeAgain(subject *record.Subject) bool {
	turns := subject.Batch.Turns
	for i := 1; i < len(turns); i++ {
		if turns[i].StartedAt.Before(turns[i-1].EndedAt) {
			return true
		}
	}
	return subject.Scope == conversation.ScopeConversation && subject.Revision > 1
}

// Queue gives each judge and each http scorer a queue of its own, so that a
// slow one delays nothing else. Names are hashed, as River allows few characters.
func Queue(info metrics.Info) string {
	if info.Judge != "" {
		return fmt.Sprintf("judge_%x", uint64(ids.Hash(info.Judge)))
	}
	return fmt.Sprintf("scorer_%x", uint64(ids.Hash(info.Name)))
}
