package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"syscall"
	"time"

	"google.golang.org/grpc"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
)

// drainTimeout is how long a shutdown waits for requests in flight.
const drainTimeout = 10 * time.Second

type listeners struct{ grpc, http, web net.Listener }

func listen(c *config.Config, logger *slog.Logger) (l listeners, err error) {
	secure, err := c.TLS.Config(logger)
	if err != nil {
		return l, fmt.Errorf("tls: %w", err)
	}
	open := func(flag, address, protocol string) net.Listener {
		if err != nil {
			return nil
		}
		var listener net.Listener
		if listener, err = listenOn(flag, address, c.Insecure || len(c.Tokens) > 0); err != nil || secure == nil {
			return listener
		}
		settings := secure.Clone()
		settings.NextProtos = []string{protocol}
		return tls.NewListener(listener, settings)
	}
	if c.Has(config.RoleReceive) {
		l.grpc, l.http = open("--grpc", c.GRPC, "h2"), open("--http", c.HTTP, "http/1.1")
	}
	if l.web = open("--web", c.Web, "http/1.1"); err != nil {
		l.close()
	}
	return l, err
}

func listenOn(flag, address string, mayExpose bool) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("%s %q is not an address: write HOST:PORT, such as 127.0.0.1:4318", flag, address)
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with %s", err, flag)
	}
	if !resolved.IP.IsLoopback() && !mayExpose {
		return nil, fmt.Errorf("%s %s is open to other machines, and no token guards it: add tokens to the config, or pass --insecure", flag, address)
	}
	listener, err := net.Listen("tcp", resolved.String())
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is already in use: stop the program that listens there, or choose another address with %s", address, flag)
	case err != nil:
		return nil, fmt.Errorf("%w: choose another address with %s", err, flag)
	}
	return listener, nil
}

func (l listeners) close() {
	for _, listener := range []net.Listener{l.grpc, l.http, l.web} {
		if listener != nil {
			_ = listener.Close()
		}
	}
}

func serveHTTP(ctx context.Context, server *http.Server, listener net.Listener) error {
	return serve(ctx, func() error { return server.Serve(listener) }, func(draining context.Context) {
		if server.Shutdown(draining) != nil {
			_ = server.Close()
		}
	})
}

func serveGRPC(ctx context.Context, server *grpc.Server, listener net.Listener) error {
	return serve(ctx, func() error { return server.Serve(listener) }, func(draining context.Context) {
		defer context.AfterFunc(draining, server.Stop)()
		server.GracefulStop()
	})
}

// serve runs a server until it fails, or until ctx ends and it has drained.
func serve(ctx context.Context, run func() error, drain func(context.Context)) error {
	ended := make(chan error, 1)
	go func() { ended <- run() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		drain(draining)
		<-ended
		return nil
	}
}
