package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// An origin is compared as text with what a browser sends, which has no path and no default port.
var (
	origin      = regexp.MustCompile(`(?i)^(\*|[a-z][a-z\d+.-]*://((\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d{1,5}|:\*)?)$`)
	defaultPort = regexp.MustCompile(`(?i)^(http://.*:80|https://.*:443)$`)
)

func (c *Config) validateOrigins() error {
	var errs []error
	for i, allowed := range c.AllowedOrigins {
		if !origin.MatchString(allowed) || defaultPort.MatchString(allowed) || strings.Count(allowed, "*") > 1 {
			errs = append(errs, c.source.at(fmt.Sprintf("allowed_origins[%d]", i), fmt.Errorf(
				"%q is not an origin: write a scheme and host without a path, final slash or default port, such as https://shop.example.com, https://*.example.com or http://localhost:3000", allowed)))
		}
	}
	return errors.Join(errs...)
}
