package grouping

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
)

// wrapsTurns says whether a marked span stands for a whole conversation. Such a
// span takes no message itself, and either signals the end or holds several
// exchanges; or it holds what the application called a turn.
func (n *node) wrapsTurns(keys Keys) bool {
	if n.isDeclaredTurn() {
		return false
	}
	if slices.ContainsFunc(n.subtree[1:], (*node).isDeclaredTurn) {
		return true
	}
	input, output := n.says(keys, nil)
	switch {
	case input.Cut, len(n.subtree) == 1 && !n.Has(keyEnd):
		return false
	case !input.Blank() && input.Text != n.facts.conversation():
		return (n.inferredInput || input.Opaque || input.Weak) && n.holdsExchanges()
	case n.Has(keyEnd) && output.Blank() && (len(n.subtree) == 1 || n.subtree[1].kind == step.Root):
		return true
	}
	return n.holdsTurnRoots(keys) || n.holdsExchanges()
}

// holdsTurnRoots says whether the roots below n each take a message in turn.
func (n *node) holdsTurnRoots(keys Keys) bool {
	var previous *unit
	found := false
	for i := 1; i < len(n.subtree); i++ {
		inner := n.subtree[i]
		if inner.kind == step.Model && inner.asCall().aside == aside.None {
			return false // the span talks to a model itself
		}
		if inner.kind == step.Plain {
			continue
		}
		size := len(inner.subtree)
		if i += size - 1; inner.kind != step.Root || previous == nil && i == len(n.subtree)-1 {
			continue
		}
		if u := newUnit(inner, keys); u.aside == aside.None && (!u.input.Blank() || u.answer != nil) {
			found, previous = found || previous != nil && u.isTurnAfter(previous), u
		}
	}
	return found
}

// isTurnAfter says whether u is the same assistant taking the next message.
func (u *unit) isTurnAfter(earlier *unit) bool {
	isNext := u.Name() == earlier.Name() && !u.startsBefore(earlier.end())
	switch {
	case earlier.paused && u.input.Resumes:
		return true
	case u.answer == nil || earlier.answer == nil:
		return isNext && !earlier.output.Blank() && !u.input.Blank() && !earlier.input.Blank()
	case u.input.Blank() || earlier.input.Blank():
		return isNext && !u.inOneShot() && (earlier.answer.speaks() && !earlier.answer.runsTool || earlier.failure() != "") &&
			u.answer.question.Text != earlier.answer.question.Text && (u.answer.follows(earlier.answer) || u.answer.voice() == earlier.answer.voice())
	}
	return u.answer.follows(earlier.answer) || isNext && u.answer.voice() == earlier.answer.voice() && !earlier.output.Blank()
}

// holdsExchanges says whether an assistant below n replies to a person, and is
// then sent that reply with a new message. Within one request, or after a reply
// that is meant for a program, such a message is the program's own.
func (n *node) holdsExchanges() bool {
	if n.inOneShot() {
		return false
	}
	var latest map[string]*call
	for _, member := range n.subtree {
		if member.kind != step.Model || member.tool != n.tool {
			continue
		}
		c := member.asCall()
		if earlier := latest[c.voice()]; earlier != nil && c.follows(earlier) && len(c.history) > len(earlier.history) {
			return true
		}
		if c.aside == aside.None && c.speaks() && !c.runsTool {
			if latest == nil {
				latest = map[string]*call{}
			}
			latest[c.voice()] = c
		}
	}
	return false
}
