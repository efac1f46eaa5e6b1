package config

import (
	"errors"
	"maps"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
)

// DeclaredLabels returns what labels are checked against.
func (c *Config) DeclaredLabels() labels.Declared {
	declared := labels.Declared{Labels: c.Labels}
	for _, metric := range c.Metrics {
		declared.Categories = append(declared.Categories, choicesOf(metric["choices"])...)
	}
	return declared
}

// choicesOf returns the names in a metric's choices.
func choicesOf(choices any) (names []string) {
	switch choices := choices.(type) {
	case string:
		return []string{choices}
	case []any:
		for _, choice := range choices {
			names = append(names, choicesOf(choice)...)
		}
	case map[string]any:
		if name, ok := choices["name"].(string); ok {
			return []string{name}
		}
		return slices.Sorted(maps.Keys(choices))
	}
	return names
}

func (c *Config) validateLabels() error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(c.Labels)) {
		if key, err := c.Labels[name].Check(); err != nil {
			errs = append(errs, c.source.at("labels."+name+"."+key, err))
		}
	}
	return errors.Join(errs...)
}

// DirectLabel sets a label's direction from a flag, if one is given.
func (c *Config) DirectLabel(name string, direction conversation.Direction) {
	if direction == "" {
		return
	}
	if c.Labels == nil {
		c.Labels = map[string]labels.Definition{}
	}
	definition := c.Labels[name]
	definition.Direction = direction
	c.Labels[name] = definition
}
