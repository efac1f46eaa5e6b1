package db

import (
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
)

func SpanArgs(project string, spans []erasure.Span) []any {
	return []any{project, Column(spans, func(s *erasure.Span) string { return s.TraceID }), Column(spans, func(s *erasure.Span) string { return s.SpanID })}
}

// OfSpans selects a table's rows, as r, that belong to the spans of spanArgs.
// It reads each trace once, since only spans are indexed by their own id.
func OfSpans(table, spanID string) string {
	return `(SELECT trace_id, array_agg(span_id) AS span_ids FROM unnest($2::text[], $3::text[]) AS k(trace_id, span_id) GROUP BY 1) k,
		LATERAL (SELECT r.*, r.ctid AS place FROM evaluator.` + table + ` r
		         WHERE r.trace_id = k.trace_id AND r.project = $1 AND ` + spanID + ` = ANY(k.span_ids) OFFSET 0) r`
}

func TraceArgs(keys []record.TraceKey) []any {
	return []any{
		Column(keys, func(k *record.TraceKey) string { return k.Project }),
		Column(keys, func(k *record.TraceKey) string { return k.TraceID }),
	}
}

// OfTraces is a FROM clause for a table's rows, as r, that belong to the
// traces of traceArgs. OFFSET 0, here and elsewhere, fixes the join order: one
// index look-up for each key.
func OfTraces(table string) string {
	return ` FROM unnest($1::text[], $2::text[]) AS k(project, trace_id),
		LATERAL (SELECT * FROM evaluator.` + table + ` WHERE trace_id = k.trace_id AND project = k.project OFFSET 0) r`
}

// RecordIncident adds to the present minute's count. It takes a project, a kind, a subject, a count and a detail.
const RecordIncident = `
	INSERT INTO evaluator.incidents AS i (minute, project, kind, subject, count, detail)
	VALUES (date_trunc('minute', now()), $1, $2, $3, $4, left($5, 1000))
	ON CONFLICT (minute, project, kind, subject) DO UPDATE SET count = i.count + excluded.count, detail = excluded.detail`
