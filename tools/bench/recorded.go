package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/workload"
)

// recorded measures traffic from files, each on a database of its own.
func (b *bench) recorded(ctx context.Context) error {
	for _, path := range b.Traffic {
		requests, spans, err := readRequests(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := b.replay(ctx, filepath.Base(path), requests, spans); err != nil {
			return err
		}
	}
	return nil
}

func readRequests(path string) (requests []workload.Request, spans int, err error) {
	text, err := os.ReadFile(path)
	for line := range bytes.Lines(text) {
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
		if err != nil {
			return nil, 0, fmt.Errorf("line %d: %w", len(requests)+1, err)
		}
		body, _ := new(ptrace.ProtoMarshaler).MarshalTraces(traces) // protobuf encodes any span
		requests, spans = append(requests, workload.Request{Body: body}), spans+traces.SpanCount()
	}
	return requests, spans, err
}

func (b *bench) replay(ctx context.Context, name string, requests []workload.Request, spans int) error {
	r, err := b.serve(ctx, "recorded-"+name, setup{settle: time.Second})
	if err != nil {
		return err
	}
	defer r.close()
	_, empty, err := r.db.tables(ctx)
	if err != nil {
		return err
	}
	used, err := r.deliver(ctx, r.name, slices.Values(requests), inFlight)
	if err != nil {
		return err
	}
	// A turn without a reply waits for one. That is no work, but it is disk in the end.
	err = r.await(ctx, time.Second, func() (bool, error) {
		waiting, err := r.db.count(ctx, "evaluator.queue")
		return waiting == 0, err
	})
	turns, errTurns := r.db.count(ctx, "eval.turns")
	conversations, errConversations := r.db.count(ctx, "eval.conversations")
	memory, errMemory := r.peakMemory()
	tables, disk, errDisk := r.db.tables(ctx)
	if err := cmp.Or(err, errTurns, errConversations, errMemory, errDisk); err != nil {
		return err
	}
	used.note(fmt.Sprintf("%s: %d spans in %d conversations", name, spans, conversations), turns)
	noteTables(tables, disk, "a conversation", conversations)
	note("Disk a conversation, all tables and indexes", "%.1f KB", disk/1000/float64(conversations))
	note("The same, less what they take when empty", "%.1f KB", (disk-empty)/1000/float64(conversations))
	b.holdMemory("Peak memory on recorded traffic", memory)
	return nil
}
