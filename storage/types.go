package storage

import (
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/batches"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/erase"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/links"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/listing"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/queue"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/retention"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/scores"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/turns"
)

// The types that the methods of Store and Tx take and give.

// See package batches.
type (
	BatchUpdate = batches.BatchUpdate
	Closable    = batches.Closable
	LaneChange  = batches.LaneChange
	NewBoundary = batches.NewBoundary
	OpenBatch   = batches.OpenBatch
	StoredEnd   = batches.StoredEnd
)

// See package batches.
const (
	Unchanged = batches.Unchanged
)

// See package erase.
type (
	Erased    = erase.Erased
	OwnedTurn = erase.OwnedTurn
)

// See package queue.
type (
	Claim     = queue.Claim
	Lag       = queue.Lag
	Reminder  = queue.Reminder
	Share     = queue.Share
	StoredKey = queue.StoredKey
)

// See package retention.
type (
	Retention = retention.Retention
)

// See package scores.
type (
	Digest   = scores.Digest
	Asked    = scores.Asked
	Standing = scores.Standing
)

// See package spans.
type (
	Arrival     = spans.Arrival
	StoredTrace = spans.StoredTrace
	TraceLimits = spans.TraceLimits
)

// See package turns.
type (
	Move     = turns.Move
	NewTurn  = turns.NewTurn
	TurnHead = turns.TurnHead
)

// See package listing.
type (
	Listed    = listing.Listed
	Selection = listing.Selection
)

// Link says that a trace may share a turn with the others that have its key.
type Link = links.Link
