package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	// An import is at most two strides of spans ahead of grouping, so that live
	// senders are not turned away for its lag.
	stride = 5000
	// Records share a commit until they have this many spans or bytes.
	commitSpans, commitBytes = 1000, 4 << 20
	// closingSoon is how long past settling a batch's timer is worth waiting for.
	closingSoon = 10 * time.Second
)

// Import says what to load.
type Import struct {
	// Paths name files of transcripts or OTLP JSON; "-" is standard input.
	Paths []string
	// App names the application that transcripts came from.
	App string
	// Close says that the conversations in OTLP files are over, however recent.
	Close bool
	// Fault is told of each part that cannot be read. The import goes on.
	Fault func(error)
}

// Imported counts what was read, whether or not it was stored before.
type Imported struct {
	Transcripts, Spans, LogRecords int
	// Open batches have no end signal, and close when they have been idle.
	Open int
}

type importer struct {
	*Runner
	Import
	Imported

	held       ptrace.Traces
	heldBytes  int
	heldLabels []record.Label
	// ahead counts the spans and records since strideAt, when the previous stride ended.
	ahead    int
	strideAt time.Time
	// traced are the conversations named by OTLP spans, which may lack an end signal.
	traced map[string]bool
}

// Import stores the files as if they had been received, and waits for their scores.
func (r *Runner) Import(ctx context.Context, request Import) (Imported, error) {
	if err := r.guardJudged(ctx, r.Suite.Metrics, nil); err != nil {
		return Imported{}, err
	}
	defer r.assist(ctx)()
	i := &importer{Runner: r, Import: request, held: ptrace.NewTraces(), traced: map[string]bool{}}
	err := i.load(ctx)
	if err == nil && !r.NoWait {
		err = i.finish(ctx)
	}
	return i.Imported, unfinished(ctx, err)
}

func (i *importer) load(ctx context.Context) error {
	for _, path := range i.Paths {
		for record, err := range input.File(path) {
			i.progress("importing", "file", record.File, "line", record.Line)
			if err != nil {
				i.Fault(err)
			} else if err := i.add(ctx, record); err != nil {
				return err
			}
		}
	}
	return i.commit(ctx)
}

func (i *importer) add(ctx context.Context, record input.Record) error {
	switch {
	case record.Transcript != nil:
		return i.addTranscript(ctx, record)
	case record.Traces != nil:
		i.Spans += record.Traces.SpanCount()
		for span := range telemetry.Spans(*record.Traces, time.Time{}) {
			i.traced[i.Config.Attributes.SpanConversationID(span)] = true
		}
		return i.hold(ctx, *record.Traces)
	default:
		i.LogRecords += record.Logs.LogRecordCount()
		return i.write(ctx, record.Logs.LogRecordCount(), func() error { return i.Writer.Logs(ctx, i.Project, *record.Logs) })
	}
}

func (i *importer) addTranscript(ctx context.Context, record input.Record) error {
	traces, conversationID, batchID, err := recite(record.Transcript, i.App, time.Now())
	if err != nil {
		i.Fault(&input.Error{File: record.File, Line: record.Line, Err: err})
		return nil
	}
	i.Transcripts++
	given, err := labelsOf(i.Config.DeclaredLabels(), conversationID, record.Transcript)
	if err != nil {
		i.Fault(&input.Error{File: record.File, Line: record.Line, Err: err})
	}
	for _, label := range given {
		label.BatchID = batchID
		i.heldLabels = append(i.heldLabels, label)
	}
	return i.hold(ctx, traces)
}

// hold keeps a record whole, so that an interruption never leaves part of a transcript.
func (i *importer) hold(ctx context.Context, traces ptrace.Traces) error {
	i.heldBytes += new(ptrace.ProtoMarshaler).TracesSize(traces)
	traces.ResourceSpans().MoveAndAppendTo(i.held.ResourceSpans())
	if i.held.SpanCount() < commitSpans && i.heldBytes < commitBytes {
		return nil
	}
	return i.commit(ctx)
}

func (i *importer) commit(ctx context.Context) error {
	traces, given := i.held, i.heldLabels
	i.held, i.heldBytes, i.heldLabels = ptrace.NewTraces(), 0, nil
	if err := i.write(ctx, traces.SpanCount(), func() error { return i.Writer.Traces(ctx, i.Project, traces) }); err != nil {
		return err
	}
	return i.Writer.Labels(ctx, i.Project, given...)
}

// write stores n spans or records. Like an exporter, it tries again while the writer pushes back.
func (i *importer) write(ctx context.Context, n int, store func() error) error {
	var refusal error
	err := i.await(ctx, "records", 0, func() (int, error) {
		if refusal = alerts.AsHistory(ctx, inner.Of(i.Store), i.Project, store); refusal == nil || errors.Is(refusal, db.ErrBadData) {
			return 0, refusal
		}
		return n, nil
	})
	if err != nil && ctx.Err() == nil && !errors.Is(err, refusal) {
		return fmt.Errorf("%w: %w", err, refusal)
	}
	if i.ahead += n; err != nil || i.ahead < stride {
		return err
	}
	previous := i.strideAt
	if i.strideAt, err = i.Store.Clock(ctx); err != nil {
		return err
	}
	i.ahead = 0
	return i.awaitGrouping(ctx, previous, 0)
}

func (i *importer) finish(ctx context.Context) error {
	now, err := i.Store.Clock(ctx)
	if err != nil {
		return err
	}
	if err := i.awaitTurns(ctx, now); err != nil {
		return err
	}
	if err := i.closeBatches(ctx); err != nil {
		return err
	}
	return i.awaitResults(ctx, i.Suite.Metrics)
}

// closeBatches closes the conversations that are over or too old for a live
// turn to join, and waits for the batches that are about to close anyway.
func (i *importer) closeBatches(ctx context.Context) error {
	now, err := i.Store.Clock(ctx)
	if err != nil {
		return err
	}
	ids := slices.Collect(maps.Keys(i.traced))
	open, err := i.Store.OpenBatches(ctx, i.Project, ids)
	if err != nil {
		return err
	}
	soon, closed := now.Add(i.Config.Settle+closingSoon), map[string]bool{}
	for _, batch := range open {
		mayGoOn := !i.Close && now.Sub(batch.LatestAt) <= i.Config.Gap
		if mayGoOn || batch.DueAt.Before(soon) || closed[batch.ConversationID] {
			continue
		}
		closed[batch.ConversationID] = true
		i.progress("closing conversations", "done", len(closed))
		if err := i.Evaluator.Close(ctx, record.ConversationKey{Project: i.Project, ID: batch.ConversationID}); err != nil {
			return err
		}
	}
	return i.await(ctx, "closes", 0, func() (int, error) {
		open, err := i.Store.OpenBatches(ctx, i.Project, ids)
		i.Open = len(open)
		return len(slices.DeleteFunc(open, func(b storage.OpenBatch) bool { return b.DueAt.After(soon) })), err
	})
}
