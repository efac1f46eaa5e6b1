package score

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/selection"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// Computed holds one subject's evaluations by metrics that only compute, where
// a rule has read them, so that none is computed twice.
type Computed map[string]record.Evaluation

func (s *Scorer) in(project string, metric metrics.Metric) metrics.Metric {
	if s.InProject == nil {
		return metric
	}
	return s.InProject(project, metric)
}

// compute evaluates a metric that only computes, or that skips the subject. known may be nil.
func (s *Round) compute(ctx context.Context, metric metrics.Metric, request record.Request, subject *record.Subject, known Computed) record.Evaluation {
	evaluation, ok := known[request.Metric]
	// A new model may have come into use since a rule read the metric.
	if !ok || evaluation.Version != request.Version {
		// Only the end of ctx can fail these, and then nothing is stored.
		evaluation, _ = Evaluate(ctx, metric, request, subject)
		if known != nil {
			known[request.Metric] = evaluation
		}
	}
	evaluation.Request = request
	return evaluation
}

// Decide applies a rule to a subject.
func (s *Round) Decide(ctx context.Context, rule *selection.Rule, subject *record.Subject, known Computed) (selection.Decision, error) {
	return rule.Decide(selection.Subject{
		Project: subject.Project, ID: subject.ID, Batch: subject.Batch,
		Results: func(other metrics.Metric) []conversation.Result {
			other = s.in(subject.Project, other)
			return s.compute(ctx, other, s.request(subject, other.Info()), subject, known).Results
		},
	})
}

// choose applies a metric's rule, and sets the request's probability. If the
// subject is not to be evaluated, it adds the result that says why.
func (s *Round) choose(ctx context.Context, rule *selection.Rule, request *record.Request, subject *record.Subject, info metrics.Info, known Computed) bool {
	decision, err := s.Decide(ctx, rule, subject, known)
	if s.Unsampled && err == nil && !decision.Filtered {
		return true
	}
	request.Probability = decision.Probability
	if decision.Chosen {
		return true
	}
	evaluation := Skipped(*request, subject, info, decision.Reason)
	switch {
	case err != nil:
		evaluation.Results[0].Status, evaluation.Results[0].Reason = conversation.StatusError, err.Error()
	case decision.Filtered:
		evaluation.LeftOut = record.Filtered
	default:
		evaluation.LeftOut = record.SampledOut
	}
	s.Evaluations = append(s.Evaluations, evaluation)
	return false
}
