// Package monitor keeps the Prometheus metrics.
//
// Every label's value comes from the config or from a fixed list. Nothing that
// a sender chose is one, not even an app's name, so the number of series is
// bounded and a scrape shows nothing of any project's conversations.
package monitor

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/receiver"
)

// scrapesAtOnce keeps scrapes from taking the database's connections.
const scrapesAtOnce = 4

// Monitor counts what one process does. It is safe for concurrent use.
type Monitor struct {
	registry *prometheus.Registry

	spans, logs prometheus.Counter
	refused     *prometheus.CounterVec
	erased      prometheus.Counter
	limited     *prometheus.CounterVec

	calls, tokens, cost, errors *prometheus.CounterVec

	results, verdicts *prometheus.CounterVec
	scores            *prometheus.HistogramVec
	// series is filled by Watch, before there is anything to count.
	series map[string]*metricSeries
}

// New returns a Monitor with a registry of its own.
func New() *Monitor {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Monitor{
		registry: registry,
		spans:    counter("evaluator_spans_accepted_total", "Spans acknowledged, repeats included.").WithLabelValues(),
		logs:     counter("evaluator_log_records_accepted_total", "Log records acknowledged.").WithLabelValues(),
		refused:  counter("evaluator_spans_refused_total", "Spans and log records turned away. A request that could not be read counts once.", "cause"),
		erased:   counter("evaluator_spans_erased_total", "Spans that were acknowledged, and dropped because of an earlier erasure.").WithLabelValues(),
		limited:  counter("evaluator_turn_limits_total", "Readings of a turn so large that repeated context (thinned) or other spans (cut) were left out.", "limit"),

		calls:  counter("evaluator_judge_calls_total", "HTTP calls to a judge.", "judge"),
		tokens: counter("evaluator_judge_tokens_total", "Tokens that a judge used.", "judge", "type"),
		cost:   counter("evaluator_judge_cost_total", "What a judge's calls cost, in the currency of its prices.", "judge"),
		errors: counter("evaluator_judge_errors_total", "Attempts at an evaluation that a judge failed.", "judge", "kind"),

		results:  counter("evaluator_results_total", "Results of live scoring.", "metric", "status"),
		verdicts: counter("evaluator_verdicts_total", "Results of live scoring that passed or failed, not weighted for sampling.", "metric", "version", "verdict"),
		scores: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name: "evaluator_score", Help: "Scores of live scoring, not weighted for sampling.",
			Buckets: []float64{0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1},
		}, []string{"metric", "version", "direction"}),
		series: map[string]*metricSeries{},
	}
	// increase() misses the first event of a series that was not there at zero.
	for _, cause := range []string{
		"unauthorized", "wrong_path", "wrong_port", "unsupported", "malformed", "too_large", "invalid_id", "trace_too_large", "overloaded", "timeout", "unavailable",
	} {
		m.refused.WithLabelValues(cause)
	}
	m.limited.WithLabelValues("thinned")
	m.limited.WithLabelValues("cut")
	return m
}

// SpansErased counts spans that were dropped because of an earlier erasure.
func (m *Monitor) SpansErased(count int) { m.erased.Add(float64(count)) }

// TurnLimited counts a turn that met a limit.
func (m *Monitor) TurnLimited(limit string) { m.limited.WithLabelValues(limit).Inc() }

// Handler serves the metrics.
func (m *Monitor) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: scrapesAtOnce})
}

// Receiving returns c with what it accepts and refuses counted.
func (m *Monitor) Receiving(c receiver.Config) receiver.Config {
	refused := c.Refused
	c.Sink = countingSink{c.Sink, m}
	c.Refused = func(project, cause string, items int) {
		m.refused.WithLabelValues(cause).Add(float64(items))
		refused(project, cause, items)
	}
	return c
}

type countingSink struct {
	next receiver.Sink
	*Monitor
}

func (s countingSink) Traces(ctx context.Context, project string, t ptrace.Traces) error {
	count := t.SpanCount() // the sink owns t once it is called
	err := s.next.Traces(ctx, project, t)
	if err == nil {
		s.spans.Add(float64(count))
	}
	return err
}

func (s countingSink) Logs(ctx context.Context, project string, l plog.Logs) error {
	count := l.LogRecordCount()
	err := s.next.Logs(ctx, project, l)
	if err == nil {
		s.logs.Add(float64(count))
	}
	return err
}
