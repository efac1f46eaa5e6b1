package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
)

// Pages are the settings of the web port.
type Pages struct {
	// TraceURL links spans to the user's trace viewer. It holds {trace_id}, and may hold {span_id}.
	TraceURL string `yaml:"trace_url"`
	// PublicURL is where people find the pages. An alert's links begin with it.
	PublicURL string `yaml:"public_url"`
	// AllowedHosts are the names by which the port may be reached, besides localhost and IP addresses.
	AllowedHosts []string `yaml:"allowed_hosts"`
}

var (
	urlPlaceholder = regexp.MustCompile(`\{\w+\}`)
	hostName       = regexp.MustCompile(`^(\*|[\w-]+(\.[\w-]+)*\.?)$`)
)

func (c *Config) validatePages() error {
	errs := []error{c.source.at("trace_url", validateTraceURL(c.TraceURL))}
	if u, err := url.Parse(c.PublicURL); c.PublicURL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.ContainsAny(c.PublicURL, "?#| ")) {
		errs = append(errs, c.source.at("public_url", errors.New("must be an http or https URL without a password or query, such as https://evals.example.com")))
	}
	for i, host := range c.AllowedHosts {
		if !hostName.MatchString(host) {
			errs = append(errs, c.source.at(fmt.Sprintf("allowed_hosts[%d]", i),
				fmt.Errorf("%q is not a host name: write it without scheme or port, such as evals.example.com, or \"*\" for any", host)))
		}
	}
	return errors.Join(errs...)
}

// PagesURL is public_url, or else a guess from the address that the web port listens on.
func (c *Config) PagesURL(listening string) string {
	if c.PublicURL != "" {
		return strings.TrimRight(c.PublicURL, "/")
	}
	host, port, _ := net.SplitHostPort(listening)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	if c.TLS.CertFile != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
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
