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

// port is a listener that the config asks for.
type port struct {
	flag, address, protocol string
	listener                *net.Listener
}

// plan checks the addresses and the certificate, and opens nothing.
func (l *listeners) plan(c *config.Config, logger *slog.Logger) ([]port, *tls.Config, error) {
	ports := []port{{"--web", c.Web, "http/1.1", &l.web}}
	if c.Has(config.RoleReceive) {
		ports = append([]port{{"--grpc", c.GRPC, "h2", &l.grpc}, {"--http", c.HTTP, "http/1.1", &l.http}}, ports...)
	}
	for i, p := range ports {
		if _, _, err := net.SplitHostPort(p.address); err != nil {
			return nil, nil, fmt.Errorf("%s %q is not an address: write HOST:PORT, such as 127.0.0.1:4318", p.flag, p.address)
		}
		resolved, err := net.ResolveTCPAddr("tcp", p.address)
		if err != nil {
			return nil, nil, fmt.Errorf("%w: choose another address with %s", err, p.flag)
		}
		if !resolved.IP.IsLoopback() && len(c.Tokens) == 0 && !c.Insecure {
			return nil, nil, fmt.Errorf("%s %s is open to other machines, and no token guards it: add tokens to the config, or pass --insecure", p.flag, p.address)
		}
		ports[i].address = resolved.String()
	}
	secure, err := c.TLS.Config(logger)
	if err != nil {
		return nil, nil, fmt.Errorf("tls: %w", err)
	}
	return ports, secure, nil
}

func listen(c *config.Config, logger *slog.Logger) (l listeners, err error) {
	ports, secure, err := l.plan(c, logger)
	if err != nil {
		return l, err
	}
	for _, p := range ports {
		if *p.listener, err = listenOn(p.flag, p.address); err != nil {
			l.close()
			return l, err
		}
		if secure != nil {
			settings := secure.Clone()
			settings.NextProtos = []string{p.protocol}
			*p.listener = tls.NewListener(*p.listener, settings)
		}
	}
	return l, nil
}

func listenOn(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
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
		<-ended //nolint:errcheck // it only says that the server was stopped
		return nil
	}
}
