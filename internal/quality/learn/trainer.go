package learn

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/reference"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Trainer trains on what is stored, and decides what is put into use.
type Trainer struct {
	Store  *storage.Store
	Suite  []metrics.Metric
	Labels labels.Declared
	// TextLasts is the retention of transcripts, or 0. A model that is older need not be beaten.
	TextLasts time.Duration
}

// Decision is what became of a trained model.
type Decision string

// The decisions. Only Adopted changes what is in use.
const (
	Adopted     Decision = "put_into_use"
	Unchanged   Decision = "already_in_use"
	AtChance    Decision = "no_better_than_chance"
	NotBetter   Decision = "no_better_than_in_use"
	WasRejected Decision = "rolled_back_before"
)

// Request says what to train.
type Request struct {
	Project string
	model.Wish
	// DryRun stores and removes nothing. Force puts the model into use however it compares.
	DryRun, Force bool
}

// Outcome is a trained model, and what became of it.
type Outcome struct {
	*Report
	Trained  *model.Model `json:"-"`
	Decision Decision     `json:"decision"`
	// Forgotten counts the models that were removed for having learned from something erased.
	Forgotten int64 `json:"forgotten"`
}

// Train trains a model. Whatever comes of that, even an error, it then removes the
// source's models that learned from something that has since been erased.
func (t *Trainer) Train(ctx context.Context, r Request) (Outcome, error) {
	shelf := Shelf{inner.Of(t.Store), r.Project, r.Wish}
	outcome, err := t.train(ctx, r, shelf)
	if !r.DryRun && ctx.Err() == nil {
		var failed error
		outcome.Forgotten, failed = shelf.forgetErased(ctx)
		err = errors.Join(err, failed)
	}
	return outcome, err
}

func (t *Trainer) train(ctx context.Context, r Request, shelf Shelf) (o Outcome, err error) {
	target := NewTarget(r.Wish, t.Labels, t.Suite)
	var values []reference.Value
	var readAt time.Time
	err = shelf.Pool.Read(ctx, r.Project, func(tx db.Reader) (err error) {
		if readAt, err = tx.Now, tx.LiftTimeout(ctx); err == nil {
			values, err = resolve(ctx, tx, &target)
		}
		return err
	})
	if err != nil {
		return o, err
	}
	set, err := NewSet(target, t.Suite)
	if err != nil {
		return o, err
	}
	shelf.Scope = target.Scope
	if body, err := shelf.toBeat(ctx, t.TextLasts); err != nil {
		return o, err
	} else if body != nil {
		set.InUse, _ = model.Decode(bytes.NewReader(body)) // One that cannot be read is not in use.
	}
	owners, err := t.addStored(ctx, r.Project, set, values)
	if err != nil {
		return o, err
	}
	if o.Trained, o.Report, err = set.Train(ctx); err != nil {
		return o, err
	}
	if o.Decision = o.Decide(r.Force); o.Decision != Adopted || r.DryRun {
		return o, nil
	}
	stored, err := shelf.put(ctx, o, owners, readAt, r.Retrain == 0)
	if !stored {
		o.Decision = WasRejected
	}
	return o, err
}

// Decide says whether the model deserves to be used.
func (r *Report) Decide(force bool) Decision {
	switch {
	case r.InUse != nil && r.InUse.Name == r.Model:
		return Unchanged
	case force:
		return Adopted
	case !r.BeatsChance:
		return AtChance
	case r.InUse != nil && r.InUse.Agreement != nil && r.Agreement.Value <= r.InUse.Agreement.Value:
		return NotBetter
	}
	return Adopted
}

// Schedule returns the retraining that the suite asks for.
func (t *Trainer) Schedule(logger *slog.Logger) (all []jobs.Periodic) {
	for _, metric := range t.Suite {
		if wish := WishOf(metric); wish != nil && wish.Retrain > 0 {
			name := metric.Info().Name
			all = append(all, jobs.Periodic{Name: "retrain " + name, Every: wish.Retrain, Run: func(ctx context.Context) error {
				return t.retrain(ctx, *wish, logger.With("metric", name))
			}})
		}
	}
	return all
}

func (t *Trainer) retrain(ctx context.Context, wish model.Wish, logger *slog.Logger) error {
	var projects []string
	err := inner.Of(t.Store).QueryRow(ctx, `
		SELECT ARRAY(SELECT project FROM evaluator.turn_tallies UNION SELECT project FROM evaluator.models ORDER BY 1)`).Scan(&projects)
	for _, project := range projects {
		o, failed := t.Train(ctx, Request{Project: project, Wish: wish})
		if _, few := errors.AsType[*TooFewError](failed); few {
			logger.Info("did not retrain", "project", project, "cause", failed, "forgotten", o.Forgotten)
		} else if err = errors.Join(err, failed); failed == nil && o.Decision != Unchanged {
			logger.Info("retrained", "project", project, "model", o.Model, "decision", o.Decision, string(o.Statistic), o.Agreement, "forgotten", o.Forgotten)
		}
	}
	return err
}
