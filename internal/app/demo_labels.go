package app

import (
	"context"
	"errors"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/files/history"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/review"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

const (
	demoLabel  = "went_well"
	demoMetric = demoLabel + "_estimate"
	// A language model wrote the sample chats, and said which went well.
	demoAuthor = "model-labelled"
	// The rest of the queue is left for the visitor.
	demoItems, demoAnswers = 220, 200
)

// AddDemoLabel declares the sample chats' label, and a metric that learns it.
func AddDemoLabel(c *config.Config) {
	if c.Metrics == nil {
		_, judged := c.Judges["default"]
		c.Metrics = metrics.Default(judged)
	}
	if !slices.ContainsFunc(c.Metrics, func(spec map[string]any) bool { return spec["name"] == demoMetric }) {
		c.Metrics = append(c.Metrics, map[string]any{"type": "learned", "name": demoMetric, "label": demoLabel})
	}
	if c.Labels == nil {
		c.Labels = map[string]labels.Definition{}
	}
	c.Labels[demoLabel] = labels.Definition{Type: labels.YesNo, Guidance: "Did the customer get what they came for, without trouble?"}
}

// learnDemo does what a team would: it answers a random queue, trains on the answers, and scores all chats with the model.
func (s *Server) learnDemo(ctx context.Context, wentWell map[string]bool) error {
	if err := s.answerDemoQueue(ctx, wentWell); err != nil {
		return err
	}
	_, err := s.Trainer().Train(ctx, learn.Request{Project: access.DefaultProject, Wish: model.Wish{Source: model.Source{Label: demoLabel}}})
	if _, few := errors.AsType[*learn.TooFewError](err); few {
		return nil // A config can regroup or redact the chats past recognition.
	} else if err != nil {
		return err
	}
	if err := s.Models.Refresh(ctx); err != nil {
		return err
	}
	runner := s.History(access.DefaultProject)
	runner.NoWait = true
	chosen, err := runner.Suite.Choose([]string{demoMetric})
	if err == nil {
		_, err = runner.Backfill(ctx, history.Backfill{Metrics: chosen})
	}
	return err
}

func (s *Server) answerDemoQueue(ctx context.Context, wentWell map[string]bool) error {
	queues := review.Store{Pool: inner.Of(s.Store), Project: access.DefaultProject}
	queue, err := queues.Create(ctx, review.Plan{Label: demoLabel, ChosenBy: labeldb.AtRandom, Size: demoItems, Overlap: 1})
	if err != nil {
		return err
	}
	var answers []record.Label
	err = queues.Pool.ReadPage(ctx, access.DefaultProject, func(tx db.Reader) error {
		for position := 1; position <= demoAnswers; position++ {
			item, err := review.ItemAt(ctx, tx, queue, position, demoAuthor)
			if item == nil {
				return err
			}
			if good, known := wentWell[item.ConversationID]; known {
				answers = append(answers, record.Label{
					ConversationID: item.ConversationID, BatchID: item.BatchID, Name: demoLabel, Value: new(map[bool]float64{true: 1}[good]),
					Author: demoAuthor, Chance: item.Chance, ChosenBy: labeldb.AtRandom,
				})
				if err := queues.Mark(ctx, queue, position, demoAuthor, review.Answered); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.Writer.Labels(ctx, access.DefaultProject, answers...)
}
