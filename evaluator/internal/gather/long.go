package gather

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// A long trace is grouped a part at a time, so that the work follows what is new and
// the memory is bounded. A part begins two turns before the earliest that may have
// changed: the first of those is only context. It ends at the start of a turn.

const (
	// A page of spans ends at these, unless one turn needs more.
	pageBytes, mostPageSpans = 12 << 20, 4000
	// An unfinished turn of more spans than this is grouped again only once it has grown
	// by a quarter, has got its root, or has been quiet for quietPerSpan times its spans.
	largeTurn, quietPerSpan = 256, time.Millisecond
)

func pageSpans(o grouping.Options) int { return min(o.MaxSpans, mostPageSpans) }

// unlimited leaves the limit on spans to a page, which keeps a turn's last spans too.
func unlimited(o grouping.Options) grouping.Options {
	o.MaxSpans = 0
	return o
}

// Part is what was grouped of a long trace. A nil one is all of a trace.
type Part struct {
	// It has the turns that start from From on, and before Until unless that is zero.
	From, Until time.Time
	// Limit names the limit that left something out, if one did.
	Limit string

	harmed period
	// entries are those of the queue that it answers.
	entries []pgtype.TID
}

type period struct{ from, until time.Time }

// Holds says whether a turn that starts at a time belongs to the part.
func (p *Part) Holds(start time.Time) bool {
	return p == nil || !start.Before(p.From) && (p.Until.IsZero() || start.Before(p.Until))
}

func (p *Part) harms(turn *grouping.Turn) bool {
	return p != nil && !p.harmed.until.IsZero() && !turn.StartedAt.After(p.harmed.until) && !turn.EndedAt.Before(p.harmed.from)
}

// Dequeue removes the queue's entries that the part answers. If the trace goes on, the caller queues the rest.
func (p *Part) Dequeue(ctx context.Context, tx *storage.Tx) error {
	_, err := inner.Of(tx).Exec(ctx, `DELETE FROM evaluator.queue WHERE ctid = ANY($1::tid[])`, p.entries)
	return db.Wrap("update the queue", err)
}

// entry is a queued part of a long trace.
type entry struct {
	Row             pgtype.TID
	From, ArrivedAt time.Time
	// Waiting marks a reminder, as opposed to new spans.
	Waiting bool
}

// readPart reads what may have changed in a trace that is new from a time on. It returns
// no part if it has put the work off, which it does only if mayWait.
func readPart(ctx context.Context, tx db.Tx, key record.TraceKey, from time.Time, mayWait bool, o grouping.Options) (*Part, *page, error) {
	entries, err := db.Collect[entry](ctx, tx, `
		SELECT ctid, coalesce(from_at, $3), arrived_at, waiting FROM evaluator.queue
		WHERE (from_at IS NOT NULL OR waiting) AND trace_id = $2 AND project = $1 FOR UPDATE SKIP LOCKED`, key.Project, key.TraceID, time.Time{})
	if err != nil {
		return nil, nil, db.Wrap("read the queue", err)
	}
	fresh := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.Waiting })
	for _, e := range fresh {
		from = earlier(from, e.From)
	}
	newFrom := from
	for i := 0; i < len(entries) && len(fresh) > 0; i++ {
		from = earlier(from, entries[i].From) // new spans may belong to a turn that is not ready
	}
	for {
		r, err := newReader(ctx, tx, key, from, o)
		if err != nil {
			return nil, nil, err
		}
		if due := r.quietUntil(fresh); mayWait && r.changed.Before(newFrom) && due.After(tx.Now) {
			_, err := tx.Exec(ctx, `UPDATE evaluator.queue SET due_at = $2 WHERE ctid = ANY($1::tid[])`,
				db.Column(entries, func(e *entry) pgtype.TID { return e.Row }), due)
			return nil, nil, db.Wrap("put a long trace off", err)
		}
		part, page, earlierTurn, err := r.read(ctx)
		if err != nil {
			return nil, nil, err
		}
		if part == nil {
			from, mayWait = earlierTurn, false
			continue
		}
		for _, e := range entries {
			if !e.From.Before(part.From) {
				part.entries = append(part.entries, e.Row)
			}
		}
		return part, page, nil
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// reader reads one part. Its times are in the order context, first, changed, from.
type reader struct {
	tx      db.Tx
	key     record.TraceKey
	options grouping.Options
	pieces  []spans.Piece
	// Spans are read from context on, and turns are kept from first on. Changed is the start of the
	// earliest turn that the work may change, and the part must reach past from.
	context, first, changed, from time.Time
}

func newReader(ctx context.Context, tx db.Tx, key record.TraceKey, from time.Time, o grouping.Options) (*reader, error) {
	r := &reader{tx: tx, key: key, options: o, changed: from, from: from}
	var running *time.Time
	var before []time.Time
	err := tx.QueryRow(ctx, `
		WITH turns AS MATERIALIZED (SELECT started_at, ended_at FROM evaluator.turns WHERE trace_id = $2 AND project = $1 AND is_current),
		running AS (SELECT least(min(started_at), $3) AS start FROM turns WHERE ended_at > $3)
		SELECT start, ARRAY(SELECT started_at FROM turns WHERE started_at < start ORDER BY 1 DESC LIMIT 2) FROM running`,
		key.Project, key.TraceID, from).Scan(&running, &before)
	if err != nil {
		return nil, db.Wrap("find a place in a long trace", err)
	}
	before = append(before, time.Time{}, time.Time{})
	r.changed, r.first, r.context = *running, before[0], before[1]
	if r.pieces, err = spans.Pieces(ctx, tx, key, r.context); err != nil {
		return nil, err
	}
	earlierPieces := sort.Search(len(r.pieces), func(i int) bool { return !r.pieces[i].Start.Before(r.changed) })
	if count, bytes := weigh(r.pieces[:earlierPieces]); count > pageSpans(o) || bytes > pageBytes {
		r.context, r.first = r.changed, r.changed // the turns before are too heavy to serve as context
		r.pieces, err = spans.Pieces(ctx, tx, key, r.context)
	}
	return r, err
}

func weigh(pieces []spans.Piece) (count, bytes int) {
	for _, p := range pieces {
		count, bytes = count+p.Spans, bytes+p.Size
	}
	return count, bytes
}

// quietUntil says how long to wait for more spans of a large turn that has grown only a little.
func (r *reader) quietUntil(fresh []entry) time.Time {
	if len(fresh) == 0 {
		return time.Time{}
	}
	since := slices.MinFunc(fresh, func(a, b entry) int { return a.ArrivedAt.Compare(b.ArrivedAt) }).ArrivedAt
	var all, added int
	var latest time.Time
	for _, p := range r.pieces {
		if !p.Start.Before(r.changed) {
			all += p.Spans
		}
		if !p.ReceivedAt.Before(since) {
			added, latest = added+p.Spans, timeline.Later(latest, p.ReceivedAt)
		}
	}
	if all <= largeTurn || 4*added >= all {
		return time.Time{}
	}
	return latest.Add(time.Duration(all) * quietPerSpan)
}

// read returns the part, or else the start of an earlier turn that it has to begin with.
func (r *reader) read(ctx context.Context) (*Part, *page, time.Time, error) {
	for pages := 1; ; pages *= 4 {
		until := r.endOf(pages)
		p, err := r.page(ctx, until)
		if err != nil {
			return nil, nil, time.Time{}, err
		}
		turns := grouping.Turns([]telemetry.Trace{p.Trace}, unlimited(r.options)).Turns
		if i := slices.IndexFunc(turns, func(t grouping.Turn) bool { return t.StartedAt.Before(r.first) && t.EndedAt.After(r.changed) }); i >= 0 {
			return nil, nil, turns[i].StartedAt.Truncate(time.Microsecond), nil
		}
		switch ends := r.possibleEnds(turns, until, p.limit != ""); {
		case len(ends) > 0 && p.limit != "":
			// The heavy turn is read without those that follow, so that its last spans stay whole.
			until = ends[0]
			if p, err = r.page(ctx, until); err != nil {
				return nil, nil, time.Time{}, err
			}
		case until.IsZero():
		case len(ends) > 0:
			until = ends[len(ends)-1]
		default:
			continue
		}
		return &Part{From: r.first, Until: until, Limit: p.limit, harmed: p.harmed}, p, time.Time{}, nil
	}
}

// endOf returns the time at which so many pages are full, or zero if the trace ends first.
func (r *reader) endOf(pages int) time.Time {
	var count, bytes int
	for _, p := range r.pieces {
		if p.Start.After(r.from) && (count >= pages*pageSpans(r.options) || bytes >= pages*pageBytes) {
			return p.Start
		}
		if !p.Start.Before(r.changed) {
			count, bytes = count+p.Spans, bytes+p.Size
		}
	}
	return time.Time{}
}

// possibleEnds returns the starts of the turns before which all others were read to their ends.
// If strict, the others must have ended by then.
func (r *reader) possibleEnds(turns []grouping.Turn, until time.Time, strict bool) (ends []time.Time) {
	var ended time.Time
	for _, t := range turns {
		start := t.StartedAt.Truncate(time.Microsecond) // as the queue will hold it
		if strict {
			until = t.StartedAt
		}
		if start.After(r.from) && (until.IsZero() || !ended.After(until)) {
			ends = append(ends, start)
		}
		ended = timeline.Later(ended, t.EndedAt)
	}
	return ends
}
