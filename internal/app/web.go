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
	guard := access.Guard{Tokens: access.NewTokens(s.Config.Tokens), Hosts: s.Config.AllowedHosts}
	mux.Handle("GET /metrics", guard.Require(access.Monitor, s.Monitor.Handler()))
	if s.Config.Profiling {
		mux.Handle("GET /debug/pprof/", guard.Require(access.Monitor, http.HandlerFunc(pprof.Index)))
		mux.Handle("GET /debug/pprof/profile", guard.Require(access.Monitor, http.HandlerFunc(pprof.Profile)))
	}
	if s.Config.Has(config.RoleWeb) {
		api, pages := s.api(), s.pages()
		mux.Handle("/api/", guard.ByMethod(api))
		mux.Handle("/", guard.ByMethod(pages))
		mux.Handle("POST /api/v1/labels", guard.Require(access.Label, api))
		mux.Handle("POST /labels", guard.Require(access.Label, pages))
		// A test reaches people, which a token that only sends spans may not.
		mux.Handle("POST /api/v1/alerts/test", guard.Require(access.Admin, api))
		mux.Handle("POST /alerts/test", guard.Require(access.Admin, pages))
		// These answer with what they find, so they need both rights.
		for _, path := range []string{"/review", "/review/"} {
			mux.Handle("POST "+path, guard.Require(access.Read, guard.Require(access.Label, pages)))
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
