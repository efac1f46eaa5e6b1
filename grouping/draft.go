package grouping

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/chore"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
)

// A draft is a turn whose spans are being gathered.
type draft struct {
	// units are in order of time. A draft without any holds only extras, and is
	// no turn unless it joins one.
	units []*unit
	// lead is the unit that best stands for the turn.
	lead *unit
	// extras are spans of the turn that cannot be its answer: tools and
	// retrievers beside the model calls, and chores.
	extras []*node
	root   *node
	// closer is the root of the last trace that the turn runs through.
	closer *node
	// opener is the lead of the first.
	opener *unit
	labels labels
	// voices are the assistants heard so far.
	voices    map[string]bool
	end       time.Time
	truncated bool
	// abandoned means that the turn never got past preparing its answer.
	abandoned bool
	// absorbed is set once the draft has become part of another.
	absorbed bool
}

func (d *draft) add(u *unit) {
	d.units = append(d.units, u)
	if u.end().After(d.end) {
		d.end = u.end()
	}
	if d.lead == nil || u.outranks(d.lead) {
		d.lead = u
	}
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
	return last != nil && last.asksForTool && d.lead.output.Blank() && (d.closer == nil || d.closer.failure() == "")
}

// rootMissing says whether a span that has not arrived would be the root.
func (d *draft) rootMissing() bool {
	root := d.root
	return root.inCycle || root.orphan && root.request == nil && (root.kind != step.Root || root.tool != nil)
}

// drafts divides one trace into turns.
func (t *tree) drafts(keys Keys) []*draft {
	units, loose := t.units(keys)
	var drafts []*draft
	var chores []*unit
	type lane struct {
		request      *node
		conversation string
	}
	current := map[lane]*draft{}
	for _, u := range units {
		if u.chore != chore.None {
			chores = append(chores, u)
			continue
		}
		if len(drafts) > 0 && drafts[len(drafts)-1].runsAsTool(u) {
			drafts[len(drafts)-1].extras = append(drafts[len(drafts)-1].extras, u.node)
			continue
		}
		// The helper agents of one request may each make up an id.
		key := lane{u.request, u.labels.conversation()}
		if u.inOneShot() && u.labels.trust <= trustFramework {
			key.conversation = ""
		}
		if d := current[key]; d == nil || !d.takes(u) {
			current[key] = &draft{voices: map[string]bool{}}
			drafts = append(drafts, current[key])
		}
		d := current[key]
		if d.add(u); u.answer != nil {
			d.voices[u.answer.voice()] = true
		}
	}
	if len(drafts) == 0 {
		drafts, chores = abandonedTurn(chores)
	}
	t.chooseRoots(drafts)
	drafts = append(drafts, attach(drafts, loose, chores)...)
	for _, d := range drafts {
		d.truncated = len(t.beyond) > 0
		d.readLabels(keys)
	}
	return drafts
}

// runsAsTool says whether u is an agent that the draft's open tool call runs,
// while the spans that would show it have yet to arrive.
func (d *draft) runsAsTool(u *unit) bool {
	return u.marked() && u.parent == nil && u.orphan && !d.lead.marked() && d.lead.orphan && d.waitsForTool() &&
		u.ParentSpanID() != d.lead.ParentSpanID()
}

// takes says whether u, the next unit in the same request, is part of d.
func (d *draft) takes(u *unit) bool {
	previous, oneShot := d.units[len(d.units)-1], u.inOneShot()
	earlier, later := d.last(), u.answer
	if len(u.calls) > 0 && earlier != nil && d.lead.output.Blank() {
		if first := u.calls[0]; first.resumes(earlier) || first.retries(earlier) && (oneShot || !u.marked()) {
			return true
		}
	}
	switch {
	case !u.marked() && !d.lead.marked():
		return oneShot || d.takesBareCall(u)
	case u.marked() != previous.marked() && u.start().Before(previous.end()):
		return true
	case earlier == nil:
		// The question and the answer are on spans side by side.
		if !d.lead.output.Blank() || d.lead.failure() != "" || d.lead.input.Blank() {
			return oneShot && !u.marked()
		}
		if u.marked() {
			return u.input.Blank() && (!u.output.Blank() || later != nil)
		}
		return oneShot || later != nil && later.uses(d.lead.input.Text)
	case later == nil:
		return !d.lead.marked() && oneShot || u.input.Blank() && !u.output.Blank() && d.lead.output.Blank()
	case later.follows(earlier) && u.marked(), d.voices[later.voice()] && (later.system != "" || !oneShot || u.read().Input.Exists()):
		return false
	case !u.thin && !d.lead.thin:
		return oneShot && u.marked() != d.lead.marked()
	}
	return oneShot || !later.follows(earlier) && helps(earlier, later)
}

// helps says whether two calls work on the same message or on each other's reply.
func helps(earlier, later *call) bool {
	const shortest = 8 // shorter text turns up anywhere
	shares := func(c *call, text string) bool {
		isTemplate := c.system != "" || strings.ContainsAny(c.question.Text[:min(len(c.question.Text), 400)], ":\n")
		return len(text) >= shortest && (isTemplate && c.uses(text) || c.question.Text == text)
	}
	return later.start().Sub(earlier.end()) <= longestStepPause &&
		(later.question.Text != "" && later.question.Text == earlier.question.Text ||
			shares(later, earlier.question.Text) || shares(later, earlier.reply.Text) || shares(earlier, later.question.Text))
}

// longestStepPause is the longest that a program is taken to spend between two
// model calls of one turn when nothing else connects them.
const longestStepPause = 5 * time.Second

// takesBareCall decides between model calls when their parent may be one
// request or a whole connection.
func (d *draft) takesBareCall(u *unit) bool {
	earlier, later := d.last(), u.answer
	if earlier == nil || later == nil {
		return true
	}
	a, b := d.lead.parent, u.parent
	switch {
	case later.follows(earlier):
		return later.observes(earlier)
	case a != b && a != nil && b != nil && a.Name() == b.Name():
		return false
	case d.voices[later.voice()]:
		// Without system prompts all calls sound alike, and a template may hold the
		// history; but a helper's reply is not meant for a person.
		hasHelper := chore.IsQuery(earlier.reply.Text) && later.uses(earlier.reply.Text) || later.reply.Text != "" && !later.speaks()
		return later.system == "" && !later.hasHistory && hasHelper && later.question.Text != earlier.question.Text &&
			(later.uses(earlier.reply.Text) || later.uses(earlier.question.Text)) && strings.ContainsAny(later.question.Text, ":\n") && !sameTemplate(earlier, later)
	case earlier.hasHistory && later.hasHistory && later.question.Text != earlier.question.Text:
		return helps(earlier, later) && !earlier.failed
	}
	return later.start().Sub(d.end) <= longestStepPause
}

func sameTemplate(a, b *call) bool {
	return firstSentence(a.question.Text) == firstSentence(b.question.Text)
}

// abandonedTurn finds the turn that failed while it prepared its answer.
func abandonedTurn(chores []*unit) (drafts []*draft, rest []*unit) {
	for i, u := range chores {
		top := cmp.Or(u.request, u.parent)
		if u.chore == chore.Preparation && (top != nil && (top.failure() != "" || u.failure() != "") || u.orphan && top == nil && !u.marked()) {
			d := new(draft)
			d.add(&unit{node: u.node, calls: u.calls})
			d.abandoned = true
			return []*draft{d}, slices.Delete(chores, i, i+1)
		}
	}
	return nil, chores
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
		if d.root = d.opener.node; !d.opener.marked() {
			d.root = d.units[0].node
			for d.root != d.root.request && owner[d.root.parent] == d {
				d.root = d.root.parent
			}
		}
		if d.closer = d.root; d.lead.marked() {
			d.closer = d.lead.node
		}
		for _, n := range d.root.subtree {
			n.draft = d
		}
	}
}

// attach gives each loose span and chore to the turn that it served. Those that
// served none in this trace are returned as drafts of their own.
func attach(drafts []*draft, loose []*node, chores []*unit) (strays []*draft) {
	if len(loose)+len(chores) == 0 {
		return nil
	}
	byRequest := map[*node][]*draft{}
	for _, d := range drafts {
		byRequest[d.units[0].request] = append(byRequest[d.units[0].request], d)
	}
	place := func(n *node, comesAfter bool) {
		d := n.draft
		if d == nil {
			d = served(byRequest[n.request], n, comesAfter)
		}
		if d == nil {
			d = &draft{root: n, end: n.end()}
			strays = append(strays, d)
		}
		d.extras = append(d.extras, n)
	}
	for _, n := range loose {
		place(n, false)
	}
	for _, u := range chores {
		place(u.node, u.chore == chore.Upkeep)
	}
	return strays
}

// served picks the turn that was running when n began, or else its neighbour.
func served(drafts []*draft, n *node, comesAfter bool) *draft {
	next := sort.Search(len(drafts), func(i int) bool { return drafts[i].units[0].StartTimestamp() > n.StartTimestamp() })
	if next > 0 {
		previous := drafts[next-1]
		isLast := next == len(drafts) && (n.inOneShot() || n.parent != nil && n.parent == previous.root.parent)
		if comesAfter || isLast || n.start().Before(previous.end) || previous.waitsForTool() {
			return previous
		}
	}
	if next < len(drafts) {
		return drafts[next]
	}
	return nil
}

// members returns the turn's spans in order of time.
func (d *draft) members() []*node {
	tops := slices.Concat([]*node{d.root}, d.extras)
	if len(d.units) == 1 && len(tops) == 1 && d.units[0].draft == d {
		tops = d.root.subtree
	} else {
		for _, u := range d.units {
			tops = append(tops, u.node)
		}
		var all []*node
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
		tops = all
	}
	return slices.SortedStableFunc(slices.Values(tops), func(a, b *node) int { return cmp.Compare(a.StartTimestamp(), b.StartTimestamp()) })
}

// readLabels settles the turn's conversation id and other labels: those at and
// above its lead, then those below from the outside in, then the resource's.
func (d *draft) readLabels(keys Keys) {
	top := d.root
	if d.opener != nil {
		top = d.opener.node
	}
	d.labels = top.labels
	members := d.members()
	slices.SortStableFunc(members, func(a, b *node) int { return cmp.Compare(a.distance(), b.distance()) })
	for _, n := range members {
		d.labels = d.labels.fill(n.own)
	}
	d.labels = d.labels.fill(keys.labelsOf(d.root.Resource.Attributes()))
}

// distance is depth, with whatever a tool runs further than all else.
func (n *node) distance() int {
	if n.tool != nil {
		return n.depth + math.MaxInt32/2
	}
	return n.depth
}
