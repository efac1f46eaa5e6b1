package grouping

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// The rules here set aside what looks like a turn and is none.

// asideKind says whether the whole unit is an aside and no turn.
func (u *unit) asideKind() aside.Kind {
	if (u.thin || u.answer == nil || u.answer.aside != aside.None) && !u.isDeclaredTurn() {
		if kind := u.namedAside(); kind != aside.None {
			return kind
		}
	}
	if !u.marked() {
		return u.calls[0].aside
	}
	if u.answer != nil && u.answer.aside == aside.None || u.answer == nil && len(u.calls) == 0 {
		return aside.None
	}
	if !u.read().Request.Empty() && u.asCall().aside != aside.None && !u.read().Output.Exists() {
		return u.asCall().aside
	}
	// Every call is an aside. The root may still be a turn whose answer failed
	// or came from elsewhere.
	last := u.answer
	if last == nil {
		last = u.calls[len(u.calls)-1]
	}
	reply := strings.Trim(last.reply.Text, "\"' .\n")
	switch {
	case slices.ContainsFunc(u.calls, func(c *call) bool { return c.aside == aside.None }):
		return aside.None
	case u.input.Text != "" && u.input.Text == last.question.Text && aside.Of(aside.Call{System: last.system, Reply: last.reply.Text}) == aside.None:
		return aside.None // the user asked for it
	case !u.output.Blank() && (reply == "" || !strings.Contains(u.output.Text, reply) || len(u.output.Text) > len(reply)+wrapperAllowance):
		return aside.None
	case u.output.Blank() && last.aside == aside.Preparation && (u.failure() != "" || !u.input.Blank()):
		return aside.None
	}
	return last.aside
}

// namedAside goes by the unit's name. A root that says nothing itself also bears
// the names of the roots in it that enclose all that it does.
func (u *unit) namedAside() aside.Kind {
	for i, n := range u.subtree {
		if i > 0 && (!u.read().Empty() || len(n.subtree) < len(u.subtree)-i || n.kind != step.Root && n.kind != step.Plain) {
			break
		}
		if i > 0 && n.kind == step.Plain {
			continue
		}
		reply := u.output.Text
		if u.answer != nil {
			reply = u.answer.reply.Text
		} else if i > 0 {
			reply = n.read().Output.Unwrap(conversation.RoleAssistant, nil).Text
		}
		if kind := aside.Named(cmp.Or(n.read().Label, n.Name()), reply); kind != aside.None {
			return kind
		}
	}
	return aside.None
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

// isVacant says whether a unit shows no sign of a chat, as a traced health check
// does not, or a function that is labelled a model call and only takes data.
func (u *unit) isVacant() bool {
	if !u.marked() {
		c := u.calls[0]
		return c.question.Unread && c.response.Empty() && !c.failed && c.usage() == (conversation.Usage{})
	}
	if len(u.calls) > 0 || !u.input.Blank() || u.input.Cut || u.facts.conversation() != "" || u.Has(keyMessages) {
		return false
	}
	if !u.output.Blank() && !u.output.Opaque && !u.output.Weak && !u.read().Input.Exists() {
		return false
	}
	return !slices.ContainsFunc(u.subtree[1:], func(n *node) bool { return n.kind != step.Plain || n.own.conversation() != "" })
}

// isDeclaredTurn says whether the application itself called the span a turn, through a client.
func (n *node) isDeclaredTurn() bool { return n.Name() == "conversation.turn" }

// isDeclared says whether the span's text is vouched for by a client or by an import.
func (n *node) isDeclared() bool { return n.isDeclaredTurn() || n.Has(keyMessages) }
