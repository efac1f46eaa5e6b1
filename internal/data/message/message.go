// Package message reads chat messages in the shapes that model APIs and
// frameworks give them: OpenAI chat and Responses, Anthropic, Bedrock, Gemini,
// LangChain, the Vercel AI SDK, Genkit, ShareGPT and the OpenTelemetry GenAI
// parts. Spans and files are both read with it.
package message

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// Message is a message in any shape, reduced to what a turn needs.
type Message struct {
	Role conversation.Role
	// Text leaves out the model's reasoning, and whatever came before a call of
	// the application's tools.
	Text string
	// Attachments name the kinds of the parts that are not text.
	Attachments []string
	Calls       []Call
	// Results are calls of which the message gives the outcome.
	Results []Call
	Cut     bool
	// Unread means that the text is a whole structure in which no message was found.
	Unread bool
	// Presumed means that only its place gave the message its role.
	Presumed bool
	// Final means that the text was given as the argument of a framework's tool for replying.
	Final bool
}

// Call is a tool call as far as it is known.
type Call struct {
	ID, Name          string
	Arguments, Result literal.Value
	Error             string
	// Hosted is set if the model's provider ran the tool within the call.
	Hosted bool
}

// Ask adds a tool call to m.
func (m *Message) Ask(call Call) {
	if m.Calls = append(m.Calls, call); !call.Hosted {
		m.Text = ""
	}
}

// waits says whether m asks for a tool whose result it does not hold.
func (m Message) waits() bool {
	if len(m.Results) > 0 && m.Text != "" {
		return false
	}
	return slices.ContainsFunc(m.Calls, func(c Call) bool { return !c.Hosted })
}

// List is the messages of a request, a response or a graph's state.
type List struct {
	Messages []Message
	// Cut means that the newest messages may be missing.
	Cut bool
}

// Empty says whether l has no messages.
func (l List) Empty() bool { return len(l.Messages) == 0 }

// Split divides l at its last user message, if it has one.
func (l List) Split() (history []Message, question Message, since []Message) {
	for i, m := range slices.Backward(l.Messages) {
		if m.Role == conversation.RoleUser {
			return l.Messages[:i], m, l.Messages[i+1:]
		}
	}
	return nil, Message{}, l.Messages
}

// Question returns the last user message. A cut list has none: the last that
// survived is likely to be an old one, and a wrong input is worse than none.
func (l List) Question() Message {
	if l.Cut {
		return Message{}
	}
	_, question, _ := l.Split()
	return question
}

// Reply returns the assistant's closing message, unless that asks for a tool.
// What it said before a hosted tool ran is part of the same reply.
func (l List) Reply() Message {
	var reply Message
	var texts []string
	goesOn := true
	for _, m := range slices.Backward(l.Messages) {
		if m.Role != conversation.RoleAssistant || m.waits() {
			break
		}
		if !m.Blank() && goesOn {
			if texts, goesOn = append(texts, m.Text), false; reply.Blank() {
				reply = m
			}
		} else if !m.Blank() {
			break
		} else if len(m.Calls) > 0 {
			goesOn = true
		}
	}
	slices.Reverse(texts)
	reply.Text = joinTexts(texts)
	return reply
}

// AsksForTool says whether a model's response waits for a tool.
func (l List) AsksForTool() bool { return slices.ContainsFunc(l.Messages, Message.waits) }

// System joins the system messages.
func (l List) System() string {
	var texts []string
	seen := map[string]bool{}
	for _, m := range l.Messages {
		if m.Role == conversation.RoleSystem && m.Text != "" && !seen[m.Text] {
			seen[m.Text] = true
			texts = append(texts, m.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}
