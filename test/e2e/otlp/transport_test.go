package otlp

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// A transport sends that conversation to an OTLP receiver's addresses, the log record first.
type transport func(t *testing.T, grpcAddress, httpAddress string)

func overGRPC(t *testing.T, address, _ string) {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	traces, logs := apptest.EveryKindOfValue()
	if _, err := plogotlp.NewGRPCClient(conn).Export(t.Context(), logs); err != nil {
		t.Fatal(err)
	}
	if _, err := ptraceotlp.NewGRPCClient(conn).Export(t.Context(), traces); err != nil {
		t.Fatal(err)
	}
}

type otlpRequest interface {
	MarshalProto() ([]byte, error)
	MarshalJSON() ([]byte, error)
}

func overHTTP(contentType string, marshal func(otlpRequest) ([]byte, error)) transport {
	return func(t *testing.T, _, address string) {
		post := func(path string, request otlpRequest) {
			body, err := marshal(request)
			if err != nil {
				t.Fatal(err)
			}
			response, err := http.Post("http://"+address+path, contentType, bytes.NewReader(body))
			if err != nil {
				t.Fatal(err)
			}
			if response.Body.Close(); response.StatusCode != http.StatusOK {
				t.Fatalf("%s: %s", path, response.Status)
			}
		}
		traces, logs := apptest.EveryKindOfValue()
		post("/v1/logs", logs)
		post("/v1/traces", traces)
	}
}

var (
	overProtobuf = overHTTP("application/x-protobuf", otlpRequest.MarshalProto)
	overJSON     = overHTTP("application/json", otlpRequest.MarshalJSON)
)

// expectSameRows compares each way of sending with HTTP protobuf straight to a server.
func expectSameRows(t *testing.T, ways map[string]transport) {
	// Every column of every view, less arrival times and the random ids of evaluation spans.
	const allRows = `
		SELECT (row - '{received_at,created_at,eval_trace_id,eval_span_id}'::text[])::text FROM (
			SELECT to_jsonb(r) FROM eval.spans r UNION ALL SELECT to_jsonb(r) FROM eval.turns r
			UNION ALL SELECT to_jsonb(r) FROM eval.conversations r UNION ALL SELECT to_jsonb(r) FROM eval.score_history r
			UNION ALL SELECT to_jsonb(r) FROM eval.score_links r) everything (row) ORDER BY 1`
	receive := func(t *testing.T, send transport) *apptest.Server {
		s := apptest.Serve(t, apptest.Options{})
		send(t, s.GRPC, s.HTTP)
		s.Await(`SELECT state, turn_count FROM eval.conversations`, "closed|2")
		s.AwaitGrouped()
		return s
	}
	direct := receive(t, overProtobuf)
	direct.Expect(`SELECT output, tool_calls->0->'arguments', attributes->'big' FROM eval.turns ORDER BY position`,
		`Answer 1.|{"order": 7}|9223372036854775807`, "Unterwegs.||")
	want := direct.Rows(allRows)
	for name, send := range ways {
		t.Run(name, func(t *testing.T) { receive(t, send).Expect(allRows, want...) })
	}
}

func TestEveryTransportGivesTheSameRows(t *testing.T) {
	t.Parallel()
	expectSameRows(t, map[string]transport{"gRPC": overGRPC, "HTTP JSON": overJSON})
}

func needCollector(t *testing.T) {
	if os.Getenv("OTELCOL") == "" {
		t.Skip("needs an OpenTelemetry Collector: run make test-collector")
	}
}

// startCollector runs a real Collector that passes traces and logs to one exporter.
func startCollector(t *testing.T, exporter, settings string) (grpcAddress, httpAddress string) {
	t.Helper()
	grpcAddress, httpAddress = apptest.UnusedAddress(t), apptest.UnusedAddress(t)
	config := apptest.File(t, "otelcol.yaml", fmt.Sprintf(`
receivers: {otlp: {protocols: {grpc: {endpoint: %q}, http: {endpoint: %q}}}}
processors: {batch: {timeout: 10ms}}
exporters: {%s: %s}
service:
  telemetry: {metrics: {level: none}}
  pipelines:
    traces: {receivers: [otlp], processors: [batch], exporters: [%[3]s]}
    logs: {receivers: [otlp], exporters: [%[3]s]}
`, grpcAddress, httpAddress, exporter, settings))
	ctx, stop := context.WithCancel(t.Context())
	cmd := exec.CommandContext(ctx, os.Getenv("OTELCOL"), "--config", config)
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stop(); _ = cmd.Wait() })
	for _, address := range []string{grpcAddress, httpAddress} {
		apptest.Eventually(t, func() error {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			return conn.Close()
		})
	}
	return grpcAddress, httpAddress
}

func TestCollectorInBetweenChangesNothing(t *testing.T) {
	needCollector(t)
	// Without a queue, the log record is stored before the spans are sent.
	through := func(send transport, exporter, settings string) transport {
		return func(t *testing.T, grpcAddress, httpAddress string) {
			grpcAddress, httpAddress = startCollector(t, exporter,
				fmt.Sprintf("{sending_queue: {enabled: false}, "+settings+"}", grpcAddress, httpAddress))
			send(t, grpcAddress, httpAddress)
		}
	}
	expectSameRows(t, map[string]transport{
		"JSON in, gRPC out":              through(overJSON, "otlp_grpc", "endpoint: '%[1]s', tls: {insecure: true}"),
		"gRPC in, JSON out":              through(overGRPC, "otlp_http", "endpoint: 'http://%[2]s', encoding: json"),
		"protobuf in, zstd protobuf out": through(overProtobuf, "otlp_http", "endpoint: 'http://%[2]s', compression: zstd"),
	})
}

func TestCollectorReceivesEvaluationSpansWithTheirLinks(t *testing.T) {
	needCollector(t)
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "spans.jsonl")
			grpcAddress, address := startCollector(t, "file", fmt.Sprintf("{path: %q, flush_interval: 50ms}", file))
			if protocol == "grpc" {
				address = grpcAddress
			}
			s := apptest.Serve(t, apptest.Options{Config: fmt.Sprintf(
				"export: {endpoint: 'http://%s', protocol: %s}\nmetrics: [{type: non_answer}, {type: turn_count}]", address, protocol)})
			s.Send(apptest.Chat("c", 130)...)

			awaitExported(t, s.DB, 131, func() (lines []string) {
				written, _ := os.ReadFile(file) // it may not exist yet, or end in half a line
				for line := range bytes.Lines(written) {
					if traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line); err == nil {
						lines = append(lines, evaluationLines(traces)...)
					}
				}
				return lines
			})
			s.Expect(`SELECT max(position) FROM eval.score_links`, "130")
		})
	}
}
