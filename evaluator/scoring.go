package evaluator

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// scoring collects what one transaction makes due: the results of metrics that
// only compute, and a job for each of the others.
type scoring struct {
	*Evaluator
	tx          *storage.Tx
	evaluations []record.Evaluation
	deferred    []river.InsertManyParams
	// rescored are the subjects that may have earlier results.
	rescored []string

	// run is 0 for live scoring. A backfill has its own, and its jobs wait behind live ones.
	run int64
	// wants, if set, limits which metrics are requested of which subjects.
	wants func(*record.Subject, metrics.Info) bool
}

func (e *Evaluator) newScoring(tx *storage.Tx) *scoring {
	return &scoring{Evaluator: e, tx: tx}
}

// add requests every metric of the subject's scope, or records why its rule
// leaves the subject out. It does not use the transaction.
func (s *scoring) add(ctx context.Context, subject record.Subject) {
	if subject.Revision > 1 || s.run != 0 {
		s.rescored = append(s.rescored, subject.ID)
	}
	var known computed
	if len(s.Rules) > 0 {
		known = computed{}
	}
	for _, metric := range s.Metrics {
		info := metric.Info()
		if info.Scope != subject.Scope || s.wants != nil && !s.wants(&subject, info) {
			continue
		}
		request, rule := s.request(&subject, info), s.Rules[info.Name]
		switch {
		case subject.Aborted:
			s.evaluations = append(s.evaluations, skipped(request, &subject, info, "the conversation was aborted: its context ended with an error"))
		case rule != nil && !s.choose(ctx, rule, &request, &subject, info, known):
		case info.Remote && !skips(metric, subject):
			s.deferred = append(s.deferred, evaluationJob(request, &subject, info))
		default:
			s.evaluations = append(s.evaluations, s.compute(ctx, metric, request, &subject, known))
		}
	}
}

func (s *scoring) request(subject *record.Subject, info metrics.Info) record.Request {
	return record.Request{
		Project: subject.Project, Scope: subject.Scope, Subject: subject.SubjectRef,
		Metric: info.Name, Version: info.Version, Run: s.run, RequestedAt: s.tx.Now, Probability: 1,
	}
}

// skips says whether a metric's result is a skip that is known without the network, and so needs no job.
func skips(metric metrics.Metric, subject record.Subject) bool {
	m, ok := metric.(interface{ Skips(conversation.Batch) bool })
	return ok && m.Skips(subject.Batch)
}

// store writes what was collected. The caller holds the subjects' locks.
func (s *scoring) store(ctx context.Context) error {
	if err := s.tx.InsertScores(ctx, s.evaluations); err != nil {
		return err
	}
	if err := s.tx.ElectScores(ctx, s.rescored); err != nil {
		return err
	}
	if err := s.tx.Enqueue(ctx, s.jobs, append(s.deferred, s.exportJobs(s.evaluations)...)); err != nil {
		return err
	}
	s.Monitor.Stored(s.evaluations)
	return nil
}

// skipped records why a request was not evaluated. It has no span and no links.
func skipped(request record.Request, subject *record.Subject, info metrics.Info, cause string) record.Evaluation {
	return record.Evaluation{Request: request, Origin: subject.Origin(), Results: []conversation.Result{{
		Name: request.Metric, Status: conversation.StatusSkipped, Reason: cause,
		Threshold: info.Threshold, Direction: info.Direction,
	}}}
}
