package history

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/input"
	"github.com/collector-evaluator/collector-evaluator/internal/labels"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const commitLabels = 1000

// ImportLabels stores the labels in some files, and returns how many there were.
// It tells fault of each line that cannot be read, and goes on.
func (r *Runner) ImportLabels(ctx context.Context, paths []string, fault func(error)) (count int, _ error) {
	var held []storage.Label
	for _, path := range paths {
		for label, err := range input.Open(path, "label", labels.Read) {
			if err != nil {
				fault(err)
				continue
			}
			if count, held = count+1, append(held, label); len(held) == commitLabels {
				if err := r.Writer.Labels(ctx, r.Project, held...); err != nil {
					return count, err
				}
				held = held[:0]
			}
		}
	}
	return count, r.Writer.Labels(ctx, r.Project, held...)
}
