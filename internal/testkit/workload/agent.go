package workload

import (
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Agent describes the traffic of a tool-using agent. Each of its model calls sends the
// system prompt, the tool definitions and the whole history, both as JSON and as
// flat attributes, as OpenInference does.
type Agent struct {
	Seed                 uint64
	Start                time.Time
	Conversations, Turns int
	// Rounds of tool calls come before each reply. A turn has two spans for each, and two more.
	Rounds int
	// PromptBytes is the size of the system prompt, and Tools the number of tool definitions.
	PromptBytes, Tools int
	// NoHistory has each call send only the prompt and the user's message.
	NoHistory bool
	// OneTrace puts a conversation in one trace, below a span that comes last.
	OneTrace bool
}

// StandardAgent returns conversations of seven turns with about 5 KB of their own text, like τ-bench's.
func StandardAgent(seed uint64, conversations int) Agent {
	return Agent{Seed: seed, Start: Standard(seed, 0).Start, Conversations: conversations, Turns: 7, Rounds: 1, PromptBytes: 6000, Tools: 14}
}

// TurnCount is the number of turns in all conversations.
func (a Agent) TurnCount() int { return a.Conversations * a.Turns }

// Question is what the user asks in a turn, counted from 1.
func Question(turn int) string { return fmt.Sprintf("Can you look into booking %d for me?", turn) }

// Reply begins the answer to Question.
func Reply(turn int) string { return fmt.Sprintf("Here is what I found for booking %d.", turn) }

// Spans yields the spans in the order in which they end. Up to 64 conversations advance side by side.
func (a Agent) Spans() iter.Seq[ptrace.Span] {
	return func(yield func(ptrace.Span) bool) {
		random := rand.New(rand.NewPCG(a.Seed, 0))
		prompt := message{Role: "system", Content: prose(random, a.PromptBytes, '.')}
		tools := make([]json.RawMessage, a.Tools)
		for i := range tools {
			tools[i] = fmt.Appendf(nil, `{"type":"function","function":{"name":"tool_%d","description":%q,"parameters":{"type":"object"}}}`, i, prose(random, 450, '.'))
		}
		for first := 0; first < a.Conversations; first += 64 {
			var talking []*agentChat
			for n := first; n < min(first+64, a.Conversations); n++ {
				c := newChat(Spec{Seed: a.Seed}, n, a.Start)
				talking = append(talking, &agentChat{Agent: a, chat: c, sent: []message{prompt}, tools: tools, session: c.newTrace(a.Start), yield: yield})
			}
			for turn := 1; turn <= a.Turns; turn++ {
				for _, c := range talking {
					if !c.turn(turn) {
						return
					}
				}
			}
		}
	}
}

type message struct {
	Role    string          `json:"role"`
	Content string          `json:"content"`
	CallID  string          `json:"tool_call_id,omitempty"`
	Calls   json.RawMessage `json:"tool_calls,omitempty"`
}

type agentChat struct {
	Agent
	chat    *chat
	sent    []message
	tools   []json.RawMessage
	session trace
	yield   func(ptrace.Span) bool
}

const stepMS = 10

func (c *agentChat) turn(n int) bool {
	turnMS := (2*c.Rounds + 3) * stepMS
	t := c.chat.newTrace(c.Start.Add(time.Duration((n-1)*turnMS) * time.Millisecond))
	if c.OneTrace {
		t.id = c.session.id
	}
	// Each span leaves as soon as it is made, since a turn may be larger than memory.
	emit := func() bool {
		span := t.spans.At(0)
		t.spans = ptrace.NewSpanSlice()
		return c.yield(span)
	}
	if c.NoHistory {
		c.sent = c.sent[:1]
	}
	c.sent = append(c.sent, message{Role: "user", Content: Question(n)})
	for round := range c.Rounds {
		id, arguments, result := fmt.Sprintf("call_%d_%d", n, round), fmt.Sprintf(`{"booking":%d}`, c.chat.random.IntN(1e8)), prose(c.chat.random, 330, '.')
		asks := message{Role: "assistant", Calls: fmt.Appendf(nil, `[{"id":%q,"type":"function","function":{"name":"tool_0","arguments":%q}}]`, id, arguments)}
		if c.modelCall(t.add(c.chat.spanID(), "chat", "LLM", 2*round*stepMS+1, (2*round+1)*stepMS), asks); !emit() {
			return false
		}
		tool := t.add(c.chat.spanID(), "tool_0", "TOOL", (2*round+1)*stepMS+1, (2*round+2)*stepMS)
		tool.PutStr("tool.name", "tool_0")
		tool.PutStr("input.value", arguments)
		if tool.PutStr("output.value", result); !emit() {
			return false
		}
		if !c.NoHistory {
			c.sent = append(c.sent, asks, message{Role: "tool", Content: result, CallID: id})
		}
	}
	reply := message{Role: "assistant", Content: Reply(n) + " " + prose(c.chat.random, 280, '.')}
	if c.modelCall(t.add(c.chat.spanID(), "chat", "LLM", 2*c.Rounds*stepMS+1, (2*c.Rounds+1)*stepMS), reply); !emit() {
		return false
	}
	c.sent = append(c.sent, reply)
	root := t.add(t.root, "agent", "AGENT", 0, turnMS-stepMS)
	root.PutStr("input.value", Question(n))
	root.PutStr("output.value", reply.Content)
	if n == c.Turns {
		root.PutStr(endKey, "ok")
		root.PutInt("conversation_turn_count", int64(n))
	}
	if c.OneTrace {
		t.spans.At(0).SetParentSpanID(c.session.root)
	}
	if more := emit(); !more || !c.OneTrace || n < c.Turns {
		return more
	}
	c.session.add(c.session.root, "connection", "", 0, n*turnMS).Remove("openinference.span.kind")
	return c.yield(c.session.spans.At(0))
}

func (c *agentChat) modelCall(attributes pcommon.Map, reply message) {
	request, _ := json.Marshal(map[string]any{"messages": c.sent, "model": "small", "tools": c.tools}) // all of it is JSON
	response, _ := json.Marshal(map[string]any{"choices": []any{map[string]any{"message": reply}}})
	attributes.PutStr("llm.model_name", "small")
	attributes.PutStr("input.value", string(request))
	attributes.PutStr("input.mime_type", "application/json")
	attributes.PutStr("output.value", string(response))
	attributes.PutStr("output.mime_type", "application/json")
	// An SDK keeps 128 attributes, so a long history is sent only as JSON.
	for i := 0; i < len(c.sent) && len(c.sent) < 40 && c.Tools > 0; i++ {
		attributes.PutStr(fmt.Sprintf("llm.input_messages.%d.message.role", i), c.sent[i].Role)
		attributes.PutStr(fmt.Sprintf("llm.input_messages.%d.message.content", i), c.sent[i].Content)
	}
	for i, tool := range c.tools {
		attributes.PutStr(fmt.Sprintf("llm.tools.%d.tool.json_schema", i), string(tool))
	}
}
