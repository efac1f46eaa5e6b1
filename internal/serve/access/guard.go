package access

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Guard stands before the handlers of the web port.
type Guard struct {
	Tokens Tokens
	// Hosts are the names by which the port may be reached, besides localhost
	// and IP addresses. "*" is any.
	Hosts    []string
	Sessions Sessions
	// Page explains a refusal to a browser, and lets it sign in. Without one there
	// are no sessions, and the browser asks for a password itself.
	Page   func(http.ResponseWriter, *http.Request, Refusal)
	Logger *slog.Logger
}

// ByMethod admits a request by what it does: reading needs Read, deleting
// Admin, and any other write Ingest. So a new route is guarded from the start.
func (g Guard) ByMethod(next http.Handler) http.Handler {
	return g.Open(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		right := Ingest
		if reads(r) {
			right = Read
		} else if r.Method == http.MethodDelete {
			right = Admin
		}
		g.admit(w, r, next, right)
	}))
}

// Require admits the requests that have all of the rights.
func (g Guard) Require(next http.Handler, rights ...Right) http.Handler {
	return g.Open(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.admit(w, r, next, rights...) }))
}

var crossOrigin http.CrossOriginProtection

// Open asks for no token. It only keeps other sites from using a visitor's browser.
func (g Guard) Open(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); !g.expects(host) {
			g.refuse(w, r, Visitor{}, &Refusal{Cause: unknownHost,
				Message: fmt.Sprintf("this server does not answer to the name %.100q: add it to allowed_hosts, or --allowed-hosts", host)})
		} else if crossOrigin.Check(r) != nil {
			g.refuse(w, r, Visitor{}, &Refusal{Cause: otherSite, Message: "a page of another site may not change anything here"})
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func (g Guard) admit(w http.ResponseWriter, r *http.Request, next http.Handler, rights ...Right) {
	if len(g.Tokens) == 0 {
		next.ServeHTTP(w, r)
		return
	}
	v, refusal := g.identify(r)
	if refusal == nil {
		refusal = v.enter(r)
	}
	if refusal == nil {
		refusal = v.lacks(rights...)
	}
	switch {
	case refusal != nil:
		g.refuse(w, r, v, refusal)
	case len(v.rights) > 1 && !isAPI(r) && r.URL.Query().Get(ProjectKey) == "":
		// The page's links and forms will find the project in their Referer.
		w.Header().Set("Location", v.Address(r.URL.RequestURI()))
		w.WriteHeader(http.StatusTemporaryRedirect)
	default:
		r = r.Clone(withVisitor(r.Context(), v))
		r.URL.RawQuery = withoutProject(r.URL.RawQuery)
		next.ServeHTTP(w, r)
	}
}

// identify puts a session before Basic, since a browser cannot be made to forget a password.
func (g Guard) identify(r *http.Request) (Visitor, *Refusal) {
	authorization := r.Header.Get("Authorization")
	token, known := g.Tokens.find(authorization)
	if token.Proxy != nil {
		return token.Proxy.person(r.Header)
	}
	refusal := &Refusal{Cause: noToken, Message: errNoToken.Error()}
	if authorization != "" {
		refusal.Cause = unknownToken
	}
	_, _, basic := r.BasicAuth()
	if cookie, err := r.Cookie(sessionCookie); err == nil && g.Page != nil && (basic || !known) {
		switch token, open, err := g.Sessions.find(r.Context(), cookie.Value, g.Tokens); {
		case err != nil:
			return Visitor{}, g.failed(r, err)
		case token != nil:
			v := holderOf(*token)
			v.InSession = true
			return v, nil
		case open:
			refusal = &Refusal{Cause: tokenRemoved, Message: "the token that you signed in with has been removed: sign in again"}
		}
	}
	if !known {
		return Visitor{}, refusal
	}
	return holderOf(token), nil
}

func (v Visitor) lacks(rights ...Right) *Refusal {
	for _, right := range rights {
		if include(v.Rights(), right) {
			continue
		}
		message := errLacks(right).Error()
		if v.Name != "" {
			message = fmt.Sprintf("this needs the %s right, which no grant gives %s here", right, v.Name)
		}
		return &Refusal{Cause: noRight, Message: message, Missing: right, Held: v.Rights()}
	}
	return nil
}

func (g Guard) failed(r *http.Request, err error) *Refusal {
	if r.Context().Err() == nil {
		g.Logger.Warn("could not reach the sessions", "error", err)
	}
	return &Refusal{Cause: noDatabase, Message: "the database did not answer; try again"}
}

// expects keeps out a site that points its own name at this server, and so
// could read it through a visitor's browser. An address cannot be so pointed.
func (g Guard) expects(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	same := func(name string) bool {
		return name == "*" || strings.EqualFold(strings.TrimSuffix(name, "."), strings.TrimSuffix(host, "."))
	}
	return same("localhost") || slices.ContainsFunc(g.Hosts, same)
}

func reads(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }
