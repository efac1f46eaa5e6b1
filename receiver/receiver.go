// Package receiver accepts OTLP traces and logs over gRPC and HTTP, and answers
// only once its [Sink] has committed them.
//
// Both transports hand a stream of bytes to one path: authorize, read and
// decompress, screen, decode, store. Each step claims memory before using it.
package receiver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/proto"

	"github.com/collector-evaluator/collector-evaluator/internal/intake/otlp"
)

const (
	defaultProject = "default"
	// logInterval spaces out reports of a failing Sink, which fails for every request.
	logInterval = 10 * time.Second
)

// Sink stores what was received. Its methods are called concurrently, own their
// data, and return once it is committed or ctx has ended. Any error tells the
// sender to retry later.
type Sink interface {
	Traces(ctx context.Context, project string, t ptrace.Traces) error
	Logs(ctx context.Context, project string, l plog.Logs) error
}

// Config configures a [Receiver]. Only Sink is required.
type Config struct {
	// Limits is [DefaultLimits] if zero, and must otherwise be valid.
	Limits Limits
	Sink   Sink
	Logger *slog.Logger
	// Authorize maps an Authorization header to a project. If it is nil,
	// everything belongs to the project "default".
	Authorize func(authorization string) (project string, err error)
	// Refused, if set, is told of spans or log records that were not stored.
	// Items is 1 for a request that could not be counted, and project is empty
	// unless Authorize named one, which it may do beside an error. Cause is one of unauthorized,
	// wrong_path, wrong_port, unsupported, malformed, too_large, invalid_id and
	// trace_too_large, or, where the sender may retry, overloaded, timeout and
	// unavailable.
	Refused func(project, cause string, items int)
}

// Receiver serves OTLP. Its servers share one set of limits.
type Receiver struct {
	config     Config
	limits     Limits
	memory     *memory
	zstd       *zstd.Decoder
	lastLogged atomic.Int64
}

// New returns a receiver. It starts nothing.
func New(config Config) *Receiver {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	limits := cmp.Or(config.Limits, DefaultLimits())
	return &Receiver{
		config: config,
		limits: limits,
		memory: &memory{size: int64(limits.MaxInFlightBytes), maxWait: limits.MaxWait},
		zstd:   newZstdDecoder(),
	}
}

// export is a request, apart from its transport.
type export struct {
	signal      *signal
	project     string
	encoding    otlp.Encoding
	compression string // "", "gzip" or "zstd"
	body        io.Reader
	length      int64 // -1 if unknown
}

func (r *Receiver) authorize(authorization string) (string, *refusal) {
	if r.config.Authorize == nil {
		return defaultProject, nil
	}
	project, err := r.config.Authorize(authorization)
	if err != nil {
		return "", r.counted(project, 1, refuse(causeUnauthorized, "the Authorization header holds no valid ingest token"))
	}
	return project, nil
}

// receive stores an export, and returns the response or the refusal.
func (r *Receiver) receive(ctx context.Context, e export) (response proto.Message, refused *refusal) {
	items := 1
	defer func() {
		// Senders retry, so a crash here would become a loop.
		if fault := recover(); fault != nil {
			refused = r.sinkFailed(fmt.Errorf("panic: %v\n%s", fault, debug.Stack()))
		}
		refused = r.counted(e.project, items, refused)
	}()
	if e.signal.schema == nil {
		return e.signal.response(0, ""), r.discard(ctx, e)
	}

	c := &claim{memory: r.memory}
	defer c.release()
	data, records, refused := r.decode(ctx, e, c)
	items = max(records, 1)
	if refused != nil {
		return nil, refused
	}
	c.collectIfHuge() // the body, before the Sink makes its copy
	if data.store != nil {
		if err := data.store(ctx, r.config.Sink, e.project); err != nil {
			return nil, r.sinkFailed(err)
		}
	}
	for _, loss := range data.losses {
		r.count(e.project, loss.cause, loss.items)
	}
	return e.signal.response(data.losses.summary()), nil
}

// decode reads an export into pdata, and lets go of its bytes.
func (r *Receiver) decode(ctx context.Context, e export, c *claim) (data decoded, records int, refused *refusal) {
	body, refused := r.readBody(ctx, e, c)
	if refused != nil {
		return data, 0, refused
	}
	defer putBuffer(body)

	request, err := otlp.Screen(body, e.signal.schema, e.encoding, otlp.Limits{
		Records: r.limits.MaxSpansPerRequest, Values: r.limits.MaxValuesPerRequest, Depth: r.limits.MaxDepth,
	})
	records = request.Records
	switch {
	case errors.Is(err, otlp.ErrTooMany):
		key := "max_values_per_request"
		if records > r.limits.MaxSpansPerRequest {
			key = "max_spans_per_request"
		}
		return data, records, refuse(causeTooLarge, "%v (%s); send smaller batches", err, key)
	case err != nil:
		return data, records, undecodable(err)
	case records > 0 && request.Rejected == records:
		return data, records, undecodable(request.Fault)
	case request.RepeatedBytes > int64(r.limits.MaxRequestBytes):
		return data, records, refuse(causeTooLarge,
			"with its resource and scope repeated for each of %d records, the request is larger than max_request_bytes (%d): send fewer resource attributes or smaller batches",
			records, r.limits.MaxRequestBytes)
	}

	// The body's share is kept after decoding, for the copy that the Sink encodes.
	if !c.resize(ctx, requestOverhead+int64(len(body))+request.DecodedBytes()+request.RepeatedBytes) {
		return data, records, overloaded()
	}
	if data, err = e.signal.decode(request, r.limits); err != nil {
		return data, records, undecodable(err)
	}
	if request.Rejected > 0 {
		data.losses = append(data.losses, loss{causeMalformed.name, request.Rejected, "could not be decoded: " + request.Fault.Error()})
	}
	return data, records, nil
}

func undecodable(err error) *refusal {
	return refuse(causeMalformed, "cannot decode the request: %v", err)
}

func (r *Receiver) discard(ctx context.Context, e export) *refusal {
	limit := int64(r.limits.MaxRequestBytes)
	n, err := io.Copy(io.Discard, io.LimitReader(e.body, limit+1))
	switch {
	case err != nil:
		return r.unreadable(ctx, err)
	case n > limit:
		return r.tooLarge()
	}
	return nil
}

// sinkFailed logs the cause, which is for the operator and not the sender.
func (r *Receiver) sinkFailed(err error) *refusal {
	now, last := time.Now().UnixNano(), r.lastLogged.Load()
	if !errors.Is(err, context.Canceled) && now-last > int64(logInterval) && r.lastLogged.CompareAndSwap(last, now) {
		r.config.Logger.Warn("cannot store telemetry; senders are told to retry", "error", err)
	}
	return refuse(causeUnavailable, "the data could not be stored: retry later")
}

func (r *Receiver) counted(project string, items int, refused *refusal) *refusal {
	if refused != nil {
		r.count(project, refused.name, items)
	}
	return refused
}

func (r *Receiver) count(project, cause string, items int) {
	if r.config.Refused != nil {
		r.config.Refused(project, cause, items)
	}
}
