package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// DefaultJudge is the judge that metrics use unless they name another.
const DefaultJudge = "default"

// Judge is one entry of judges.
type Judge struct {
	judge.Config `yaml:",inline"`
}

// Suite is the configured judges and metrics, ready to use.
type Suite struct {
	Judges  map[string]*judge.Client
	Metrics []metrics.Metric
}

// Suite builds the judges and metrics. It calls nothing. steps may be nil.
func (c *Config) Suite(steps metrics.StepStore) (*Suite, error) {
	suite := &Suite{Judges: map[string]*judge.Client{}}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(c.Judges)) {
		client, err := judge.New(c.Judges[name].Config)
		suite.Judges[name], errs = client, append(errs, c.source.within("judges."+name, err))
	}
	// A broken judge would only be reported again by each metric that uses it.
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}

	specs := c.Metrics
	if specs == nil {
		judged := suite.Judges[DefaultJudge] != nil
		if !judged && len(c.Judges) > 0 {
			return nil, c.source.at("judges", errors.New("no metric would use these: name one of them default, or list metrics"))
		}
		specs = metrics.Default(judged)
	}
	taken := map[string]bool{}
	for i, spec := range specs {
		path := fmt.Sprintf("metrics[%d]", i)
		metric, err := metrics.New(spec, metrics.Env{Judges: suite.Judges, Steps: steps})
		if fault, ok := errors.AsType[*metrics.ParamError](err); ok {
			path, err = path+"."+fault.Key, fault.Err
		} else if err == nil && taken[metric.Info().Name] {
			path, err = path+".name", fmt.Errorf("an earlier metric is named %s too: give this one its own name", metric.Info().Name)
		}
		if err != nil {
			errs = append(errs, c.source.at(path, err))
			continue
		}
		taken[metric.Info().Name] = true
		suite.Metrics = append(suite.Metrics, metric)
	}
	return suite, errors.Join(errs...)
}

// OverrideJudge sets the default judge's model and URL, where they are not nil.
func (c *Config) OverrideJudge(model, baseURL *string) {
	if model == nil && baseURL == nil {
		return
	}
	if c.Judges == nil {
		c.Judges = map[string]Judge{}
	}
	entry := c.Judges[DefaultJudge]
	Override(c, "judges.default.model", &entry.Model, model)
	Override(c, "judges.default.base_url", &entry.BaseURL, baseURL)
	c.Judges[DefaultJudge] = entry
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
