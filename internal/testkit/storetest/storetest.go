// Package storetest gives a test the pipeline's parts in its own process, on a
// real database. Its TestMain calls pgtest.Main.
package storetest

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/intake/ingest"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/monitor"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Project is the one that spans are sent to.
const Project = "default"

// Grouping lets nothing wait, and closes a batch only on an end signal.
var Grouping = grouping.Options{Idle: time.Hour, Gap: 2 * time.Hour, MaxTurns: 500, MaxDuration: 24 * time.Hour, MaxSpans: 20_000}

// Store is a migrated database.
type Store struct {
	*storage.Store
	*apptest.DB
	// Writer is running.
	Writer *ingest.Writer
	t      testing.TB
}

var migrated = pgtest.Template{Fill: func(t testing.TB, url string) {
	store := Must(storage.Open(t.Context(), url))
	defer store.Close()
	Check(t, store.Migrate(t.Context()))
}}

// Open returns a new database, which lasts for the test.
func Open(t testing.TB) *Store {
	t.Helper()
	url := migrated.URL(t)
	store := Must(storage.Open(t.Context(), url))
	t.Cleanup(store.Close)
	s := &Store{store, apptest.Connect(t, url), ingest.New(ingest.Settings{Store: store, MaxLag: time.Hour}), t}
	t.Cleanup(Background(t, s.Writer.Run))
	return s
}

// Send stores spans, in one request.
func (s *Store) Send(spans ...apptest.Span) {
	s.t.Helper()
	Check(s.t, s.Writer.Traces(s.t.Context(), Project, apptest.Traces(spans...)))
}

// InTx runs fn in a writer's transaction, and fails the test unless that commits.
func (s *Store) InTx(fn func(*storage.Tx) error) {
	s.t.Helper()
	Check(s.t, s.Write(s.t.Context(), fn))
}

// Evaluator returns one that is not running. What settings leave out has a default.
func (s *Store) Evaluator(settings evaluator.Settings) *evaluator.Evaluator {
	settings.Store, settings.Grouping, settings.Workers = s.Store, Grouping, 1
	settings.Monitor, settings.Logger = monitor.New(), slog.New(slog.NewTextHandler(s.t.Output(), nil))
	return Must(evaluator.New(settings))
}

// Process sends spans, and takes them through every stage with turn_count and non_answer.
func (s *Store) Process(spans ...apptest.Span) {
	s.t.Helper()
	s.Send(spans...)
	defer Background(s.t, s.Evaluator(evaluator.Settings{Metrics: Metrics("turn_count", "non_answer")}).Run)()
	s.Await(`SELECT count(*) FROM evaluator.queue WHERE due_at <= now()`, "0")
}

// Metrics returns metrics of these types, as they are by default.
func Metrics(types ...string) (all []metrics.Metric) {
	for _, name := range types {
		all = append(all, Must(metrics.New(map[string]any{"type": name}, metrics.Env{})))
	}
	return all
}

// Keys names the spans' traces.
func Keys(spans ...apptest.Span) (keys []record.TraceKey) {
	for _, span := range spans {
		keys = append(keys, record.TraceKey{Project: Project, TraceID: span.TraceID().String()})
	}
	return keys
}

// Background runs fn until stop is called.
func Background(t testing.TB, fn func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { fn(ctx) })
	return func() { cancel(); wg.Wait() }
}

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must is Check for a call with a result.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
