// Package erasure decides which spans go when a conversation or a user is
// erased. Most spans bear no id, and a trace may serve several conversations,
// so it goes by the tree: a span belongs to the nearest turn above it.
package erasure

import (
	"maps"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Side says whose something is.
type Side int

// The sides.
const (
	Unknown Side = iota
	Erased
	Other
)

// Span is what is known of a stored span, of log records whose span is not stored, or of an erased span.
type Span struct {
	conversation.SpanRef
	ParentID           string
	StartedAt, EndedAt time.Time
	// ConversationKey stands for the conversation id that it bears; 0 for none.
	ConversationKey int64
	// BearsErased says that this id, or its user's, is erased.
	BearsErased bool
	// RefersToErased says that one of its References names an erased span.
	RefersToErased bool
	// ErasedAt is set if it is gone already.
	ErasedAt *time.Time
	// Sealed says that all below it goes too.
	Sealed bool
	// Stored says that the span itself is there, and not only its log records or its turn.
	Stored bool
}

type node struct {
	*Span
	parent *node
	// root is the side of the turn or end signal that it is the root of.
	root Side
	// turn is the side of the nearest root at or above it, and said that of the nearest id.
	turn, said               Side
	sealed, placed           bool
	overErased, overSurvivor bool
}

// Choose returns the spans that must go, of traces that are grouped together.
// Roots holds the roots of their turns and end signals whose side is known.
func Choose(spans []Span, roots map[conversation.SpanRef]Side) []Span {
	nodes := build(spans, roots)
	aliases := aliasesOf(nodes)
	var shared, fresh bool
	var lastErasure time.Time
	var erased periods
	for _, n := range nodes {
		switch {
		case n.ErasedAt != nil && n.ErasedAt.After(lastErasure):
			lastErasure = *n.ErasedAt
		case n.ErasedAt == nil && n.isErased():
			fresh = true
		}
		shared = shared || n.isOthers(aliases)
		if n.isErased() && !n.overSurvivor {
			erased = append(erased, period{n.StartedAt, n.EndedAt})
		}
	}
	erased.sort()

	var chosen []Span
	for _, n := range nodes {
		goes := n.isErased()
		switch {
		case goes, n.isOthers(aliases), n.overSurvivor:
		case shared:
			goes = n.overErased || erased.overlap(n.StartedAt, n.EndedAt)
		default:
			// What starts after an erasure may be the next conversation on the same connection.
			goes = fresh || !n.StartedAt.After(lastErasure)
		}
		if goes && n.ErasedAt == nil {
			span := *n.Span
			span.Sealed = (n.sealed || n.turn == Erased) && !n.overSurvivor
			chosen = append(chosen, span)
		}
	}
	return chosen
}

func (n *node) isErased() bool {
	return n.sealed || n.turn == Erased || n.turn == Unknown && n.said == Erased
}

func (n *node) isOthers(aliases map[int64]bool) bool {
	return !n.isErased() && (n.turn == Other || n.said == Other && n.ConversationKey != 0 && !aliases[n.ConversationKey])
}

// aliasesOf returns the other ids that only erased turns go by, such as a framework's session id.
func aliasesOf(nodes []*node) map[int64]bool {
	aliases := map[int64]bool{}
	for _, n := range nodes {
		if n.isErased() || n.overErased {
			aliases[n.ConversationKey] = true
		}
	}
	for _, n := range nodes {
		if n.turn == Other && !n.sealed {
			delete(aliases, n.ConversationKey)
		}
	}
	return aliases
}

func build(spans []Span, roots map[conversation.SpanRef]Side) []*node {
	nodes := make([]*node, 0, len(spans))
	byRef := make(map[conversation.SpanRef]*node, len(spans))
	for i := range spans {
		s := &spans[i]
		switch known := byRef[s.SpanRef]; {
		case known == nil:
			byRef[s.SpanRef] = &node{Span: s, root: roots[s.SpanRef], sealed: s.Sealed}
			nodes = append(nodes, byRef[s.SpanRef])
		case s.ErasedAt != nil:
			// It was stored again by a request that was under way during its erasure.
			known.root, known.sealed = Erased, s.Sealed
		}
	}
	// Another's turn may link to an erased one, as after a hand-over, and its traces are still its own.
	anothers := slices.Contains(slices.Collect(maps.Values(roots)), Other)
	for _, n := range nodes {
		n.parent = byRef[conversation.SpanRef{TraceID: n.TraceID, SpanID: n.ParentID}]
		n.BearsErased = n.BearsErased || n.RefersToErased && !anothers
	}
	for _, n := range nodes {
		n.place()
	}
	for _, n := range nodes {
		for above := n.parent; n.isErased() && above != nil && !above.overErased; above = above.parent {
			above.overErased = true
		}
		for above := n.parent; n.turn == Other && !n.sealed && above != nil && !above.overSurvivor; above = above.parent {
			above.overSurvivor = true
		}
	}
	return nodes
}

// place decides the side of n and the spans above it, from the top. Parents may form a cycle.
func (n *node) place() {
	var path []*node
	for ; n != nil && !n.placed; n = n.parent {
		n.placed, path = true, append(path, n)
	}
	for _, n := range slices.Backward(path) {
		if p := n.parent; p != nil {
			n.turn, n.said, n.sealed = p.turn, p.said, n.sealed || p.sealed
		}
		if n.root != Unknown {
			n.turn = n.root
		}
		if n.BearsErased {
			n.said = Erased
		} else if n.ConversationKey != 0 {
			n.said = Other
		}
	}
}

type period struct{ start, end time.Time }

type periods []period

// sort orders the periods, and gives each the latest end so far.
func (p periods) sort() {
	slices.SortFunc(p, func(a, b period) int { return a.start.Compare(b.start) })
	for i := 1; i < len(p); i++ {
		if p[i-1].end.After(p[i].end) {
			p[i].end = p[i-1].end
		}
	}
}

func (p periods) overlap(start, end time.Time) bool {
	before, _ := slices.BinarySearchFunc(p, end, func(q period, t time.Time) int { return q.start.Compare(t) })
	return before > 0 && p[before-1].end.After(start)
}
