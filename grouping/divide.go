package grouping

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
)

// drafts divides one trace into turns.
func (t *tree) drafts(keys Keys) []*draft {
	units, loose := t.units(keys)
	var drafts []*draft
	var asides []*unit
	type place struct {
		request      *node
		conversation string
	}
	current := map[place]*draft{}
	for _, u := range units {
		if u.aside != aside.None {
			asides = append(asides, u)
			continue
		}
		if len(drafts) > 0 && drafts[len(drafts)-1].runsAsTool(u) {
			drafts[len(drafts)-1].extras = append(drafts[len(drafts)-1].extras, u.node)
			continue
		}
		// The helper agents of one request may each make up an id.
		key := place{u.request, u.facts.conversation()}
		if u.inOneShot() && u.facts.trust <= trustFramework {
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
		drafts, asides = abandonedTurn(asides)
	}
	t.chooseRoots(drafts)
	drafts = append(drafts, attach(drafts, loose, asides)...)
	for _, d := range drafts {
		d.truncated = len(t.beyond) > 0
		d.readFacts(keys)
	}
	return drafts
}

// runsAsTool says whether u is an agent that the draft's open tool call runs,
// though no tool span shows it, or none has arrived yet.
func (d *draft) runsAsTool(u *unit) bool {
	switch {
	case d.lead.marked() || !d.waitsForTool():
		return false
	case u.answer != nil && !u.answer.hasHistory && u.answer.voice() != d.last().voice() && slices.Contains(d.last().tasks(), u.answer.question.Text):
		return true
	}
	return u.marked() && u.parent == nil && u.orphan && d.lead.orphan && u.ParentSpanID() != d.lead.ParentSpanID()
}

// takes says whether u, the next unit in the same request, is part of d.
func (d *draft) takes(u *unit) bool {
	previous, oneShot := d.units[len(d.units)-1], u.inOneShot()
	earlier, later := d.last(), u.answer
	switch {
	case u.input.Resumes, d.lead.paused:
		return false
	case d.isResumedBy(u), d.goesOnWith(u):
		return true
	case len(u.calls) > 0 && earlier != nil && d.lead.output.Blank() && u.calls[0].retries(earlier) && (oneShot || !u.marked()):
		return true
	case !u.marked() && !d.lead.marked():
		return oneShot || d.takesBareCall(u)
	case u.marked() != previous.marked() && u.startsBefore(previous.end()):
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

// goesOnWith says whether u is the next round of a turn that waits for a tool,
// though its request does not show the tool's result.
func (d *draft) goesOnWith(u *unit) bool {
	earlier := d.last()
	if earlier == nil || len(u.calls) == 0 || !earlier.isOpen() || earlier.failed || !d.lead.output.Blank() || u.marked() && !u.isStep() {
		return false
	}
	later := u.calls[0]
	if later.question.Text == earlier.question.Text && len(later.history) <= len(earlier.history) {
		return earlier.asksForTool
	}
	return earlier.asksForTool && u.isStep() && d.lead.isStep() && later.voice() == earlier.voice() && !later.hasHistory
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
	case later.start().Sub(d.end) > longestStepPause:
		return false
	case later.follows(earlier):
		return later.observes(earlier)
	case a != b && a != nil && b != nil && a.Name() == b.Name():
		return false
	case !later.hasHistory && slices.ContainsFunc(d.open, func(c *call) bool { return c.asksForTool && c.voice() != later.voice() }):
		return true // a tool's own call
	case d.voices[later.voice()]:
		// Without system prompts all calls sound alike, and a template may hold the
		// history; but a helper's reply is not meant for a person.
		hasHelper := aside.IsQuery(earlier.reply.Text) && later.uses(earlier.reply.Text) || later.reply.Text != "" && !later.speaks()
		return later.system == "" && !later.hasHistory && hasHelper && later.question.Text != earlier.question.Text &&
			(later.uses(earlier.reply.Text) || later.uses(earlier.question.Text)) && strings.ContainsAny(later.question.Text, ":\n") && !sameTemplate(earlier, later)
	case earlier.hasHistory && later.hasHistory && later.question.Text != earlier.question.Text:
		return helps(earlier, later) && !earlier.failed
	}
	return !unrelated(earlier, later)
}

// unrelated says whether two calls each reply to a person, and share no text.
func unrelated(earlier, later *call) bool {
	return earlier.speaks() && later.speaks() && !earlier.searched && !later.suspect && later.shownReply == "" &&
		!later.uses(earlier.question.Text) && !later.uses(earlier.reply.Text) && !earlier.uses(later.question.Text)
}

func sameTemplate(a, b *call) bool {
	return firstSentence(a.question.Text) == firstSentence(b.question.Text)
}

// abandonedTurn finds the turn that failed while it prepared its answer.
func abandonedTurn(asides []*unit) (drafts []*draft, rest []*unit) {
	for i, u := range asides {
		top := cmp.Or(u.request, u.parent)
		if u.aside == aside.Preparation && (top != nil && (top.failure() != "" || u.failure() != "") || u.orphan && top == nil && !u.marked()) {
			d := new(draft)
			d.add(&unit{node: u.node, calls: u.calls})
			d.abandoned = true
			return []*draft{d}, slices.Delete(asides, i, i+1)
		}
	}
	return nil, asides
}

// attach gives each loose span and aside to the turn that it served. Those that
// served none in this trace are returned as drafts of their own.
func attach(drafts []*draft, loose []*node, asides []*unit) (strays []*draft) {
	if len(loose)+len(asides) == 0 {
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
	for _, u := range asides {
		place(u.node, u.aside == aside.Upkeep)
	}
	return strays
}

// served picks the turn that was running when n began, or else its neighbour.
func served(drafts []*draft, n *node, comesAfter bool) *draft {
	next := sort.Search(len(drafts), func(i int) bool { return drafts[i].units[0].StartTimestamp() > n.StartTimestamp() })
	if next > 0 {
		previous := drafts[next-1]
		isLast := next == len(drafts) && (n.inOneShot() || n.parent != nil && n.parent == previous.root.parent)
		if comesAfter || isLast || n.startsBefore(previous.end) || previous.waitsForTool() {
			return previous
		}
	}
	if next < len(drafts) {
		return drafts[next]
	}
	return nil
}
