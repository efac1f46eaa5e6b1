package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
)

func (c *Config) validateAlerts(suite *Suite) error {
	var errs []error
	for i, rule := range c.Alerts {
		fault := func(key string, err error) {
			errs = append(errs, c.source.at(fmt.Sprintf("alerts[%d].%s", i, key), err))
		}
		fault(rule.Validate())
		if slices.ContainsFunc(c.Alerts[:i], func(r alerts.Rule) bool { return r.Name == rule.Name }) {
			fault("name", errors.New("an earlier rule has this name too"))
		}
		if projects := c.Projects(); rule.Project != "" && !slices.Contains(projects, rule.Project) {
			fault("project", errors.New("no token has this project; there are "+strings.Join(projects, ", ")))
		}
		fault("filter", rule.Filter.CheckDimensions(c.DimensionNames(suite)))
		if rule.Metric == "" {
			continue
		}
		chosen, err := suite.Choose([]string{rule.Metric})
		// An expression or a scorer may give verdicts of its own, but only a threshold makes sure that the rule can fire.
		if err == nil && chosen[0].Info().Threshold == nil {
			err = fmt.Errorf("%s has no threshold, so the rule might never fire: give the metric one (0.5 if it gives true or false)", rule.Metric)
		}
		fault("metric", err)
	}
	return errors.Join(errs...)
}
