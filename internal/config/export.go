package config

import "github.com/collector-evaluator/collector-evaluator/evaluator"

// Export says where evaluation spans are sent.
type Export = evaluator.Export

func (c *Config) validateExport() error { return c.source.within("export", c.Export.Validate()) }
