package grouping

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// likeness rates how much c looks like the call that talks to the user.
func (c *call) likeness() int {
	score := 0
	if c.said > 1 {
		score += 2
	}
	if len(c.request.Tools) > 0 || len(c.rounds) > 0 || c.asksForTool {
		score += 2
	}
	if c.reply.Blank() || !aside.IsTag(c.reply.Text) {
		score++
	}
	return score
}

// markSearches notes the calls whose reply went on to a retriever as its query.
// That shows a rewrite in any language.
func (t *tree) markSearches() {
	var latest *node
	for _, n := range t.nodes {
		switch {
		case n.tool != nil:
		case n.kind == step.Model:
			latest = n
		case n.kind == step.Retriever && latest != nil:
			c := latest.asCall()
			c.searched = c.searched || aside.IsQuery(c.reply.Text) && strings.TrimSpace(c.reply.Text) == strings.TrimSpace(n.read().Query)
		}
	}
}

// markToolRuns notes the calls that asked for a tool in their text, as agents
// without function calling do: the tool that the reply names is what runs next.
func (t *tree) markToolRuns() {
	latest := map[*node]*node{} // by the tool that they run in
	for _, n := range t.nodes {
		if n.kind == step.Model {
			latest[n.tool] = n
		} else if model := latest[n.tool]; n.kind == step.Tool && model != nil {
			c, runs := model.asCall(), n.read().Runs
			c.runsTool = c.runsTool || len(runs) > 0 && runs[0].Name != "" && !message.IsFinal(runs[0].Name) &&
				!c.speaksPlainly() && strings.Contains(c.reply.Text, runs[0].Name)
		}
	}
}

// speaksPlainly says whether the reply has none of the marks of a command.
func (c *call) speaksPlainly() bool { return !strings.ContainsAny(c.reply.Text, ":({<") }

// answering picks, from calls in order of time, the one whose reply the user
// saw or would have seen. It returns nil if they are all asides.
func answering(calls []*call) *call {
	var best *call
	for _, c := range calls {
		if c.aside == aside.None && !c.isJudge && (best == nil || c.supersedes(best)) {
			best = c
		}
	}
	return best
}

// supersedes says whether c is likelier than an earlier call to be the answer.
func (c *call) supersedes(earlier *call) bool {
	switch {
	case c.resumes(earlier), c.retries(earlier), earlier.runsTool:
		return true
	case c.observes(earlier), c.isAsideTo(earlier):
		return false
	case earlier.isAsideTo(c), earlier.searched:
		return true
	case c.speaks() && (earlier.asksForTool || earlier.failed):
		return true // a hand-over or a fallback
	case c.reply.Text != "" && earlier.asksForTool && (c.said > 1 || len(c.request.Tools) > 0):
		return true // a hand-over with a short answer
	case c.speaks() && aside.IsQuery(earlier.reply.Text) && c.uses(earlier.reply.Text):
		return true // the answer to a rewritten question
	case earlier.reply.Text != "" && !earlier.speaks() && len(earlier.request.Tools) == 0 && (c.speaks() || c.failed) && !c.uses(earlier.reply.Text):
		return true // what follows a routing decision
	}
	return c.likeness() >= earlier.likeness()
}

// isAsideTo says whether c, worded like an aside, works on another call's exchange.
func (c *call) isAsideTo(other *call) bool {
	return c.suspect && !other.suspect && c.question.Text != other.question.Text &&
		(c.follows(other) || !c.hasHistory && c.uses(other.question.Text))
}

// speaks says whether the reply reads as something said to a person.
func (c *call) speaks() bool { return c.reply.Text != "" && !aside.IsTag(c.reply.Text) }

// observes says whether c looks at a finished exchange, to name, check or
// summarise it.
func (c *call) observes(earlier *call) bool {
	if c.shownReply != "" && c.shownReply == strings.TrimSpace(earlier.reply.Text) {
		return len(c.request.Tools) == 0 && c.voice() != earlier.voice()
	}
	if !earlier.speaks() || len(c.request.Tools) > 0 || len(c.rounds) > 0 {
		return false
	}
	if c.follows(earlier) {
		return !c.speaks() && c.voice() != earlier.voice() && (c.suspect || !aside.IsQuestion(c.question.Text))
	}
	return !aside.IsQuery(earlier.reply.Text) && !c.hasHistory && c.uses(earlier.reply.Text) &&
		(!c.speaks() || c.uses(earlier.question.Text) && len(c.reply.Text) < len(earlier.reply.Text))
}
