package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

const (
	spansPerRequest = 256
	inFlight        = 4
	// retryAfter is the wait that our receiver asks for.
	retryAfter = time.Second
	// patience bounds a request with its retries, and each wait for results.
	patience = 10 * time.Minute
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: overloadClients}}

// exporter posts OTLP, and retries when it is told to.
type exporter struct {
	url     string
	header  http.Header
	refused atomic.Int64
}

// sendAll sends the requests in order, from several clients at once.
func (e *exporter) sendAll(ctx context.Context, requests iter.Seq[workload.Request], clients int) error {
	sending, ctx := errgroup.WithContext(ctx)
	next := make(chan workload.Request)
	for range clients {
		sending.Go(func() error {
			for request := range next {
				if err := e.send(ctx, request); err != nil {
					return err
				}
			}
			return nil
		})
	}
	sending.Go(func() error {
		defer close(next)
		for request := range requests {
			select {
			case next <- request:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return sending.Wait()
}

func (e *exporter) send(ctx context.Context, request workload.Request) error {
	return poll(ctx, retryAfter, func() (bool, error) {
		post, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(request.Body))
		if err != nil {
			return false, err
		}
		post.Header.Set("Content-Type", "application/x-protobuf")
		maps.Copy(post.Header, e.header)
		response, err := client.Do(post)
		if err != nil {
			return false, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		switch response.StatusCode {
		case http.StatusOK:
			return true, err
		case http.StatusServiceUnavailable, http.StatusTooManyRequests:
			e.refused.Add(1)
			return false, nil
		}
		return false, fmt.Errorf("export: %s: %q", response.Status, body)
	})
}

// poll calls try at intervals until it is done or fails.
func poll(ctx context.Context, interval time.Duration, try func() (done bool, err error)) error {
	for began := time.Now(); time.Since(began) < patience; {
		if done, err := try(); done || err != nil {
			return err
		}
		if err := sleep(ctx, interval); err != nil {
			return err
		}
	}
	return fmt.Errorf("still waiting after %s", patience)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
