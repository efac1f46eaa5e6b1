package grouping

import (
	"cmp"
	"slices"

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
	var found Found
	var drafts []*draft
	for _, trace := range traces {
		t := newTree(trace, o)
		drafts = append(drafts, t.drafts(o.Keys)...)
		found.Ends = append(found.Ends, t.ends(trace, o.Keys)...)
	}
	found.Links = join(drafts)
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
