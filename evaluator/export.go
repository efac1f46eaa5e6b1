package evaluator

import (
	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Export says where evaluation spans are sent.
type Export struct{}

// addExport adds the worker and the queue that send evaluation spans on.
func (e *Evaluator) addExport(*river.Config) {}

// exportJobs returns the jobs that send these evaluations on.
func (e *Evaluator) exportJobs([]storage.Evaluation) []river.InsertManyParams { return nil }
