package grouping

import (
	"cmp"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// Turns finds the turns and end signals in a set of traces.
//
// Each span is read in its producer's dialect (node.go) and put in its place
// (tree.go). The outermost marked spans and the model calls outside them are
// units (unit.go). Units are gathered into drafts, first within a trace
// (divide.go) and then across traces (links.go, join.go), and each draft is assembled
// into a turn (assemble.go).
func Turns(traces []telemetry.Trace, o Options) Found {
	readings := make([]*Reading, len(traces))
	for i, trace := range traces {
		readings[i] = Read(trace, o)
	}
	return Join(readings, o)
}

// Reading is one trace, halfway to its turns.
type Reading struct {
	id     pcommon.TraceID
	drafts []*draft
	ends   []End
	links  []string
}

// Read is the first half of Turns, for a caller that has yet to find the linked traces.
func Read(trace telemetry.Trace, o Options) *Reading {
	t := newTree(trace, o)
	r := &Reading{id: trace.ID, drafts: t.drafts(o.Keys), ends: t.ends(trace, o.Keys)}
	for _, d := range r.drafts {
		r.links = append(r.links, d.keys().all()...)
	}
	slices.Sort(r.links)
	r.links = slices.Compact(r.links)
	return r
}

// Links returns the trace's entry of Found.Links.
func (r *Reading) Links() []string { return r.links }

// Join is the second half of Turns. It uses the readings up.
func Join(readings []*Reading, o Options) Found {
	var found Found
	var drafts []*draft
	for _, r := range readings {
		drafts, found.Ends = append(drafts, r.drafts...), append(found.Ends, r.ends...)
		if len(r.links) > 0 {
			if found.Links == nil {
				found.Links = map[pcommon.TraceID][]string{}
			}
			found.Links[r.id] = r.links
		}
	}
	join(drafts)
	for _, d := range drafts {
		if d.isTurn() {
			found.Turns = append(found.Turns, d.assemble(o))
		}
	}
	slices.SortFunc(found.Turns, func(a, b Turn) int { return cmp.Or(a.StartedAt.Compare(b.StartedAt), compareRefs(a.Root, b.Root)) })
	slices.SortStableFunc(found.Ends, func(a, b End) int {
		return cmp.Or(a.At.Compare(b.At), compareRefs(a.Source, b.Source), cmp.Compare(a.ConversationID, b.ConversationID))
	})
	return found
}

func (d *draft) isTurn() bool { return d.into == nil && d.lead != nil }

func compareRefs(a, b conversation.SpanRef) int {
	return cmp.Or(cmp.Compare(a.TraceID, b.TraceID), cmp.Compare(a.SpanID, b.SpanID))
}
