package monitor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// readTimeout is within Prometheus's default of ten seconds for a scrape.
const readTimeout = 5 * time.Second

var (
	databaseUp  = prometheus.NewDesc("evaluator_database_up", "1 if the database answered this scrape's queries.", nil, nil)
	groupingLag = prometheus.NewDesc("evaluator_grouping_lag_seconds", "How long the oldest trace has been due for grouping.", nil, nil)
	closingLag  = prometheus.NewDesc("evaluator_closing_lag_seconds", "How long the oldest batch timer has been due.", nil, nil)
	jobCount    = prometheus.NewDesc("evaluator_jobs", "Unfinished jobs.", []string{"kind", "metric", "class"}, nil)
	oldestJob   = prometheus.NewDesc("evaluator_oldest_job_age_seconds", "The age of the oldest unfinished live job.", []string{"kind", "metric"}, nil)
	budgetCap   = prometheus.NewDesc("evaluator_budget_limit", "A judge's daily cap.", []string{"judge", "unit"}, nil)
	budgetUsed  = prometheus.NewDesc("evaluator_budget_used", "What counts against a judge's cap today.", []string{"judge", "unit"}, nil)
)

// backlog reads at each scrape what all replicas share. If the database does
// not answer, those gauges are left out rather than shown as zero.
type backlog struct {
	store   *storage.Store
	budgets map[string]*budget.Limits
	// queued are the metrics that have jobs.
	queued []string
}

type gauges chan<- prometheus.Metric

func (g gauges) set(desc *prometheus.Desc, value float64, labels ...string) {
	g <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (b *backlog) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{databaseUp, groupingLag, closingLag, jobCount, oldestJob, budgetCap, budgetUsed} {
		out <- desc
	}
}

func (b *backlog) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	up := 1.0
	if errors.Join(b.lag(ctx, out), b.spend(ctx, out), b.jobs(ctx, out)) != nil {
		up = 0
	}
	gauges(out).set(databaseUp, up)
}

func (b *backlog) lag(ctx context.Context, out gauges) error {
	lag, err := b.store.Lag(ctx)
	if err != nil {
		return err
	}
	for desc, overdue := range map[*prometheus.Desc]*time.Duration{groupingLag: lag.Traces, closingLag: lag.Timers} {
		seconds := 0.0
		if overdue != nil {
			seconds = max(overdue.Seconds(), 0)
		}
		out.set(desc, seconds)
	}
	return nil
}

func (b *backlog) spend(ctx context.Context, out gauges) error {
	spent, err := b.store.SpentToday(ctx)
	if err != nil {
		return err
	}
	for judge, limits := range b.budgets {
		if limits.DailyCost != nil {
			out.set(budgetCap, *limits.DailyCost, judge, "cost")
			out.set(budgetUsed, spent[judge].Cost, judge, "cost")
		}
		if limits.DailyTokens != nil {
			out.set(budgetCap, float64(*limits.DailyTokens), judge, "tokens")
			out.set(budgetUsed, float64(spent[judge].Tokens), judge, "tokens")
		}
	}
	return nil
}

func (b *backlog) jobs(ctx context.Context, out gauges) error {
	groups, err := b.store.JobGroups(ctx)
	if err != nil {
		return err
	}
	for _, metric := range b.queued {
		for _, class := range []string{"live", "backfill", "deferred"} {
			if !slices.ContainsFunc(groups, func(g jobs.JobGroup) bool { return g.Metric == metric && g.Class == class }) {
				groups = append(groups, jobs.JobGroup{Kind: "evaluation", Metric: metric, Class: class})
			}
		}
	}
	for _, g := range groups {
		out.set(jobCount, float64(g.Count), g.Kind, g.Metric, g.Class)
		if g.Class == "live" {
			out.set(oldestJob, g.Oldest.Seconds(), g.Kind, g.Metric)
		}
	}
	return nil
}
