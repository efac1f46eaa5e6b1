// Package pages serves the pages. They are rendered here, work without scripts
// and load nothing from another host.
//
// A page is a function from a request to a view, and a template of the same
// name. Text from traces and judges reaches the browser only through
// html/template's escaping, or through package markdown's sanitiser.
package pages

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/intake/ingest"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Settings wire the pages.
type Settings struct {
	Store *storage.Store
	// Grouping is what the status page examines traces with.
	Grouping    grouping.Options
	TopicEditor topics.Editor
	// TopicCount is the configured number of topics, or 0.
	TopicCount int
	// TraceURL is the template of links to the user's trace viewer, if there is one.
	TraceURL string
	Receiver Receiver
	// SeveralProjects keeps from each what may be another's.
	SeveralProjects bool
	Alerts          []alerts.Rule
	PublicURL       string
	// Dimensions are the names beyond the built-in ones that a filter may have.
	Dimensions []string
	// MetricTypes has the type of each configured metric, by its name.
	MetricTypes map[string]string
	// Learned has what each learned metric with a stored model predicts, by its name.
	Learned map[string]model.Source
	Writer  *ingest.Writer
	Logger  *slog.Logger
}

type site struct{ Settings }

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Pages serves them all. The caller checks the Host header, tokens and the origin of writes.
type Pages struct {
	http.Handler
	site *site
}

// New returns the pages.
func New(settings Settings) Pages {
	s := &site{settings}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.reading(s.overview))
	mux.Handle("GET /conversations", s.reading(s.conversations))
	mux.Handle("GET /conversations/{id...}", s.reading(s.conversation))
	mux.Handle("GET /compare", s.reading(s.compare))
	mux.Handle("GET /users/{id...}", s.reading(s.user))
	mux.Handle("GET /turns/{id}", s.reading(s.turn))
	mux.Handle("GET /scores/{id}", s.reading(s.score))
	mux.Handle("GET /traces/{trace}", s.reading(s.trace))
	mux.Handle("GET /topics", s.reading(s.topics))
	mux.HandleFunc("POST /topics/{id}", s.postTopic)
	mux.Handle("GET /agreement", s.reading(s.agreement))
	mux.Handle("POST /labels", s.postLabel(mux))
	s.routeReview(mux)
	mux.Handle("GET /alerts", s.reading(s.alerts))
	mux.Handle("POST /alerts/test", s.serving(s.testAlert))
	mux.Handle("GET /status", s.serving(s.status))
	mux.HandleFunc("GET /assets/{name}", serveAsset)
	mux.Handle("GET /", s.serving(func(r *http.Request) (page, error) {
		return page{}, notFound("There is no page at %.200s.", r.URL.Path)
	}))
	return Pages{site: s, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		protect(w.Header())
		mux.ServeHTTP(w, s.withReviewer(w, r))
	})}
}

func protect(h http.Header) {
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	// A person with several projects is kept in theirs by the Referer.
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}

// page is a view with what the layout needs.
type page struct {
	template string
	Title    string
	// Section is the entry of the menu that the page is under.
	Section string
	// Live pages refresh themselves.
	Live bool
	// Sample says that the page shows the demo's invented chats.
	Sample  bool
	Account account
	View    any
}

// problem is a fault of the request, in words for whoever made it.
type problem struct {
	Status           int
	Heading, Message string
	// ViewerURL is where a span that is missing here may still be found.
	ViewerURL string
}

func (p *problem) Error() string { return p.Message }

func notFound(format string, args ...any) error {
	return &problem{Status: http.StatusNotFound, Heading: "Not found", Message: fmt.Sprintf(format, args...)}
}

func badAddress(format string, args ...any) error {
	return &problem{Status: http.StatusBadRequest, Heading: "This address has a mistake", Message: fmt.Sprintf(format, args...)}
}

const maybeRemoved = "Check the id. It may also belong to another project, or have expired or been erased."

// reading serves a page from one snapshot of the request's project.
func (s *site) reading(build func(*http.Request, reader) (page, error)) http.Handler {
	return s.serving(func(r *http.Request) (p page, err error) {
		err = s.read(r.Context(), access.Project(r.Context()), func(read reader) (err error) {
			p, err = build(r, read)
			return err
		})
		return p, err
	})
}

func (s *site) serving(build func(*http.Request) (page, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, err := page{}, checkAddress(r.URL)
		if err == nil {
			p, err = build(r)
		}
		status := reviewerOf(r.Context()).status()
		if err != nil {
			fault, ok := errors.AsType[*problem](err)
			if !ok {
				if r.Context().Err() == nil {
					s.Logger.Warn("could not read a page", "page", r.Pattern, "error", err)
				}
				fault = &problem{Status: http.StatusServiceUnavailable, Heading: "The database did not answer", Message: "Try again in a moment. The server's log has the cause."}
			}
			status, p = fault.Status, page{template: "problem", Title: fault.Heading, View: fault}
		}
		s.draw(w, r, status, p)
	})
}

func (s *site) draw(w http.ResponseWriter, r *http.Request, status int, p page) {
	p.Account = accountOf(r, p)
	var body bytes.Buffer
	if err := templates[p.template].Execute(&body, p); err != nil {
		s.Logger.Error("could not render a page", "page", r.Pattern, "error", err)
		http.Error(w, "This page could not be drawn. The server's log has the cause.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w)
}

// checkAddress refuses text that nothing stored can equal, and that Postgres would refuse too.
func checkAddress(u *url.URL) error {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return badAddress("Its query cannot be read: %v.", err)
	}
	ok := storable(u.Path)
	for _, values := range query {
		ok = ok && storable(values[0])
	}
	if !ok {
		return badAddress("It holds a NUL character, or bytes that are not UTF-8.")
	}
	return nil
}
