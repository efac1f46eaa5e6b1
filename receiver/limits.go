package receiver

import (
	"fmt"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/intake/otlp"
)

// Limits bound what senders can make the receiver do.
type Limits struct {
	// MaxRequestBytes bounds a request, both as sent and after decompression.
	MaxRequestBytes int `yaml:"max_request_bytes"`
	// MaxSpansPerRequest bounds log records too.
	MaxSpansPerRequest int `yaml:"max_spans_per_request"`
	// MaxSpansPerTrace bounds one trace within one request.
	MaxSpansPerTrace int `yaml:"max_spans_per_trace"`
	// MaxValuesPerRequest bounds attributes and array elements. A resource,
	// scope, event or link counts as three.
	MaxValuesPerRequest int `yaml:"max_values_per_request"`
	// MaxDepth bounds the nesting of protobuf messages or JSON objects.
	MaxDepth int `yaml:"max_depth"`
	// MaxInFlightBytes is the memory shared by requests that are being read,
	// decoded or stored. One request at a time may go beyond it.
	MaxInFlightBytes int `yaml:"max_in_flight_bytes"`
	// MaxWait is how long a request waits for that memory.
	MaxWait time.Duration `yaml:"max_wait"`
	// Timeout bounds a request from its headers to its commit.
	Timeout time.Duration `yaml:"timeout"`
}

// DefaultLimits returns limits that the default batches of every SDK and of the
// Collector stay well under.
func DefaultLimits() Limits {
	return Limits{
		MaxRequestBytes:     64 << 20,
		MaxSpansPerRequest:  100_000,
		MaxSpansPerTrace:    20_000,
		MaxValuesPerRequest: 1_000_000,
		MaxDepth:            otlp.MaxDepth,
		MaxInFlightBytes:    32 << 20,
		MaxWait:             time.Second,
		Timeout:             30 * time.Second,
	}
}

// Validate reports the first limit that is out of range.
func (l Limits) Validate() error {
	// An attribute of a span event is seven messages deep.
	const leastDepth, mostBytes = 7, 1 << 30
	for _, limit := range []struct {
		key   string
		value int64
	}{
		{"max_request_bytes", int64(l.MaxRequestBytes)},
		{"max_spans_per_request", int64(l.MaxSpansPerRequest)},
		{"max_spans_per_trace", int64(l.MaxSpansPerTrace)},
		{"max_values_per_request", int64(l.MaxValuesPerRequest)},
		{"max_in_flight_bytes", int64(l.MaxInFlightBytes)},
		{"max_wait", int64(l.MaxWait)},
		{"timeout", int64(l.Timeout)},
	} {
		if limit.value <= 0 {
			return fmt.Errorf("%s must be greater than zero", limit.key)
		}
	}
	if l.MaxRequestBytes > mostBytes {
		return fmt.Errorf("max_request_bytes must be at most %d", mostBytes)
	}
	if l.MaxDepth < leastDepth || l.MaxDepth > otlp.MaxDepth {
		return fmt.Errorf("max_depth must be from %d to %d", leastDepth, otlp.MaxDepth)
	}
	return nil
}
