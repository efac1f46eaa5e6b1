package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
)

// isFilterKey says whether an address, or a filter on one line, has another use for a name.
func isFilterKey(name string) bool {
	return slices.Contains(filter.Keys("tz", "by", "after", "limit", "cursor", "state", "passed", "since", "until", "search", "app_version", "user_id", "project"), name)
}

func (c *Config) validateDimensions() error {
	var errs []error
	if len(c.Dimensions) > dimension.MostOwn {
		errs = append(errs, c.source.at("dimensions", fmt.Errorf("can have at most %d entries", dimension.MostOwn)))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Dimensions)) {
		var err error
		isMetric := func(spec map[string]any) bool {
			return spec["name"] == name || spec["name"] == nil && spec["type"] == name
		}
		switch {
		case !dimension.ValidName(name):
			err = errors.New("a name is up to 40 letters, digits and underscores, and begins with a letter")
		case strings.TrimSpace(c.Dimensions[name]) == "":
			err = errors.New("must name an attribute, such as app.tenant")
		case name == dimension.Environment, name == dimension.Model, name == dimension.Language:
		case isFilterKey(name):
			err = errors.New("is a filter already: choose another name")
		case slices.ContainsFunc(c.Metrics, isMetric):
			err = errors.New("is a metric's name, which stands for its categories: choose another")
		}
		errs = append(errs, c.source.at("dimensions."+name, err))
	}
	return errors.Join(errs...)
}

// DimensionNames lists those beyond the built-in ones: the config's own, and the metrics, which may give categories.
func (c *Config) DimensionNames(suite *Suite) []string {
	names := slices.Sorted(maps.Keys(c.Dimensions))
	for _, metric := range suite.Names() {
		names = append(names, dimension.OfMetric(metric))
	}
	return slices.DeleteFunc(names, isFilterKey)
}
