package app

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
)

const readyTimeout = 2 * time.Second

// webServer serves the web port. Its requests end with ctx, so that a long
// poll does not hold up a shutdown.
func (s *Server) webServer(ctx context.Context) *http.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", s.ready)
	guard := access.Guard{
		Tokens: access.NewTokens(s.Config.Tokens), Hosts: s.Config.AllowedHosts, Sessions: access.Sessions{Pool: inner.Of(s.Store)}, Logger: s.Logger,
	}
	mux.Handle("GET /metrics", guard.Require(s.Monitor.Handler(), access.Monitor))
	if s.Config.Profiling {
		mux.Handle("GET /debug/pprof/", guard.Require(http.HandlerFunc(pprof.Index), access.Monitor))
		mux.Handle("GET /debug/pprof/profile", guard.Require(http.HandlerFunc(pprof.Profile), access.Monitor))
	}
	if s.Config.Has(config.RoleWeb) {
		api, pages := s.api(), s.pages()
		guard.Page = pages.Refused
		guard.RouteSignIn(mux)
		mux.Handle("GET /assets/{name}", guard.Open(pages)) // The sign-in page needs them.
		mux.Handle("/api/", guard.ByMethod(api))
		mux.Handle("/", guard.ByMethod(pages))
		mux.Handle("POST /api/v1/labels", guard.Require(api, access.Label))
		mux.Handle("POST /labels", guard.Require(pages, access.Label))
		// A test reaches people, which a token that only sends spans may not.
		mux.Handle("POST /api/v1/alerts/test", guard.Require(api, access.Admin))
		mux.Handle("POST /alerts/test", guard.Require(pages, access.Admin))
		// These answer with what they find, so they need both rights.
		mux.Handle("PATCH /api/v1/topics/", guard.Require(api, access.Read, access.Label))
		for _, path := range []string{"/review", "/review/", "/topics/"} {
			mux.Handle("POST "+path, guard.Require(pages, access.Read, access.Label))
		}
	}
	return &http.Server{
		Handler:           mux,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(s.Logger.Handler(), slog.LevelDebug),
		IdleTimeout:       2 * time.Minute,
	}
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	pool := inner.Of(s.Store)
	err := pool.Writable(ctx)
	// A replica that only shows pages is of use while the database answers.
	if err != nil && (s.Config.Has(config.RoleReceive) || s.Config.Has(config.RoleWork) || pool.Ping(ctx) != nil) {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
