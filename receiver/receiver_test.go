package receiver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
)

func TestEveryTransportDeliversTheSameData(t *testing.T) {
	overEach(t, func(t *testing.T, via transport) {
		r := start(t)
		// Several requests, so that data still pointing into a reused buffer would show.
		var sent []ptrace.Traces
		for n := range 4 {
			sent = append(sent, makeTraces(3, func(_ int, span ptrace.Span) {
				span.SetKind(ptrace.SpanKindServer)
				span.Attributes().PutStr("text", strings.Repeat(fmt.Sprint(n), 40)+"é\x00\"\\")
				span.Attributes().PutDouble("nan", math.NaN())
				span.Attributes().PutInt("big", 1<<53+1)
				span.Attributes().PutEmptyBytes("bytes").Append(byte(n), 0xff)
				span.Events().AppendEmpty().Attributes().PutEmptySlice("list").AppendEmpty().SetBool(true)
				span.Links().AppendEmpty().SetSpanID(spanID(n))
			}))
			if got := r.send(t, via, via.encode(sent[n])); got != (outcome{}) {
				t.Fatalf("got %+v", got)
			}
		}
		asJSON := transport{json: true}.encode
		for n, want := range sent {
			if got := asJSON(r.traces[n]); !bytes.Equal(got, asJSON(want)) || r.project != "default" {
				t.Errorf("project %q got\n%s\nwant\n%s", r.project, got, asJSON(want))
			}
		}
	})
}

func TestSDKExportersRetryAnOutageAndDeliverALargeSpan(t *testing.T) {
	for name, client := range map[string]func(*rig) otlptrace.Client{
		"grpc": func(r *rig) otlptrace.Client {
			return otlptracegrpc.NewClient(otlptracegrpc.WithEndpointURL("http://"+r.grpcAddr), otlptracegrpc.WithTimeout(r.limits.Timeout),
				otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig{Enabled: true, InitialInterval: 1, MaxInterval: 1}))
		},
		"http": func(r *rig) otlptrace.Client {
			return otlptracehttp.NewClient(otlptracehttp.WithEndpointURL("http://"+r.httpAddr+"/v1/traces"), otlptracehttp.WithTimeout(r.limits.Timeout),
				otlptracehttp.WithCompression(otlptracehttp.GzipCompression),
				otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: true, InitialInterval: 1, MaxInterval: 1}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var commits atomic.Int32
			r := start(t, func(r *rig, _ *Config) {
				r.commit = func(context.Context) error {
					if commits.Add(1) == 1 {
						return errors.New("database is down")
					}
					return nil
				}
			})
			provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(must(otlptrace.New(t.Context(), client(r))), sdktrace.WithExportTimeout(0)))
			ctx, root := provider.Tracer("shop").Start(t.Context(), "chat")
			for range 50 {
				_, child := provider.Tracer("shop").Start(ctx, "lookup")
				child.End()
			}
			result := strings.Repeat("é", 3<<20)
			root.SetAttributes(attribute.String("result", result))
			root.End()
			must(0, provider.Shutdown(t.Context()))

			spans := r.spans()
			if len(spans) != 51 {
				t.Fatalf("stored %d spans", len(spans))
			}
			if got, _ := spans[50].Attributes().Get("result"); got.Str() != result {
				t.Errorf("the result came as %d bytes", len(got.Str()))
			}
		})
	}
}

func TestLogsAreStoredAndMetricsDiscarded(t *testing.T) {
	r := start(t)
	logs := plogotlp.NewExportRequest()
	logs.Logs().ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().SetEventName("session.end")
	must(plogotlp.NewGRPCClient(r.conn).Export(t.Context(), logs))
	metrics := pmetricotlp.NewExportRequest()
	metrics.Metrics().ResourceMetrics().AppendEmpty()
	must(pmetricotlp.NewGRPCClient(r.conn).Export(t.Context(), metrics))

	_, _, answer := r.post(t, "/v1/logs", strings.NewReader(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"traceId":"q80="},{"eventName":"session.end"}]}]}]}`), "Content-Type", jsonType)
	response := plogotlp.NewExportResponse()
	must(0, response.UnmarshalJSON(answer))
	if response.PartialSuccess().RejectedLogRecords() != 1 {
		t.Errorf("answered %s", answer)
	}
	if len(r.logs) != 2 || !bytes.Equal(must(plogotlp.NewExportRequestFromLogs(r.logs[0]).MarshalProto()), must(plogotlp.NewExportRequestFromLogs(r.logs[1]).MarshalProto())) {
		t.Errorf("stored %d requests, want two equal ones", len(r.logs))
	}
}

func TestHTTPForms(t *testing.T) {
	span := string(transport{json: true}.encode(makeTraces(1, nil)))
	for name, c := range map[string]struct {
		path, contentType, encoding, body string
		status, stored                    int
		says                              string
	}{
		"parameters":      {"/v1/traces", "Application/JSON; charset=utf-8", "", span, 200, 1, "{}"},
		"langfuse":        {"/api/public/otel/v1/traces", jsonType, "", span, 200, 1, "{}"},
		"doubled slash":   {"//v1/traces", jsonType, "identity", span, 200, 1, "{}"},
		"gzip members":    {"/v1/traces", jsonType, "GZIP", string(compress("gzip", []byte(span[:9]))) + string(compress("gzip", []byte(span[9:]))), 200, 1, "{}"},
		"zstd frames":     {"/v1/traces", jsonType, "zstd", string(compress("zstd", []byte(span))) + string(compress("zstd", bytes.Repeat([]byte(" "), 1<<17))), 200, 1, "{}"},
		"empty":           {"/v1/traces", protobufType, "gzip", "", 200, 0, ""},
		"empty JSON":      {"/v1/traces", jsonType, "", "{}", 200, 0, "{}"},
		"metrics":         {"/v1/metrics", jsonType, "", `{"resourceMetrics":[{}]}`, 200, 0, "{}"},
		"wrong path":      {"/", jsonType, "", span, 404, 0, "/v1/traces"},
		"wrong type":      {"/v1/traces", "text/plain", "", span, 415, 0, "Content-Type"},
		"wrong encoding":  {"/v1/traces", jsonType, "br", span, 415, 0, "gzip"},
		"not gzip":        {"/v1/traces", jsonType, "gzip", span, 400, 0, "gzip"},
		"not zstd":        {"/v1/traces", jsonType, "zstd", span, 400, 0, "zstd"},
		"gzip cut short":  {"/v1/traces", jsonType, "gzip", string(compress("gzip", []byte(span))[:40]), 400, 0, "gzip"},
		"two requests":    {"/v1/traces", jsonType, "", span + span, 400, 0, "invalid JSON"},
		"JSON mislabeled": {"/v1/traces", protobufType, "", span, 400, 0, "protobuf"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			chunked := iotest.HalfReader(strings.NewReader(c.body))
			status, _, answer := r.post(t, c.path, chunked, "Content-Type", c.contentType, "Content-Encoding", c.encoding)
			if status != c.status || len(r.spans()) != c.stored || !strings.Contains(string(answer), c.says) {
				t.Errorf("got %d %q and %d spans", status, answer, len(r.spans()))
			}
		})
	}
	t.Run("GET", func(t *testing.T) {
		response, err := httpClient.Get("http://" + start(t).httpAddr + "/v1/traces")
		must(0, err)
		defer response.Body.Close()
		if body := must(io.ReadAll(response.Body)); response.StatusCode != http.StatusMethodNotAllowed || response.Header.Get("Allow") != "POST" {
			t.Errorf("got %d %s", response.StatusCode, body)
		}
	})
}

func TestMisdirectedExportsAreCounted(t *testing.T) {
	r := start(t)
	r.post(t, "/v1/traces/v1/traces", strings.NewReader("{}"), "Content-Type", jsonType)
	visit, err := httpClient.Get("http://" + r.httpAddr + "/favicon.ico")
	must(0, err)
	defer visit.Body.Close()
	if got := r.refusals(); !maps.Equal(got, map[string]int{"wrong_path": 1}) {
		t.Errorf("got %v", got)
	}

	conn := must(grpc.NewClient(r.httpAddr, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	conn.Connect()
	eventually(t, "gRPC on the HTTP port is counted", func() bool { return r.refusals()["wrong_port"] > 0 })
}

func TestUndecodableRequestsNameTheCause(t *testing.T) {
	overEach(t, func(t *testing.T, via transport) {
		r := start(t)
		body := via.encode(makeTraces(2, nil))
		r.send(t, via, body[:len(body)-9]).expect(t, codes.InvalidArgument, "cut short")
		if len(r.spans()) != 0 {
			t.Error("part of the request was stored")
		}
	})
	base64IDs := `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"W47/95gDgQPSabYzgT/GDA==","spanId":"7uGbfsPBsXQ="}]}]}]}`
	start(t).send(t, transport{json: true}, []byte(base64IDs)).expect(t, codes.InvalidArgument, "not base64")
}

func TestBadSpansDoNotSinkTheirNeighbours(t *testing.T) {
	traces := makeTraces(5, func(i int, span ptrace.Span) {
		switch i {
		case 0:
			value := span.Attributes().PutEmpty("deep")
			for range 60 {
				value = value.SetEmptySlice().AppendEmpty()
			}
		case 2:
			span.SetTraceID(pcommon.TraceID{})
		case 3:
			span.SetSpanID(pcommon.SpanID{})
		}
	})
	overEach(t, func(t *testing.T, via transport) {
		r := start(t)
		got := r.send(t, via, via.encode(traces))
		got.expect(t, codes.OK, "nested too deeply")
		if spans := r.spans(); got.rejected != 3 || len(spans) != 2 || spans[0].SpanID() != spanID(1) || spans[1].SpanID() != spanID(4) {
			t.Errorf("got %+v and %d spans", got, len(spans))
		}
		if want := map[string]int{"invalid_id": 2, "malformed": 1}; !maps.Equal(r.refusals(), want) {
			t.Errorf("counted %v", r.refusals())
		}
	})
}

func TestAFailingSinkIsRetryableAndKeepsItsSecrets(t *testing.T) {
	for _, commit := range []func(context.Context) error{
		func(context.Context) error { return errors.New("postgres://user:hunter2@db") },
		func(context.Context) error { panic("hunter2") },
	} {
		overEach(t, func(t *testing.T, via transport) {
			r := start(t, func(r *rig, _ *Config) { r.commit = commit })
			got := r.send(t, via, via.encode(makeTraces(3, nil)))
			got.expect(t, codes.Unavailable, "retry")
			if strings.Contains(got.message, "hunter2") || r.refusals()["unavailable"] != 3 {
				t.Errorf("got %+v, counted %v", got, r.refusals())
			}
		})
	}
}

func TestTheTokenChoosesTheProject(t *testing.T) {
	overEach(t, func(t *testing.T, via transport) {
		r := start(t, func(_ *rig, c *Config) {
			c.Authorize = func(authorization string) (string, error) {
				if authorization != "Bearer right" {
					return "", errors.New("unknown")
				}
				return "shop", nil
			}
		})
		body := via.encode(makeTraces(1, nil))
		r.send(t, via, body).expect(t, codes.Unauthenticated, "token")
		r.token = "Bearer right"
		r.send(t, via, body).expect(t, codes.OK, "")
		if len(r.spans()) != 1 || r.project != "shop" {
			t.Errorf("stored %d spans in %q", len(r.spans()), r.project)
		}
	})
}
