package score

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// regrader is a metric whose results under another threshold need only be graded anew.
type regrader interface {
	VersionAt(threshold *float64) string
	Regrading(stored []conversation.Result) metrics.Metric
}

// Regrades says whether a version is the metric's own in all but the threshold, which it had.
func Regrades(metric metrics.Metric, version string, threshold *float64) bool {
	m, ok := metric.(regrader)
	return ok && m.VersionAt(threshold) == version
}

// Regrading returns a metric that grades the stored results, of a version that Regrades accepts.
func Regrading(metric metrics.Metric, stored []conversation.Result) metrics.Metric {
	return metric.(regrader).Regrading(stored)
}
