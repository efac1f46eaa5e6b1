package spans

import (
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/spans/pack"
)

// Piece is some spans of a trace that are stored together. A trace of any length can be read piece by piece.
type Piece struct {
	// Start is no later than that of any of its spans.
	Start, ReceivedAt time.Time
	Spans             int
	// Size is its decoded bytes, or a guess at them.
	Size int
	// A packed body has an ID, and a plain one the id of the span whose row holds it.
	ID     pack.ID
	SpanID string
}

// Pieces lists, by their starts, those that may hold a span that ended at or after a time.
func Pieces(ctx context.Context, q db.Querier, key record.TraceKey, since time.Time) ([]Piece, error) {
	// A plain body holds some of the spans that arrived with it.
	pieces, err := db.Collect[Piece](ctx, q, `
		SELECT first_start, received_at, json_array_length(names), size, id, '' FROM evaluator.bodies
		WHERE trace_id = $2 AND project = $1 AND last_end >= $3
		UNION ALL
		SELECT start, received_at, spans, size, 0, span_id FROM (
			SELECT min(started_at) OVER arrival AS start, max(greatest(started_at, ended_at)) OVER arrival AS last_end, received_at, span_id,
			       count(*) OVER arrival / greatest(count(body) OVER arrival, 1) AS spans, 8 * octet_length(body) AS size
			FROM evaluator.spans WHERE trace_id = $2 AND project = $1 WINDOW arrival AS (PARTITION BY received_at)) plain
		WHERE size IS NOT NULL AND last_end >= $3
		ORDER BY 1, 2`, key.Project, key.TraceID, since)
	return pieces, db.Wrap("list the pieces of a trace", err)
}

// EachPiece calls fn with the index and the spans of each piece, until it returns false.
func EachPiece(ctx context.Context, q db.Querier, key record.TraceKey, pieces []Piece, fn func(int, []telemetry.Span) bool) error {
	const piecesAtOnce = 128
	for done := 0; done < len(pieces); {
		some, size := pieces[done:done], 0
		for ; done+len(some) < len(pieces) && len(some) < piecesAtOnce && size < bytesAtOnce/4; size += some[len(some)-1].Size {
			some = some[:len(some)+1]
		}
		var bodies []*stored
		var places []int
		var n int
		var scanned stored
		err := db.Each(ctx, q, `
			SELECT n, r.* FROM unnest($3::bigint[], $4::text[]) WITH ORDINALITY AS k(id, span_id, n), LATERAL (
				SELECT`+fromBodies+`WHERE id = k.id
				UNION ALL
				SELECT`+fromSpans+`WHERE k.id = 0 AND trace_id = $2 AND span_id = k.span_id AND project = $1 AND body IS NOT NULL OFFSET 0) r`,
			[]any{key.Project, key.TraceID, db.Column(some, func(p *Piece) int64 { return p.ID }), db.Column(some, func(p *Piece) string { return p.SpanID })},
			append([]any{&n}, scanned.columns()...),
			func() error { bodies, places = append(bodies, scanned.take()), append(places, done+n-1); return nil })
		if err != nil {
			return db.Wrap("read the pieces of a trace", err)
		}
		from, err := prepare(ctx, q, bodies)
		for i := 0; i < len(bodies) && err == nil; i++ {
			var trace telemetry.Trace
			if err = bodies[i].addTo(ctx, q, from, &trace); err == nil && !fn(places[i], trace.Spans) {
				return nil
			}
		}
		if err != nil {
			return db.Wrap("read trace "+key.TraceID, err)
		}
		done += len(some)
	}
	return nil
}

// AddLogs adds to a part of a trace the records of its spans, and those of no span. Past
// maxBytes it keeps the latest, and reports that it left some out.
func AddLogs(ctx context.Context, q db.Querier, key record.TraceKey, part *telemetry.Trace, maxBytes int) (cut bool, err error) {
	var bodies []*stored
	var scanned stored
	err = db.Each(ctx, q, `SELECT`+fromLogs+`WHERE trace_id = $2 AND project = $1 AND (span_id IS NULL OR span_id IN (SELECT unnest($3::text[]))) ORDER BY sequence`,
		[]any{key.Project, key.TraceID, db.Column(part.Spans, func(s *telemetry.Span) string { return s.SpanID().String() })}, scanned.columns(),
		func() error {
			bodies = append(bodies, scanned.take())
			// The first holds the question.
			for maxBytes -= bodies[len(bodies)-1].size; maxBytes < 0 && len(bodies) > 2; cut = true {
				maxBytes, bodies = maxBytes+bodies[1].size, slices.Delete(bodies, 1, 2)
			}
			return nil
		})
	for i := 0; i < len(bodies) && err == nil; i++ {
		err = bodies[i].addTo(ctx, q, nil, part)
	}
	return cut, db.Wrap("read the log records of a trace", err)
}
