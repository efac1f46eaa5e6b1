package receiver

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestValidateNamesTheLimit(t *testing.T) {
	must(0, DefaultLimits().Validate())
	for key, change := range map[string]func(*Limits){
		"max_depth":         func(l *Limits) { l.MaxDepth = 100 },
		"timeout":           func(l *Limits) { l.Timeout = 0 },
		"max_request_bytes": func(l *Limits) { l.MaxRequestBytes = -1 },
	} {
		limits := DefaultLimits()
		change(&limits)
		if err := limits.Validate(); err == nil || !strings.HasPrefix(err.Error(), key) {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestTheSizeLimitIsExact(t *testing.T) {
	overEach(t, func(t *testing.T, via transport) {
		body := via.encode(makeTraces(1, withText(300_000)))
		r := start(t, limited(func(l *Limits) { l.MaxRequestBytes = len(body) }))
		r.send(t, via, body).expect(t, codes.OK, "")
		r.send(t, via, via.encode(makeTraces(1, withText(300_001)))).expect(t, codes.ResourceExhausted, "max_request_bytes")
		r.send(t, via, make([]byte, 10<<20)).expect(t, codes.ResourceExhausted, "max_request_bytes")
		r.send(t, via, body).expect(t, codes.OK, "")
	})
}

func TestTheDefaultsAcceptSixtyMiB(t *testing.T) {
	body := transport{}.encode(makeTraces(10, withText(6<<20)))
	for _, via := range []transport{{}, {grpc: true, compression: "zstd"}} {
		r := start(t)
		r.send(t, via, body).expect(t, codes.OK, "")
		if n := len(r.spans()); n != 10 {
			t.Errorf("stored %d spans", n)
		}
	}
}

func TestACompressionBombIsNeverHeld(t *testing.T) {
	zeros := make([]byte, 65<<20)
	understated := append(compress("gzip", zeros), compress("gzip", []byte{0})...)
	for name, bomb := range map[string]struct {
		format string
		body   []byte
	}{
		"gzip":             {"gzip", compress("gzip", zeros)},
		"gzip, size wrong": {"gzip", understated},
		"zstd":             {"zstd", compress("zstd", zeros)},
		"zstd, size given": {"zstd", must(zstd.NewWriter(nil, zstd.WithSingleSegment(true))).EncodeAll(zeros, nil)},
	} {
		r := start(t)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		code, _, _ := r.post(t, "/v1/traces", bytes.NewReader(bomb.body), "Content-Type", protobufType, "Content-Encoding", bomb.format)
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; code != http.StatusRequestEntityTooLarge || allocated > 32 {
			t.Errorf("%s: got %d after allocating %d MiB", name, code, allocated)
		}
	}
}

func TestZstdWithAStatedSize(t *testing.T) {
	for _, size := range []int{10, 100_000, 9 << 20} {
		r := start(t)
		body := must(zstd.NewWriter(nil, zstd.WithSingleSegment(true))).EncodeAll(transport{}.encode(makeTraces(1, withText(size))), nil)
		if code, _, answer := r.post(t, "/v1/traces", bytes.NewReader(body), "Content-Type", protobufType, "Content-Encoding", "zstd"); len(r.spans()) != 1 {
			t.Errorf("%d bytes: got %d %q", size, code, answer)
		}
	}
}

func TestCountsAreLimited(t *testing.T) {
	values := makeTraces(1, func(_ int, span ptrace.Span) {
		must(0, span.Attributes().PutEmptySlice("list").FromRaw(make([]any, 100)))
	})
	hugeResource := makeTraces(20, nil)
	hugeResource.ResourceSpans().At(0).Resource().Attributes().PutStr("huge", strings.Repeat("x", 60_000))
	overEach(t, func(t *testing.T, via transport) {
		r := start(t, limited(func(l *Limits) {
			l.MaxSpansPerRequest, l.MaxSpansPerTrace, l.MaxValuesPerRequest, l.MaxRequestBytes = 20, 5, 100, 1<<20
		}))
		r.send(t, via, via.encode(makeTraces(21, nil))).expect(t, codes.ResourceExhausted, "max_spans_per_request")
		r.send(t, via, via.encode(values)).expect(t, codes.ResourceExhausted, "max_values_per_request")
		r.send(t, via, via.encode(hugeResource)).expect(t, codes.ResourceExhausted, "resource attributes")

		got := r.send(t, via, via.encode(makeTraces(20, nil)))
		got.expect(t, codes.OK, "max_spans_per_trace")
		if spans := r.spans(); got.rejected != 14 || len(spans) != 6 || !spans[5].ParentSpanID().IsEmpty() {
			t.Errorf("rejected %d and stored %d; want 5 and the root stored", got.rejected, len(spans))
		}
	})
}

// stalled is a Sink that commits nothing until it is released.
type stalled struct {
	waiting atomic.Int32
	release chan struct{}
}

func (s *stalled) install(r *rig, _ *Config) {
	s.release = make(chan struct{})
	r.commit = func(ctx context.Context) error {
		s.waiting.Add(1)
		select {
		case <-s.release:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func TestOverloadRefusesLargeRequestsAndStillAdmitsSmallOnes(t *testing.T) {
	for _, via := range []transport{{}, {grpc: true}} {
		var sink stalled
		r := start(t, sink.install, limited(func(l *Limits) { l.MaxWait = 10 * time.Millisecond }))
		large, small := via.encode(makeTraces(1, withText(2<<20))), via.encode(makeTraces(1, nil))
		var senders sync.WaitGroup
		var refused atomic.Int32
		for sent := int32(1); sent <= 10; sent++ {
			senders.Go(func() {
				if got := r.send(t, via, large); got.code != codes.OK {
					got.expect(t, codes.Unavailable, "max_in_flight_bytes")
					refused.Add(1)
				}
			})
			eventually(t, "the request is admitted or refused", func() bool { return sink.waiting.Load()+refused.Load() == sent })
		}
		// Each claims a little over 4 MiB: five fit three quarters of the pool, and one goes outside it.
		if n := sink.waiting.Load(); n != 6 {
			t.Errorf("%d large requests were admitted", n)
		}
		for range 128 {
			senders.Go(func() { r.send(t, via, small).expect(t, codes.OK, "") })
		}
		eventually(t, "all small requests wait in the sink at once", func() bool { return sink.waiting.Load()+refused.Load() == 138 })
		close(sink.release)
		senders.Wait()
		r.send(t, via, large).expect(t, codes.OK, "")
	}
}

func TestRequestsLargerThanThePoolTakeTurns(t *testing.T) {
	overEach(t, func(t *testing.T, via transport) {
		r := start(t, limited(func(l *Limits) { l.MaxInFlightBytes = 1 << 20 }))
		body := via.encode(makeTraces(1, withText(1<<20)))
		var senders sync.WaitGroup
		for range 8 {
			senders.Go(func() { r.send(t, via, body).expect(t, codes.OK, "") })
		}
		senders.Wait()
	})
}

func TestAStuckSinkTimesOutAsRetryable(t *testing.T) {
	for _, via := range []transport{{}, {grpc: true}} {
		var sink stalled
		r := start(t, sink.install, limited(func(l *Limits) { l.Timeout = 500 * time.Millisecond }))
		r.send(t, via, via.encode(makeTraces(1, nil))).expect(t, codes.Unavailable, "")
	}
}

// begin sends the headers of a request of the given length, and a few bytes.
func (r *rig) begin(t *testing.T, length int) net.Conn {
	t.Helper()
	conn := must(net.Dial("tcp", r.httpAddr))
	t.Cleanup(func() { _ = conn.Close() })
	must(fmt.Fprintf(conn, "POST /v1/traces HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n{", length))
	return conn
}

func statusOf(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(0, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestADeclaredLengthIsRefusedAtOnceButReservesNothing(t *testing.T) {
	r := start(t)
	if got := statusOf(r.begin(t, 65<<20)); got != http.StatusRequestEntityTooLarge {
		t.Errorf("got %d", got)
	}
	for range 20 {
		r.begin(t, 60<<20)
	}
	eventually(t, "each holds one small buffer", func() bool { return r.claimed() == 20*(requestOverhead+firstBuffer) })
	r.send(t, transport{}, transport{}.encode(makeTraces(1, withText(6<<20)))).expect(t, codes.OK, "")
}

func TestSlowSendersAreCutOff(t *testing.T) {
	r := start(t, limited(func(l *Limits) { l.Timeout = 500 * time.Millisecond }))
	conn := r.begin(t, 100)
	stream := must(r.conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true}, exportTraces, grpc.ForceCodec(rawCodec{})))
	if got := statusOf(conn); got != http.StatusServiceUnavailable {
		t.Errorf("HTTP got %d", got)
	}
	if err := stream.RecvMsg(nil); status.Code(err) != codes.Unavailable {
		t.Errorf("gRPC got %v", err)
	}
	if n := r.refusals()["timeout"]; n != 2 {
		t.Errorf("counted %v", r.refusals())
	}
}

func FuzzDecompress(f *testing.F) {
	for _, format := range []string{"gzip", "zstd"} {
		f.Add(format == "zstd", compress(format, bytes.Repeat([]byte("span"), 20_000)))
	}
	limits := DefaultLimits()
	limits.MaxRequestBytes = 5 << 20
	r := New(Config{Limits: limits})
	f.Fuzz(func(t *testing.T, isZstd bool, data []byte) {
		c := &claim{memory: r.memory}
		defer c.release()
		body, refused := r.decompress(t.Context(), map[bool]string{false: "gzip", true: "zstd"}[isZstd], data, c)
		if len(body) > limits.MaxRequestBytes || int64(len(body)) > c.bytes || refused != nil && refused.retryable() {
			t.Errorf("%d bytes on a claim of %d: %v", len(body), c.bytes, refused)
		}
	})
}
