// Package metrics scores turns and conversations. It needs no database: build
// a metric with [New], cut messages into turns with [Turns], and call [Evaluate].
package metrics

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

// Metric scores a batch. One of turn scope is given a batch of one turn.
// Implementations must be safe for concurrent use and leave the batch unchanged.
type Metric interface {
	Info() Info
	// Evaluate returns one result, or several with distinct names. A result
	// needs only a Score or a Category; the package's Evaluate fills in the rest from Info.
	Evaluate(context.Context, conversation.Batch) ([]conversation.Result, error)
}

// Info describes a configured metric.
type Info struct {
	Name, Type string
	// Version changes whenever something that decides the result does.
	Version   string
	Scope     conversation.Scope
	Direction conversation.Direction
	// Threshold is the worst score that passes. Without one, nothing passes or fails.
	Threshold *float64
	// Judge names the judge that the metric calls, if any.
	Judge string
	// JudgeModel is the model that it asks there.
	JudgeModel string
	// Remote is set if the metric waits on the network.
	Remote bool
	// Textless is set if the metric reads no text, and so also scores turns
	// whose content was not captured.
	Textless bool
}

// Env is what metrics need from the program that runs them.
type Env struct {
	// Judges holds the judges by name. Metrics use "default" unless they name another.
	Judges map[string]*judge.Client
	// Steps keeps g_eval's generated steps. If nil, each metric keeps its own in memory.
	Steps StepStore
}

// StepStore keeps generated evaluation steps, so that every process judges by the same ones.
type StepStore interface {
	// Steps returns the steps stored under key, storing those from generate if there are none.
	Steps(ctx context.Context, key string, generate func(context.Context) ([]string, error)) ([]string, error)
}

// ParamError is a fault in one key of a metric's spec.
type ParamError struct {
	Key string
	Err error
}

func (e *ParamError) Error() string { return e.Key + ": " + e.Err.Error() }

func (e *ParamError) Unwrap() error { return e.Err }
