package grouping_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
)

// A reading is some spans and the turns in them, as summarise writes them.
type reading struct {
	spans []fakeSpan
	want  []string
}

func reads(want string, spans ...fakeSpan) reading { return reading{spans, []string{want}} }

func checkReadings(t *testing.T, o grouping.Options, readings map[string]reading) {
	t.Helper()
	for name, r := range readings {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				if got := summarise(turnsOfLinkedSets(fakeTraces(r.spans...), o)); !slices.Equal(got, r.want) {
					t.Fatalf("got  %q\nwant %q", got, r.want)
				}
				slices.Reverse(r.spans)
			}
		})
	}
}

func (s fakeSpan) by(scope string) fakeSpan { s.scope = scope; return s }

func (s fakeSpan) withEvent(name string, a attrs) fakeSpan {
	s.events = append(slices.Clip(s.events), fakeEvent{name: name, attrs: a})
	return s
}

func (s fakeSpan) withLog(name string, body attrs) fakeSpan {
	s.logs = append(slices.Clip(s.logs), fakeEvent{name: name, body: body})
	return s
}

const (
	openAIRequest  = `{"model":"m","messages":[{"role":"user","content":"Is it open?"}]}`
	openAIResponse = `{"id":"chatcmpl-0123456789","choices":[{"message":{"role":"assistant","content":"Until six."}}],"usage":{"prompt_tokens":7,"completion_tokens":2}}`
	exchange       = "#1: Is it open? > Until six."
)

func answers(id int) fakeSpan { return modelSpan(id, "user: Is it open?", "assistant: Until six.") }

func TestARootWinsOnlyWithAPersonsText(t *testing.T) {
	above := func(input, output string) []fakeSpan {
		return []fakeSpan{plainRoot(1, input, output).at(1, 9), answers(2).under(1)}
	}
	templated := modelSpan(2, "user: Notes: none\nAsked:\nIs it open?\nBe brief.", "assistant: Until six.").under(1)
	checkReadings(t, spanOptions, map[string]reading{
		"arguments":          reads(exchange, above(`{"shop":7,"flags":{"beta":true}}`, "Until six.")...),
		"a Python repr":      reads(exchange, above("Query(shop=7, when=None)", "Result(ok=True, items=[Item(n=1...")...),
		"a pydantic model":   reads(exchange, above("Is it open?", "content='Until six.' meta={}")...),
		"tuples":             reads(exchange, above("('Is it open?', 'u7')", "('Until six.', 2)")...),
		"no arguments":       reads(exchange, above("()", "None")...),
		"a Go struct":        reads(exchange, above("{7 Is it open? map[]}", "Until six.")...),
		"a Java object":      reads(exchange, above("Is it open?", "Reply{text='Until six.', tokens=2}")...),
		"a blank wrapper":    reads(exchange, above(`{"message":""}`, `{"response":"","sources":[1]}`)...),
		"an empty list":      reads(exchange, above("[]", "[]")...),
		"white space":        reads(exchange, above("Is it open?", "\n")...),
		"a status":           reads(exchange, above("Is it open?", `{"result":"success"}`)...),
		"a printed message":  reads(exchange, above("Is it open?", "assistant: Until six.")...),
		"an edited reply":    reads("#1: Is it open? > Until 18:00.", above("Is it open?", "Until 18:00.")...),
		"a pipeline's state": reads(exchange, plainRoot(1, `{"steps":{"a":{"query":"Is it open?"},"b":[1]}}`, `{"b":{"n":1}}`).at(1, 9), templated),
		"a pasted repr": reads("#1: Point(x=1) > A point.",
			plainRoot(1, "Point(x=1)", "A point.").at(1, 9), modelSpan(2, "user: Point(x=1)", "assistant: A point.").under(1)),
		"dumps and no model call": reads(`#1: {"shop":7} > Result(ok=True) | [guessed guessed_reply]`, plainRoot(1, `{"shop":7}`, "Result(ok=True)")),
		"what a client vouches for": reads(`#1: Point(x=1) > {"n":1}`,
			plainRoot(1, "Point(x=1)", `{"n":1}`).named("conversation.turn").with("input.mime_type", "text/plain", "output.mime_type", "text/plain")),
	})
}

func TestContentAndIDsUnderAnyName(t *testing.T) {
	const named = "#1 c: Is it open? > Until six."
	body := attrs{
		"input":  attrs{"messages": []any{attrs{"role": "user", "content": "Is it open?"}}},
		"output": attrs{"messages": []any{attrs{"role": "assistant", "content": "Until six."}}},
	}
	checkReadings(t, spanOptions, map[string]reading{
		"an unknown operation": reads(exchange, answers(1).with("gen_ai.operation.name", "acompletion")),
		"colons":               reads(exchange, spanAt(1).with("x:input", openAIRequest, "x:output", openAIResponse)),
		"request and response": reads(exchange, spanAt(1).with("request_data", openAIRequest, "response_data", openAIResponse)),
		"a request of bare text": reads(exchange, spanAt(1).with("x.request", `{"model":"m","input":"Is it open?"}`,
			"x.response", `{"output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Until six."}]}]}`)),
		"a generated text": reads(exchange, spanAt(1).with("x.request", `{"model":"m","prompt":"Is it open?"}`, "x.response", `{"model":"m","response":"Until six.","done":true}`)),
		"a stream's chunks": reads(exchange, spanAt(1).with("x.request", openAIRequest,
			"x.response", `[{"choices":[{"delta":{"role":"assistant","content":"Until"}}]},{"choices":[{"delta":{"content":" six."}}]},{"choices":[]}]`)),
		"a raw stream": reads(`#1: Is it open? > data: {"a":1} | [guessed_reply]`, spanAt(1).with("x.request", openAIRequest, "x.response", `data: {"a":1}`)),
		"a printed response": reads(exchange, spanAt(1).with("x.request", openAIRequest,
			"x.response", "Completion(id='x', choices=[Choice(message=Message(content='Until six.', role='assistant'))])")),
		"bare names": reads(exchange, spanAt(1).with("gen_ai.operation.name", "chat", "input", openAIRequest, "output", "Until six.")),
		"an envelope": reads(exchange, spanAt(1).with("x.span.type", "llm",
			"x.input", `{"type":"json","value":`+openAIRequest+`}`, "x.output", `{"type":"text","value":"Until six."}`)),
		"flattened": reads(exchange, spanAt(1).with("x.messages.0.message.role", "user", "x.messages.0.message.content", "Is it open?",
			"x.outputs.0.role", "assistant", "x.outputs.0.content", "Until six.")),
		"choices as GenAI messages": reads(exchange, answers(1).with("gen_ai.output.messages", "["+openAIResponse+"]")),
		"choices as a part's text":  reads(exchange, modelSpan(1, "user: Is it open?", "assistant: "+openAIResponse)),
		"a log record":              reads(exchange, spanAt(1).with("gen_ai.operation.name", "chat").withLog("x.tracer", body)),
		"a record for each message": reads(exchange,
			spanAt(1).withLog("x", attrs{"role": "user", "content": "Is it open?"}).withLog("x", attrs{"role": "assistant", "content": "Until six."})),
		"texts without roles or escapes": reads(`#1: And {"a": "b", "c": 1}? > Say "no".`, spanAt(1).with("gen_ai.operation.name", "chat",
			"gen_ai.prompt", `["Be kind.", "Hi", "Hello.", "And {"a": "b", "c": 1}?"]`, "gen_ai.completion", `["Say "no"."]`)),
		"a completion": reads(exchange, spanAt(1).with("openinference.span.kind", "LLM",
			"llm.prompts.0.prompt.text", "Is it open?", "llm.choices.0.completion.text", "Until six.")),
		"a function that fills a template": reads(exchange, spanAt(1).at(1, 9).with("x.input", `{"q":"Is it open?"}`, "x.args", `"Is it open?"`),
			modelSpan(2, "user: Asked:\nIs it open?", "assistant: Until six.").under(1)),
		"a function that rewords the reply": reads("#1: Is it open? > We close at 18:00.",
			spanAt(1).at(1, 9).with("x.input", "Is it open?", "x.output", "We close at 18:00."), answers(2).under(1)),
		"an input that no prompt bears out": reads(exchange, spanAt(1).at(1, 9).with("form.input", "open", "form.result", "saved to disk."), answers(2).under(1)),
		"a reply of one word":               reads("#1 c: Is it open? > Yes.", spanAt(1).with("input", "Is it open?", "output", "Yes.", "conversation.id", "c")),
		"a question that failed":            reads("#1 c: Is it open? > | error down", spanAt(1).with("input", "Is it open?", "conversation.id", "c").failed("down")),
		"no model span":                     reads(named, spanAt(1).with("input", "Is it open?", "output", "Until six.", "conversation.id", "c")),

		"a prefixed id":                         reads(named, answers(1).with("x.y.sessionId", "c")),
		"an id in metadata":                     reads(named, answers(1).with("x.metadata", `{"plan":"free","thread_id":"c"}`)),
		"a conversation's id beats a session's": reads(named, postRequest(1).with("web.session_id", "cookie"), answers(2).under(1).with("x.conversation.id", "c")),
		"a known id beats both":                 reads(named, postRequest(1).with("x.conversation.id", "other"), answers(2).under(1).with("session.id", "c")),
		"ids of other things": reads(exchange,
			answers(1).with("thread.id", "main", "jvm.thread_id", 7, "mcp.session.id", "m", "messaging.message.conversation_id", "q", "db.session_id", "d")),

		"HTTP":                 {spans: []fakeSpan{postRequest(1).with("session.id", "c", "http.request.body", openAIRequest, "http.response.body", openAIResponse)}},
		"a database":           {spans: []fakeSpan{spanAt(1).with("session.id", "c", "db.system", "postgresql", "query", "select a from b", "result", "No rows found.")}},
		"a queue":              {spans: []fakeSpan{spanAt(1).with("session.id", "c", "messaging.system", "kafka", "job.input", "Send the mail.", "job.output", "It was sent.")}},
		"a request in a queue": {spans: []fakeSpan{spanAt(1).with("messaging.system", "kafka", "job.request", openAIRequest)}},
		"a stored exchange":    {spans: []fakeSpan{spanAt(1).with("db.system", "redis", "cache.args", openAIRequest, "cache.result", openAIResponse)}},
		"a program's operations": {spans: []fakeSpan{
			spanAt(1).with("operation.name", "chat.postMessage", "x.request.text", "It is deployed", "x.response", "ok"),
			spanAt(2).with("gql.operation.name", "GetChat", "gql.query", "query GetChat { id }"),
			spanAt(3).with("x.op", "db.model.save").failed("locked"),
			spanAt(4).with("operation.name", "team.update", "session.id", "c", "request", `{"message":"Rename it"}`),
		}},
		"a form":     {spans: []fakeSpan{spanAt(1).with("session.id", "c", "api.request.body", "name=bob&plan=1", "api.response.message", "The user was created.")}},
		"a function": {spans: []fakeSpan{spanAt(1).with("session.id", "c", "input", "a.png", "output", "a.webp"), spanAt(2).with("input", "Is it?", "output", "It is.")}},
		"embeddings": {spans: []fakeSpan{spanAt(1).with("gen_ai.operation.name", "embeddings", "gen_ai.request.model", "m", "gen_ai.input.messages", genAIMessages("user: Hi"))}},
	})
}

func TestOneCallIsOneCall(t *testing.T) {
	silent := func(id int) fakeSpan {
		return spanAt(id).by("sdk").with("gen_ai.operation.name", "chat", "gen_ai.usage.input_tokens", 10, "gen_ai.usage.output_tokens", 1)
	}
	const id = "resp_0123456789abcdef"
	for name, spans := range map[string][]fakeSpan{
		"parent and child":    {answers(1).at(1, 3), answers(2).under(1).by("sdk")},
		"an unknown parent":   {spanAt(1).at(1, 3).with("x.input", openAIRequest, "x.output", openAIResponse), answers(2).under(1)},
		"an unknown child":    {answers(1).at(1, 3), spanAt(2).under(1).with("x.input", openAIRequest, "x.output", openAIResponse)},
		"a parent's response": {spanAt(1).at(1, 3).with("x.output", openAIResponse), modelSpan(2, "user: Is it open?", "").under(1)},
		"siblings":            {agentSpan(1), answers(2).under(1).at(2, 4), answers(3).under(1).by("sdk")},
		"a silent sibling":    {agentSpan(1), answers(2).under(1).at(2, 4), silent(3).under(1)},
		"request and reply": {agentSpan(1), modelSpan(2, "user: Is it open?", "").under(1),
			silent(3).under(1).with("gen_ai.output.messages", genAIMessages("assistant: Until six."))},
		"two traces": {answers(1).at(1, 3).with("gen_ai.response.id", id), silent(2).at(1.01, 2.9).inTrace(1).with("gen_ai.response.id", id)},
		"a gateway's trace": {agentSpan(1), answers(2).under(1).at(2, 4).with("gen_ai.response.id", id),
			postRequest(3).at(2.1, 3.9).inTrace(1), answers(4).at(2.2, 3.8).under(3).inTrace(1).by("gateway").with("gen_ai.response.id", id)},
	} {
		t.Run(name, func(t *testing.T) {
			turns := turnsOfLinkedSets(fakeTraces(spans...), spanOptions)
			if got := summarise(turns); !slices.Equal(got, []string{exchange}) {
				t.Fatalf("got %q", got)
			}
			if want := (conversation.Usage{InputTokens: 10, OutputTokens: 1}); turns[0].Usage != want {
				t.Errorf("usage %+v, want %+v", turns[0].Usage, want)
			}
		})
	}
	t.Run("calls that only run at once", func(t *testing.T) {
		turn := onlyTurn(t, spanOptions, agentSpan(1), answers(2).under(1).at(2, 4), answers(3).under(1),
			modelSpan(4, "user: Rate this.", "assistant: fine").under(1).at(3, 3.5).by("sdk"))
		if turn.Usage.InputTokens != 30 {
			t.Errorf("got %d tokens, want those of three calls", turn.Usage.InputTokens)
		}
	})
}

func TestToolsAndContextFromAnyEvidence(t *testing.T) {
	asks := modelSpan(2, "user: Is it open?", "call: hours").under(1)
	replies := modelSpan(6, "user: Is it open?", "assistant: Until six.").under(1)
	response := func(parts ...attrs) fakeSpan {
		return answers(1).with("gen_ai.output.messages", asJSON([]attrs{{"role": "assistant", "parts": parts}}))
	}
	reranker := spanAt(3).under(1).with("openinference.span.kind", "RERANKER", "reranker.output_documents.0.document.content", "b")
	checkReadings(t, spanOptions, map[string]reading{
		"a result sent without its call": reads(exchange+` | hours="from hours"`,
			agentSpan(1), asks, modelSpan(3, "user: Is it open?", "result: hours", "assistant: Until six.").under(1)),
		"a span named after the tool": reads(exchange+` | hours="9 to 6"`, agentSpan(1), asks,
			spanAt(3).at(3, 5).named("call hours").under(1).with("x.output", "9 to 6"), modelSpan(4, "user: Look it up.", "assistant: It is 9 to 6.").under(3), replies),
		"a span that says it is a tool": reads(exchange+` | hours="9 to 6"`,
			agentSpan(1), spanAt(3).named("hours").under(1).with("x.span.type", "TOOL", "x.result", "9 to 6"), replies),
		"a hand-over": reads(exchange+` | transfer_to_desk="desk"`,
			agentSpan(1), modelSpan(2, "user: Is it open?", "call: transfer_to_desk").under(1), toolSpan(3, "handoff to Front Desk", "desk").under(1), replies),
		"an agent that a tool runs in another trace": reads(exchange+` | ask="We shut at six."`, agentSpan(1),
			asks.with("gen_ai.output.messages", `[{"role":"assistant","parts":[{"type":"tool_call","name":"ask","arguments":{"task":"Find our hours."}}]}]`),
			toolSpan(3, "ask", "We shut at six.").at(3, 5).under(1), replies,
			agentSpan(4).at(3.1, 4.9).inTrace(1).with("session.id", "own"), modelSpan(5, `user: {"task":"Find our hours."}`, "assistant: We shut at six.").at(3.2, 4).under(4).inTrace(1)),
		"a final answer": reads(exchange, response(attrs{"type": "tool_call", "name": "final_answer", "arguments": attrs{"answer": "Until six."}})),
		"a hosted tool": reads("#1: Is it open? > I will search.\nUntil six. | web_search={\"hits\":1}", response(
			attrs{"type": "text", "content": "I will search."},
			attrs{"type": "server_tool_call", "id": "s", "name": "web_search", "server_tool_call": attrs{"query": "hours"}},
			attrs{"type": "server_tool_call_response", "id": "s", "server_tool_call_response": attrs{"hits": 1}},
			attrs{"type": "text", "content": "Until six."})),
		"a tool asked for in text": reads(exchange+` | hours="9 to 6"`, agentSpan(1),
			modelSpan(2, "user: Is it open?", "assistant: I must look. Action: hours").under(1), toolSpan(3, "hours", "9 to 6").under(1),
			modelSpan(4, "user: Is it open?", "assistant: I must look. Action: hours", "user: Seen: 9 to 6", "assistant: Until six.").under(1)),
		"a reranker": reads(exchange+" | context [b]", agentSpan(1), retrieverSpan(2, "open", "a", "b").under(1), reranker, replies),
		"a reranker of one list among two": reads(exchange+" | context [c b]", agentSpan(1), retrieverSpan(2, "open", "a", "b", "c").under(1),
			reranker.with("reranker.input_documents.0.document.content", "a", "reranker.input_documents.1.document.content", "b"), replies),
	})

	o := spanOptions
	o.ContextTools = []string{"search"}
	checkReadings(t, o, map[string]reading{
		"a tool named as context": reads(exchange+` | search=[{"text":"a"},{"text":"b"}] | hours="9 to 6" | context [a b]`,
			agentSpan(1), toolSpan(2, "search", `[{"text":"a"},{"text":"b"}]`).under(1), toolSpan(3, "hours", "9 to 6").under(1), replies),
		"with a retriever in it": reads(exchange+` | search="Found: abc" | context [abc]`,
			agentSpan(1), toolSpan(2, "search", "Found: abc").at(2, 4).under(1), retrieverSpan(3, "open", "abc").under(2), replies),
	})
}

func TestWhatIsNoTurnAndNoReply(t *testing.T) {
	next := func(id int) fakeSpan {
		return modelSpan(id, "user: Is it open?", "assistant: Until six.", "user: And Sunday?", "assistant: Closed.")
	}
	task := func(prompt, reply string) fakeSpan { return modelSpan(1, "user: "+prompt, "assistant: "+reply) }
	checkReadings(t, spanOptions, map[string]reading{
		"a session of agent runs": {
			[]fakeSpan{agentSpan(1), agentSpan(2).at(2, 4).named("run").under(1), answers(3).under(2), agentSpan(5).at(5, 7).named("run").under(1), next(6).under(5)},
			[]string{"#2: Is it open? > Until six.", "#5: And Sunday? > Closed."},
		},
		"a session of model calls": {
			[]fakeSpan{plainRoot(1, `{"room":7}`, "None").at(1, 9), answers(2).under(1), next(3).under(1)},
			[]string{"#2: Is it open? > Until six.", "#3: And Sunday? > Closed."},
		},
		"a correction within a turn": reads("#1: Is it open? > Closed.", plainRoot(1, "Is it open?", "Closed.").at(1, 9), answers(2).under(1), next(3).under(1)),

		"reasoning":               reads(exchange, modelSpan(1, "user: Is it open?", "assistant: <think>\nHm.\n</think>\n\nUntil six.")),
		"reasoning in a root":     reads(exchange, plainRoot(1, "Is it open?", "<think>Hm.</think>Until six.")),
		"reasoning without start": reads(exchange, modelSpan(1, "user: Is it open?", "assistant: Hm.\n</think>\n\nUntil six.")),
		"a reply about the tag":   reads("#1: How? > Write <think>x</think>.", modelSpan(1, "user: How?", "assistant: Write <think>x</think>.")),

		"tags":             {spans: []fakeSpan{task("Nenne Themen.\n<chat_history>\nUSER: Hallo\nASSISTANT: Tag.\n</chat_history>", `{"tags":["Gruß"]}`)}},
		"facts to keep":    {spans: []fakeSpan{modelSpan(1, `system: Reply as {"facts": []}.`, "user: I am vegan", `assistant: {"facts":["is vegan"]}`)}},
		"a memory's write": {spans: []fakeSpan{plainRoot(1, "I am vegan.", "Stored it.").named("Memory.add").with("session.id", "c")}},
		"a title in any language": reads("#1 c: Is it open? > Until six.", inSession("c",
			agentSpan(1).at(1, 3), modelSpan(2, shopPrompt, "user: Is it open?", "assistant: Until six.").under(1),
			agentSpan(4).at(4, 6).inTrace(1), modelSpan(5, germanTitle, "user: Is it open?", "assistant: Zeiten").under(4).inTrace(1))...),
		"a user who wants tags": reads(`#1: Give "tags" for my post as JSON. > {"tags":["a"]}`, task(`Give "tags" for my post as JSON.`, `{"tags":["a"]}`)),

		"a lost reply":     reads("#1: Is it open? > | [no_reply]", modelSpan(1, "user: Is it open?", "")),
		"an empty reply":   reads("#1: Is it open? >", modelSpan(1, "user: Is it open?", "assistant: ").with("gen_ai.response.finish_reasons", []any{"stop"})),
		"an empty output":  reads("#1: Is it open? >", plainRoot(1, "Is it open?", "")),
		"a missing output": reads("#1: Is it open? > | [no_reply]", spanAt(1).with("input.value", "Is it open?")),
	})
}

func TestAPauseIsAReplyAndItsAnswerATurn(t *testing.T) {
	graph := func(id int, input string) fakeSpan {
		return spanAt(id).at(float64(id), float64(id)+3).with("input.value", input, "input.mime_type", "application/json", "session.id", "c")
	}
	interrupt := func(s fakeSpan, value string) fakeSpan {
		report := "(Interrupt(value=" + value + ", id='1'),)"
		return s.failed("GraphInterrupt: "+report).withEvent("exception", attrs{"exception.message": report})
	}
	start := graph(1, `{"messages":[["user","Refund me."]]}`)
	const state = `{"messages":[["user","Refund me."],["assistant","It comes to £9."]]}`
	afterReply := func(value string) []fakeSpan {
		return []fakeSpan{
			start.with("output.value", state), modelSpan(2, "user: Refund me.", "assistant: It comes to £9.").under(1), interrupt(spanAt(3).under(1), value),
		}
	}
	checkReadings(t, spanOptions, map[string]reading{
		"after a reply":         reads("#1 c: Refund me. > It comes to £9.\nSend it?", afterReply(`{'sum': 9, 'action': 'Send it?'}`)...),
		"that quotes the reply": reads("#1 c: Refund me. > It comes to £9. Send it?", afterReply(`'It comes to £9. Send it?'`)...),
		"for the next message":  reads("#1 c: Refund me. > It comes to £9.", afterReply(`'Ready for user input.'`)...),
		"with the state on an inner span": reads("#1 c: Refund me. > It comes to £9.\nSend it?", agentSpan(1), graph(2, state).under(1).with("input.value", "Refund me.", "output.value", state),
			modelSpan(3, "user: Refund me.", "assistant: It comes to £9.").under(2), interrupt(spanAt(4).under(2), `'Send it?'`)),
		"resumed in an unknown step": reads("#1 c: yes > | [no_reply]",
			graph(1, `{"resume":"yes"}`).with("output.value", state), spanAt(2).under(1).with("x.input", state)),
		"in two branches":              reads("#1 c: Refund me. > A?\nB?", start, interrupt(spanAt(2).under(1), `'A?'`), interrupt(spanAt(3).under(1), `'B?'`)),
		"two in one report":            reads("#1 c: Refund me. > A?\nB?", start, interrupt(spanAt(2).under(1), `'A?'), Interrupt(value='B?'`)),
		"a tool that has not returned": reads("#1 c: Refund me. > Really? | refund=", start, interrupt(toolSpan(2, "refund", "{}").under(1), `'Really?'`)),
		"resumed to no new message": reads("#1 c: yes > | [no_reply]",
			graph(1, `{"resume":"yes"}`).with("output.value", state), graph(2, state).at(2, 3).under(1)),
		"an error that names the class": reads("#1 c: Refund me. > | error cannot import GraphInterrupt", start.failed("cannot import GraphInterrupt")),
		"inside a tool": {
			[]fakeSpan{
				start, modelSpan(2, "user: Refund me.", "call: refund").under(1),
				interrupt(spanAt(3).under(1).with("gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", "refund"), `{'question': 'Refund £9?'}`),
				graph(5, `{"resume":true,"goto":[]}`).inTrace(1), toolSpan(6, "refund", "done").under(5).inTrace(1),
				modelSpan(7, "user: Refund me.", "call: refund", "result: refund", "assistant: Refunded.").under(5).inTrace(1),
			},
			[]string{"#1 c: Refund me. > Refund £9? | refund=", `#5 c: true > Refunded. | refund="done"`},
		},
		"in the state":  reads("#1 c: Refund me. > Really?", start.with("output.value", `{"messages":[],"__interrupt__":[{"value":"Really?"}]}`)),
		"of data alone": reads(`#1 c: Refund me. > {"sum":9} | [guessed_reply]`, start, interrupt(spanAt(2).under(1), `{'sum': 9}`)),
		"a printed command": reads("#1 c: approve > Done.",
			graph(1, `{"args":["Command(resume={'decisions': [{'type': 'approve'}]})"],"kwargs":{}}`).with("output.value", "Done.")),
	})
}

func TestAnUnfinishedTurnIsOneTurn(t *testing.T) {
	const rounds = 100
	for name, round := range map[string]func(id int) []fakeSpan{
		"the same request": func(id int) []fakeSpan {
			return []fakeSpan{modelSpan(id, "user: Go.", "call: work").under(1), toolSpan(id+1, "work", "ok").under(1)}
		},
		"only the newest message": func(id int) []fakeSpan {
			return []fakeSpan{modelSpan(id, fmt.Sprint("user: Step ", id), "call: work").under(1), toolSpan(id+1, "work", "ok").under(1)}
		},
		"marked steps": func(id int) []fakeSpan {
			return []fakeSpan{
				plainRoot(id, fmt.Sprintf(`{"step":%d}`, id), "ok").at(float64(id), float64(id)+3).under(1),
				modelSpan(id+1, "user: Go.", "call: work").under(id), toolSpan(id+2, "work", "ok").under(id),
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			var spans []fakeSpan
			for i := range rounds {
				spans = append(spans, round(10+i*20)...)
			}
			turn := onlyTurn(t, spanOptions, spans...)
			if len(turn.ToolCalls) != rounds || !slices.Contains(turn.Flags, conversation.FlagNoReply) || turn.Error != "" {
				t.Errorf("got %d tool calls, flags %v, error %q", len(turn.ToolCalls), turn.Flags, turn.Error)
			}
			if wait := turn.ReadyAt.Sub(turn.ArrivedAt); wait <= spanOptions.Settle {
				t.Errorf("it waits only %s for its root", wait)
			}
			turn = onlyTurn(t, spanOptions, append(spans, plainRoot(1, "Go.", "Done.").at(1, 9000))...)
			if turn.Output != "Done." || len(turn.ToolCalls) != rounds || len(turn.Flags) > 0 {
				t.Errorf("with its root: %q, %d tool calls, flags %v", turn.Output, len(turn.ToolCalls), turn.Flags)
			}
		})
	}
}

func TestConfiguredPaths(t *testing.T) {
	o := spanOptions
	o.Keys = grouping.Keys{ConversationID: []string{"app.body.ticket.no"}, Input: []string{"app.body.lines[-1].t"}, Output: []string{"app.sent.sys.said"}}
	turn := onlyTurn(t, o, spanAt(1).with("plan", "free",
		"app.body", `{"ticket":{"no":7},"lines":[{"t":"Hi"},{"t":"Is it open?"}]}`, "app.sent", attrs{"sys.said": "Until six."}))
	if got := summarise([]grouping.Turn{turn})[0]; got != "#1 7: Is it open? > Until six." || len(turn.Attributes) != 1 {
		t.Errorf("got %q with attributes %v", got, turn.Attributes)
	}
}
