package config

import (
	"errors"
	"maps"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Label says how to read the values of a label. A label needs no entry if higher is better.
type Label struct {
	Direction conversation.Direction `yaml:"direction"`
	// Threshold is the worst value that counts as good. By default it is halfway between the extremes.
	Threshold *float64 `yaml:"threshold"`
}

func (c *Config) validateLabels() error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(c.Labels)) {
		if !slices.Contains([]conversation.Direction{"", conversation.HigherIsBetter, conversation.LowerIsBetter}, c.Labels[name].Direction) {
			errs = append(errs, c.source.at("labels."+name+".direction", errors.New("must be higher_is_better or lower_is_better")))
		}
	}
	return errors.Join(errs...)
}
