package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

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
	headerName   = regexp.MustCompile(`^[\w-]*$`)
	signOutURL   = regexp.MustCompile(`^((/|https?://)\S+)?$`)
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
		if token.Proxy != nil {
			validateProxy(token, fault)
			continue
		}
		if token.Project != "" {
			fault("project", ValidateProject(token.Project))
		}
		if !areRights(token.Rights) {
			fault("rights", errors.New("must be one or more of ingest, label, read, admin and monitor"))
		}
	}
	if (c.TLS.CertFile == "") != (c.TLS.KeyFile == "") {
		errs = append(errs, c.source.at("tls", errors.New("needs both cert_file and key_file")))
	}
	return errors.Join(errs...)
}

func areRights(rights []access.Right) bool {
	return len(rights) > 0 && !slices.ContainsFunc(rights, func(right access.Right) bool { return !slices.Contains(access.Rights, right) })
}

func validateProxy(token access.Token, fault func(key string, err error)) {
	proxy := token.Proxy
	if token.Project != "" || token.Rights != nil {
		fault("proxy", errors.New("a proxy's token has no project or rights of its own: put them in its grants"))
	}
	for _, header := range [][2]string{{"user_header", proxy.UserHeader}, {"groups_header", proxy.GroupsHeader}} {
		if !headerName.MatchString(header[1]) || strings.EqualFold(header[1], "Authorization") {
			fault("proxy."+header[0], errors.New("must name a header other than Authorization, such as X-Forwarded-Email"))
		}
	}
	if !signOutURL.MatchString(proxy.SignOutURL) {
		fault("proxy.sign_out_url", errors.New("must be a path such as /oauth2/sign_out, or an http or https URL"))
	}
	if len(proxy.Grants) == 0 {
		fault("proxy", errors.New("needs grants, such as [{group: support, rights: [read, label]}]"))
	}
	for i, grant := range proxy.Grants {
		key := fmt.Sprintf("proxy.grants[%d]", i)
		switch {
		case (grant.Group == "") == (grant.User == ""):
			fault(key, errors.New("needs either a group or a user"))
		case strings.Contains(grant.Group, ","):
			fault(key+".group", errors.New("cannot hold a comma, which parts the groups in the header: give each group a grant of its own"))
		case grant.User == access.Everyone:
			fault(key+".user", errors.New(`names one user: for everyone, write group: "*"`))
		}
		if grant.Project != "" {
			fault(key+".project", ValidateProject(grant.Project))
		}
		if !areRights(grant.Rights) || slices.Contains(grant.Rights, access.Monitor) {
			fault(key+".rights", errors.New("must be one or more of ingest, label, read and admin"))
		}
	}
}

// Projects returns the projects that the tokens and their grants name, or the default one.
func (c *Config) Projects() []string {
	var projects []string
	for _, token := range access.NewTokens(c.Tokens) {
		if token.Proxy != nil {
			for _, grant := range token.Proxy.Grants {
				projects = append(projects, cmp.Or(grant.Project, access.DefaultProject))
			}
		} else if !slices.Equal(token.Rights, []access.Right{access.Monitor}) {
			projects = append(projects, token.Project)
		}
	}
	if len(projects) == 0 {
		return []string{access.DefaultProject}
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}
