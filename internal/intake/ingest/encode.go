package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Traces stores spans, whose ids must be valid, and returns once they are
// committed. Like Logs, it redacts its argument in place.
func (w *Writer) Traces(ctx context.Context, project string, traces ptrace.Traces) error {
	if err := w.admit(project); err != nil {
		return err
	}
	w.Redactor.Traces(traces)
	var arrival storage.Arrival
	if err := spans.AddTraces(&arrival, project, traces, w.Keys.SpanIDs); err != nil {
		return err
	}
	if err := w.commit(ctx, &arrival); err != nil {
		return err
	}
	return w.spanFeedback(ctx, project, traces)
}

// Logs stores the records that can matter to a turn, and returns once they are committed.
func (w *Writer) Logs(ctx context.Context, project string, logs plog.Logs) error {
	if err := w.admit(project); err != nil {
		return err
	}
	runs := bySpan(logs)
	if len(runs) > 0 || len(w.Declared.Labels) > 0 {
		w.Redactor.Logs(logs)
	}
	var arrival storage.Arrival
	for _, records := range runs {
		body, err := telemetry.EncodeLogs(records)
		if err != nil {
			return err
		}
		traceID := records[0].TraceID().String()
		if traceID == "" {
			// A record outside any trace, such as session.end, is a trace of its own.
			sum := sha256.Sum256(body)
			traceID = hex.EncodeToString(sum[:16])
		}
		spans.AddLogsAt(&arrival, record.TraceKey{Project: project, TraceID: traceID},
			records[0].SpanID().String(), grouping.LogConversationID(records[0]), body, cmp.Or(records[0].Timestamp(), records[0].ObservedTimestamp()).AsTime())
	}
	if err := w.commit(ctx, &arrival); err != nil {
		return err
	}
	return w.logFeedback(ctx, project, logs)
}

// bySpan returns the wanted records of each span, in their order.
func bySpan(logs plog.Logs) [][]telemetry.Log {
	type span struct {
		trace pcommon.TraceID
		id    pcommon.SpanID
	}
	var runs [][]telemetry.Log
	runOf := map[span]int{}
	for record := range telemetry.Logs(logs, time.Time{}) {
		if !grouping.WantsLog(record) {
			continue
		}
		key := span{record.TraceID(), record.SpanID()}
		if _, ok := runOf[key]; !ok || key.trace.IsEmpty() {
			runOf[key], runs = len(runs), append(runs, nil)
		}
		runs[runOf[key]] = append(runs[runOf[key]], record)
	}
	return runs
}
