package spans

import (
	"context"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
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

// EachTrace reads the traces in order, holding one in memory at a time. A
// trace of which nothing is stored is left out. fn must not use the transaction.
func (t Tx) EachTrace(ctx context.Context, keys []record.TraceKey, limits TraceLimits, fn func(StoredTrace) error) error {
	return eachTrace(ctx, t.tx, keys, limits, fn)
}

// EachTrace is Tx.EachTrace for a caller that only reads.
func (s Store) EachTrace(ctx context.Context, keys []record.TraceKey, limits TraceLimits, fn func(StoredTrace) error) error {
	return eachTrace(ctx, s.pool, keys, limits, fn)
}

func eachTrace(ctx context.Context, q db.Querier, keys []record.TraceKey, limits TraceLimits, fn func(StoredTrace) error) error {
	var (
		n, reading, logRows int
		isLog               bool
		receivedAt          time.Time
		body                pgtype.DriverBytes
		stored              StoredTrace
	)
	finish := func() error {
		if reading == 0 {
			return nil
		}
		return fn(stored)
	}
	// The lateral subquery is run for one key after another, which keeps a trace's rows together.
	err := db.Each(ctx, q, `
		SELECT k.n, r.is_log, r.received_at, r.body
		FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS k(project, trace_id, n), LATERAL (
			(SELECT false AS is_log, received_at, body FROM evaluator.spans s
			 WHERE s.trace_id = k.trace_id AND s.project = k.project AND body IS NOT NULL ORDER BY received_at, span_id LIMIT $3)
			UNION ALL
			(SELECT true, received_at, body FROM evaluator.logs l
			 WHERE l.trace_id = k.trace_id AND l.project = k.project ORDER BY sequence LIMIT $3)
		) r`,
		append(db.TraceArgs(keys), limits.Spans+1), []any{&n, &isLog, &receivedAt, &body},
		func() error {
			if n != reading {
				if err := finish(); err != nil {
					return err
				}
				reading, logRows, stored = n, 0, StoredTrace{TraceKey: keys[n-1]}
				if _, err := hex.Decode(stored.Trace.ID[:], []byte(stored.TraceID)); err != nil {
					return fmt.Errorf("%w: %w", db.ErrBadData, err)
				}
			}
			add, count := stored.Trace.AddSpans, len(stored.Trace.Spans)
			if isLog {
				add, count = stored.Trace.AddLogs, logRows
				logRows++
			}
			if count >= limits.Spans || stored.Bytes > limits.Bytes {
				stored.Cut = true
				return nil
			}
			size, err := add(body, receivedAt)
			if err != nil {
				return fmt.Errorf("%w: %w", db.ErrBadData, err)
			}
			if stored.Bytes += size; len(stored.Trace.Spans) > limits.Spans {
				stored.Trace.Spans, stored.Cut = stored.Trace.Spans[:limits.Spans], true
			}
			return nil
		})
	if err != nil {
		return fmt.Errorf("read traces: %w", err)
	}
	return finish()
}
