package config

// Privacy says what is removed from telemetry, and when.
type Privacy struct{}

func (c *Config) validatePrivacy() error { return nil }
