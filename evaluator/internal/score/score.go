// Package score runs the metrics that only compute, and queues a job for each that waits on the network.
package score

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/monitor"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/selection"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Scorer is the configured metrics. Only Metrics and Monitor are required.
type Scorer struct {
	Metrics []metrics.Metric
	// InProject returns a metric as it is in a project, where a learned one has its own model.
	InProject func(project string, metric metrics.Metric) metrics.Metric
	// Rules are by metric. One without a rule scores every subject.
	Rules   map[string]*selection.Rule
	Monitor *monitor.Monitor
	Jobs    *jobs.Jobs
	// Settle is the shortest wait before a batch that may change again is judged.
	Settle time.Duration
	// Deliveries returns the jobs that send evaluations on.
	Deliveries func([]record.Evaluation) []river.InsertManyParams

	topics topics.Models
}

// Round collects what one transaction makes due: the results of metrics that
// only compute, and a job for each of the others.
type Round struct {
	*Scorer
	tx          *storage.Tx
	Evaluations []record.Evaluation
	Queued      []river.InsertManyParams
	// Rescored are the subjects that may have earlier results.
	Rescored []string

	// Run is 0 for live scoring. A backfill has its own, and its jobs wait behind live ones.
	Run int64
	// Unsampled evaluates subjects that a sample would leave out, and gives every request a probability of 0.
	Unsampled bool
	// Wants, if set, limits which metrics are requested of which subjects.
	Wants func(*record.Subject, metrics.Info) bool
}

// Begin returns an empty round.
func (s *Scorer) Begin(tx *storage.Tx) *Round { return &Round{Scorer: s, tx: tx} }

// AddTurns adds turns that are about to be stored.
func (s *Round) AddTurns(ctx context.Context, turns []storage.NewTurn) {
	for i := range turns {
		s.Add(ctx, record.TurnSubject(turns[i].Lane.Project, turns[i].Turn, turns[i].Goal))
	}
}

// AddBatches adds batches that have just closed. It reads them as they are stored,
// so that a score does not depend on which of their turns came last, or together.
// Each gets its topic first, which a rule may read.
func (s *Round) AddBatches(ctx context.Context, closed []record.SubjectRef) error {
	light, err := s.queueHeavy(ctx, closed)
	if err != nil {
		return err
	}
	closing, err := s.topics.Begin(ctx, inner.Of(s.tx), closed)
	if err != nil {
		return err
	}
	err = s.tx.EachSubject(ctx, conversation.ScopeConversation, light, func(subject record.Subject) error {
		closing.Place(&subject)
		s.Add(ctx, subject)
		return nil
	})
	if err != nil {
		return err
	}
	return closing.Store(ctx, inner.Of(s.tx))
}

// Add requests every metric of the subject's scope, or records why its rule
// leaves the subject out. It does not use the transaction.
func (s *Round) Add(ctx context.Context, subject record.Subject) {
	if subject.Revision > 1 || s.Run != 0 {
		s.Rescored = append(s.Rescored, subject.ID)
	}
	var known Computed
	if len(s.Rules) > 0 {
		known = Computed{}
	}
	for _, metric := range s.Metrics {
		metric = s.in(subject.Project, metric)
		info := metric.Info()
		if info.Scope != subject.Scope || s.Wants != nil && !s.Wants(&subject, info) {
			continue
		}
		request, rule := s.request(&subject, info), s.Rules[info.Name]
		switch {
		case subject.Aborted:
			s.Evaluations = append(s.Evaluations, Skipped(request, &subject, info, "the conversation was aborted: its context ended with an error"))
		case rule != nil && !s.choose(ctx, rule, &request, &subject, info, known):
		case info.Remote && !skips(metric, subject):
			s.Queued = append(s.Queued, s.newJob(request, &subject, info))
		default:
			s.Evaluations = append(s.Evaluations, s.compute(ctx, metric, request, &subject, known))
		}
	}
}

func (s *Round) request(subject *record.Subject, info metrics.Info) record.Request {
	probability := 1.0
	if s.Unsampled {
		probability = 0
	}
	return record.Request{
		Project: subject.Project, Scope: subject.Scope, Subject: subject.SubjectRef,
		Metric: info.Name, Version: info.Version, Run: s.Run, RequestedAt: s.tx.Now, Probability: probability,
	}
}

// skips says whether a metric's result is a skip that is known without the network, and so needs no job.
func skips(metric metrics.Metric, subject record.Subject) bool {
	m, ok := metric.(interface{ Skips(conversation.Batch) bool })
	return ok && m.Skips(subject.Batch)
}

// Store writes what was collected. The caller holds the subjects' locks.
func (s *Round) Store(ctx context.Context) error {
	if err := s.tx.InsertScores(ctx, s.Evaluations); err != nil {
		return err
	}
	if err := s.tx.ElectScores(ctx, s.Rescored); err != nil {
		return err
	}
	if s.Deliveries != nil {
		s.Queued = append(s.Queued, s.Deliveries(s.Evaluations)...)
	}
	if err := s.tx.Enqueue(ctx, s.Jobs, s.Queued); err != nil {
		return err
	}
	inner.Of(s.tx).AfterCommit(func() { s.Monitor.Stored(s.Evaluations) })
	return nil
}

// Skipped records why a request was not evaluated. It has no span and no links.
func Skipped(request record.Request, subject *record.Subject, info metrics.Info, cause string) record.Evaluation {
	return record.Evaluation{Request: request, Origin: subject.Origin(), Results: []conversation.Result{{
		Name: request.Metric, Status: conversation.StatusSkipped, Reason: cause,
		Threshold: info.Threshold, Direction: info.Direction,
	}}}
}
