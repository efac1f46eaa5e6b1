// Package app wires the stages into a server that commands and tests can start and stop.
package app

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/running"
	"github.com/collector-evaluator/collector-evaluator/receiver"
)

// Server is a running replica.
type Server struct {
	*Pipeline
	// Addresses are those it listens on. GRPC and HTTP are empty without the receive role.
	Addresses struct{ GRPC, HTTP, Web string }

	db      *Database
	stop    context.CancelFunc
	running *errgroup.Group
}

// Start listens, prepares the database, and returns once the server is ready.
// It runs until ctx ends or Stop is called.
func Start(ctx context.Context, c *config.Config, logger *slog.Logger) (_ *Server, err error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	// A port in use is found before Postgres is started for nothing.
	ports, err := listen(c, logger)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			ports.close()
		}
	}()
	s := &Server{}
	if s.db, err = Open(ctx, c, logger); err != nil {
		return nil, err
	}
	if s.Pipeline, err = NewPipeline(c, s.db.Store, logger); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	if c.Has(config.RoleWork) {
		err := errors.Join(running.Record(ctx, inner.Of(s.Store), running.Describe(c, s.Suite)), inner.Of(s.Evaluator).Schedule(s.Topics.Job()))
		if err != nil {
			return nil, errors.Join(err, s.db.Close())
		}
	}

	s.Addresses.Web = ports.web.Addr().String()
	watcher, err := s.newWatcher()
	if err == nil {
		err = inner.Of(s.Evaluator).Schedule(s.Trainer().Schedule(logger)...)
	}
	if err != nil {
		return nil, errors.Join(err, s.db.Close())
	}

	ctx, s.stop = context.WithCancel(ctx)
	s.running, ctx = errgroup.WithContext(ctx)
	if c.Has(config.RoleReceive) {
		s.Addresses.GRPC, s.Addresses.HTTP = ports.grpc.Addr().String(), ports.http.Addr().String()
		s.running.Go(func() error { return s.receive(ctx, ports) })
	}
	s.running.Go(func() error { return serveHTTP(ctx, s.webServer(ctx), ports.web) })
	s.running.Go(func() error { s.Models.Follow(ctx); return nil })
	if c.Has(config.RoleWork) {
		s.running.Go(func() error { s.Evaluator.Run(ctx); return nil })
		s.running.Go(func() error { s.warnOfShutdowns(ctx); return nil })
		s.running.Go(func() error { s.warnOfOutdatedScores(ctx); return nil })
		s.running.Go(func() error { s.expire(ctx); return nil })
		s.running.Go(func() error { watcher.Run(ctx); return nil })
		s.running.Go(func() error { s.bindLabels(ctx); return nil })
	}
	if c.Has(config.RoleReceive) || c.Has(config.RoleWork) {
		s.running.Go(func() error { s.WatchForStalls(ctx); return nil })
	}
	logger.Info("ready", "grpc", s.Addresses.GRPC, "http", s.Addresses.HTTP, "web", s.Addresses.Web,
		"roles", c.Roles, "metrics", s.Suite.Names())
	return s, nil
}

// receive serves OTLP. The writer outlives the listeners, so that requests in
// flight at a shutdown are still committed and answered.
func (s *Server) receive(ctx context.Context, ports listeners) error {
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	var writer sync.WaitGroup
	writer.Go(func() { s.Writer.Run(writing) })
	defer writer.Wait()
	defer stopWriting()

	tokens := access.NewTokens(s.Config.Tokens)
	r := receiver.New(s.Monitor.Receiving(receiver.Config{
		Limits: s.Config.Limits.Limits, Sink: s.Writer, Refused: s.Writer.Refused, Logger: s.Logger,
		Authorize: func(authorization string) (string, error) { return tokens.Authorize(authorization, access.Ingest) },
	}))
	serving, ctx := errgroup.WithContext(ctx)
	serving.Go(func() error { return serveHTTP(ctx, allowOrigins(r.HTTPServer(), s.Config.AllowedOrigins), ports.http) })
	serving.Go(func() error { return serveGRPC(ctx, r.GRPCServer(), ports.grpc) })
	return serving.Wait()
}

// Wait returns when the server has stopped and let go of the database.
func (s *Server) Wait() error {
	return errors.Join(s.running.Wait(), s.db.Close())
}

// Stop shuts the server down. It is safe to repeat.
func (s *Server) Stop() error {
	s.stop()
	return s.Wait()
}
