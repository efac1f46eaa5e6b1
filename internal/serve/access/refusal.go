package access

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
)

// cause is a kind of refusal. The sign-in page goes by its Name.
type cause struct {
	Name   string
	Status int
	// code is the API's.
	code string
}

var (
	// The first two are the sign-in page when it is asked for.
	asked        = cause{"asked", http.StatusOK, ""}
	signedOut    = cause{"signed out", http.StatusOK, ""}
	noToken      = cause{"no token", http.StatusUnauthorized, "unauthorized"}
	unknownToken = cause{"unknown token", http.StatusUnauthorized, "unauthorized"}
	tokenRemoved = cause{"token removed", http.StatusUnauthorized, "unauthorized"}
	noPerson     = cause{"no person", http.StatusUnauthorized, "unauthorized"}
	noRight      = cause{"no right", http.StatusForbidden, "forbidden"}
	otherProject = cause{"other project", http.StatusForbidden, "forbidden"}
	proxysToken  = cause{"proxy's token", http.StatusForbidden, "forbidden"}
	otherSite    = cause{"other site", http.StatusForbidden, "forbidden"}
	whichProject = cause{"which project", http.StatusBadRequest, "invalid_request"}
	unknownHost  = cause{"unknown host", http.StatusMisdirectedRequest, "unknown_host"}
	noDatabase   = cause{"no database", http.StatusServiceUnavailable, "unavailable"}
)

// Refusal says why a request was not let in.
type Refusal struct {
	Cause   cause
	Message string
	// Missing is the right that was needed, and Held are those that there were.
	Missing Right
	Held    []Right
	// Next is where to go after signing in.
	Next string
}

// refuse answers a browser with a page, the API's callers in its format, and others in plain text.
func (g Guard) refuse(w http.ResponseWriter, r *http.Request, v Visitor, refusal *Refusal) {
	status := refusal.Cause.Status
	withPage := g.Page != nil && !isAPI(r) && refusal.Cause != unknownHost && isBrowser(r)
	switch {
	case status == http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case status != http.StatusUnauthorized:
	case withPage || v.Proxy != nil: // Basic would make the browser ask for a password in a box of its own.
		w.Header().Set("WWW-Authenticate", `Bearer realm="collector-evaluator"`)
	default:
		w.Header().Set("WWW-Authenticate", `Basic realm="collector-evaluator", charset="UTF-8"`)
	}
	switch {
	case withPage:
		refusal.Next = wayBack(r)
		g.Page(w, r.WithContext(withVisitor(r.Context(), v)), *refusal)
	case isAPI(r):
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]string{"code": refusal.Cause.code, "message": refusal.Message}})
	default:
		http.Error(w, refusal.Message, status)
	}
}

// isBrowser goes by the name that every browser gives itself. Accept is not enough: programs
// such as Java's ask for HTML too, and send their password only when challenged for it.
func isBrowser(r *http.Request) bool {
	return strings.HasPrefix(r.UserAgent(), "Mozilla/") && strings.Contains(r.Header.Get("Accept"), "text/html")
}

// wayBack returns the page that a visitor wanted, or sent a form from. It is always one of ours.
func wayBack(r *http.Request) string {
	wanted := r.URL.RequestURI()
	if r.URL.Path == signInPath {
		wanted = r.PostForm.Get("next")
	} else if !reads(r) {
		wanted = r.Referer()
	}
	u, err := url.Parse(wanted)
	if err != nil || !strings.HasPrefix(u.Path, "/") || strings.HasPrefix(u.Path, "//") {
		return "/"
	}
	return u.RequestURI()
}
