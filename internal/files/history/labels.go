package history

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const commitLabels = 1000

// ImportLabels stores the labels in some files, and returns how many there were.
// It tells fault of each line that cannot be read, and goes on.
func (r *Runner) ImportLabels(ctx context.Context, paths []string, fault func(error)) (count int, _ error) {
	var held []record.Label
	names, distinct, seed := map[string]bool{}, map[uint64]bool{}, maphash.MakeSeed()
	for _, path := range paths {
		for label, err := range input.Open(path, "label", r.Config.DeclaredLabels().Read) {
			if column, ok := errors.AsType[labels.PassedOver](err); ok {
				r.Logger.Warn("passed over a column that holds no label: if it holds categories, declare them under labels in the config", "file", path, "column", string(column))
				continue
			} else if err != nil {
				fault(err)
				continue
			}
			identity := label
			identity.Value, identity.Category, identity.Comment = nil, "", ""
			names[label.Name], distinct[maphash.Comparable(seed, identity)] = true, true
			if count, held = count+1, append(held, label); len(held) == commitLabels {
				if err := r.Writer.Labels(ctx, r.Project, held...); err != nil {
					return count, err
				}
				held = held[:0]
			}
		}
	}
	if err := r.Writer.Labels(ctx, r.Project, held...); err != nil {
		return count, err
	}
	if replaced := count - len(distinct); replaced > 0 {
		r.Logger.Warn("some labels replaced earlier ones of this import: an author or a turn column would tell them apart", "labels", replaced)
	}
	return count, r.warnOfUnmatched(ctx, slices.Collect(maps.Keys(names)))
}

// warnOfUnmatched only warns, since a label may come before its spans. More often
// a spreadsheet has changed the ids, or added a row of totals.
func (r *Runner) warnOfUnmatched(ctx context.Context, names []string) error {
	return r.Store.ReadPage(ctx, r.Project, func(db *storage.PageReader) error {
		unmatched, err := db.UnmatchedLabels(ctx, names...)
		if unmatched.Count > 0 {
			r.Logger.Warn("some labels of these names fit no stored conversation or turn yet: eval.labels has them with is_matched false",
				"labels", unmatched.Count, "such_as", unmatched.Example)
		}
		return err
	})
}

// requireLabel refuses a name that no label has. No name is no fault.
func (r *Runner) requireLabel(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	return inner.Of(r.Store).ReadPage(ctx, r.Project, func(tx db.Reader) error { return labeldb.In(tx).RequireLabel(ctx, name) })
}

// walkLabelled is walk, kept to the labelled subjects if the request names a label.
func (r *Runner) walkLabelled(ctx context.Context, run *evaluator.Backfill, scope conversation.Scope, selection storage.Selection, request Backfill) error {
	if request.Labelled == "" {
		return r.walk(ctx, run, scope, selection, request.Metrics)
	}
	var subjects []string
	err := inner.Of(r.Store).ReadPage(ctx, r.Project, func(tx db.Reader) (err error) {
		subjects, err = labeldb.In(tx).Subjects(ctx, request.Labelled, scope)
		return err
	})
	if err != nil {
		return err
	}
	for selection.SubjectIDs = range slices.Chunk(subjects, jobsAhead) {
		if err := r.walk(ctx, run, scope, selection, request.Metrics); err != nil {
			return err
		}
	}
	return nil
}
