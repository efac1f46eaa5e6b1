package remote

import (
	"context"
	"encoding/json"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
)

// attemptsOf counts this start of the job and all before. River counts snoozed ones apart.
func attemptsOf[T river.JobArgs](job *river.Job[T]) int {
	return job.Attempt + notesOf(job).Snoozes
}

const failingSinceKey, failuresKey = "failing_since", "failures"

// jobNotes are what earlier attempts left in a job's metadata.
type jobNotes struct {
	Snoozes      int       `json:"snoozes"`
	FailingSince time.Time `json:"failing_since"`
	// Failures counts the attempts in which a call of its own failed.
	Failures int            `json:"failures"`
	Held     bool           `json:"held"`
	Deferral *jobs.Deferral `json:"deferral"`
}

func notesOf[T river.JobArgs](job *river.Job[T]) jobNotes {
	var notes jobNotes
	_ = json.Unmarshal(job.Metadata, &notes) // River wrote it
	return notes
}

// note sets a key of the running job's metadata, for when the attempt ends.
func note(ctx context.Context, key string, value any) {
	_ = river.MetadataSet(ctx, key, value) // fails only outside a job
}
