package config

func (c *Config) validateExport() error { return c.source.within("export", c.Export.Validate()) }
