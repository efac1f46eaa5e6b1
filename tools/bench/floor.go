package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// serveFloor is the least that a span store can do: decode, and commit one
// compressed row for each span it has not seen. It shares no code with the
// server, so that it stays the same yardstick while the server changes.
func serveFloor(databaseURL string) error {
	debug.SetGCPercent(400)
	pool, err := pgxpool.New(context.Background(), databaseURL)
	if err != nil {
		return err
	}
	if _, err := pool.Exec(context.Background(), `
		CREATE TABLE spans (trace_id bytea, span_id bytea, body bytea, PRIMARY KEY (trace_id, span_id)) WITH (toast_tuple_target = 8160);
		ALTER TABLE spans ALTER body SET STORAGE EXTERNAL`); err != nil {
		return err
	}
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf(`{"msg": "ready", "http": %q}`+"\n", listener.Addr())
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := storeSpans(r, pool, compressor); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}))
}

func storeSpans(r *http.Request, pool *pgxpool.Pool, compressor *zstd.Encoder) error {
	body := bytes.NewBuffer(make([]byte, 0, r.ContentLength+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return err
	}
	traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body.Bytes())
	if err != nil {
		return err
	}
	var traceIDs, spanIDs, bodies [][]byte
	single := ptrace.NewTraces()
	resource := single.ResourceSpans().AppendEmpty()
	slot := resource.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	for _, sent := range traces.ResourceSpans().All() {
		sent.Resource().MoveTo(resource.Resource())
		for _, scope := range sent.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				span.MoveTo(slot)
				encoded, err := new(ptrace.ProtoMarshaler).MarshalTraces(single)
				if err != nil {
					return err
				}
				traceID, spanID := slot.TraceID(), slot.SpanID()
				traceIDs, spanIDs, bodies = append(traceIDs, traceID[:]), append(spanIDs, spanID[:]), append(bodies, compressor.EncodeAll(encoded, nil))
			}
		}
	}
	_, err = pool.Exec(r.Context(), `INSERT INTO spans SELECT * FROM unnest($1::bytea[], $2::bytea[], $3::bytea[]) ON CONFLICT DO NOTHING`,
		traceIDs, spanIDs, bodies)
	return err
}
