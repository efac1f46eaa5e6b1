package receiver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	tracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// rig is a receiver on loopback, and its Sink.
type rig struct {
	*Receiver
	httpAddr, grpcAddr string
	conn               *grpc.ClientConn
	// commit, if set, runs in the Sink before anything is kept.
	commit func(context.Context) error
	token  string

	mu      sync.Mutex
	traces  []ptrace.Traces
	logs    []plog.Logs
	project string
	refused map[string]int
}

func start(t testing.TB, configure ...func(*rig, *Config)) *rig {
	t.Helper()
	r := &rig{refused: map[string]int{}}
	config := Config{Limits: DefaultLimits(), Sink: r, Logger: slog.New(slog.DiscardHandler), Refused: func(_, cause string, items int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.refused[cause] += items
	}}
	config.Limits.Timeout, config.Limits.MaxWait = 5*time.Minute, time.Minute
	for _, f := range configure {
		f(r, &config)
	}
	r.Receiver = New(config)
	httpListener, grpcListener := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	r.httpAddr, r.grpcAddr = httpListener.Addr().String(), grpcListener.Addr().String()
	httpServer, grpcServer := r.HTTPServer(), r.GRPCServer()
	var serving sync.WaitGroup
	serving.Go(func() { _ = httpServer.Serve(httpListener) })
	serving.Go(func() { _ = grpcServer.Serve(grpcListener) })
	r.conn = must(grpc.NewClient(r.grpcAddr, grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() {
		_ = r.conn.Close()
		_ = httpServer.Close()
		grpcServer.Stop()
		serving.Wait()
		eventually(t, "all memory is released", func() bool { return r.claimed() == 0 })
	})
	return r
}

func limited(change func(*Limits)) func(*rig, *Config) {
	return func(_ *rig, c *Config) { change(&c.Limits) }
}

func (r *rig) Traces(ctx context.Context, project string, t ptrace.Traces) error {
	if r.commit != nil {
		if err := r.commit(ctx); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.traces, r.project = append(r.traces, t), project
	return nil
}

func (r *rig) Logs(_ context.Context, _ string, l plog.Logs) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.logs = append(r.logs, l)
	return nil
}

func (r *rig) spans() (spans []telemetry.Span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.traces {
		spans = slices.AppendSeq(spans, telemetry.Spans(t, time.Time{}))
	}
	return spans
}

func (r *rig) refusals() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.refused)
}

func (r *rig) claimed() int64 {
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	if r.memory.outside != nil {
		return r.memory.used + r.memory.outside.bytes
	}
	return r.memory.used
}

// outcome is a response, apart from its transport.
type outcome struct {
	code     codes.Code
	message  string
	rejected int64
	retry    bool
}

func (o outcome) expect(t testing.TB, code codes.Code, words string) {
	t.Helper()
	if o.code != code || !strings.Contains(o.message, words) || o.retry != (code == codes.Unavailable) {
		t.Errorf("got %+v, want %v mentioning %q", o, code, words)
	}
}

type transport struct {
	grpc, json  bool
	compression string
}

var transports = map[string]transport{
	"protobuf": {}, "protobuf gzip": {compression: "gzip"}, "protobuf zstd": {compression: "zstd"},
	"json": {json: true}, "json gzip": {json: true, compression: "gzip"},
	"grpc": {grpc: true}, "grpc gzip": {grpc: true, compression: "gzip"}, "grpc zstd": {grpc: true, compression: "zstd"},
}

func overEach(t *testing.T, test func(*testing.T, transport)) {
	t.Helper()
	for name, via := range transports {
		t.Run(name, func(t *testing.T) { test(t, via) })
	}
}

func (via transport) encode(traces ptrace.Traces) []byte {
	if via.json {
		return must(new(ptrace.JSONMarshaler).MarshalTraces(traces))
	}
	return must(new(ptrace.ProtoMarshaler).MarshalTraces(traces))
}

func (via transport) contentType() string {
	if via.json {
		return jsonType
	}
	return protobufType
}

func (r *rig) send(t testing.TB, via transport, body []byte) outcome {
	t.Helper()
	var response tracepb.ExportTraceServiceResponse
	if via.grpc {
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", r.token)
		err := r.conn.Invoke(ctx, exportTraces, body, &response, grpc.ForceCodec(rawCodec{}), grpc.UseCompressor(cmp.Or(via.compression, "identity")))
		if err != nil {
			s := status.Convert(err)
			retry := slices.ContainsFunc(s.Details(), func(d any) bool { _, ok := d.(*errdetails.RetryInfo); return ok })
			return outcome{code: s.Code(), message: s.Message(), retry: retry}
		}
	} else {
		code, header, answer := r.post(t, "/v1/traces", bytes.NewReader(compress(via.compression, body)),
			"Content-Type", via.contentType(), "Content-Encoding", via.compression, "Authorization", r.token)
		unmarshal := proto.Unmarshal
		if via.json {
			unmarshal = protojson.Unmarshal
		}
		var failure statuspb.Status
		var into proto.Message = &failure
		if code == http.StatusOK {
			into = &response
		}
		if err := unmarshal(answer, into); err != nil || header.Get("Content-Type") != via.contentType() {
			t.Errorf("response %q of type %s: %v", answer, header.Get("Content-Type"), err)
		}
		if code != http.StatusOK {
			byStatus := map[int]codes.Code{400: codes.InvalidArgument, 401: codes.Unauthenticated, 413: codes.ResourceExhausted, 503: codes.Unavailable}
			return outcome{code: cmp.Or(byStatus[code], codes.Unknown), message: failure.GetMessage(), retry: header.Get("Retry-After") == "1"}
		}
	}
	return outcome{message: response.GetPartialSuccess().GetErrorMessage(), rejected: response.GetPartialSuccess().GetRejectedSpans()}
}

func (r *rig) post(t testing.TB, path string, body io.Reader, headers ...string) (int, http.Header, []byte) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+r.httpAddr+path, body))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := httpClient.Do(request)
	if err != nil {
		t.Error(err)
		return 0, nil, nil
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header, must(io.ReadAll(response.Body))
}

const exportTraces = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}}

// rawCodec sends bytes as they are.
type rawCodec struct{}

func (rawCodec) Name() string                    { return "proto" }
func (rawCodec) Marshal(v any) ([]byte, error)   { return v.([]byte), nil }
func (rawCodec) Unmarshal(b []byte, v any) error { return proto.Unmarshal(b, v.(proto.Message)) }

func compress(name string, body []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch name {
	case "gzip":
		w = must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	case "zstd":
		w = must(zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)))
	default:
		return body
	}
	must(w.Write(body))
	must(0, w.Close())
	return out.Bytes()
}

// makeTraces returns n spans of one trace, with the last as their root.
func makeTraces(n int, each func(i int, span ptrace.Span)) ptrace.Traces {
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "shop")
	spans := resource.ScopeSpans().AppendEmpty().Spans()
	for i := range n {
		span := spans.AppendEmpty()
		span.SetName("chat")
		span.SetTraceID(pcommon.TraceID{0xab, 0xcd})
		span.SetSpanID(spanID(i))
		if i < n-1 {
			span.SetParentSpanID(spanID(n - 1))
		}
		if each != nil {
			each(i, span)
		}
	}
	return traces
}

func withText(size int) func(int, ptrace.Span) {
	text := strings.Repeat("x", size)
	return func(_ int, span ptrace.Span) { span.Attributes().PutStr("input.value", text) }
}

func spanID(i int) (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], uint64(i)+1)
	return id
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}
