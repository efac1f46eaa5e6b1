package spans

import (
	"context"
	"encoding/hex"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/spans/pack"
)

// TraceLimits bound what is read of one trace.
type TraceLimits struct {
	// Spans is the most spans, and the most rows of log records.
	Spans int
	// Bytes is the most decoded bytes.
	Bytes int
}

// StoredTrace is a trace as it was read.
type StoredTrace struct {
	record.TraceKey
	Trace telemetry.Trace
	// Bytes is its decoded size.
	Bytes int
	// Cut says that a limit left out its latest arrivals.
	Cut bool
}

// bytesAtOnce of content end the traces that one query reads.
const bytesAtOnce = 16 << 20

// EachTrace reads the traces in order, holding one in memory at a time. A
// trace of which nothing is stored is left out.
func (t Tx) EachTrace(ctx context.Context, keys []record.TraceKey, limits TraceLimits, fn func(StoredTrace) error) error {
	return eachTrace(ctx, t.tx, keys, limits, fn)
}

// EachTrace is Tx.EachTrace for a caller that only reads.
func (s Store) EachTrace(ctx context.Context, keys []record.TraceKey, limits TraceLimits, fn func(StoredTrace) error) error {
	return eachTrace(ctx, s.pool.Readers, keys, limits, fn)
}

// unread is a trace whose bodies are not decoded yet.
type unread struct {
	StoredTrace
	bodies []*stored
}

func eachTrace(ctx context.Context, q db.Querier, keys []record.TraceKey, limits TraceLimits, fn func(StoredTrace) error) error {
	for len(keys) > 0 {
		traces, done, err := fetch(ctx, q, keys, limits)
		if err != nil {
			return db.Wrap("read traces", err)
		}
		var bodies []*stored
		for _, t := range traces {
			bodies = append(bodies, t.bodies...)
		}
		from, err := prepare(ctx, q, bodies)
		if err != nil {
			return db.Wrap("read traces", err)
		}
		for _, t := range traces {
			trace, err := t.decode(ctx, q, from, limits)
			if err != nil {
				return db.Wrap("read trace "+t.TraceID, err)
			}
			if err := fn(trace); err != nil {
				return err
			}
		}
		keys = keys[done:]
	}
	return nil
}

// fetch reads the bodies of as many of the first traces as fit, and says how many keys that took.
func fetch(ctx context.Context, q db.Querier, keys []record.TraceKey, limits TraceLimits) (traces []unread, done int, err error) {
	const ofTrace = `WHERE trace_id = k.trace_id AND project = k.project`
	var n, reading, bytes int
	var scanned stored
	done = len(keys)
	// The lateral subquery is run for one key after another, which keeps a trace's rows together.
	err = db.Each(ctx, q, `
		SELECT k.n, r.* FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS k(project, trace_id, n), LATERAL (
			(SELECT`+fromSpans+ofTrace+` AND body IS NOT NULL AND (SELECT min(trace_id) IS NOT NULL FROM evaluator.spans) ORDER BY received_at, span_id LIMIT $3)
			UNION ALL
			(SELECT`+fromBodies+ofTrace+` ORDER BY received_at, id LIMIT $3)
			UNION ALL
			(SELECT`+fromLogs+ofTrace+` ORDER BY sequence LIMIT $3)) r`,
		append(db.TraceArgs(keys), limits.Spans+1), append([]any{&n}, scanned.columns()...),
		func() error {
			if n != reading && bytes > bytesAtOnce {
				done = min(done, n-1)
				return nil
			}
			if n != reading {
				reading, traces = n, append(traces, unread{StoredTrace: StoredTrace{TraceKey: keys[n-1]}})
			}
			t, body := &traces[len(traces)-1], scanned.take()
			if t.Cut = t.Cut || t.Bytes > limits.Bytes || len(t.bodies) >= 2*limits.Spans; !t.Cut {
				t.bodies, t.Bytes, bytes = append(t.bodies, body), t.Bytes+body.size, bytes+body.size
			}
			return nil
		})
	return traces, done, err
}

func (t unread) decode(ctx context.Context, q db.Querier, from *pack.Shelf, limits TraceLimits) (StoredTrace, error) {
	if _, err := hex.Decode(t.Trace.ID[:], []byte(t.TraceID)); err != nil {
		return t.StoredTrace, badData(err)
	}
	logRows := 0
	for _, body := range t.bodies {
		count := len(t.Trace.Spans)
		if body.kind == logRecords {
			count, logRows = logRows, logRows+1
		}
		if count >= limits.Spans {
			t.Cut = true
		} else if err := body.addTo(ctx, q, from, &t.Trace); err != nil {
			return t.StoredTrace, err
		}
	}
	if len(t.bodies) > 1 {
		t.Trace.Spans = Distinct(t.Trace.Spans)
	}
	if len(t.Trace.Spans) > limits.Spans {
		t.Trace.Spans, t.Cut = t.Trace.Spans[:limits.Spans], true
	}
	return t.StoredTrace, nil
}

// Trace returns what is stored of a trace, within limits. The span of spanID
// is included even past them.
func Trace(ctx context.Context, tx db.Reader, traceID, spanID string, limits TraceLimits) (stored StoredTrace, err error) {
	key := record.TraceKey{Project: tx.Project, TraceID: traceID}
	err = eachTrace(ctx, tx, []record.TraceKey{key}, limits, func(t StoredTrace) error {
		stored = t
		return nil
	})
	wanted := func(s telemetry.Span) bool { return s.SpanID().String() == spanID }
	if err != nil || !stored.Cut || slices.ContainsFunc(stored.Trace.Spans, wanted) {
		return stored, err
	}
	var ends []time.Time
	err = tx.QueryRow(ctx, `SELECT ARRAY(SELECT ended_at FROM evaluator.all_spans WHERE trace_id = $2 AND project = $1 AND span_id = $3)`,
		tx.Project, traceID, spanID).Scan(&ends)
	if err != nil || len(ends) == 0 {
		return stored, db.Wrap("find a span", err)
	}
	pieces, err := Pieces(ctx, tx, key, ends[0])
	if err != nil {
		return stored, err
	}
	return stored, EachPiece(ctx, tx, key, pieces, func(_ int, spans []telemetry.Span) bool {
		i := slices.IndexFunc(spans, wanted)
		if i >= 0 {
			stored.Trace.Spans = append(stored.Trace.Spans, spans[i])
		}
		return i < 0
	})
}
