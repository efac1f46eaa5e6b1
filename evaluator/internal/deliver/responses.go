package deliver

import (
	"context"
	"errors"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/export"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// maxTraceBytes bounds what is read of a trace to find a response's id.
const maxTraceBytes = 16 << 20

// withResponses adds the provider's id of each evaluated reply, where the stored spans have it.
func (x *exporter) withResponses(ctx context.Context, evaluations []record.Evaluation) ([]export.Evaluation, error) {
	type turn struct {
		project string
		root    conversation.SpanRef
	}
	sent := db.Column(evaluations, func(e *record.Evaluation) export.Evaluation { return export.Evaluation{Evaluation: *e} })
	var keys []record.TraceKey
	listed := map[record.TraceKey]bool{}
	for _, e := range sent {
		if key := (record.TraceKey{Project: e.Project, TraceID: e.Evaluated().TraceID}); !listed[key] {
			listed[key], keys = true, append(keys, key)
		}
	}
	ids := map[turn]string{}
	err := x.Store.EachTrace(ctx, keys, storage.TraceLimits{Spans: x.grouping.MaxSpans, Bytes: maxTraceBytes}, func(stored storage.StoredTrace) error {
		for _, t := range grouping.Turns([]telemetry.Trace{stored.Trace}, x.grouping).Turns {
			ids[turn{stored.Project, t.Root}] = t.ResponseID
		}
		return nil
	})
	if err != nil && !errors.Is(err, db.ErrBadData) {
		return nil, err
	}
	for i, e := range sent {
		sent[i].ResponseID = ids[turn{e.Project, e.Evaluated()}]
	}
	return sent, nil
}
