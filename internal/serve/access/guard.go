package access

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	Hosts []string
}

// ByMethod admits a request by what it does: reading needs Read, deleting
// Admin, and any other write Ingest. So a new route is guarded from the start.
func (g Guard) ByMethod(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		right := Ingest
		switch r.Method {
		case http.MethodGet, http.MethodHead:
			right = Read
		case http.MethodDelete:
			right = Admin
		}
		g.admit(w, r, right, next)
	})
}

// Require admits the requests that have a right.
func (g Guard) Require(right Right, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.admit(w, r, right, next) })
}

var crossOrigin http.CrossOriginProtection

func (g Guard) admit(w http.ResponseWriter, r *http.Request, right Right, next http.Handler) {
	if host := (&url.URL{Host: r.Host}).Hostname(); !g.expects(host) {
		refuse(w, r, http.StatusMisdirectedRequest, "unknown_host",
			fmt.Sprintf("this server does not answer to the name %.100q: add it to allowed_hosts, or --allowed-hosts", host))
		return
	}
	if crossOrigin.Check(r) != nil {
		refuse(w, r, http.StatusForbidden, "forbidden", "a page of another site may not change anything here")
		return
	}
	project, err := g.Tokens.Authorize(r.Header.Get("Authorization"), right)
	switch {
	case errors.Is(err, errNoToken):
		w.Header().Set("WWW-Authenticate", `Basic realm="collector-evaluator", charset="UTF-8"`)
		refuse(w, r, http.StatusUnauthorized, "unauthorized", err.Error())
	case err != nil:
		refuse(w, r, http.StatusForbidden, "forbidden", err.Error())
	default:
		ctx := WithProject(r.Context(), project)
		if token, ok := g.Tokens.find(r.Header.Get("Authorization")); ok {
			ctx = context.WithValue(ctx, tokenKey{}, token)
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	}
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

// refuse answers the API's callers in its format, and people in plain text.
func refuse(w http.ResponseWriter, r *http.Request, status int, code, message string) {
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		http.Error(w, message, status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]string{"code": code, "message": message}})
}
