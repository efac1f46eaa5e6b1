package config

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// Pages are the settings of the web port.
type Pages struct {
	// TraceURL links spans to the user's trace viewer. It holds {trace_id}, and may hold {span_id}.
	TraceURL string `yaml:"trace_url"`
	// AllowedHosts are the names by which the port may be reached, besides localhost and IP addresses.
	AllowedHosts []string `yaml:"allowed_hosts"`
}

var (
	urlPlaceholder = regexp.MustCompile(`\{\w+\}`)
	hostName       = regexp.MustCompile(`^(\*|[\w-]+(\.[\w-]+)*\.?)$`)
)

func (c *Config) validatePages() error {
	errs := []error{c.source.at("trace_url", validateTraceURL(c.TraceURL))}
	for i, host := range c.AllowedHosts {
		if !hostName.MatchString(host) {
			errs = append(errs, c.source.at(fmt.Sprintf("allowed_hosts[%d]", i),
				fmt.Errorf("%q is not a host name: write it without scheme or port, such as evals.example.com, or \"*\" for any", host)))
		}
	}
	return errors.Join(errs...)
}

func validateTraceURL(template string) error {
	if template == "" {
		return nil
	}
	for _, found := range urlPlaceholder.FindAllString(template, -1) {
		if found != "{trace_id}" && found != "{span_id}" {
			return fmt.Errorf("%s is not a placeholder: use {trace_id} and {span_id}", found)
		}
	}
	u, err := url.Parse(template)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || !strings.Contains(template, "{trace_id}") {
		return errors.New("must be an http or https URL that holds {trace_id}, such as http://localhost:16686/trace/{trace_id}")
	}
	if u.User != nil {
		return errors.New("cannot hold a user or password, since every page would show it")
	}
	return nil
}
