package pages

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/intake/ingest"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
)

const (
	reviewerCookie = "reviewer"
	cookieSeconds  = 365 * 24 * 60 * 60
	longestName    = 200
	maxFormBytes   = 1 << 20
)

// reviewer is whoever uses the browser. Unless a proxy has signed them in, it tells colleagues apart and proves nothing.
type reviewer struct {
	// Name is the one they gave, and Guest stands in for it. LastLabel is the label that they last typed.
	Name, Guest, LastLabel string
	// Person is the name that a proxy vouches for. It stands before the others, and stays out of the cookie.
	Person string

	writer *ingest.Writer
	query  url.Values
	// refused is the form that they sent, if the page is drawn again to say why it was not saved.
	refused url.Values
	fault   *problem
}

type reviewerKey struct{}

func reviewerOf(ctx context.Context) *reviewer { return ctx.Value(reviewerKey{}).(*reviewer) }

func (s *site) withReviewer(w http.ResponseWriter, r *http.Request) *http.Request {
	var kept url.Values
	if cookie, err := r.Cookie(reviewerCookie); err == nil {
		kept, _ = url.ParseQuery(cookie.Value)
	}
	get := func(key string) string {
		if value := kept.Get(key); storable(value) && len(value) <= longestName {
			return value
		}
		return ""
	}
	me := &reviewer{Name: get("name"), Guest: get("guest"), LastLabel: get("label"), writer: s.Writer, query: r.URL.Query()}
	me.Person = access.VisitorOf(r.Context()).Name
	if me.Guest == "" {
		me.Guest = "guest-" + strings.ToLower(rand.Text()[:6])
		me.remember(w, r)
	}
	return r.WithContext(context.WithValue(r.Context(), reviewerKey{}, me))
}

func (me *reviewer) remember(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{
		Name: reviewerCookie, Value: url.Values{"name": {me.Name}, "guest": {me.Guest}, "label": {me.LastLabel}}.Encode(),
		Path: "/", MaxAge: cookieSeconds, HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode,
	})
}

func (me *reviewer) author() string { return cmp.Or(me.Person, me.Name, me.Guest) }

// stored is the author as labels and queues hold it.
func (me *reviewer) stored() string { return me.writer.Redactor.Text(me.author()) }

func (me *reviewer) status() int {
	if me.fault != nil {
		return me.fault.Status
	}
	return http.StatusOK
}

// Fault says why the form was refused, if it was.
func (me *reviewer) Fault() string {
	if me.fault != nil {
		return me.fault.Message
	}
	return ""
}

func refusal(status int, cause string) error {
	return &problem{Status: status, Heading: "Nothing was saved", Message: cause}
}

// posting serves a form. act returns the page to go on to. If it refuses, the
// page that from names is drawn again, with the cause and all that was typed.
func (s *site) posting(pages http.Handler, from func(*http.Request) string, act func(*http.Request, *reviewer) (string, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		me, next := reviewerOf(r.Context()), ""
		before := me.stored()
		err := me.readForm(r)
		if err == nil && me.stored() != before {
			err = s.reviewStore(r).Release(r.Context(), before)
		}
		if err == nil {
			next, err = act(r, me)
		}
		if err == nil {
			me.remember(w, r)
			http.Redirect(w, r, next, http.StatusSeeOther)
			return
		}
		fault, ok := errors.AsType[*problem](err)
		if !ok {
			s.Logger.Warn("could not save a form", "page", r.Pattern, "error", err)
			fault = &problem{Status: http.StatusServiceUnavailable, Heading: "Nothing was saved", Message: "the database did not answer, so try again"}
		}
		back, err := http.NewRequestWithContext(r.Context(), http.MethodGet, from(r), nil)
		// A token may be good for labelling and yet not for reading.
		if err != nil || !access.May(r.Context(), access.Read) {
			s.serving(func(*http.Request) (page, error) { return page{}, fault }).ServeHTTP(w, r)
			return
		}
		me.refused, me.fault = r.PostForm, fault
		pages.ServeHTTP(w, back)
	})
}

func (me *reviewer) readForm(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return refusal(http.StatusBadRequest, err.Error())
	}
	for _, values := range r.PostForm {
		values[0] = db.Text(values[0])
	}
	switch name, err := access.VisitorOf(r.Context()).Author(strings.TrimSpace(r.PostForm.Get("author"))); {
	case err != nil:
		return refusal(http.StatusForbidden, err.Error())
	case len(name) > longestName:
		return refusal(http.StatusBadRequest, "your name is too long")
	case me.Person == "" && r.PostForm.Has("author"):
		me.Name = name
	}
	return nil
}
