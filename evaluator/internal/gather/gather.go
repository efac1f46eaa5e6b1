// Package gather reads due traces, with all those that may share a turn with them, and finds their turns.
package gather

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	// maxChunkBytes of decoded spans end a chunk early.
	maxChunkBytes = 12 << 20
	// maxHops is how far links are followed from a due trace. The traces of one
	// turn are a few hops apart, but a probe that fails alike every minute makes
	// a chain without end. Of a longer chain the far half is read only as context.
	maxHops = 16
	// linkReach is how far back in a long trace a link may lead.
	linkReach = 10 * time.Minute
)

// gathering collects the due traces and all those linked to them, since one
// turn may lie in several. It never waits: a trace or link key that another
// worker holds leaves its whole group for later.
type gathering struct {
	options grouping.Options
	traces  map[record.TraceKey]*gathered
	order   []*gathered
	// linked holds the traces of each key whose lock we have.
	linked map[int64][]record.TraceKey
	tried  map[int64]bool
	bytes  int
	heavy  bool
}

type gathered struct {
	key record.TraceKey
	// from is where a claim says that a long trace is new, or where a link to it leads.
	from time.Time
	// part is nil if it was read whole.
	part *Part
	// startedAt and arrivedAt are the earliest of its spans.
	startedAt, arrivedAt time.Time
	// keys are its stored link keys and its newLinks'. Stored ones count even
	// if it no longer has them: their other traces may have shared its turn.
	keys     []int64
	newLinks []storage.Link
	// A trace without keys is grouped at once, which frees its spans. The others wait for their group.
	found   grouping.Found
	reading *grouping.Reading

	// hops is how many links lie between it and a due trace.
	hops          int
	read, visited bool
}

// Group is traces that were grouped together, all of one project.
type Group struct {
	Project  string
	Traces   []record.TraceKey
	Turns    []grouping.Turn
	Ends     map[record.TraceKey][]grouping.End
	NewLinks []storage.Link
	// Parts are those of the traces that are too long to be read whole.
	Parts map[record.TraceKey]*Part
	// FirstArrivedAt is the earliest arrival of the spans that were read.
	FirstArrivedAt time.Time
}

// Found is what could be gathered. A trace that is in no group is left for later.
type Found struct {
	Groups []Group
	// Heavy says that some were left for lack of room.
	Heavy bool
}

// Traces locks the traces and those linked to them, and groups them.
func Traces(ctx context.Context, tx *storage.Tx, due []storage.Claim, options grouping.Options) (Found, error) {
	options.MaxSpans = cmp.Or(options.MaxSpans, math.MaxInt32)
	g := &gathering{
		options: options, traces: map[record.TraceKey]*gathered{},
		linked: map[int64][]record.TraceKey{}, tried: map[int64]bool{},
	}
	if err := g.gather(ctx, tx, due); err != nil {
		return Found{}, err
	}
	return Found{g.groups(), g.heavy}, nil
}

// TracesOf lists the groups' traces.
func TracesOf(groups []Group) (traces []record.TraceKey) {
	for _, g := range groups {
		traces = append(traces, g.Traces...)
	}
	return traces
}

// Whole returns claims for all of each trace.
func Whole(keys ...record.TraceKey) []storage.Claim {
	return db.Column(keys, func(key *record.TraceKey) storage.Claim { return storage.Claim{TraceKey: *key} })
}

func (g *gathering) gather(ctx context.Context, tx *storage.Tx, due []storage.Claim) error {
	var next []record.TraceKey
	for _, c := range due {
		next = g.meet(next, c.TraceKey, c.From)
		if t := g.traces[c.TraceKey]; c.From.Before(t.from) {
			t.from = c.From
		}
	}
	for hops := 0; len(next) > 0; hops++ {
		if err := g.read(ctx, tx, next, hops == 0); err != nil {
			return err
		}
		for _, key := range next {
			t := g.traces[key]
			if t.hops = hops; hops == maxHops {
				t.keys, t.newLinks = slices.DeleteFunc(t.keys, func(key int64) bool { return !g.tried[key] }), nil
			}
		}
		var err error
		if next, err = g.follow(ctx, tx, next); err != nil {
			return err
		}
	}
	return nil
}

// meet appends key to unread if the trace is new to us.
func (g *gathering) meet(unread []record.TraceKey, key record.TraceKey, from time.Time) []record.TraceKey {
	if g.traces[key] != nil {
		return unread
	}
	g.traces[key] = &gathered{key: key, from: from}
	g.order = append(g.order, g.traces[key])
	return append(unread, key)
}

// read locks the traces and reads each. Claimed ones may be left for
// lack of room; linked ones may not, or a large group could never be read.
func (g *gathering) read(ctx context.Context, tx *storage.Tx, keys []record.TraceKey, claimed bool) error {
	locked, err := tx.TryLockTraces(ctx, keys)
	if err != nil {
		return err
	}
	keys = Held(keys, locked)
	links, err := tx.LinksOf(ctx, keys)
	if err != nil {
		return err
	}
	for _, key := range keys {
		g.traces[key].read = true
	}
	for _, link := range links {
		t := g.traces[link.TraceKey]
		t.keys = append(t.keys, link.Key)
	}
	long := slices.DeleteFunc(slices.Clone(keys), func(key record.TraceKey) bool { return !claimed || g.traces[key].from.IsZero() })
	limits := storage.TraceLimits{Spans: pageSpans(g.options), Bytes: pageBytes}
	err = tx.EachTrace(ctx, slices.DeleteFunc(keys, func(key record.TraceKey) bool { return slices.Contains(long, key) }), limits, func(stored storage.StoredTrace) error {
		switch t := g.traces[stored.TraceKey]; {
		case claimed && g.bytes > maxChunkBytes:
			g.leave(t)
		case stored.Cut:
			long = append(long, t.key)
		default:
			g.take(t, stored.Trace, stored.Bytes)
		}
		return nil
	})
	for i := 0; i < len(long) && err == nil; i++ {
		err = g.readLong(ctx, tx, g.traces[long[i]], claimed)
	}
	return err
}

// leave keeps a trace for a later chunk, for lack of room in this one.
func (g *gathering) leave(t *gathered) { t.read, t.keys, g.heavy = false, nil, true }

func (g *gathering) readLong(ctx context.Context, tx *storage.Tx, t *gathered, claimed bool) error {
	if claimed && g.bytes > maxChunkBytes {
		g.leave(t)
		return nil
	}
	part, page, err := readPart(ctx, inner.Of(tx), t.key, t.from, claimed, g.options)
	if part == nil || err != nil {
		t.read, t.keys = false, nil
		return err
	}
	t.part = part
	g.take(t, page.Trace, page.bytes)
	return nil
}

func (g *gathering) take(t *gathered, trace telemetry.Trace, bytes int) {
	g.bytes += bytes
	for i, span := range trace.Spans {
		if start := span.StartTimestamp().AsTime(); i == 0 || start.Before(t.startedAt) {
			t.startedAt = start
		}
		if i == 0 || span.ReceivedAt.Before(t.arrivedAt) {
			t.arrivedAt = span.ReceivedAt
		}
	}
	t.reading = grouping.Read(trace, unlimited(g.options))
	if t.addKeys(t.reading.Links()); len(t.keys) == 0 {
		t.found, t.reading = grouping.Join([]*grouping.Reading{t.reading}, g.options), nil
	}
}

// addKeys adds the keys that the spans have. Of a long trace only those count.
func (t *gathered) addKeys(names []string) {
	stored := make(map[int64]bool, len(t.keys))
	for _, key := range t.keys {
		stored[key] = true
	}
	if t.part != nil {
		t.keys = nil
	}
	for _, name := range names {
		key := ids.Hash(t.key.Project, name)
		if !stored[key] {
			t.newLinks = append(t.newLinks, storage.Link{Key: key, TraceKey: t.key})
		}
		if !stored[key] || t.part != nil {
			t.keys = append(t.keys, key)
		}
	}
}

// follow locks the keys of the traces just read, and returns the unread traces that share one.
func (g *gathering) follow(ctx context.Context, tx *storage.Tx, read []record.TraceKey) ([]record.TraceKey, error) {
	var keys []int64
	earliest := tx.Now
	for _, trace := range read {
		if t := g.traces[trace]; len(t.keys) > 0 && t.startedAt.Before(earliest) {
			earliest = t.startedAt
		}
		for _, key := range g.traces[trace].keys {
			if !g.tried[key] {
				g.tried[key] = true
				keys = append(keys, key)
			}
		}
	}
	var links []storage.Link
	if len(keys) > 0 {
		locked, err := tx.TryLockLinks(ctx, keys)
		if err != nil {
			return nil, err
		}
		keys = Held(keys, locked)
		if links, err = tx.LinksByKey(ctx, keys); err != nil {
			return nil, err
		}
	}
	for _, key := range keys {
		g.linked[key] = nil
	}
	for _, trace := range read {
		links = append(links, g.traces[trace].newLinks...)
	}
	var unread []record.TraceKey
	for _, link := range links {
		if others, ours := g.linked[link.Key]; ours {
			g.linked[link.Key] = append(others, link.TraceKey)
			unread = g.meet(unread, link.TraceKey, earliest.Add(-linkReach))
		}
	}
	return unread, nil
}

// groups returns the connected sets of traces of which nothing is held by another worker.
func (g *gathering) groups() []Group {
	var groups []Group
	for _, start := range g.order {
		if !start.read || start.visited {
			continue
		}
		if members, whole := g.connected(start); whole {
			groups = append(groups, g.together(members))
		}
	}
	return groups
}

func (g *gathering) connected(start *gathered) (members []*gathered, whole bool) {
	start.visited, members, whole = true, []*gathered{start}, true
	for i := 0; i < len(members); i++ {
		for _, key := range members[i].keys {
			others, ours := g.linked[key]
			if whole = whole && ours; ours {
				g.linked[key] = nil // walked once, however many share it
			}
			for _, other := range others {
				t := g.traces[other]
				whole = whole && t.read
				if t.read && !t.visited {
					t.visited, members = true, append(members, t)
				}
			}
		}
	}
	return members, whole
}

func (g *gathering) together(members []*gathered) Group {
	var readings []*grouping.Reading
	for _, t := range members {
		if t.reading != nil {
			readings = append(readings, t.reading)
		}
	}
	found := members[0].found
	if len(readings) > 0 {
		found = grouping.Join(readings, g.options)
	}
	result := Group{Project: members[0].key.Project, Ends: map[record.TraceKey][]grouping.End{}, Parts: map[record.TraceKey]*Part{}}
	endless := slices.ContainsFunc(members, func(t *gathered) bool { return t.hops == maxHops })
	far := map[string]bool{}
	for _, t := range members {
		if endless && t.hops > maxHops/2 {
			far[t.key.TraceID] = true
			continue
		}
		result.Traces = append(result.Traces, t.key)
		result.NewLinks = append(result.NewLinks, t.newLinks...)
		if t.part != nil {
			result.Parts[t.key] = t.part
		}
		if !t.arrivedAt.IsZero() && (result.FirstArrivedAt.IsZero() || t.arrivedAt.Before(result.FirstArrivedAt)) {
			result.FirstArrivedAt = t.arrivedAt
		}
	}
	for _, turn := range found.Turns {
		if part := result.Parts[record.TraceKey{Project: result.Project, TraceID: turn.Root.TraceID}]; !far[turn.Root.TraceID] && part.Holds(turn.StartedAt) {
			if part.harms(&turn) && !slices.Contains(turn.Flags, conversation.FlagTruncated) {
				turn.Flags = append(turn.Flags, conversation.FlagTruncated)
			}
			result.Turns = append(result.Turns, turn)
		}
	}
	for _, end := range found.Ends {
		if trace := (record.TraceKey{Project: result.Project, TraceID: end.Source.TraceID}); !far[trace.TraceID] && result.Parts[trace].Holds(end.At) {
			result.Ends[trace] = append(result.Ends[trace], end)
		}
	}
	return result
}

// Held returns the items whose locks were taken.
func Held[T any](items []T, taken []bool) []T {
	result := make([]T, 0, len(items))
	for i, item := range items {
		if taken[i] {
			result = append(result, item)
		}
	}
	return result
}
