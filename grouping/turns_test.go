package grouping_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

const (
	shopPrompt    = "system: You help the customers of a shop."
	titlePrompt   = "system: Write a short title for this conversation."
	rewritePrompt = "system: Rewrite the question as a standalone search query."
	// These two are asides that no pattern knows.
	germanTitle   = "system: Gib dem Gespräch eine Überschrift."
	germanRewrite = "system: Formuliere die Frage um."
)

type turnScenario struct {
	name  string
	spans []fakeSpan
	want  []string
}

func inSession(id string, spans ...fakeSpan) []fakeSpan {
	for i := range spans {
		spans[i] = spans[i].with("session.id", id)
	}
	return spans
}

// apart puts each span in a trace of its own.
func apart(spans ...fakeSpan) []fakeSpan {
	for i := range spans {
		spans[i].trace = spans[i].id
	}
	return spans
}

func childrenOf(parent fakeSpan, children ...fakeSpan) []fakeSpan {
	for i := range children {
		children[i].parent = cmp.Or(children[i].parent, parent.id)
	}
	return append(children, parent)
}

func rootScenarios() []turnScenario {
	remoteCall := modelSpan(1, "user: Hi", "assistant: Hello.").under(9)
	remoteCall.remote = true
	ownEvaluation := plainRoot(1, "Hi", "Hello.")
	ownEvaluation.scope = telemetry.OwnScope
	judgePrompt := "system: " + telemetry.JudgeMarker + " Rate the reply."
	return []turnScenario{
		{"the outermost marked span is the root", childrenOf(plainRoot(1, "Hi", "Hello.").at(1, 9), plainRoot(2, "inner", "step")),
			[]string{"#1: Hi > Hello."}},
		{"a marked root does not miss its parent", []fakeSpan{plainRoot(1, "Hi", "Hello.").under(9)}, []string{"#1: Hi > Hello."}},
		{"the request is the root of bare calls", childrenOf(postRequest(1).under(9), spanAt(2), modelSpan(3, "user: Hi", "assistant: Hello.").under(2)),
			[]string{"#1: Hi > Hello."}},
		{"a local parent that never arrives", []fakeSpan{modelSpan(1, "user: Hi", "assistant: Hello.").under(9)},
			[]string{"#1: Hi > Hello. | [root_missing]"}},
		{"a remote parent is not missed", []fakeSpan{remoteCall}, []string{"#1: Hi > Hello."}},
		{"a call whose parent was filtered out stays in its turn",
			[]fakeSpan{plainRoot(1, "Hi", "Hello.").at(1, 9), modelSpan(3, "user: Hi", "call: look").under(2)},
			[]string{"#1: Hi > Hello. | look="}},
		{"graph nodes wait for their graph", []fakeSpan{
			plainRoot(2, "state", "__end__").under(1).with("openinference.span.kind", "CHAIN", "metadata", `{"langgraph_node": "route"}`),
		}, nil},
		{"a health check", []fakeSpan{postRequest(1).with("conversation_id", "c")}, nil},
		{"a traced health check", []fakeSpan{spanAt(1).with("traceloop.span.kind", "workflow",
			"traceloop.entity.input", `{"args":[],"kwargs":{}}`, "traceloop.entity.output", `{"up":true}`)}, nil},
		{"a tool or retriever is no root", apart(retrieverSpan(1, "tents", "A tent."), toolSpan(2, "look", "x").with("input.value", "y")), nil},
		{"an empty agent over calls that resend history", childrenOf(agentSpan(1),
			modelSpan(2, "user: Old", "assistant: Older.", "user: Hi", "call: look"),
			modelSpan(3, "user: Old", "assistant: Older.", "user: Hi", "call: look", "result: look", "assistant: Hello.")),
			[]string{`#1: Hi > Hello. | look="from look"`}},
		{"question, documents and answer on three siblings", childrenOf(spanAt(1).at(1, 9),
			spanAt(2).with("input.value", "Price?"), retrieverSpan(3, "Price?", "Tents are £9."), spanAt(4).with("output.value", "£9.")),
			[]string{"#2: Price? > £9. | context [Tents are £9.]"}},
		{"the question on a sibling of the model call", childrenOf(postRequest(1),
			spanAt(2).with("input.value", "Price?"), retrieverSpan(3, "Price?", "Tents are £9."), modelSpan(4, "user: Notes. Price? Be brief", "assistant: £9.")),
			[]string{"#2: Price? > £9. | context [Tents are £9.]"}},
		{"the same below an empty agent", childrenOf(agentSpan(1),
			spanAt(2).with("input.value", "Price?"), retrieverSpan(3, "Price?", "Tents are £9."), spanAt(4).with("output.value", "£9.")),
			[]string{"#1: Price? > £9. | context [Tents are £9.]"}},
		{"an unanswered message is kept", childrenOf(socketRequest(1), spanAt(2).with("input.value", "cancel it"), plainRoot(3, "hello?", "Hi")),
			[]string{"#2: cancel it > | [no_reply]", "#3: hello? > Hi"}},
		{"a marked wrapper around a whole conversation", childrenOf(agentSpan(1).with("session.id", "s"),
			plainRoot(2, "One", "First.").named("answer"), plainRoot(3, "Two", "Second.").named("answer")),
			[]string{"#2 s: One > First.", "#3 s: Two > Second."}},
		{"a wrapper that takes only the conversation's id", childrenOf(plainRoot(1, `{"args":["s"]}`, "").at(1, 9).with("session.id", "s"),
			plainRoot(2, "One", "First.").named("answer"), plainRoot(3, "Two", "Second.").named("answer")),
			[]string{"#2 s: One > First.", "#3 s: Two > Second."}},
		{"our own evaluation", childrenOf(ownEvaluation, modelSpan(2, "user: Rate", "assistant: 1")), nil},
		{"someone else's evaluation", childrenOf(plainRoot(1, "Hi", "1").with("openinference.span.kind", "EVALUATOR"), modelSpan(2, "user: Rate", "assistant: 1")), nil},
		{"an echo of our judge", childrenOf(postRequest(1), modelSpan(2, judgePrompt, "user: Rate", "assistant: {}")), nil},
		{"an echo of our judge below a gateway's root", childrenOf(agentSpan(1), modelSpan(2, judgePrompt, "user: Rate", "assistant: {}")), nil},
		{"a user may type the judge's marker", []fakeSpan{modelSpan(1, "user: "+telemetry.JudgeMarker, "assistant: Pardon?")},
			[]string{"#1: " + telemetry.JudgeMarker + " > Pardon?"}},
		{"a cycle of parents", []fakeSpan{plainRoot(1, "Hi", "Hello.").under(2), spanAt(2).under(1)}, []string{"#1: Hi > Hello. | [root_missing]"}},
		{"its own parent", []fakeSpan{modelSpan(1, "user: Hi", "assistant: Hello.").under(1)}, []string{"#1: Hi > Hello. | [root_missing]"}},
	}
}

func idScenarios() []turnScenario {
	turn := plainRoot(2, "Hi", "Hello.").at(2, 9)
	return []turnScenario{
		{"the id on an ancestor", childrenOf(socketRequest(1).with("session.id", "s"), turn), []string{"#2 s: Hi > Hello."}},
		{"the id on a child", childrenOf(turn, spanAt(3).with("gen_ai.conversation.id", "g")), []string{"#2 g: Hi > Hello."}},
		{"the application's id beats a framework's", childrenOf(turn.with("gen_ai.conversation.id", "made-up"), spanAt(3).with("conversation_id", "own")),
			[]string{"#2 own: Hi > Hello."}},
		{"the outermost framework id wins", childrenOf(socketRequest(1).with("session.id", "outer"), turn.with("gen_ai.conversation.id", "inner")),
			[]string{"#2 outer: Hi > Hello."}},
		{"numbers are their digits", apart(plainRoot(1, "a", "b").with("session.id", 42), plainRoot(2, "a", "b").with("gen_ai.conversation.id", "42"),
			plainRoot(3, "a", "b").with("session.id", 42.0), plainRoot(4, "a", "b").with("session.id", 9007199254740993)),
			[]string{"#1 42: a > b", "#2 42: a > b", "#3 42: a > b", "#4 9007199254740993: a > b"}},
		{"a blank id is none", []fakeSpan{turn.with("conversation_id", " ", "session.id", "s")}, []string{"#2 s: Hi > Hello."}},
		{"an id inside metadata", []fakeSpan{turn.with("metadata", `{"thread_id": 7}`)}, []string{"#2 7: Hi > Hello."}},
		{"a nested agent has an id of its own", childrenOf(agentSpan(1),
			modelSpan(2, "user: Help", "call: ask").with("session.id", "outer"), toolSpan(3, "ask", "Tape it."),
			agentSpan(4).under(3).with("session.id", "inner"), modelSpan(5, "user: Advise", "assistant: Tape it.").under(4),
			modelSpan(6, "user: Help", "call: ask", "result: ask", "assistant: Use tape.")),
			[]string{`#1 outer: Help > Use tape. | ask="Tape it."`}},
		{"a nested agent that arrives before its tool span", []fakeSpan{
			modelSpan(2, "user: Help", "call: ask").under(1), plainRoot(4, "Advise", "Tape it.").under(3).with("session.id", "inner").at(4, 5),
		}, []string{"#2 inner: Help > | ask= | [root_missing no_reply]"}},
		{"two conversations interleaved in one trace", childrenOf(spanAt(1).at(1, 9),
			modelSpan(2, "user: Hi", "call: look").with("session.id", "a"), modelSpan(3, "user: Hi", "assistant: To b.").with("session.id", "b"),
			modelSpan(4, "user: Hi", "call: look", "result: look", "assistant: To a.").with("session.id", "a")),
			[]string{`#2 a: Hi > To a. | look="from look"`, "#3 b: Hi > To b."}},
	}
}

func callScenarios() []turnScenario {
	hi := func(id int, response string) fakeSpan { return modelSpan(id, shopPrompt, "user: Hi", response) }
	afterTool := func(id int, response string) fakeSpan {
		return modelSpan(id, shopPrompt, "user: Hi", "call: look", "result: look", response)
	}
	return []turnScenario{
		{"a retry in a request", childrenOf(postRequest(1), hi(2, "").failed("503"), hi(3, "assistant: Hello.")), []string{"#1: Hi > Hello."}},
		{"a retry in another trace", inSession("s", apart(hi(1, "").failed("503"), hi(2, "assistant: Hello."))...), []string{"#1 s: Hi > Hello."}},
		{"every attempt fails", inSession("s", apart(hi(1, "").failed("503"), hi(2, "").failed("504"))...), []string{"#1 s: Hi > | error 504"}},
		{"the user tries again later", inSession("s", apart(hi(1, "").failed("503"), hi(60, "assistant: Hello."))...),
			[]string{"#1 s: Hi > | error 503", "#60 s: Hi > Hello."}},
		{"the user sends the request again", inSession("s",
			postRequest(1).at(1, 3).failed("500"), hi(2, "").under(1).failed("503"), postRequest(4).inTrace(1), hi(5, "assistant: Hello.").under(4).inTrace(1)),
			[]string{"#1 s: Hi > | error 500", "#4 s: Hi > Hello."}},
		{"strangers are not each other's retries", apart(hi(1, "").failed("503"), hi(2, "assistant: Hello.")), []string{"#1: Hi > | error 503", "#2: Hi > Hello."}},
		{"a root's apology is what the user saw", childrenOf(plainRoot(1, "Hi", "Sorry.").at(1, 9), hi(2, "").failed("503")), []string{"#1: Hi > Sorry."}},
		{"a failed root has no output", []fakeSpan{plainRoot(1, "Hi", `{"error":"boom"}`).failed("boom\n    at main.js:1")}, []string{"#1: Hi > | error boom"}},
		{"a tool round over three traces, with a retry", inSession("s", apart(hi(1, "call: look"), afterTool(2, "").failed("503"), afterTool(3, "assistant: Found."))...),
			[]string{`#1 s: Hi > Found. | look="from look"`}},
		{"a tool round without any id", apart(hi(1, "call: look"), afterTool(2, "assistant: Found.")), []string{`#1: Hi > Found. | look="from look"`}},
		{"a tool round across a period of the keys", inSession("s", apart(hi(230, "call: look"), afterTool(250, "assistant: Found."))...),
			[]string{`#230 s: Hi > Found. | look="from look"`}},
		{"a history trimmed between rounds", inSession("s", apart(
			modelSpan(1, "user: Old", "assistant: Older.", "user: Hi", "call: look"), afterTool(2, "assistant: Found."))...),
			[]string{`#1 s: Hi > Found. | look="from look"`}},
		{"a tool that the browser runs between two requests", inSession("s",
			agentSpan(1).at(1, 3), hi(2, "call: look").under(1), agentSpan(4).inTrace(1), afterTool(5, "assistant: Found.").under(4).inTrace(1)),
			[]string{`#1 s: Hi > Found. | look="from look"`}},
		{"text before a tool call is no reply", []fakeSpan{hi(1, "call: look")}, []string{"#1: Hi > | look= | [no_reply]"}},
		{"tools are in the order asked", childrenOf(agentSpan(1), hi(2, "call: a b"), toolSpan(3, "b", "B"), toolSpan(4, "a", "A"),
			modelSpan(5, "user: Hi", "call: a b", "result: a", "result: b", "assistant: Both.")), []string{`#1: Hi > Both. | a="A" | b="B"`}},
		{"one tool thrice", childrenOf(plainRoot(1, "Hi", "Hello.").at(1, 9), toolSpan(2, "look", "x"), toolSpan(3, "look", "y"), toolSpan(4, "look", "y")),
			[]string{`#1: Hi > Hello. | look="x" | look="y" | look="y"`}},
		{"a tool that the program retries", childrenOf(agentSpan(1), hi(2, "call: look"), toolSpan(3, "look", "").failed("busy"), toolSpan(4, "look", "x"),
			afterTool(5, "assistant: Found.")), []string{`#1: Hi > Found. | look="x"`}},
		{"a tool recorded by two layers", childrenOf(plainRoot(1, "Hi", "Hello.").at(1, 9), toolSpan(2, "look_up", "x"), toolSpan(3, "Shop.lookUp", "x").under(2)),
			[]string{`#1: Hi > Hello. | look_up="x"`}},
		{"earlier turns' tools are history", []fakeSpan{modelSpan(1, "user: Old", "call: look", "result: look", "assistant: Older.", "user: Hi", "assistant: Hello.")},
			[]string{"#1: Hi > Hello."}},
		{"the outer of two retrievers counts", childrenOf(plainRoot(1, "Hi", "Hello.").at(1, 9), retrieverSpan(2, "q", "kept"), retrieverSpan(3, "q", "kept", "dropped").under(2)),
			[]string{"#1: Hi > Hello. | context [kept]"}},
		{"ok twice, with history", inSession("s", apart(modelSpan(1, "user: ok", "assistant: Good."), modelSpan(2, "user: ok", "assistant: Good.", "user: ok", "assistant: Good."))...),
			[]string{"#1 s: ok > Good.", "#2 s: ok > Good."}},
		{"ok twice, without", inSession("s", apart(hi(1, "assistant: Hello."), hi(2, "assistant: Hello."))...), []string{"#1 s: Hi > Hello.", "#2 s: Hi > Hello."}},
		{"a socket with bare calls", childrenOf(socketRequest(1), retrieverSpan(2, "Hi", "one"), hi(3, "call: look"), toolSpan(4, "look", "x"), afterTool(5, "assistant: Found."),
			retrieverSpan(6, "More", "two"), modelSpan(7, shopPrompt, "user: More", "").failed("503"), modelSpan(8, shopPrompt, "user: Hello?", "assistant: Yes.")),
			[]string{`#3: Hi > Found. | look="x" | context [one]`, "#7: More > | context [two] | error 503", "#8: Hello? > Yes."}},
		{"a socket with a span for each message", childrenOf(socketRequest(1), spanAt(2).named("message"), hi(3, "assistant: Hello.").under(2),
			spanAt(4).named("message"), modelSpan(5, "system: You sell tents.", "user: Tents?", "assistant: Yes.").under(4)),
			[]string{"#2: Hi > Hello.", "#4: Tents? > Yes."}},
		{"a socket whose template holds the history", childrenOf(socketRequest(1),
			modelSpan(2, "user: Chat:\nUser: Any tents left?", "assistant: Which size?"), modelSpan(3, "user: Chat:\nUser: Any tents left?\nBot: Which size?\nUser: Big", "assistant: Two.")),
			[]string{"#2: Chat:\nUser: Any tents left? > Which size?", "#3: Chat:\nUser: Any tents left?\nBot: Which size?\nUser: Big > Two."}},
		{"a tool that calls a model, on a socket", childrenOf(socketRequest(1), hi(2, "call: look"),
			modelSpan(3, "system: You advise.", "user: Advise me", "assistant: Tape it."), afterTool(4, "assistant: Found."), hi(5, "assistant: Again?")),
			[]string{`#2: Hi > Found. | look="from look"`, "#5: Hi > Again?"}},
		{"a tool that calls a model, in a trace of its own", inSession("s", apart(
			hi(1, "").with("gen_ai.output.messages", `[{"role":"assistant","parts":[{"type":"tool_call","id":"id-look","name":"look","arguments":{"task":"Advise me"}}]}]`),
			modelSpan(2, "system: You advise.", "user: Advise me", "assistant: Tape it."), afterTool(3, "assistant: Found."))...),
			[]string{`#1 s: Hi > Found. | look="from look"`}},
		{"a retry on a socket", childrenOf(socketRequest(1), hi(2, "").failed("503"), hi(3, "assistant: Hello."), hi(4, "assistant: Again?")),
			[]string{"#2: Hi > Hello.", "#4: Hi > Again?"}},
		{"a retry below a parent that never arrives", []fakeSpan{hi(2, "").failed("503").under(1), hi(3, "assistant: Hello.").under(1)},
			[]string{"#2: Hi > Hello. | [root_missing]"}},
		{"a later round fails before it is recorded", childrenOf(agentSpan(1), hi(2, "call: look"), spanAt(3).with("gen_ai.operation.name", "chat").failed("503")),
			[]string{"#1: Hi > | look= | error 503"}},
		{"the provider keeps the history", inSession("s", apart(hi(1, "call: a"), modelSpan(2, "result: a", "call: b"), modelSpan(3, "result: b", "assistant: Found."))...),
			[]string{`#1 s: Hi > Found. | a="from a" | b="from b"`}},
		{"the next request shows the order that a streamed response lost", childrenOf(agentSpan(1), hi(2, ""), toolSpan(3, "b", "B"), toolSpan(4, "a", "A"),
			modelSpan(5, "user: Hi", "call: a b", "result: a", "result: b", "assistant: Both.")), []string{`#1: Hi > Both. | a="A" | b="B"`}},
		{"a root returns a stream and ends", inSession("s", apart(plainRoot(1, "Hi", "<generator object chat at 0x7f>"), hi(2, "call: look"), afterTool(3, "assistant: Found."),
			plainRoot(4, "Hi", "[object AsyncGenerator]"), hi(5, "").failed("503"))...), []string{`#1 s: Hi > Found. | look="from look"`, "#4 s: Hi > | error 503"}},
		{"observations in a request are not the user's", childrenOf(postRequest(1), hi(2, "assistant: Action: look."),
			modelSpan(3, shopPrompt, "user: Hi", "assistant: Action: look.", "user: Observation: x", "assistant: Found.")), []string{"#1: Hi > Found."}},
	}
}

func asideScenarios() []turnScenario {
	answer := func(id int) fakeSpan {
		return modelSpan(id, shopPrompt, "user: Any tents left?", "assistant: We have two tents left.")
	}
	const answered = "Any tents left? > We have two tents left."
	title := func(id int, prompt string) fakeSpan {
		return modelSpan(id, prompt, "user: Any tents left?", "assistant: Tent stock")
	}
	rewrite := func(id int, prompt string) fakeSpan {
		return modelSpan(id, prompt, "user: And those?", "assistant: Any tents left?")
	}
	appendedTitle := func(id int) fakeSpan {
		return modelSpan(id, shopPrompt, "user: Any tents left?", "assistant: We have two tents left.", "user: Give this chat a title.", "assistant: Tent stock")
	}
	generateText := func(id int, function, system, reply string) fakeSpan {
		return spanAt(id).with("ai.operationId", "ai.generateText", "ai.telemetry.functionId", function, "ai.telemetry.metadata.sessionId", "s",
			"ai.prompt", asJSON(attrs{"system": system, "prompt": "Any tents left?"}), "ai.response.text", reply)
	}
	var scenarios []turnScenario
	for language, prompt := range map[string]string{"English": titlePrompt, "German": germanTitle} {
		scenarios = append(scenarios,
			turnScenario{language + " title before the answer", childrenOf(postRequest(1), title(2, prompt), answer(3)), []string{"#1: " + answered}},
			turnScenario{language + " title after the answer", childrenOf(agentSpan(1), answer(2), title(3, prompt)), []string{"#1: " + answered}},
			turnScenario{language + " title from the history", childrenOf(spanAt(1).at(1, 9), answer(2),
				modelSpan(3, prompt, "user: Any tents left?", "assistant: We have two tents left.", "user: Go on", "assistant: Tent stock")), []string{"#1: " + answered}},
			turnScenario{language + " title in an earlier trace", inSession("s", apart(title(1, prompt), answer(2))...), []string{"#2 s: " + answered}},
			turnScenario{language + " title in a later trace", inSession("s", apart(answer(1), title(2, prompt))...), []string{"#1 s: " + answered}},
			turnScenario{language + " title agent beside the agent", childrenOf(postRequest(1),
				agentSpan(2).at(2, 4).with("session.id", "s"), answer(3).under(2), agentSpan(5).with("session.id", "made-up"), title(6, prompt).under(5)),
				[]string{"#2 s: " + answered}})
	}
	for language, prompt := range map[string]string{"English": rewritePrompt, "German": germanRewrite} {
		scenarios = append(scenarios,
			turnScenario{language + " rewrite", childrenOf(postRequest(1), rewrite(2, prompt), answer(3)), []string{"#1: And those? > We have two tents left."}},
			turnScenario{language + " rewrite before a failure", childrenOf(agentSpan(1), rewrite(2, prompt), modelSpan(3, shopPrompt, "user: And those?", "").failed("503")),
				[]string{"#1: And those? > | error 503"}},
			turnScenario{language + " rewrites on a socket", childrenOf(socketRequest(1), rewrite(2, prompt), answer(3), rewrite(4, prompt), answer(5)),
				[]string{"And those? > We have two tents left.", "And those? > We have two tents left."}})
	}
	return append(scenarios,
		turnScenario{"a rewrite in its own trace", inSession("s", apart(rewrite(1, rewritePrompt), retrieverSpan(2, "Any tents left?", "Two."), answer(3))...),
			[]string{"#3 s: And those? > We have two tents left. | context [Two.]"}},
		turnScenario{"a turn that fails in its rewrite", childrenOf(postRequest(1).failed("500"), modelSpan(2, rewritePrompt, "user: And those?", "").failed("503")),
			[]string{"#1: And those? > | error 500"}},
		turnScenario{"suggestions made from the finished exchange", childrenOf(postRequest(1), answer(2),
			modelSpan(3, "system: Guess what comes next.", "user: Any tents left?", "assistant: We have two tents left.", "assistant: How much are they?")),
			[]string{"#1: " + answered}},
		turnScenario{"a helper in its own trace that quotes the message", inSession("s", apart(
			modelSpan(1, "system: Pick keywords.", "user: user: Hi\nassistant: Hello.\nuser: Any tents left?", "assistant: tent stock"), answer(2))...),
			[]string{"#2 s: " + answered}},
		turnScenario{"a summary after the answer", childrenOf(postRequest(1), answer(2),
			modelSpan(3, "system: Merke dir Fakten.", "user: Any tents left?\nWe have two tents left.", "assistant: Wants tents.")), []string{"#1: " + answered}},
		turnScenario{"a title known by its function", apart(generateText(1, "chat", "Help.", "We have two tents left."), generateText(2, "generate-title", "Kurz.", "Tents")),
			[]string{"#1 s: " + answered}},
		turnScenario{"a title function with a root of its own", inSession("s", childrenOf(plainRoot(1, "Any tents left?", "Tent stock").at(1, 9), title(2, titlePrompt))...), nil},
		turnScenario{"a turn whose only recorded call is a title", childrenOf(plainRoot(1, "Any tents left?", "Two.").at(1, 9), title(2, titlePrompt)),
			[]string{"#1: Any tents left? > Two."}},
		turnScenario{"a user who asks for a title", []fakeSpan{modelSpan(1, shopPrompt, "user: Write a title for my essay: tents", "assistant: Under canvas")},
			[]string{"#1: Write a title for my essay: tents > Under canvas"}},
		turnScenario{"a template, with the root's input", childrenOf(plainRoot(1, "Price?", "£9.").at(1, 9), modelSpan(2, "user: Notes: x\nQuestion: Price?", "assistant: £9.")),
			[]string{"#1: Price? > £9."}},
		turnScenario{"a template alone", []fakeSpan{modelSpan(1, "user: Notes:\nTents are £9.\n\nQuestion: Price?\nAnswer:", "assistant: £9.")}, []string{"#1: Price? > £9. | [guessed]"}},
		turnScenario{"a user who labels context and question", []fakeSpan{modelSpan(1, shopPrompt, "user: Context: I camp a lot.\n\nQuestion: Which tent?", "assistant: This.")},
			[]string{"#1: Context: I camp a lot.\n\nQuestion: Which tent? > This. | [guessed]"}},
		turnScenario{"a template that holds what another query found", childrenOf(postRequest(1), retrieverSpan(2, "tent price", "Tents are £9."),
			modelSpan(3, "user: Notes:\nTents are £9.\n\nQuestion: Price?", "assistant: £9.")), []string{"#1: Price? > £9. | context [Tents are £9.]"}},
		turnScenario{"a user who asks for the chat's title", inSession("s", apart(answer(1), appendedTitle(2))...),
			[]string{"#1 s: " + answered, "#2 s: Give this chat a title. > Tent stock | [guessed]"}},
		turnScenario{"the same words added by the program", childrenOf(postRequest(1), answer(2), appendedTitle(3)), []string{"#1: " + answered}},
		turnScenario{"a short answer after a rewrite that no pattern knows", childrenOf(postRequest(1), modelSpan(2, germanRewrite, "user: 那个呢？", "assistant: 还有帐篷吗？"),
			retrieverSpan(3, "还有帐篷吗？", "两顶"), modelSpan(4, shopPrompt, "user: 那个呢？", "assistant: 有")), []string{"#1: 那个呢？ > 有 | context [两顶]"}},
		turnScenario{"a short answer after a hand-over", childrenOf(agentSpan(1), modelSpan(2, shopPrompt, "user: Paid?", "call: transfer"),
			modelSpan(3, "system: You do billing.", "user: Hi", "assistant: Hello.", "user: Paid?", "assistant: Yes")), []string{"#1: Paid? > Yes | transfer="}},
		turnScenario{"another agent's short answer on a socket", childrenOf(socketRequest(1), answer(2),
			modelSpan(3, "system: You do billing.", "user: Any tents left?", "assistant: We have two tents left.", "user: Have I paid?", "assistant: Yes")),
			[]string{"#2: " + answered, "#3: Have I paid? > Yes"}},
		turnScenario{"a socket whose system prompt is only what was retrieved", childrenOf(socketRequest(1),
			modelSpan(2, "system: Tents cost nine pounds", "user: Price?", "assistant: Nine pounds."), modelSpan(3, "system: Stoves are in", "user: Stoves?", "assistant: In stock.")),
			[]string{"#2: Price? > Nine pounds.", "#3: Stoves? > In stock."}},
		turnScenario{"a user who quotes the last reply on a socket", childrenOf(socketRequest(1),
			modelSpan(2, "user: Any tents?", "assistant: We have two."), modelSpan(20, "user: Translate: We have two.", "assistant: Tenemos dos")),
			[]string{"#2: Any tents? > We have two.", "#20: Translate: We have two. > Tenemos dos"}},
		turnScenario{"a first message that asks for a title", []fakeSpan{modelSpan(1, "user: Give this a title: Rain fell.", "assistant: Wet week")},
			[]string{"#1: Give this a title: Rain fell. > Wet week | [guessed]"}},
		turnScenario{"the same words around a neighbour's message", inSession("s", apart(answer(1), modelSpan(2, "user: Give this a title: Any tents left?", "assistant: Tents"))...),
			[]string{"#1 s: " + answered}},
		turnScenario{"a rewrite in one message and its own trace", inSession("s", apart(
			modelSpan(1, "user: Turn this into a search query: Any tents left?", "assistant: tent stock"), retrieverSpan(2, "tent stock", "Two."), answer(3))...),
			[]string{"#3 s: " + answered + " | context [Two.]"}},
		turnScenario{"a root's own input is never a template", []fakeSpan{plainRoot(1, "Notes:\nx\n\nQuestion: y", "z")}, []string{"#1: Notes:\nx\n\nQuestion: y > z"}},
		turnScenario{"a template, with a retriever as witness", childrenOf(postRequest(1), retrieverSpan(2, "Price?", "Tents are £9."),
			modelSpan(3, "user: Notes: Tents are £9.\nQuestion: Price?\nAnswer:", "assistant: £9.")), []string{"#1: Price? > £9. | context [Tents are £9.]"}},
	)
}

func contentScenarios() []turnScenario {
	inEvents, inLogs := spanAt(1).with("gen_ai.operation.name", "chat"), spanAt(1).with("gen_ai.operation.name", "chat")
	inDetails, without := inLogs, inLogs
	inEvents.events = []fakeEvent{{name: "gen_ai.user.message", attrs: attrs{"content": "Hi"}}, {name: "gen_ai.choice", attrs: attrs{"message": "Hello."}}}
	inLogs.logs = []fakeEvent{
		{name: "gen_ai.user.message", body: attrs{"content": "Old"}}, {name: "gen_ai.assistant.message", body: attrs{"content": "Older."}},
		{attrs: attrs{"event.name": "gen_ai.user.message"}, body: attrs{"content": "Hi"}}, {name: "gen_ai.choice", body: attrs{"message": attrs{"content": "Hello."}}},
	}
	inDetails.logs = []fakeEvent{
		{name: "gen_ai.client.inference.operation.details", attrs: attrs{"gen_ai.input.messages": []any{attrs{"role": "user", "parts": []any{attrs{"type": "text", "content": "Hi"}}}}}},
		{name: "gen_ai.client.inference.operation.details", attrs: attrs{"gen_ai.output.messages": genAIMessages("assistant: Hello.")}},
	}

	flattened := spanAt(2).with("openinference.span.kind", "LLM")
	flattened.dropped = 19
	for i := range 71 {
		prefix := fmt.Sprintf("llm.input_messages.%d.message.", i)
		flattened = flattened.with(prefix+"role", []string{"user", "assistant"}[i%2], prefix+"content", fmt.Sprint("message ", i))
	}
	history := genAIMessages("user: An old question that goes on", "assistant: Older.", "user: Hi")
	cut := modelSpan(2, "user: Hi", "assistant: Hello.").with("gen_ai.input.messages", history[:40])
	return []turnScenario{
		{"content in span events", []fakeSpan{inEvents}, []string{"#1: Hi > Hello."}},
		{"content in a record for each message", []fakeSpan{inLogs}, []string{"#1: Hi > Hello."}},
		{"content in records for the whole call", []fakeSpan{inDetails}, []string{"#1: Hi > Hello."}},
		{"content switched off", []fakeSpan{without}, []string{"#1: > | [no_content]"}},
		{"a tool round with content switched off", inSession("s", apart(without.with("gen_ai.response.finish_reasons", []any{"tool_calls"}),
			spanAt(2).with("gen_ai.operation.name", "chat"), spanAt(3).with("gen_ai.operation.name", "chat"))...),
			[]string{"#1 s: > | [no_content]", "#3 s: > | [no_content]"}},
		{"flattened messages sort as numbers", childrenOf(postRequest(1).with("session.id", "s"),
			flattened.with("llm.output_messages.0.message.role", "assistant", "llm.output_messages.0.message.content", "Hello.")),
			[]string{"#1 s: message 70 > Hello. | [truncated]"}},
		{"the raw request outlives the newest messages", []fakeSpan{flattened.with("input.value", `{"messages":[{"role":"user","content":"Newest"}]}`)},
			[]string{"#2: Newest > | [truncated]"}},
		{"a cut history never gives an old question", []fakeSpan{cut}, []string{"#2: > Hello. | [truncated]"}},
		{"a root outlives a cut history", childrenOf(plainRoot(1, "Hi", "Hello.").at(1, 9), cut), []string{"#1: Hi > Hello. | [truncated]"}},
		{"the first round outlives a cut history", childrenOf(agentSpan(1), cut.at(3, 4), modelSpan(3, "user: Hi", "call: look").at(2, 3)),
			[]string{"#1: Hi > Hello. | look= | [truncated]"}},
		{"a model call outlives a cut root", childrenOf(plainRoot(1, `{"args":["Hi th`, "Hello.").at(1, 9), modelSpan(2, "user: Hi there", "assistant: Hello.")),
			[]string{"#1: Hi there > Hello. | [truncated]"}},
		{"unnamed arguments, and no messages to tell them apart", childrenOf(plainRoot(1, `{"args":["Tarn Outdoor Ltd","Hi"]}`, "Hello.").at(1, 9), spanAt(2).with("gen_ai.operation.name", "chat")),
			[]string{"#1: Tarn Outdoor Ltd > Hello. | [guessed]"}},
		{"the model call tells them apart", childrenOf(plainRoot(1, `{"args":["Tarn Outdoor Ltd","Hi"]}`, "Hello.").at(1, 9), modelSpan(2, "user: Hi", "assistant: Hello.")),
			[]string{"#1: Hi > Hello."}},
		{"ids and history are not the message", []fakeSpan{plainRoot(1, `{"args":["chat-123","user-456",[["user","An old one"],["ai","Older."]],"ok"]}`, "Good.").
			with("session.id", "chat-123", "user.id", "user-456")}, []string{"#1 chat-123: ok > Good."}},
		{"a stream is no output", childrenOf(plainRoot(1, "Hi", "<generator object chat at 0x7f>").at(1, 9), modelSpan(2, "user: Hi", "assistant: Hello.")),
			[]string{"#1: Hi > Hello."}},
		{"pasted JSON typed as text", []fakeSpan{plainRoot(1, `{"question":"x"}`, "Hello.").with("input.mime_type", "text/plain")}, []string{`#1: {"question":"x"} > Hello.`}},
		{"NUL, invalid UTF-8 and half an emoji", []fakeSpan{plainRoot(1, "a\x00b\xff", `{"answer":"\ud83c!"}`)}, []string{"#1: a�b� > �! | [repaired]"}},
	}
}

func turnScenarios() []turnScenario {
	return slices.Concat(rootScenarios(), idScenarios(), callScenarios(), asideScenarios(), contentScenarios())
}

func TestTurns(t *testing.T) {
	for _, scenario := range turnScenarios() {
		t.Run(scenario.name, func(t *testing.T) {
			got := summarise(grouping.Turns(fakeTraces(scenario.spans...), spanOptions).Turns)
			matches := func(got, want string) bool {
				got = strings.ReplaceAll(got, ":  >", ": >")
				return got == want || want[0] != '#' && strings.HasSuffix(got, ": "+want)
			}
			if !slices.EqualFunc(got, scenario.want, matches) {
				t.Errorf("got  %q\nwant %q", got, scenario.want)
			}
		})
	}
}

func TestDeclaredTurnsBeatASpanAroundThem(t *testing.T) {
	found := grouping.Turns(fakeTraces(
		plainRoot(1, "start", "done").at(1, 9),
		plainRoot(2, "Hi", "Hello.").named("conversation.turn").under(1),
		plainRoot(3, "Bye", "Goodbye.").named("conversation.turn").under(1),
	), spanOptions)
	var inputs []string
	for _, turn := range found.Turns {
		inputs = append(inputs, turn.Input)
	}
	if !slices.Equal(inputs, []string{"Hi", "Bye"}) {
		t.Errorf("got turns for %q", inputs)
	}
}
