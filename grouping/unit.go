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

// A unit is an outermost span that could be a turn by itself, with all below
// it: a marked root, or a model call that has none above it.
type unit struct {
	*node
	// calls are the unit's model calls in order, less those made by its tools.
	calls []*call
	// input and output are what a marked root says itself.
	input, output message.Said
	// answer is the call that wrote the reply, or would have. For a root with
	// messages and no model spans it is the root. It may be nil.
	answer *call
	aside  aside.Kind
	// thin means that the unit is no more than one prompt and its reply, as a
	// helper of some larger turn would be.
	thin bool
	// streams means that the root returned a stream, whose model calls may run
	// after it has ended.
	streams bool
	// paused means that the unit stopped to wait for a person.
	paused bool
}

// units returns the trace's units, and the tool and retriever spans that lie
// outside them.
func (t *tree) units(keys Keys) (units []*unit, loose []*node) {
	units, loose = t.outermost(keys, false)
	if len(units) == 0 && len(loose) > 0 {
		// An agent that a tool runs is no turn, unless it is all there is.
		if inner, rest := t.outermost(keys, true); len(inner) > 0 {
			units, loose = inner, rest
		}
	}
	slices.SortFunc(units, func(a, b *unit) int { return compareNodes(a.node, b.node) })
	return units, loose
}

func (t *tree) outermost(keys Keys, withinTools bool) (units []*unit, loose []*node) {
	for i := 0; i < len(t.nodes); i++ {
		n := t.nodes[i]
		switch {
		case n.kind == step.Root && !n.wrapsTurns(keys), n.kind == step.Model:
			if u := newUnit(n, keys); !u.isJudgeEcho() && !u.isVacant() {
				units = append(units, u)
			}
		case n.kind == step.Retriever, n.kind == step.Reranker, n.kind == step.Tool && !withinTools:
			loose = append(loose, n)
		default:
			continue
		}
		i += len(n.subtree) - 1
	}
	return units, loose
}

func newUnit(n *node, keys Keys) *unit {
	u := &unit{node: n}
	for _, member := range n.subtree {
		if member.kind == step.Model && member.tool == n.tool {
			u.calls = append(u.calls, member.asCall())
		}
	}
	slices.SortStableFunc(u.calls, func(a, b *call) int { return compareStarts(a.node, b.node) })
	u.answer = answering(u.calls)
	if u.marked() {
		u.input, u.output = n.says(keys, u.calls)
		if u.output.IsStream() {
			u.output, u.streams = message.Said{}, true
		}
		if writer := u.writer(); writer != nil {
			u.answer = writer
		}
		u.lookInside(keys)
		if u.isStep() && u.answer != nil && (u.answer.asksForTool || u.answer.runsTool) {
			u.output = message.Said{} // the tool's result
		}
		u.notePause()
		if u.answer == nil && len(u.calls) == 0 && !n.read().Request.Empty() {
			u.answer = n.asCall()
		}
	}
	u.thin = u.answer != nil && len(u.answer.request.Tools) == 0 && (len(u.answer.rounds) == 0 || u.answer.shownReply != "") && !u.answer.asksForTool &&
		!slices.ContainsFunc(u.calls, func(c *call) bool { return c != u.answer && !c.failed })
	u.aside = u.asideKind()
	return u
}

func (u *unit) marked() bool { return u.kind == step.Root }

// isStep says whether the unit is one step of an agent whose own span is yet to come.
func (u *unit) isStep() bool {
	return u.orphan && u.parent == nil && (!u.marked() || u.input.Blank() || u.input.Opaque || !u.input.From.Empty())
}

// says returns the input and output that a span holds itself.
func (n *node) says(keys Keys, calls []*call) (input, output message.Said) {
	const mostEvidence = 16
	var questions, replies []string
	for i := range min(len(calls), mostEvidence) {
		questions = append(questions, calls[i].question.Text)
		replies = append(replies, calls[len(calls)-1-i].reply.Text)
	}
	c := n.read()
	say := func(role conversation.Role, own literal.Value, payload message.Payload, list message.List, seen []string) message.Said {
		if own.Exists() {
			payload = message.Payload{Value: own}
		}
		if !payload.Exists() {
			return list.Said(role)
		}
		if payload.Form == message.Plain && n.isDeclared() {
			return message.Said{Message: message.New(role, payload.Value)}
		}
		return payload.Unwrap(role, seen, n.facts.conversation(), n.facts.values[factUser])
	}
	ownInput, ownOutput := n.At(keys.Input...), n.At(keys.Output...)
	input = say(conversation.RoleUser, ownInput, c.Input, c.Request.List, questions)
	output = say(conversation.RoleAssistant, ownOutput, c.Output, c.Response, replies)
	if n.inferredInput && !ownInput.Exists() {
		input = confirmedInput(input, questions)
	}
	if n.inferredOutput && !ownOutput.Exists() {
		output = confirmedOutput(output, !input.Blank() && !input.Opaque, replies, calls)
	}
	return input, output
}

// lookInside takes the input of a root that has none from the outermost marked
// span between it and the answering call.
func (u *unit) lookInside(keys Keys) {
	if !u.input.Blank() || u.answer == nil {
		return
	}
	for n := u.answer.parent; n != nil && n != u.node; n = n.parent {
		if n.kind != step.Root || !n.read().Input.Exists() {
			continue
		}
		if input, _ := n.says(keys, []*call{u.answer}); !input.Blank() && !input.Opaque && !input.Weak {
			u.input = input
		}
	}
}

// writer returns the last call whose reply is the root's output.
func (u *unit) writer() *call {
	output := strings.TrimSpace(u.output.Text)
	for _, c := range slices.Backward(u.calls) {
		if output != "" && strings.TrimSpace(c.reply.Text) == output {
			return c
		}
	}
	return nil
}
