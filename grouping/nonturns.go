package grouping

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/chore"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/message"
	"github.com/collector-evaluator/collector-evaluator/internal/telemetry"
)

// The rules here set aside what looks like a turn and is none.

// wrapsTurns says whether a marked span stands for a whole conversation. Such a
// span takes no input itself, and either signals the end or holds roots that
// each take a message in turn; or it holds what the application called a turn.
func (n *node) wrapsTurns(keys Keys) bool {
	if !n.isDeclaredTurn() && slices.ContainsFunc(n.subtree[1:], (*node).isDeclaredTurn) {
		return true
	}
	if input, output := n.says(keys, nil); !input.Blank() && input.Text != n.labels.conversation() || input.Cut {
		return false
	} else if n.Has(keyEnd) && output.Blank() && (len(n.subtree) == 1 || n.subtree[1].kind == step.Root) {
		return true
	}
	var previous *unit
	found := false
	for i := 1; i < len(n.subtree); i++ {
		inner := n.subtree[i]
		if inner.kind == step.Model && inner.asCall().chore == chore.None {
			return false // the span talks to a model itself
		}
		if inner.kind == step.Plain {
			continue
		}
		i += len(inner.subtree) - 1
		if inner.kind != step.Root {
			continue
		}
		if input, _ := inner.says(keys, nil); input.Blank() {
			continue
		}
		if u := newUnit(inner, keys); u.chore == chore.None {
			found, previous = found || previous != nil && u.isTurnAfter(previous), u
		}
	}
	return found
}

// isTurnAfter says whether u is the same assistant taking the next message.
func (u *unit) isTurnAfter(earlier *unit) bool {
	if u.answer == nil || earlier.answer == nil {
		return u.Name() == earlier.Name() && !earlier.output.Blank() && !u.startsBefore(earlier.end())
	}
	return u.answer.follows(earlier.answer) || u.Name() == earlier.Name() && u.answer.voice() == earlier.answer.voice() &&
		!earlier.output.Blank() && !u.startsBefore(earlier.end())
}

// choreKind says whether the whole unit is a chore and no turn.
func (u *unit) choreKind() chore.Kind {
	if u.thin || u.answer == nil && len(u.calls) > 0 || u.answer != nil && u.answer.chore != chore.None {
		reply := u.output.Text
		if u.answer != nil {
			reply = u.answer.reply.Text
		}
		if kind := chore.Named(cmp.Or(u.read().Label, u.Name()), reply); kind != chore.None {
			return kind
		}
	}
	if !u.marked() {
		return u.calls[0].chore
	}
	if u.answer != nil && u.answer.chore == chore.None || u.answer == nil && len(u.calls) == 0 {
		return chore.None
	}
	if !u.read().Request.Empty() && u.asCall().chore != chore.None && !u.read().Output.Exists() {
		return u.asCall().chore
	}
	// Every call is a chore. The root may still be a turn whose answer failed
	// or came from elsewhere.
	last := u.answer
	if last == nil {
		last = u.calls[len(u.calls)-1]
	}
	reply := strings.Trim(last.reply.Text, "\"' .\n")
	switch {
	case slices.ContainsFunc(u.calls, func(c *call) bool { return c.chore == chore.None }):
		return chore.None
	case u.input.Text != "" && u.input.Text == last.question.Text && chore.Of(chore.Call{System: last.system, Reply: last.reply.Text}) == chore.None:
		return chore.None // the user asked for it
	case !u.output.Blank() && (reply == "" || !strings.Contains(u.output.Text, reply) || len(u.output.Text) > len(reply)+wrapperAllowance):
		return chore.None
	case u.output.Blank() && last.chore == chore.Preparation && (u.failure() != "" || !u.input.Blank()):
		return chore.None
	}
	return last.chore
}

// wrapperAllowance is how much a function may add to a reply and still be said
// to return it.
const wrapperAllowance = 16

// isJudgeEcho says whether the unit is one of our own judge calls, come back.
func (u *unit) isJudgeEcho() bool {
	if strings.Contains(u.input.From.System(), telemetry.JudgeMarker) || u.answer != nil && u.answer.isJudge {
		return !slices.ContainsFunc(u.calls, func(c *call) bool { return !c.isJudge })
	}
	if len(u.calls) == 0 {
		raw := u.read().Input
		return raw.Form != message.Plain && strings.Contains(raw.Text, telemetry.JudgeMarker) &&
			strings.Contains(message.ReadRequest(raw.Opened()).SystemPrompt(), telemetry.JudgeMarker)
	}
	return !slices.ContainsFunc(u.calls, func(c *call) bool { return !c.isJudge }) &&
		(u.input.Blank() || u.input.Text == u.calls[0].question.Text)
}

// isVacant says whether a marked root shows no sign of a chat, as a traced
// health check does not.
func (u *unit) isVacant() bool {
	if len(u.calls) > 0 || !u.input.Blank() || u.input.Cut || u.labels.conversation() != "" || u.Has(keyMessages) {
		return false
	}
	if !u.output.Blank() && !u.output.Opaque && !u.read().Input.Exists() {
		return false
	}
	return !slices.ContainsFunc(u.subtree[1:], func(n *node) bool { return n.kind != step.Plain || n.own.conversation() != "" })
}

// isDeclaredTurn says whether the application itself called the span a turn, through a client.
func (n *node) isDeclaredTurn() bool { return n.Name() == "conversation.turn" }
