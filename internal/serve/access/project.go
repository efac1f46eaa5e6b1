package access

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// ProjectKey names the project in an address. A person who has several keeps it
// there and not in a cookie, so that each tab and each link stays with its own.
const ProjectKey = "project"

// enter sets the project that a request is about.
func (v *Visitor) enter(r *http.Request) *Refusal {
	projects := v.projects()
	if len(projects) == 0 {
		return nil
	}
	named := r.URL.Query().Get(ProjectKey)
	if from, err := url.Parse(r.Referer()); named == "" && v.Proxy != nil && err == nil {
		// A link may come from anywhere, but a form must never land in another project than its page's.
		if before := from.Query().Get(ProjectKey); !reads(r) || slices.Contains(projects, before) {
			named = before
		}
	}
	if readable := v.Readable(); len(readable) == 0 {
		v.Project = projects[0]
	} else if v.Project = readable[0]; slices.Contains(readable, DefaultProject) {
		v.Project = DefaultProject
	}
	switch {
	case named != "" && !slices.Contains(projects, named):
		return &Refusal{Cause: otherProject, Message: fmt.Sprintf("you have no rights in the project %.64q", named)}
	case named == "" && len(projects) > 1 && (isAPI(r) || !reads(r)):
		return &Refusal{Cause: whichProject, Message: fmt.Sprintf("add ?%s= with one of your projects: %s", ProjectKey, strings.Join(projects, ", "))}
	}
	v.Project = cmp.Or(named, v.Project)
	return nil
}

// Address keeps a person who has several projects in the request's, where no Referer will.
func (v Visitor) Address(address string) string {
	if len(v.rights) < 2 {
		return address
	}
	return InProject(address, v.Project)
}

// InProject returns an address that names the project.
func InProject(address, project string) string {
	address, fragment, hasFragment := strings.Cut(address, "#")
	path, query, _ := strings.Cut(address, "?")
	address = path + "?" + strings.TrimPrefix(withoutProject(query)+"&", "&") + ProjectKey + "=" + url.QueryEscape(project)
	if hasFragment {
		address += "#" + fragment
	}
	return address
}

// withoutProject leaves the rest of a query as it is, for its handler to find fault with.
func withoutProject(query string) string {
	pairs := strings.Split(query, "&")
	return strings.Join(slices.DeleteFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair+"=", ProjectKey+"=") }), "&")
}
