package pages

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
)

// account is the corner of each page that says who is signed in, and to which project.
type account struct {
	access.Visitor
	// Reads says that the menu leads anywhere.
	Reads bool
	// Tag names the project, unless it is the default one or there are Projects to choose from.
	Tag      string
	Projects []link
}

func accountOf(r *http.Request, p page) account {
	a := account{Visitor: access.VisitorOf(r.Context())}
	readable := a.Readable()
	a.Reads = len(readable) > 0 || p.template != "signin"
	if len(readable) < 2 {
		if a.Project != access.DefaultProject {
			a.Tag = a.Project
		}
		return a
	}
	// Ids and filters mean nothing in another project, but what was not found here may be there.
	there := "/" + strings.TrimPrefix(p.Section, "overview")
	if p.template == "problem" && r.Method == http.MethodGet {
		there = r.URL.RequestURI()
	}
	for _, project := range readable {
		a.Projects = append(a.Projects, link{Label: project, URL: access.InProject(there, project), Current: project == a.Project})
	}
	return a
}

type signInView struct {
	access.Refusal
	Visitor access.Visitor
	Heading string
	// Why tells an open page why it can no longer refresh itself.
	Why string
	// AsksForToken is false where no token would help.
	AsksForToken, Unsaved bool
}

// refusalHeadings are by the name of the cause. The others are "Sign in".
var refusalHeadings = map[string]string{
	"signed out":    "You are signed out",
	"unknown token": "This server does not know your token",
	"token removed": "Your token was removed",
	"proxy's token": "This token is a proxy's",
	"no person":     "The proxy did not say who you are",
	"other project": "This is another project's page",
	"which project": "Which project is this for?",
	"other site":    "Another site sent this form",
	"no database":   "The database did not answer",
}

// Refused tells a browser why it was not let in, and asks for a token if one would help.
func (p Pages) Refused(w http.ResponseWriter, r *http.Request, refusal access.Refusal) {
	cause := refusal.Cause.Name
	v := signInView{Refusal: refusal, Visitor: access.VisitorOf(r.Context()), Why: refusalHeadings[cause]}
	if refusal.Missing != "" {
		v.Why = "You need the " + string(refusal.Missing) + " right"
	}
	v.Heading = cmp.Or(v.Why, "Sign in")
	v.AsksForToken = v.Visitor.Proxy == nil && cause != "other site" && cause != "no database"
	v.Unsaved = r.Method == http.MethodPost && r.URL.Path != "/sign-in"
	protect(w.Header())
	p.site.draw(w, r, refusal.Cause.Status, page{template: "signin", Title: v.Heading, View: v})
}
