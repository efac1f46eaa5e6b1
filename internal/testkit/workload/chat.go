package workload

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	conversationKey = "session.id"
	endKey          = "conversation_end"

	goalBytes, questionBytes, answerBytes, passageBytes = 60, 120, 440, 400
	turnInterval                                        = 5 * time.Second

	systemPrompt = "You are the support assistant of an online shop. Answer from the retrieved passages and the " +
		"order record, and say so when they do not settle the question. Be brief and polite, never promise a refund " +
		"that the policy does not allow, and offer to pass the customer to a person when you cannot help."
)

// chat is a conversation under way.
type chat struct {
	spec    Spec
	random  *rand.Rand
	id      string
	start   time.Time
	history []exchange
}

type exchange struct{ question, answer string }

func newChat(spec Spec, number int, start time.Time) *chat {
	random := rand.New(rand.NewPCG(spec.Seed, uint64(number)+1))
	return &chat{spec: spec, random: random, id: fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()), start: start}
}

func (c *chat) nextTurn() ptrace.SpanSlice {
	now := exchange{prose(c.random, questionBytes, '?'), prose(c.random, answerBytes, '.')}
	t := c.newTrace(c.start.Add(time.Duration(len(c.history)) * turnInterval))

	if !c.spec.RootOnly {
		c.retrieval(t.add(c.spanID(), "search_help", "RETRIEVER", 10, 90), now)
		c.tool(t.add(c.spanID(), "look_up_order", "TOOL", 100, 250))
		c.modelCall(t.add(c.spanID(), "chat", "LLM", 260, 1490), now)
	}
	c.history = append(c.history, now)
	root := t.add(t.root, "support_agent", "AGENT", 0, 1500)
	root.PutStr("input.value", now.question)
	root.PutStr("output.value", now.answer)
	if len(c.history) == c.spec.Turns && !c.spec.Unended {
		root.PutStr(endKey, "ok")
		root.PutStr("conversation_goal", "Order: "+prose(c.random, goalBytes, '.')) // a goal of only stop words would be skipped
		root.PutInt("conversation_turn_count", int64(c.spec.Turns))
	}
	return t.spans
}

func (c *chat) newTrace(start time.Time) trace {
	t := trace{spans: ptrace.NewSpanSlice(), chat: c, start: start, root: c.spanID()}
	binary.BigEndian.PutUint64(t.id[:8], c.random.Uint64())
	binary.BigEndian.PutUint64(t.id[8:], c.random.Uint64())
	return t
}

func (c *chat) spanID() (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], c.random.Uint64())
	return id
}

func (c *chat) retrieval(attributes pcommon.Map, now exchange) {
	attributes.PutStr("input.value", now.question)
	for i := range 3 {
		prefix := fmt.Sprintf("retrieval.documents.%d.document.", i)
		attributes.PutStr(prefix+"id", fmt.Sprint("article-", c.random.IntN(10000)))
		attributes.PutStr(prefix+"content", prose(c.random, passageBytes, '.'))
	}
}

func (c *chat) tool(attributes pcommon.Map) {
	order := c.random.IntN(1e8)
	attributes.PutStr("tool.name", "look_up_order")
	attributes.PutStr("input.value", fmt.Sprintf(`{"order":%d}`, order))
	attributes.PutStr("output.value", fmt.Sprintf(`{"order":%d,"status":"shipped","note":%q}`, order, prose(c.random, 100, '.')))
}

func (c *chat) modelCall(attributes pcommon.Map, now exchange) {
	var messages, bytes int
	send := func(role, content string) {
		prefix := fmt.Sprintf("llm.input_messages.%d.message.", messages)
		attributes.PutStr(prefix+"role", role)
		attributes.PutStr(prefix+"content", content)
		messages, bytes = messages+1, bytes+len(content)
	}
	send("system", systemPrompt)
	for _, earlier := range c.history[max(len(c.history)-c.spec.History, 0):] {
		send("user", earlier.question)
		send("assistant", earlier.answer)
	}
	send("user", now.question)
	attributes.PutStr("llm.output_messages.0.message.role", "assistant")
	attributes.PutStr("llm.output_messages.0.message.content", now.answer)
	attributes.PutStr("llm.model_name", "gpt-5-mini")
	attributes.PutInt("llm.token_count.prompt", int64(bytes/4))
	attributes.PutInt("llm.token_count.completion", int64(len(now.answer)/4))
}

// trace is a turn being written.
type trace struct {
	spans ptrace.SpanSlice
	chat  *chat
	id    pcommon.TraceID
	root  pcommon.SpanID
	start time.Time
}

// add appends a span, timed in milliseconds from the turn's start, and returns its attributes.
func (t trace) add(id pcommon.SpanID, name, kind string, startMS, endMS int) pcommon.Map {
	span := t.spans.AppendEmpty()
	span.SetTraceID(t.id)
	span.SetSpanID(id)
	if id != t.root {
		span.SetParentSpanID(t.root)
	}
	span.SetName(name)
	span.SetKind(ptrace.SpanKindInternal)
	span.Status().SetCode(ptrace.StatusCodeOk)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(t.start.Add(time.Duration(startMS) * time.Millisecond)))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(t.start.Add(time.Duration(endMS) * time.Millisecond)))
	span.Attributes().PutStr("openinference.span.kind", kind)
	span.Attributes().PutStr(conversationKey, t.chat.id)
	return span.Attributes()
}
