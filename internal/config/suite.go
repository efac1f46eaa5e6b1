package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/selection"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// defaultJudge is the judge that metrics use unless they name another.
const defaultJudge = "default"

// Judge is one entry of judges.
type Judge struct {
	judge.Config `yaml:",inline"`
	Budget       *budget.Limits `yaml:"budget"`
}

// Suite is the configured judges and metrics, ready to use.
type Suite struct {
	Judges  map[string]*judge.Client
	Metrics []metrics.Metric
	// Budgets are by judge and Rules by metric, for those that have one.
	Budgets map[string]*budget.Limits
	Rules   map[string]*selection.Rule
	// Embedder is nil without embeddings.
	Embedder *judge.Client
}

// Suite builds the judges and metrics, with no budget enforced. It calls nothing. steps may be nil.
func (c *Config) Suite(steps metrics.StepStore) (*Suite, error) {
	return c.MeteredSuite(steps, func(string, Judge) judge.Meter { return nil })
}

// MeteredSuite is Suite with each judge's calls put to the meter given for it.
func (c *Config) MeteredSuite(steps metrics.StepStore, meter func(name string, entry Judge) judge.Meter) (*Suite, error) {
	suite := &Suite{Judges: map[string]*judge.Client{}, Budgets: map[string]*budget.Limits{}, Rules: map[string]*selection.Rule{}}
	// Each step needs the one before, whose faults it would only report again.
	if err := errors.Join(c.addJudges(suite, meter), c.addEmbedder(suite, meter)); err != nil {
		return nil, err
	}
	specs := c.Metrics
	if specs == nil {
		judged := suite.Judges[defaultJudge] != nil
		if !judged && len(c.Judges) > 0 {
			return nil, c.source.at("judges", errors.New("no metric would use these: name one of them default, or list metrics"))
		}
		specs = metrics.Default(judged)
	}
	if err := c.addMetrics(suite, specs, steps); err != nil {
		return nil, err
	}
	return suite, c.addRules(suite, specs)
}

func (c *Config) addJudges(suite *Suite, meter func(string, Judge) judge.Meter) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(c.Judges)) {
		entry := c.Judges[name]
		if entry.Budget != nil {
			suite.Budgets[name] = entry.Budget
			errs = append(errs, c.source.within("judges."+name+".budget", entry.Budget.Validate(entry.Prices)))
		}
		prices := "judges." + name + ".prices"
		if c.source.has(prices+".input") != c.source.has(prices+".output") {
			errs = append(errs, c.source.at(prices, errors.New("needs both input and output; write 0 for one that is free")))
		}
		entry.Meter = meter(name, entry)
		client, err := judge.New(entry.Config)
		suite.Judges[name], errs = client, append(errs, c.source.within("judges."+name, err))
	}
	return errors.Join(errs...)
}

func (c *Config) addMetrics(suite *Suite, specs []map[string]any, steps metrics.StepStore) error {
	var errs []error
	for i, entry := range specs {
		spec, _ := selection.Split(entry)
		metric, err := metrics.New(spec, metrics.Env{Judges: suite.Judges, Steps: steps})
		if err == nil {
			err = suite.admit(metric.Info(), spec)
		}
		if err != nil {
			errs = append(errs, c.atMetric(i, err))
			continue
		}
		suite.Metrics = append(suite.Metrics, metric)
	}
	return errors.Join(errs...)
}

// admit checks a metric against the rest of the suite.
func (s *Suite) admit(info metrics.Info, spec map[string]any) error {
	if slices.Contains(s.Names(), info.Name) {
		return &metrics.ParamError{Key: "name", Err: fmt.Errorf("an earlier metric is named %s too: give this one its own name", info.Name)}
	}
	model, _ := spec["model"].(string)
	if limits := s.Budgets[info.Judge]; limits != nil && limits.DailyCost != nil && model != "" && model != s.Judges[info.Judge].Model() {
		return &metrics.ParamError{Key: "model", Err: fmt.Errorf(
			"judge %s has a daily_cost, and its prices are not this model's: give the model a judge of its own", info.Judge)}
	}
	return nil
}

// addRules comes after all metrics, since a rule may read any of them.
func (c *Config) addRules(suite *Suite, specs []map[string]any) error {
	var errs []error
	for i, entry := range specs {
		if _, spec := selection.Split(entry); len(spec) > 0 {
			info := suite.Metrics[i].Info()
			rule, err := selection.New(spec, info.Scope, suite.Metrics)
			suite.Rules[info.Name], errs = rule, append(errs, c.atMetric(i, err))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) atMetric(i int, err error) error {
	path := fmt.Sprintf("metrics[%d]", i)
	if fault, ok := errors.AsType[*metrics.ParamError](err); ok {
		path, err = path+"."+fault.Key, fault.Err
	}
	return c.source.at(path, err)
}

// OverrideJudge sets the default judge's model and URL, where they are not nil.
func (c *Config) OverrideJudge(model, baseURL *string) {
	if model == nil && baseURL == nil {
		return
	}
	if c.Judges == nil {
		c.Judges = map[string]Judge{}
	}
	entry := c.Judges[defaultJudge]
	Override(c, "judges.default.model", &entry.Model, model)
	Override(c, "judges.default.base_url", &entry.BaseURL, baseURL)
	c.Judges[defaultJudge] = entry
}

// Names returns the names of the metrics.
func (s *Suite) Names() []string {
	names := make([]string, len(s.Metrics))
	for i, metric := range s.Metrics {
		names[i] = metric.Info().Name
	}
	return names
}

// Choose returns the named metrics in the suite's order, or all if none is named.
func (s *Suite) Choose(names []string) ([]metrics.Metric, error) {
	known := s.Names()
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no metric named %.60q is configured; there are %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Metrics), func(m metrics.Metric) bool {
		return len(names) > 0 && !slices.Contains(names, m.Info().Name)
	}), nil
}
