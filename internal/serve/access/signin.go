package access

import (
	"crypto/sha256"
	"net/http"
	"strings"
)

const (
	signInPath    = "/sign-in"
	sessionCookie = "evaluator_session"
	maxFormBytes  = 64 << 10
)

// RouteSignIn adds the routes by which a browser exchanges a token for a session, and ends it.
func (g Guard) RouteSignIn(mux *http.ServeMux) {
	mux.Handle("GET "+signInPath, g.Open(http.HandlerFunc(g.askForToken)))
	mux.Handle("POST "+signInPath, g.Open(http.HandlerFunc(g.signIn)))
	mux.Handle("POST /sign-out", g.Open(http.HandlerFunc(g.signOut)))
}

func (g Guard) askForToken(w http.ResponseWriter, r *http.Request) {
	if token, _ := g.Tokens.find(r.Header.Get("Authorization")); token.Proxy != nil || len(g.Tokens) == 0 {
		http.Redirect(w, r, "/", http.StatusSeeOther)
	} else if r.URL.Query().Has("out") {
		g.Page(w, r, Refusal{Cause: signedOut, Next: "/"})
	} else {
		g.Page(w, r, Refusal{Cause: asked, Next: "/"})
	}
}

func (g Guard) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	token, known := g.Tokens[sha256.Sum256([]byte(strings.TrimSpace(r.PostFormValue("token"))))]
	refusal := holderOf(token).lacks(Read)
	if !known {
		refusal = &Refusal{Cause: unknownToken, Message: "this server has no such token"}
	} else if token.Proxy != nil {
		refusal = &Refusal{Cause: proxysToken, Message: "this token is a proxy's: sign in at the proxy"}
	}
	if refusal != nil {
		g.refuse(w, r, Visitor{}, refusal)
		return
	}
	cookie, err := "", g.endSession(r)
	if err == nil {
		cookie, err = g.Sessions.begin(r.Context(), token)
	}
	if err != nil {
		g.refuse(w, r, Visitor{}, g.failed(r, err))
		return
	}
	setSession(w, r, cookie, int(sessionLife.Seconds()))
	http.Redirect(w, r, wayBack(r), http.StatusSeeOther)
}

func (g Guard) signOut(w http.ResponseWriter, r *http.Request) {
	// The browser forgets the session even if the database cannot.
	setSession(w, r, "", -1)
	if err := g.endSession(r); err != nil {
		g.Logger.Warn("a browser has signed out, but its session stays open until it expires", "error", err)
	}
	http.Redirect(w, r, signInPath+"?out", http.StatusSeeOther)
}

func (g Guard) endSession(r *http.Request) error {
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		return g.Sessions.end(r.Context(), cookie.Value)
	}
	return nil
}

func setSession(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true,
		// Strict would turn away whoever follows an alert's link.
		SameSite: http.SameSiteLaxMode,
		// Where a load balancer ends TLS, only the browser knows of it.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}
