package spans

import (
	"cmp"
	"context"
	"encoding/binary"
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

func insert(ctx context.Context, tx pgx.Tx, part int, receivedAt time.Time, rows []*row) error {
	const columns = `id part received_at project size body uses trace_id first_start last_end conversation_key user_key outline names refers_to`
	return db.Copy(ctx, tx, "bodies", columns, rows, func(at **row) ([]any, error) {
		r := *at
		values := append(make([]any, 0, 15), r.body.ID, part, receivedAt, r.Project, r.size, r.body.Bytes(), r.body.Uses)
		if len(r.spans) == 0 {
			return values[:15], nil
		}
		first, last := r.spans[0].start(), r.spans[0].end()
		outline, names := make([]byte, 0, entryBytes*len(r.spans)), make([]string, len(r.spans))
		for i := range r.spans {
			s := &r.spans[i]
			// A span may end before it starts.
			first, last = earlier(first, s.start()), timeline.Later(last, timeline.Later(s.start(), s.end()))
			outline, names[i] = append(outline, s.entry[:]...), s.name
		}
		return append(values, r.TraceID, first, last, db.OrNull(r.conversation), db.OrNull(r.user), outline, names, db.OrNone(r.spans[0].references)), nil
	})
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func shownName(s telemetry.Span) string { return db.Text(s.Name()[:min(len(s.Name()), maxNameLength)]) }
