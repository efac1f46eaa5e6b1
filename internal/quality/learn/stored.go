package learn

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/reference"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	// mostStored is how many of the latest subjects a training reads.
	mostStored      = 20_000
	subjectsPerRead = 250
)

// resolve fills in what the config left open of a target, and returns its examples' values.
func resolve(ctx context.Context, tx db.Reader, target *Target) ([]reference.Value, error) {
	if target.Metric != "" {
		m, err := reference.Latest(ctx, tx, target.Metric)
		if err != nil {
			return nil, err
		}
		if m == nil {
			return nil, &TooFewError{fmt.Sprintf("%s has no scores in project %s, and training needs %d more. A category is learned through its score, so give each choice one",
				target.Metric, tx.Project, leastExamples)}
		}
		if target.Scope = cmp.Or(target.Scope, m.Scope); target.Scope != m.Scope {
			return nil, errScope(*target, m.Scope)
		}
		target.Direction, target.Threshold = m.Direction, m.Threshold
		return reference.Results(ctx, tx, *m, mostStored)
	}
	if err := labeldb.In(tx).RequireLabel(ctx, target.Label); err != nil {
		return nil, &TooFewError{fmt.Sprintf("training needs %d more, since %v", leastExamples, err)}
	}
	usual, unscored, err := reference.UsualScope(ctx, tx, target.Label)
	if err != nil {
		return nil, err
	} else if unscored {
		return nil, errUnscored(target.Label)
	}
	target.Scope = cmp.Or(target.Scope, usual)
	return reference.Labels(ctx, tx, target.Label, target.Scope, false, mostStored)
}

func errScope(t Target, scope conversation.Scope) error {
	return fmt.Errorf("%s has %s scope, so it cannot be learned at %s scope", t.Metric, scope, t.Scope)
}

func errUnscored(name string) error {
	return fmt.Errorf("%s has categories without scores. A category is learned through its score, so give each choice one in the config", name)
}

// addStored adds the subjects of values to the set, and returns whose they are.
func (t *Trainer) addStored(ctx context.Context, project string, set *Set, values []reference.Value) ([]int64, error) {
	owners := map[int64]bool{}
	for page := range slices.Chunk(values, subjectsPerRead) {
		refs, examples, err := t.describe(ctx, project, set.Target, page)
		if err != nil {
			return nil, err
		}
		set.skipped += len(page)
		err = t.Store.Write(ctx, func(tx *storage.Tx) error {
			return tx.EachSubject(ctx, set.Scope, refs, func(subject record.Subject) error {
				if subject.Aborted {
					return nil
				}
				e := examples[subject.ID]
				e.Batch, set.skipped = subject.Batch, set.skipped-1
				set.Add(ctx, *e)
				for _, turn := range e.Turns {
					if turn.ConversationID != "" {
						owners[int64(record.ConversationOwner(project, turn.ConversationID))] = true
					}
					if turn.UserID != "" {
						owners[int64(record.UserOwner(project, turn.UserID))] = true
					}
				}
				return nil
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(owners)), nil
}

// describe returns the current revisions of some subjects, and by id their examples without the text.
func (t *Trainer) describe(ctx context.Context, project string, target Target, values []reference.Value) (refs []record.SubjectRef, examples map[string]*Example, _ error) {
	examples = map[string]*Example{}
	for _, v := range values {
		examples[v.SubjectID] = &Example{Label: v.Value, Chance: v.Chance, Rivals: map[string]float64{}}
	}
	ids := db.Column(values, func(v *reference.Value) string { return v.SubjectID })
	err := inner.Of(t.Store).ReadPage(ctx, project, func(tx db.Reader) error {
		scores, err := reference.Scores(ctx, tx, ids, "")
		if err != nil {
			return err
		}
		for _, s := range scores {
			if isRival(s.Metric, target.Source, t.Suite) {
				examples[s.SubjectID].Rivals[s.Metric] = rival(s.Score, s.Direction)
			}
		}
		refs, err = db.Collect[record.SubjectRef](ctx, tx, `
			SELECT id::text, revision FROM evaluator.batches WHERE id = ANY($1::uuid[])
			UNION ALL SELECT id::text, revision FROM evaluator.turns WHERE id = ANY($1::uuid[]) AND is_current`, ids)
		return db.Wrap("read what is labelled", err)
	})
	return refs, examples, err
}
