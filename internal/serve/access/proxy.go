package access

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestName is that of a label's author.
const longestName = 200

// Everyone is the group of all whom a proxy lets in.
const Everyone = "*"

// Proxy marks a token as that of a proxy which signs people in. Such a token
// has no rights: they come from the grants that fit the person in its headers.
type Proxy struct {
	UserHeader   string `yaml:"user_header"`
	GroupsHeader string `yaml:"groups_header"`
	// SignOutURL is where the pages' "Sign out" leads.
	SignOutURL string  `yaml:"sign_out_url"`
	Grants     []Grant `yaml:"grants"`
}

// Grant gives a group, or one user, rights in a project.
type Grant struct {
	Group string `yaml:"group"`
	User  string `yaml:"user"`
	// Project is DefaultProject if empty.
	Project string  `yaml:"project"`
	Rights  []Right `yaml:"rights"`
}

// person returns whom the headers name, with the rights of every grant that fits.
func (p *Proxy) person(header http.Header) (Visitor, *Refusal) {
	v := Visitor{Proxy: p, rights: map[string][]Right{}}
	userHeader := cmp.Or(p.UserHeader, "X-Forwarded-User")
	name := strings.TrimSpace(header.Get(userHeader))
	var fault string
	switch {
	case len(header.Values(userHeader)) > 1: // The proxy has added to what the visitor sent.
		fault = "more than one user"
	case name == "":
		fault = "no user"
	case len(name) > longestName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		fault = fmt.Sprintf("a name that is not plain UTF-8 of at most %d bytes", longestName)
	}
	if fault != "" {
		return v, &Refusal{Cause: noPerson, Message: fmt.Sprintf("the proxy sent %s in %s", fault, userHeader)}
	}
	v.Name = name
	for _, line := range header.Values(cmp.Or(p.GroupsHeader, "X-Forwarded-Groups")) {
		for group := range strings.SplitSeq(line, ",") {
			if group = strings.TrimSpace(group); group != "" {
				v.Groups = append(v.Groups, group)
			}
		}
	}
	for _, grant := range p.Grants {
		if grant.User == name || grant.Group == Everyone || slices.Contains(v.Groups, grant.Group) {
			project := cmp.Or(grant.Project, DefaultProject)
			v.rights[project] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.rights[project], grant.Rights))))
		}
	}
	return v, nil
}

// Author returns the name that a label is stored under, given the one that it came with.
// A person's labels bear their own name, whereas a token may speak for anyone.
func (v Visitor) Author(given string) (string, error) {
	if v.Name != "" && given != "" && given != v.Name {
		return "", fmt.Errorf("you are signed in as %s, and cannot label under another name", v.Name)
	}
	return cmp.Or(v.Name, given), nil
}
