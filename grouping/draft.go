package grouping

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
)

// A draft is a turn whose spans are being gathered.
type draft struct {
	// units are in order of time. A draft without any holds only extras, and is
	// no turn unless it joins one.
	units []*unit
	// lead is the unit that best stands for the turn.
	lead *unit
	// open are the latest calls that wait for a tool. There can be several, since
	// a tool may itself call a model.
	open []*call
	// extras are spans of the turn that cannot be its answer: tools and
	// retrievers beside the model calls, and asides.
	extras []*node
	root   *node
	// closer is the root of the last trace that the turn runs through.
	closer *node
	// opener is the lead of the first.
	opener *unit
	// elsewhere are the roots of the twins and the agents that it took in from other traces.
	elsewhere []conversation.SpanRef
	facts     facts
	// voices are the assistants heard so far.
	voices    map[string]bool
	end       time.Time
	truncated bool
	// abandoned means that the turn never got past preparing its answer.
	abandoned bool
	// into is the draft that this one has become part of, or that it echoes.
	into   *draft
	echoes bool
	links  *linkKeys
}

// whole returns the draft that stands for d now.
func (d *draft) whole() *draft {
	for d.into != nil {
		d = d.into
	}
	return d
}

func (d *draft) add(u *unit) {
	d.units = append(d.units, u)
	if u.end().After(d.end) {
		d.end = u.end()
	}
	if d.lead == nil || d.isResumedBy(u) || d.goesOnWith(u) || u.outranks(d.lead) {
		d.lead = u
	}
	if u.answer != nil && u.answer.isOpen() && u.output.Blank() && !u.paused {
		const mostOpen = 8
		d.open = append(d.open[max(0, len(d.open)-mostOpen):], u.answer)
	} else if len(u.calls) > 0 {
		d.open = slices.DeleteFunc(d.open, u.calls[0].resumes)
	}
}

// isResumedBy says whether u brings the tool results that the turn waits for.
func (d *draft) isResumedBy(u *unit) bool {
	return len(u.calls) > 0 && !u.input.Resumes && slices.ContainsFunc(d.open, u.calls[0].resumes)
}

// outranks says whether u stands for the turn better than an earlier unit.
func (u *unit) outranks(earlier *unit) bool {
	switch {
	case u.answer == nil || earlier.answer == nil:
		// A root that holds the reply needs no model call.
		return !u.output.Blank() || earlier.output.Blank() && u.answer != nil
	case u.marked() && !u.thin && !earlier.marked() && earlier.thin:
		return true
	case earlier.marked() && !earlier.thin && !u.marked() && u.thin:
		return false
	}
	return u.answer.supersedes(earlier.answer)
}

// last returns the call at which the turn stands, or nil.
func (d *draft) last() *call {
	if d.lead == nil {
		return nil
	}
	return d.lead.answer
}

// waitsForTool says whether the turn has stopped at a tool call.
func (d *draft) waitsForTool() bool {
	last := d.last()
	return last != nil && (last.asksForTool || last.runsTool) && d.lead.output.Blank() && !d.lead.paused && (d.closer == nil || d.closer.failure() == "")
}

// rootMissing says whether a span that has not arrived would be the root.
func (d *draft) rootMissing() bool {
	root := d.root
	return root.inCycle || root.orphan && root.request == nil && (!root.isMarked() || root.tool != nil)
}

// chooseRoots gives each draft its root, and marks the spans below that root.
func (t *tree) chooseRoots(drafts []*draft) {
	shared := new(draft)
	owner := make(map[*node]*draft, len(drafts))
	for _, d := range drafts {
		for _, u := range d.units {
			for n := u.node; n != nil && owner[n] != d && owner[n] != shared; n = n.parent {
				if owner[n] == nil {
					owner[n] = d
				} else {
					owner[n] = shared
				}
			}
		}
	}
	for _, d := range drafts {
		d.opener = d.lead
		if first := d.units[0]; first.marked() && first.answer == nil {
			d.opener = first
		}
		if d.root = d.opener.node; !d.opener.isMarked() {
			d.root = d.units[0].node
			for d.root != d.root.request && owner[d.root.parent] == d {
				d.root = d.root.parent
			}
		}
		if d.closer = d.root; d.lead.isMarked() || d.root.kind == step.Model {
			d.closer = d.lead.node
		}
		for _, n := range d.root.subtree {
			n.draft = d
		}
	}
}

// tops returns spans below which all of the turn's lie.
func (d *draft) tops() []*node {
	tops := slices.Concat([]*node{d.root}, d.extras)
	for _, u := range d.units {
		if u.draft != d || u.TraceID() != d.root.TraceID() {
			tops = append(tops, u.node)
		}
	}
	return tops
}

// members returns the turn's spans in order of time.
func (d *draft) members() []*node {
	var all []*node
	if tops := d.tops(); len(tops) == 1 {
		all = slices.Clone(d.root.subtree)
	} else {
		seen := map[*node]bool{}
		for _, top := range tops {
			if seen[top] {
				continue
			}
			for _, n := range top.subtree {
				if !seen[n] {
					seen[n], all = true, append(all, n)
				}
			}
		}
	}
	slices.SortStableFunc(all, compareStarts)
	return all
}

// readFacts decides the turn's conversation id and other facts: those at and
// above its lead, then those below from the outside in, then the resource's.
func (d *draft) readFacts(keys Keys) {
	top := d.root
	if d.opener != nil {
		top = d.opener.node
	}
	d.facts = top.facts
	members := d.members()
	slices.SortStableFunc(members, func(a, b *node) int { return cmp.Compare(a.distance(), b.distance()) })
	for _, n := range members {
		d.facts = d.facts.fill(n.own)
	}
	d.facts = d.facts.fill(keys.factsOf(d.root.Resource.Attributes()))
}

// distance is depth, with whatever a tool runs further than all else.
func (n *node) distance() int {
	if n.tool != nil {
		return n.depth + math.MaxInt32/2
	}
	return n.depth
}
