package spans

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

const (
	// latestRows of a trace are searched for a span of the same id. Its other rows are
	// searched only as far back as the span's end, so that a long trace costs no more.
	latestRows = 32
	// A trace is long past these, or past latestRows.
	longSpans, longBytes = 128, 2 << 20
)

// lookedUp is what is known of an arrival's traces, while their ingest locks are held.
// No unique index can reach across partitions, so this is what keeps a re-sent span out.
type lookedUp struct {
	part   int
	now    time.Time
	traces map[record.TraceKey]*knownTrace
}

type knownTrace struct {
	// isErased has the ids of the spans that were stored, or are about to be.
	isErased    map[pcommon.SpanID]bool
	rows, bytes int
	// place is its turn among the arrival's traces.
	place int
	// firstEnd is the earliest among the arriving spans, and from the earliest start of what is new.
	firstEnd time.Time
	from     *time.Time
}

func (t *knownTrace) isNewFrom(at time.Time) {
	if t.from == nil || at.Before(*t.from) {
		t.from = &at
	}
}

// newFrom is nil unless the trace is long.
func (t *knownTrace) newFrom() *time.Time {
	if t.rows >= latestRows || len(t.isErased) > longSpans || t.bytes > longBytes {
		return t.from
	}
	return nil
}

func lookUp(ctx context.Context, tx pgx.Tx, a *Arrival) (*lookedUp, error) {
	l := &lookedUp{traces: map[record.TraceKey]*knownTrace{}}
	var keys []record.TraceKey
	meet := func(key record.TraceKey, end time.Time) *knownTrace {
		t := l.traces[key]
		if t == nil {
			t = &knownTrace{isErased: map[pcommon.SpanID]bool{}, firstEnd: end, place: len(keys)}
			l.traces[key], keys = t, append(keys, key)
		}
		t.firstEnd = earlier(t.firstEnd, end)
		return t
	}
	for i := range a.spans {
		meet(a.spans[i].TraceKey, a.spans[i].end())
	}
	for _, r := range a.logs {
		meet(r.TraceKey, time.Unix(0, math.MaxInt64)).isNewFrom(r.at)
	}

	var batch pgx.Batch
	db.QueueLocks(&batch, db.IngestLocks, db.Column(keys, func(k *record.TraceKey) int64 { return int64(xxhash.Sum64String(k.TraceID)) }))
	// A table that is empty is looked at once for the whole statement.
	const ofTrace = ` trace_id = k.trace_id AND project = k.project`
	l.queue(&batch, keys, `
		(SELECT outline, size, false FROM evaluator.bodies WHERE`+ofTrace+` ORDER BY last_end DESC LIMIT `+strconv.Itoa(latestRows)+`)
		UNION ALL
		SELECT decode(span_id, 'hex'), 0, false FROM evaluator.spans WHERE (SELECT min(trace_id) IS NOT NULL FROM evaluator.spans) AND`+ofTrace+`
		UNION ALL
		SELECT decode(span_id, 'hex'), 0, true FROM evaluator.erased_spans
		WHERE (SELECT min(trace_id) IS NOT NULL FROM evaluator.erased_spans) AND`+ofTrace+` AND span_id ~ '^[0-9a-f]{16}$'`)
	// Last, since having read the table keeps its parts from being dropped.
	batch.Queue(`SELECT max(id), now() FROM evaluator.parts`).QueryRow(func(row pgx.Row) error { return row.Scan(&l.part, &l.now) })
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, err
	}
	if keys = slices.DeleteFunc(keys, func(k record.TraceKey) bool { return l.traces[k].rows < latestRows }); len(keys) == 0 {
		return l, nil
	}
	batch = pgx.Batch{}
	l.queue(&batch, keys, `SELECT outline, 0, false FROM evaluator.bodies WHERE`+ofTrace+` AND last_end >= k.first_end`)
	return l, tx.SendBatch(ctx, &batch).Close()
}

// queue adds a query for the outlines of each trace k, or for single ids.
func (l *lookedUp) queue(batch *pgx.Batch, keys []record.TraceKey, query string) {
	batch.Queue(`
		SELECT n, r.* FROM unnest($1::text[], $2::text[], $3::timestamptz[]) WITH ORDINALITY AS k(project, trace_id, first_end, n), LATERAL (`+query+` OFFSET 0) r`,
		append(db.TraceArgs(keys), db.Column(keys, func(k *record.TraceKey) time.Time { return l.traces[*k].firstEnd }))...,
	).Query(func(rows pgx.Rows) error {
		var n, size int
		var outline pgtype.DriverBytes
		var erased bool
		_, err := pgx.ForEachRow(rows, []any{&n, &outline, &size, &erased}, func() error {
			t := l.traces[keys[n-1]]
			t.rows, t.bytes = t.rows+1, t.bytes+size
			for e := range slices.Chunk(outline, entryBytes) {
				t.isErased[pcommon.SpanID(e)] = erased
			}
			return nil
		})
		return err
	})
}

// sift returns the spans that are new, trace by trace, and counts by project those that were erased.
func (l *lookedUp) sift(spans []span) (fresh []span, erased map[string]int) {
	fresh, erased = make([]span, 0, len(spans)), map[string]int{}
	for _, s := range spans {
		t := l.traces[s.TraceKey]
		if isErased, known := t.isErased[s.id()]; isErased {
			erased[s.Project]++
		} else if !known {
			t.isErased[s.id()], t.bytes, fresh = false, t.bytes+len(s.encoded), append(fresh, s)
			t.isNewFrom(s.start())
		}
	}
	// Mostly they are in order already.
	slices.SortStableFunc(fresh, func(a, b span) int {
		if a.TraceKey == b.TraceKey {
			return 0
		}
		return l.traces[a.TraceKey].place - l.traces[b.TraceKey].place
	})
	return fresh, erased
}
