package spans

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/spans/pack"
)

// stored is a body as it was read: of spans in either table, or of log records.
type stored struct {
	kind       kind
	id         pack.ID
	uses       []pack.ID
	size       int
	receivedAt time.Time
	body       []byte
}

type kind int

const (
	packedSpans kind = iota
	// plainSpans are the first release's: a zstd frame of the content.
	plainSpans
	logRecords
)

// The columns that scan into a stored.
const (
	fromBodies = ` 0 AS kind, id, uses, size, received_at, body FROM evaluator.bodies `
	fromSpans  = ` 1, 0::bigint, NULL::bigint[], 0, received_at, body FROM evaluator.spans `
	fromLogs   = ` 2, 0::bigint, NULL::bigint[], 0, received_at, body FROM evaluator.logs `
)

func (s *stored) columns() []any {
	return []any{&s.kind, &s.id, &s.uses, &s.size, &s.receivedAt, &s.body}
}

// take returns the row just scanned, and shares nothing of it with the next.
func (s *stored) take() *stored {
	row := *s
	if *s = (stored{}); row.kind != packedSpans {
		var header zstd.Header
		_ = header.Decode(row.body) // decoding the rest reports a fault
		row.size = max(int(header.FrameContentSize), len(row.body))
	}
	return &row
}

// prepare puts the packed bodies on a shelf, with all that they depend on.
func prepare(ctx context.Context, q db.Querier, bodies []*stored) (*pack.Shelf, error) {
	shelf := pack.NewShelf(&memory)
	var ids []pack.ID
	for _, s := range bodies {
		if s.kind == packedSpans {
			shelf.Put(s.id, s.uses, s.body)
			ids = append(ids, s.id)
		}
	}
	return shelf, fill(ctx, q, shelf, ids)
}

const bodiesByID = `SELECT id, uses, body FROM evaluator.bodies WHERE id = ANY($1)`

func fill(ctx context.Context, q db.Querier, shelf *pack.Shelf, ids []pack.ID) error {
	return shelf.Fill(ids, func(lacking []pack.ID) error {
		_, err := shelve(ctx, q, shelf, bodiesByID, lacking)
		return err
	})
}

// shelve puts on a shelf the rows of a query, and returns their ids.
func shelve(ctx context.Context, q db.Querier, shelf *pack.Shelf, sql string, args ...any) (ids []pack.ID, err error) {
	var row stored
	err = db.Each(ctx, q, sql, args, []any{&row.id, &row.uses, &row.body}, func() error {
		shelf.Put(row.id, row.uses, row.body)
		ids, row = append(ids, row.id), stored{}
		return nil
	})
	return ids, err
}

// content returns the body's spans or records in protobuf, or nothing if it has just been removed.
func (s *stored) content(ctx context.Context, q db.Querier, from *pack.Shelf) ([]byte, error) {
	if s.kind != packedSpans {
		content, err := telemetry.Decompress(s.body)
		return content, badData(err)
	}
	if content, err := from.Content(s.id); err == nil {
		return content, nil
	}
	// A source may have been removed between two queries. One query sees its chain as it is at one time.
	from = pack.NewShelf(new(pack.Memory))
	ids, err := shelve(ctx, q, from, `
		SELECT id, uses, body FROM evaluator.bodies WHERE id BETWEEN $1 AND $2
		UNION ALL
		SELECT id, uses, body FROM evaluator.bodies WHERE id = ANY($3)`, pack.ChainStart(s.id), s.id, s.uses)
	if err != nil || !slices.Contains(ids, s.id) {
		return nil, err
	}
	content, err := from.Content(s.id)
	return content, badData(err)
}

// addTo decodes the body into a trace.
func (s *stored) addTo(ctx context.Context, q db.Querier, from *pack.Shelf, trace *telemetry.Trace) error {
	if s.kind == logRecords {
		_, err := trace.AddLogs(s.body, s.receivedAt)
		return badData(err)
	}
	content, err := s.content(ctx, q, from)
	if err != nil {
		return err
	}
	traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(content)
	if err == nil {
		trace.Spans = slices.AppendSeq(trace.Spans, telemetry.Spans(traces, s.receivedAt))
	}
	return badData(err)
}

func badData(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", db.ErrBadData, err)
}

// Distinct drops each span whose id an earlier one has. Ingest lets one through only if
// it is far from its twin in a long trace, or came through a replica of the first release.
func Distinct(spans []telemetry.Span) []telemetry.Span {
	seen := make(map[pcommon.SpanID]bool, len(spans))
	return slices.DeleteFunc(spans, func(s telemetry.Span) (again bool) {
		again, seen[s.SpanID()] = seen[s.SpanID()], true
		return again
	})
}
