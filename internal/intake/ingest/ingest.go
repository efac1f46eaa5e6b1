// Package ingest commits what the receiver accepts.
//
// Each request is encoded on its own goroutine and then handed to one of a few
// writers. A writer takes every request that is waiting and commits them
// together, so that many small requests share one fsync while a lone one waits
// for nothing. Nothing is buffered: a request lives only while its sender waits.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/redact"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	writers = 2
	// maxMergedBytes ends the merging of waiting requests.
	maxMergedBytes = 2 << 20
	// A request under smallBytes waits up to mergeWait for the commit under way, and then shares one with more requests.
	// It would mostly wait anyway, for the lock of a trace whose other spans are in that commit.
	smallBytes = 32 << 10
	mergeWait  = 20 * time.Millisecond
	// Exporters give up after 10 s by default; a retryable answer must come first.
	commitTimeout = 8 * time.Second
	// slowestBytesPerSecond adds time for a large request.
	slowestBytesPerSecond = 3 << 20
	watchInterval         = 500 * time.Millisecond
)

// Settings wire a Writer. All are required, except Keys, Redactor, Declared and Erased.
type Settings struct {
	Store    *storage.Store
	Keys     grouping.Keys
	Redactor *redact.Redactor
	Settle   time.Duration
	// MaxLag is how far grouping may fall behind before senders are told to wait.
	MaxLag time.Duration
	// Declared are the labels that telemetry may bring.
	Declared labels.Declared
	// Erased is told how many spans were left out because of an erasure.
	Erased func(spans int)
}

// Writer is the receiver's sink.
type Writer struct {
	Settings
	waiting chan *request
	// small is full while small requests are being committed.
	small chan struct{}
	// behind holds the lag of each project that must wait.
	behind   atomic.Pointer[map[string]time.Duration]
	refusals refusals
}

type request struct {
	arrival *storage.Arrival
	done    chan error
}

// New returns a Writer. It accepts requests only while it is run.
func New(settings Settings) *Writer {
	return &Writer{Settings: settings, waiting: make(chan *request), small: make(chan struct{}, 1)}
}

// Run writes until ctx ends, which should be after the receiver has stopped.
func (w *Writer) Run(ctx context.Context) {
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() { w.write(ctx) })
	}
	wg.Go(func() { w.watch(ctx) })
	wg.Wait()
}

// commit returns once the arrival is stored. After an error it may yet be
// stored, which is harmless, since the sender's retry adds nothing twice.
func (w *Writer) commit(ctx context.Context, arrival *storage.Arrival) error {
	if arrival.Bytes() == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeoutFor(arrival))
	defer cancel()
	r := &request{arrival, make(chan error, 1)}
	select {
	case w.waiting <- r:
		select {
		case err := <-r.done:
			return err
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	return fmt.Errorf("the database did not answer in time: %w", ctx.Err())
}

func timeoutFor(arrival *storage.Arrival) time.Duration {
	return commitTimeout + time.Duration(arrival.Bytes()/slowestBytesPerSecond)*time.Second
}

func (w *Writer) write(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-w.waiting:
			done := w.awaitSmall(first)
			requests, merged := w.merge(first)
			err := w.store(ctx, merged)
			done()
			for _, r := range requests {
				if errors.Is(err, db.ErrBadData) && len(requests) > 1 {
					// One sender's data must not fail another's.
					r.done <- w.store(ctx, r.arrival)
				} else {
					r.done <- err
				}
			}
		}
	}
}

func (w *Writer) awaitSmall(r *request) (done func()) {
	if r.arrival.Bytes() < smallBytes {
		select {
		case w.small <- struct{}{}:
			return func() { <-w.small }
		case <-time.After(mergeWait):
		}
	}
	return func() {}
}

func (w *Writer) merge(first *request) ([]*request, *storage.Arrival) {
	var requests []*request
	var merged storage.Arrival
	for next := first; next != nil; {
		requests = append(requests, next)
		merged.Merge(next.arrival)
		if next = nil; merged.Bytes() < maxMergedBytes {
			select {
			case next = <-w.waiting:
			default:
			}
		}
	}
	return requests, &merged
}

func (w *Writer) store(ctx context.Context, arrival *storage.Arrival) error {
	ctx, cancel := context.WithTimeout(ctx, timeoutFor(arrival))
	defer cancel()
	err := w.Store.Ingest(ctx, arrival, w.Settle)
	if err == nil && w.Erased != nil {
		w.Erased(spans.ErasedOf(arrival))
	}
	return err
}

// watch keeps the lag up to date, and stores the counts of refusals.
func (w *Writer) watch(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchInterval):
		}
		bounded, cancel := context.WithTimeout(ctx, commitTimeout)
		if w.readLag(bounded) == nil {
			w.refusals.flush(bounded, w.Store)
		}
		cancel()
	}
}
