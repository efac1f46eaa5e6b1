package spans

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/spans/pack"
)

const (
	// A row stops growing at these, so that reading one of its spans stays cheap.
	maxRowSpans, maxRowBytes = 256, 1 << 20
	// maxNameLength cuts the copy of a span's name that SQL shows. Its body has all of it.
	maxNameLength = 1024

	// entryBytes is a span's part of an outline, as the table's comment lays it out.
	entryBytes                   = 33
	bearsConversation, bearsUser = 1, 2
)

// entry is a span's part of an outline.
type entry [entryBytes]byte

func entryOf(span telemetry.Span, conversationID, userID string) (e entry) {
	id, parent := span.SpanID(), span.ParentSpanID()
	copy(e[:], id[:])
	copy(e[8:], parent[:])
	binary.BigEndian.PutUint64(e[16:], uint64(span.StartTimestamp().AsTime().UnixMicro()))
	binary.BigEndian.PutUint64(e[24:], uint64(span.EndTimestamp().AsTime().UnixMicro()))
	if conversationID != "" {
		e[32] |= bearsConversation
	}
	if userID != "" {
		e[32] |= bearsUser
	}
	return e
}

func (e *entry) id() pcommon.SpanID { return pcommon.SpanID(e[:8]) }
func (e *entry) start() time.Time   { return time.UnixMicro(int64(binary.BigEndian.Uint64(e[16:]))) }
func (e *entry) end() time.Time     { return time.UnixMicro(int64(binary.BigEndian.Uint64(e[24:]))) }

// span is a span that is ready to be stored. A key of 0 is none.
type span struct {
	record.TraceKey
	entry
	name               string
	conversation, user int64
	references         []int64
	encoded            []byte
}

// row is a row of evaluator.bodies. A shared text has only a project and a body.
type row struct {
	record.TraceKey
	spans              []span
	conversation, user int64
	size               int
	body               *pack.Body
}

// rowsOf divides spans, which come trace by trace.
func rowsOf(spans []span) (rows []*row) {
	agree := func(a, b int64) bool { return a == 0 || b == 0 || a == b }
	var r *row
	for i, s := range spans {
		if r == nil || r.TraceKey != s.TraceKey || len(r.spans) == maxRowSpans || r.size+len(s.encoded) > maxRowBytes ||
			!agree(r.conversation, s.conversation) || !agree(r.user, s.user) || len(s.references)+len(r.spans[0].references) > 0 {
			r = &row{TraceKey: s.TraceKey}
			rows = append(rows, r)
		}
		r.spans, r.size = spans[i-len(r.spans):i+1], r.size+len(s.encoded)
		r.conversation, r.user = cmp.Or(r.conversation, s.conversation), cmp.Or(r.user, s.user)
	}
	return rows
}

// content appends the spans to a buffer.
func (r *row) content(buffer []byte) []byte {
	buffer = slices.Grow(buffer, r.size)
	for _, s := range r.spans {
		buffer = append(buffer, s.encoded...)
	}
	return buffer
}

// queueInsert compresses the rows. COPY would cost a small request a round trip and more CPU.
func queueInsert(batch *pgx.Batch, part int, receivedAt time.Time, rows []*row) {
	n := len(rows)
	if n == 0 {
		return
	}
	traceIDs, firsts, lasts := make([]*string, n), make([]*time.Time, n), make([]*time.Time, n)
	outlines, names, references := make([][]byte, n), make([][]byte, n), make([]*string, n)
	for i, r := range rows {
		if len(r.spans) == 0 {
			continue
		}
		first, last := r.spans[0].start(), r.spans[0].end()
		for _, s := range r.spans {
			// A span may end before it starts.
			first, last = earlier(first, s.start()), timeline.Later(last, timeline.Later(s.start(), s.end()))
			outlines[i] = append(outlines[i], s.entry[:]...)
		}
		traceIDs[i], firsts[i], lasts[i], references[i] = &r.TraceID, &first, &last, db.ArrayLiteral(r.spans[0].references)
		names[i], _ = json.Marshal(db.Column(r.spans, func(s *span) string { return s.name })) // any string can be encoded
	}
	batch.Queue(`
		INSERT INTO evaluator.bodies (part, received_at, id, project, size, body, uses, conversation_key, user_key,
		                              trace_id, first_start, last_end, outline, names, refers_to)
		SELECT $1, $2, unnest($3::bigint[]), unnest($4::text[]), unnest($5::int[]), unnest($6::bytea[]), unnest($7::text[])::bigint[],
		       nullif(unnest($8::bigint[]), 0), nullif(unnest($9::bigint[]), 0), unnest($10::text[]), unnest($11::timestamptz[]),
		       unnest($12::timestamptz[]), unnest($13::bytea[]), unnest($14::json[]), unnest($15::text[])::bigint[]`,
		part, receivedAt,
		db.Column(rows, func(r **row) pack.ID { return (*r).body.ID }),
		db.Column(rows, func(r **row) string { return (*r).Project }),
		db.Column(rows, func(r **row) int { return (*r).size }),
		db.Column(rows, func(r **row) []byte { return (*r).body.Bytes() }),
		db.Column(rows, func(r **row) *string { return db.ArrayLiteral((*r).body.Uses) }),
		db.Column(rows, func(r **row) int64 { return (*r).conversation }),
		db.Column(rows, func(r **row) int64 { return (*r).user }),
		traceIDs, firsts, lasts, outlines, names, references)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func shownName(s telemetry.Span) string { return db.Text(s.Name()[:min(len(s.Name()), maxNameLength)]) }
