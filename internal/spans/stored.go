package spans

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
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

	packed *pack.Body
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

// sources are the literals that bodies copy from.
type sources map[pack.ID][]byte

// prepare parses the bodies, and returns their sources. A body that cannot be parsed fails when it is used.
func prepare(ctx context.Context, q db.Querier, bodies []*stored) (sources, error) {
	found := sources{}
	for _, s := range bodies {
		if s.kind == packedSpans {
			if packed, err := pack.Parse(s.id, s.uses, s.body); err == nil {
				s.packed, found[s.id] = packed, packed.Literals
			}
		}
	}
	var lacking []pack.ID
	for _, s := range bodies {
		if s.packed == nil {
			continue
		}
		for _, id := range s.packed.Sources() {
			if _, known := found[id]; !known {
				if found[id] = memory.Literals(id); found[id] == nil {
					lacking = append(lacking, id)
				}
			}
		}
	}
	if len(lacking) == 0 {
		return found, nil
	}
	var id pack.ID
	var body pgtype.DriverBytes
	return found, db.Each(ctx, q, `SELECT id, body FROM evaluator.bodies WHERE id = ANY($1)`, []any{lacking}, []any{&id, &body}, func() error {
		if packed, err := pack.Parse(id, nil, body); err == nil {
			found[id] = packed.Literals
		}
		return nil
	})
}

// content returns the body's spans or records in protobuf.
func (s *stored) content(ctx context.Context, q db.Querier, from sources) (content []byte, err error) {
	switch {
	case s.kind != packedSpans:
		content, err = telemetry.Decompress(s.body)
	case s.packed == nil:
		err = pack.ErrDamaged
	default:
		if content, err = s.packed.Content(from); err == nil {
			break
		}
		// A source may have been removed since the body was read, and the body rewritten without it.
		var body []byte
		if err := q.QueryRow(ctx, `SELECT (SELECT body FROM evaluator.bodies WHERE id = $1)`, s.id).Scan(&body); err != nil || body == nil {
			return nil, err
		}
		if !bytes.Equal(body, s.body) {
			s.body = body
			if from, err = prepare(ctx, q, []*stored{s}); err != nil {
				return nil, err
			}
			return s.content(ctx, q, from)
		}
	}
	return content, badData(err)
}

// addTo decodes the body into a trace.
func (s *stored) addTo(ctx context.Context, q db.Querier, from sources, trace *telemetry.Trace) error {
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
