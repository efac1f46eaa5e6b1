package grouping

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// pause returns what a span asks of a person, if it stopped to wait for one.
func (n *node) pause() (asked message.Said, paused bool) {
	for event := range n.Named("exception") {
		report := step.Lookup(event.Attributes, "exception.message")
		if message.IsPause(report.Str()) || message.IsPause(step.Lookup(event.Attributes, "exception.type").Str()) {
			return message.Asked(report), true
		}
	}
	if report := n.errorText(); message.IsPause(report) {
		return message.Asked(literal.Of(report)), true
	}
	const member = "__interrupt__"
	if n.kind == step.Root && strings.Contains(n.read().Output.Text, member) {
		state := n.read().Output.Opened()
		for _, holder := range slices.Concat([]literal.Value{state}, state.Items) {
			if interrupts := holder.Get(member); len(interrupts.Items) > 0 {
				return message.Asked(interrupts), true
			}
		}
	}
	return message.Said{}, false
}

// notePause makes a question to the user the reply of the unit that stopped at it.
func (u *unit) notePause() {
	var asked message.Said
	for _, n := range u.subtree {
		said, paused := n.pause()
		// A later model call shows that the program itself answered.
		if !paused || len(u.calls) > 0 && u.calls[len(u.calls)-1].StartTimestamp() > n.EndTimestamp() {
			continue
		}
		if u.paused = true; asked.Blank() || asked.Opaque && !said.Blank() {
			asked = said
		}
	}
	isOwnWording := !u.output.Blank() && !u.output.Opaque && !u.output.Weak && u.output.From.Empty() && u.writer() == nil
	if !asked.Blank() && !isOwnWording {
		u.output = asked
	}
}
