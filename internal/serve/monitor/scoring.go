package monitor

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// metricSeries are looked up once, as every result passes through them.
type metricSeries struct {
	results map[string]prometheus.Counter
	info    metrics.Info
	scores  prometheus.Observer
	// verdicts are by whether the result passed.
	verdicts map[bool]prometheus.Counter
}

// Watch names the metrics whose results are counted, and has each scrape read
// the backlog and the budgets from the store. Call it once, before any work.
func (m *Monitor) Watch(store *storage.Store, suite []metrics.Metric, budgets map[string]*budget.Limits) {
	backlog := &backlog{store: store, budgets: budgets}
	for _, metric := range suite {
		info := metric.Info()
		m.series[info.Name] = m.seriesOf(info)
		if info.Remote {
			backlog.queued = append(backlog.queued, info.Name)
		}
	}
	m.registry.MustRegister(backlog)
}

func (m *Monitor) seriesOf(info metrics.Info) *metricSeries {
	series := &metricSeries{map[string]prometheus.Counter{}, info, m.scores.WithLabelValues(info.Name, info.Version, string(info.Direction)), map[bool]prometheus.Counter{
		true: m.verdicts.WithLabelValues(info.Name, info.Version, "passed"), false: m.verdicts.WithLabelValues(info.Name, info.Version, "failed"),
	}}
	for _, status := range []string{
		string(conversation.StatusOK), string(conversation.StatusSkipped), string(conversation.StatusError),
		string(record.Filtered), string(record.SampledOut), string(record.OverBudget),
	} {
		series.results[status] = m.results.WithLabelValues(info.Name, status)
	}
	return series
}

// Stored counts results. It leaves out a backfill's, which say nothing of the present.
func (m *Monitor) Stored(evaluations []record.Evaluation) {
	for i := range evaluations {
		e := &evaluations[i]
		series := m.series[e.Metric]
		if series == nil || e.Run != 0 {
			continue
		}
		// Only a learned metric changes its version while a server runs.
		if info := series.info; e.Version != info.Version {
			if info.Type != "learned" {
				continue
			}
			info.Version, info.Direction = e.Version, e.Results[0].Direction
			series = m.seriesOf(info)
		}
		for j := range e.Results {
			result := &e.Results[j]
			status := string(result.Status)
			if e.LeftOut != "" {
				status = string(e.LeftOut)
			}
			series.results[status].Inc()
			if result.Passed != nil {
				series.verdicts[*result.Passed].Inc()
			}
			// Several results of one metric have no common scale, and a scorer chooses their names.
			if result.Score != nil && result.Name == e.Metric {
				series.scores.Observe(*result.Score)
			}
		}
	}
}

// The kinds of a judge's error.
const (
	Transient = "transient"
	Permanent = "permanent"
)

// JudgeFailed counts an attempt at an evaluation that the judge failed.
func (m *Monitor) JudgeFailed(judge, kind string) { m.errors.WithLabelValues(judge, kind).Inc() }

// Meter returns a meter that counts the named judge's calls, once next, if not nil, has admitted them.
func (m *Monitor) Meter(name string, next judge.Meter) judge.Meter {
	m.errors.WithLabelValues(name, Transient)
	m.errors.WithLabelValues(name, Permanent)
	return &countingMeter{
		next: next, calls: m.calls.WithLabelValues(name), cost: m.cost.WithLabelValues(name),
		input: m.tokens.WithLabelValues(name, "input"), output: m.tokens.WithLabelValues(name, "output"),
	}
}

type countingMeter struct {
	next                       judge.Meter
	calls, cost, input, output prometheus.Counter
}

func (c *countingMeter) Reserve(ctx context.Context, worstCase conversation.Usage) (_ func(conversation.Usage), err error) {
	charge := func(conversation.Usage) {}
	if c.next != nil {
		if charge, err = c.next.Reserve(ctx, worstCase); err != nil {
			return nil, err
		}
	}
	c.calls.Inc()
	return func(used conversation.Usage) {
		charge(used)
		c.input.Add(float64(used.InputTokens))
		c.output.Add(float64(used.OutputTokens))
		if used.Cost != nil {
			c.cost.Add(*used.Cost)
		}
	}, nil
}
