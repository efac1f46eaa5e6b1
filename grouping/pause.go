package grouping

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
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
	const longest = 16 << 10
	var asked message.Said
	for _, n := range u.subtree {
		said, paused := n.pause()
		// A later model call shows that the program itself answered.
		if !paused || len(u.calls) > 0 && u.calls[len(u.calls)-1].StartTimestamp() > n.EndTimestamp() {
			continue
		}
		if u.paused = true; asked.Blank() || asked.Opaque && !said.Blank() {
			asked = said
		} else if !said.Opaque && len(asked.Text) < longest {
			asked.Text = followedBy(asked.Text, said.Text) // parallel branches may each ask
		}
	}
	if asked.Blank() {
		return
	}
	switch reply := u.chatReply(); {
	case reply != "":
		// The model's reply is in the chat, so the user is shown that as well.
		if !asked.Opaque && !isCue(asked.Text) {
			u.output = message.Said{Message: message.Message{Text: followedBy(reply, asked.Text)}}
		}
	case u.writer() != nil, u.output.Blank(), u.output.Opaque, u.output.Weak, !u.output.From.Empty():
		u.output = asked
	}
}

// followedBy joins two texts, unless one holds the other.
func followedBy(first, second string) string {
	switch {
	case strings.Contains(first, second):
		return first
	case strings.Contains(second, first):
		return second
	}
	return first + "\n" + second
}

// isCue says whether a pause only tells the program to wait for the next message.
func isCue(text string) bool {
	return !aside.IsQuestion(text) && len(text) < 32 && (strings.Contains(strings.ToLower(text), "input") || !strings.Contains(text, " ") && aside.IsTag(text))
}

// repeatsEarlierReply says whether a resumed graph added no message, so that its
// state still ends in the reply from before the pause.
func (u *unit) repeatsEarlierReply() bool {
	if len(u.calls) > 0 || u.paused {
		return false
	}
	var after message.Said
	for _, n := range u.subtree {
		c := n.values()
		switch input := c.Input.Unwrap(conversation.RoleUser, nil); {
		case input.Resumes:
			after = c.Output.Unwrap(conversation.RoleAssistant, nil)
		case !input.From.Empty():
			return !after.Blank() && after.Text == input.From.Reply().Text && len(after.From.Messages) == len(input.From.Messages)
		case after.Blank() && c.Input.Exists():
			return false
		}
	}
	return false
}

// values returns what went into and came out of a graph or one of its steps.
func (n *node) values() step.Content {
	if n.kind == step.Root {
		return *n.read()
	}
	return n.evidence().Read(step.Function)
}

// chatReply returns the model's reply that a graph's state ends in, if any. The
// state may be on the span just inside the root.
func (u *unit) chatReply() string {
	state := u.output
	if state.Blank() && len(u.subtree) > 1 && u.subtree[1].kind == step.Root {
		state = u.subtree[1].read().Output.Unwrap(conversation.RoleAssistant, nil)
	}
	if state.From.Empty() || !slices.ContainsFunc(u.calls, func(c *call) bool { return c.speaks() && c.reply.Text == state.Text }) {
		return ""
	}
	return state.Text
}
