package grouping

import (
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// A call is a model span, with what is asked of it again and again.
type call struct {
	*node
	request  message.Request
	response message.List

	system          string
	question, reply message.Message
	// history is what precedes the question, and rounds what follows it: the
	// tool calls and results of this turn so far.
	history, rounds []message.Message
	// said counts the messages of the conversation in the request.
	said int
	// shownReply is a reply to the question that the request itself holds.
	shownReply string
	// lastReply is the latest reply in the history, if hasHistory.
	lastReply   string
	hasHistory  bool
	asksForTool bool
	failed      bool
	isJudge     bool
	aside       aside.Kind
	// suspect means that the user's message is worded like an aside.
	suspect bool
	// runsTool means that the reply is a command, which a tool then carried out.
	runsTool bool
	// searched means that the reply became a retriever's query.
	searched bool
	// delegated keeps the result of tasks.
	delegated []string
}

// asCall reads a model span, or a root that holds messages as one does.
func (n *node) asCall() *call {
	if n.call != nil {
		return n.call
	}
	content := n.read()
	c := &call{
		node: n, request: content.Request, response: content.Response,
		system:   content.Request.SystemPrompt(),
		question: content.Request.Question(),
		failed:   n.failure() != "",
	}
	n.call = c
	if history, question, rounds := c.request.Split(); question.Role != "" {
		c.history = history
		switch {
		case c.request.Cut || len(rounds) == 0:
		case slices.ContainsFunc(rounds, func(m message.Message) bool { return len(m.Calls)+len(m.Results) > 0 }):
			c.rounds = rounds
			fallthrough
		default:
			c.shownReply = strings.TrimSpace(message.List{Messages: rounds}.Reply().Text)
		}
	} else if !c.request.Cut && len(rounds) > 0 && len(rounds[len(rounds)-1].Results) > 0 {
		c.rounds = rounds // the provider keeps the history
	}
	for i, m := range c.request.Messages {
		if m.Role != conversation.RoleSystem {
			c.said++
		}
		if m.Role == conversation.RoleAssistant && i < len(c.history) {
			c.hasHistory, c.lastReply = true, strings.TrimSpace(m.Text)
		}
	}
	c.asksForTool = !c.failed && (c.response.AsksForTool() || lostToolCalls(c.response) && n.stoppedForTool())
	if !c.asksForTool {
		c.reply = c.response.Reply()
	}
	c.isJudge = strings.Contains(c.system, telemetry.JudgeMarker)
	if len(c.rounds) == 0 || c.shownReply != "" {
		c.aside = aside.Of(aside.Call{
			System: c.system, Question: c.question.Text, Reply: c.reply.Text, HasHistory: c.hasHistory, Tools: len(c.request.Tools),
		})
	}
	if c.aside == aside.Suspect {
		c.aside, c.suspect = aside.None, true
	}
	return c
}

// lostToolCalls says whether a response that stopped for a tool fails to show it.
// A reply in JSON may itself have been obtained through a tool.
func lostToolCalls(response message.List) bool {
	reply := response.Reply()
	return reply.Blank() || !reply.Final && !strings.ContainsAny(reply.Text[:min(1, len(reply.Text))], "{[") &&
		!slices.ContainsFunc(response.Messages, func(m message.Message) bool { return len(m.Calls) > 0 })
}

// spansRounds says whether the span stands for several calls: tools ran before it replied.
func (c *call) spansRounds(members []*node) bool {
	return !c.asksForTool && slices.ContainsFunc(members, func(n *node) bool {
		return n.kind == step.Tool && n.tool == c.tool && n.StartTimestamp() > c.StartTimestamp() && n.EndTimestamp() < c.EndTimestamp()
	})
}

// voice is the first sentence of the system prompt. It tells one assistant from
// another, while what follows it changes with retrieved notes and the date.
func (c *call) voice() string { return firstSentence(c.system) }

func firstSentence(prompt string) string {
	const longest = 60
	prompt = prompt[:min(len(prompt), longest)]
	if end := strings.IndexAny(prompt, ".:\n0123456789"); end >= 0 {
		return prompt[:end]
	}
	return prompt
}

// isOpen says whether the turn may go on after c.
func (c *call) isOpen() bool {
	return c.failed || c.asksForTool || c.runsTool || c.reply.Blank() && !c.request.Empty()
}

// longestRetryPause tells a program's retry from a person's second try.
const longestRetryPause = 30 * time.Second

// retries says whether c repeats a call that failed.
func (c *call) retries(earlier *call) bool {
	return earlier.failed && c.question.Text == earlier.question.Text && c.said == earlier.said &&
		c.start().Sub(earlier.end()) <= longestRetryPause
}

// resumes says whether c brings the tool results that an earlier call waits for.
func (c *call) resumes(earlier *call) bool {
	switch {
	case earlier.failed || !earlier.isOpen():
		return false
	case c.request.Empty() || c.request.Cut:
		return earlier.asksForTool
	case earlier.runsTool:
		return c.voice() == earlier.voice() && c.TraceID() == earlier.TraceID()
	}
	return len(c.rounds) > 0 && (c.question.Text == earlier.question.Text || earlier.question.Blank() || c.question.Role == "")
}

// follows says whether c asks something new with an earlier call's reply as the
// last thing said, which makes them two exchanges of one conversation.
func (c *call) follows(earlier *call) bool {
	return c.lastReply != "" && c.lastReply == strings.TrimSpace(earlier.reply.Text)
}

// recalls says whether an earlier call's reply is anywhere in c's history.
func (c *call) recalls(earlier *call) bool {
	reply := strings.TrimSpace(earlier.reply.Text)
	return reply != "" && slices.ContainsFunc(c.history, func(m message.Message) bool {
		return m.Role == conversation.RoleAssistant && strings.TrimSpace(m.Text) == reply
	})
}

// uses says whether text was put into c's own prompt.
func (c *call) uses(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (message.Holds(c.question.Text, text) || message.Holds(c.system, text))
}

// tasks returns the first few sentences that a call passes to tools.
func (c *call) tasks() []string {
	const most = 4
	if c.delegated != nil {
		return c.delegated
	}
	tasks := []string{}
	for _, m := range c.response.Messages {
		for _, asked := range m.Calls {
			for _, argument := range asked.Arguments.Opened().Items {
				if text := argument.Str(); strings.Contains(text, " ") && len(tasks) < most {
					tasks = append(tasks, text)
				}
			}
		}
	}
	c.delegated = slices.Clip(tasks)
	return c.delegated
}
