package app

import (
	"context"
	"errors"
	"fmt"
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

func listen(c *config.Config) (listeners, error) {
	var l listeners
	var err error
	if c.Has(config.RoleReceive) {
		if l.grpc, err = listenOn("--grpc", c.GRPC); err == nil {
			l.http, err = listenOn("--http", c.HTTP)
		}
	}
	if err == nil {
		l.web, err = listenOn("--web", c.Web)
	}
	if err != nil {
		l.close()
	}
	return l, err
}

func listenOn(flag, address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("%s %q is not an address: write HOST:PORT, such as 127.0.0.1:4318", flag, address)
	}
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
		<-ended
		return nil
	}
}
