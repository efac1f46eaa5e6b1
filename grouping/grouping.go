// Package grouping rebuilds turns from spans and cuts turns into batches.
//
// Everything here is a pure function of its arguments: the order in which
// spans arrived, and how often, changes nothing, and time is never read from
// a clock.
package grouping

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Options are the settings of grouping.
type Options struct {
	// Settle is how long a turn's spans must be quiet before it is ready.
	Settle time.Duration
	// Idle is the silence that closes a batch. It also bounds the wait for a
	// missing root.
	Idle time.Duration
	// Gap is the pause between two turns that begins a new sitting.
	Gap time.Duration

	// MaxTurns and MaxDuration limit a batch.
	MaxTurns    int
	MaxDuration time.Duration

	// MaxSpans limits the spans read of one trace; past it the trace's turns
	// are flagged truncated. Zero means no limit.
	MaxSpans int

	Keys Keys
	// ContextTools name the tools whose results are retrieved context.
	ContextTools []string
	// Dimensions has, for each name, an attribute of a turn's spans or their resource. It may
	// go on as a path into the attribute's JSON, and may replace environment, model or language.
	Dimensions map[string]string
}

// Keys are an application's own attribute names. They take precedence over
// the built-in ones, and earlier names over later ones. A name may go on as a
// path into the attribute's JSON.
type Keys struct {
	ConversationID []string `yaml:"conversation_id"`
	Input          []string `yaml:"input"`
	Output         []string `yaml:"output"`
}

// Found is what a set of traces holds.
type Found struct {
	// Turns are ordered by start time, then trace id and span id.
	Turns []Turn
	Ends  []End
	// Links holds opaque keys for the traces that may share a turn with
	// another trace. A trace's keys depend on that trace alone. Traces that
	// are connected by equal keys must be given to Turns together.
	Links map[pcommon.TraceID][]string
}

// Turn is a turn with what decides its batch and when it may be scored. Its
// ID and Revision are left empty. All of its text, keys and JSON can be
// stored in Postgres text and jsonb columns.
type Turn struct {
	conversation.Turn
	// BatchID is the application's name for the recording context, if any.
	BatchID string
	Goal    string
	// ResponseID is the provider's id of the reply, if the spans have it.
	ResponseID string
	// Elsewhere are the top spans of its parts in other traces that may bear another id.
	Elsewhere []conversation.SpanRef
	// ArrivedAt is the latest arrival among the turn's spans and log records.
	ArrivedAt time.Time
	// ReadyAt is when the turn may be scored if nothing more arrives.
	ReadyAt time.Time
}

// End is a signal that a recording context or a session has ended.
type End struct {
	ConversationID, BatchID, Goal string
	// Source is the span that bore the signal. For a log record it has the id
	// of the trace it was stored under.
	Source conversation.SpanRef
	// At is the time of the signal by the sender's clock.
	At, ArrivedAt time.Time
	Failed        bool
	// TurnCount is how many turns the context recorded, if it said.
	TurnCount *int
}
