// Package storage holds the pipeline's tables. Store and Tx put together the
// subjects in storage/internal, each of which has its own SQL and tests. It serves
// the collector-evaluator binary; other programs read the views in schema eval.
//
// Writers follow one locking protocol, with transaction-scoped advisory locks:
//
//   - A trace's lock guards its turns and their scores. Grouping only ever
//     tries it, and leaves the trace queued if it is taken.
//   - A conversation's lock guards its batches and their scores. Whoever waits
//     for several takes them at once, in order, and waits for no lock after.
//
// Ingest takes neither, so it never waits for grouping or scoring.
package storage

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/batches"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/erase"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/incidents"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/links"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/listing"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/locks"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/queue"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/retention"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/schema"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/scores"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/turns"
)

// Store is a pool of connections to one database.
type Store struct {
	innerPool
	schemaStore
	spanStore
	queueStore
	lockStore
	turnStore
	listingStore
	batchStore
	scoreStore
	incidentStore
	eraseStore
	retentionStore
	releasedStore
}

// Open connects to the database. It does not migrate it.
func Open(ctx context.Context, url string) (*Store, error) {
	pool, err := db.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	return &Store{
		inner.Hold(pool), schema.On(pool), spans.On(pool), queue.On(pool), locks.On(pool),
		turns.On(pool), listing.On(pool), batches.On(pool), scores.On(pool), incidents.On(pool), erase.On(pool), retention.On(pool), releasedOn(pool),
	}, nil
}

// Close waits for connections in use and closes them all.
func (s *Store) Close() { inner.Of(s).Close() }

// Ping checks that the database answers.
func (s *Store) Ping(ctx context.Context) error { return inner.Of(s).Ping(ctx) }

// Tx is a transaction that writes turns, batches or scores.
type Tx struct {
	innerTx
	spanTx
	linkTx
	queueTx
	lockTx
	turnTx
	listingTx
	batchTx
	scoreTx
	eraseTx
	jobTx
	// Now is when the transaction began, by the database's clock.
	Now time.Time
}

// Write runs fn in a transaction, and commits it if fn returns nil.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	return inner.Of(s).Write(ctx, func(tx db.Tx) error {
		return fn(&Tx{
			inner.Hold(tx), spans.In(tx), links.In(tx), queue.In(tx), locks.In(tx), turns.In(tx), listing.In(tx),
			batches.In(tx), scores.In(tx), erase.In(tx), jobs.In(tx), tx.Now,
		})
	})
}

// PageReader reads what one web page shows: one project, at one moment.
type PageReader struct {
	innerReader
	releasedPageReader
}

// ReadPage runs fn in a read-only transaction.
func (s *Store) ReadPage(ctx context.Context, project string, fn func(*PageReader) error) error {
	return inner.Of(s).ReadPage(ctx, project, func(tx db.Reader) error { return fn(&PageReader{inner.Hold(tx), releasedIn(tx)}) })
}

// Trace returns what is stored of a trace, within limits. The span of spanID
// is included even past them.
func (r *PageReader) Trace(ctx context.Context, traceID, spanID string, limits TraceLimits) (StoredTrace, error) {
	return spans.Trace(ctx, inner.Of(r), traceID, spanID, limits)
}

// Embedded under these names, the parts add their methods and no field.
type (
	innerPool   = inner.Value[*db.Pool]
	innerTx     = inner.Value[db.Tx]
	innerReader = inner.Value[db.Reader]

	schemaStore    = schema.Store
	spanStore      = spans.Store
	queueStore     = queue.Store
	lockStore      = locks.Store
	turnStore      = turns.Store
	listingStore   = listing.Store
	batchStore     = batches.Store
	scoreStore     = scores.Store
	incidentStore  = incidents.Store
	eraseStore     = erase.Store
	retentionStore = retention.Store

	spanTx    = spans.Tx
	linkTx    = links.Tx
	queueTx   = queue.Tx
	lockTx    = locks.Tx
	turnTx    = turns.Tx
	listingTx = listing.Tx
	batchTx   = batches.Tx
	scoreTx   = scores.Tx
	eraseTx   = erase.Tx
	jobTx     = jobs.Tx
)
