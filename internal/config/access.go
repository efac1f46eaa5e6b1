package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
)

// Access says who may use the listeners.
type Access struct {
	Tokens []access.Token `yaml:"tokens"`
	TLS    access.TLS     `yaml:"tls"`
	// Insecure allows a listener beyond loopback although there are no tokens.
	Insecure bool `yaml:"insecure"`
}

var (
	// A token is long enough not to be guessed, since wrong guesses are not slowed.
	validToken   = regexp.MustCompile(`^[!-~]{16,}$`)
	validProject = regexp.MustCompile(`^[\w.-]{1,64}$`)
)

// ValidateProject reports a name that no token could have as its project.
func ValidateProject(name string) error {
	if !validProject.MatchString(name) {
		return errors.New("must be 1 to 64 letters, digits, dots, hyphens or underscores")
	}
	return nil
}

func (c *Config) validateAccess() error {
	var errs []error
	for i, token := range c.Tokens {
		fault := func(key string, err error) {
			errs = append(errs, c.source.at(fmt.Sprintf("tokens[%d].%s", i, key), err))
		}
		if !validToken.MatchString(string(token.Secret)) {
			fault("token", errors.New("must be at least 16 ASCII characters without spaces; `openssl rand -hex 24` makes one"))
		} else if slices.ContainsFunc(c.Tokens[:i], func(t access.Token) bool { return t.Secret == token.Secret }) {
			fault("token", errors.New("an earlier entry has the same token: list its rights together, or give each its own"))
		}
		if token.Project != "" {
			fault("project", ValidateProject(token.Project))
		}
		unknown := func(right access.Right) bool { return !slices.Contains(access.Rights, right) }
		if len(token.Rights) == 0 || slices.ContainsFunc(token.Rights, unknown) {
			fault("rights", errors.New("must be one or more of ingest, label, read, admin and monitor"))
		}
	}
	if (c.TLS.CertFile == "") != (c.TLS.KeyFile == "") {
		errs = append(errs, c.source.at("tls", errors.New("needs both cert_file and key_file")))
	}
	return errors.Join(errs...)
}

// Projects returns the projects that the tokens name, or the default one.
func (c *Config) Projects() []string {
	var projects []string
	for _, token := range access.NewTokens(c.Tokens) {
		if !slices.Equal(token.Rights, []access.Right{access.Monitor}) {
			projects = append(projects, token.Project)
		}
	}
	if len(projects) == 0 {
		return []string{access.DefaultProject}
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}
