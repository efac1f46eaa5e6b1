package config

// Pages are the settings of the web port.
type Pages struct{}

func (c *Config) validatePages() error { return nil }
